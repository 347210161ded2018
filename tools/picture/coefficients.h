#pragma once

#include "common/base/workers.h"
#include "tools/picture/picture.h"

/* Draws the quantised coefficients of the last dct or dwt in a chain that has been spelt out. Zero
 * is black, and brightness rises with the logarithm of the size. RGB's planes (Y, Co and Cg) are
 * drawn as green, red and blue. Free the picture even on failure. */
dw_status picture_of_coefficients(const char *chain, const dw_image *frame, dw_workers *workers,
                                  picture *drawn, dw_error *error);

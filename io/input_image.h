/* Copies an image out of whatever layout its owner keeps it in. */
#pragma once

#include "depthwire.h"

/* `format` has been checked, and has the image's size. DW_ERROR_USAGE for strides that overlap, and
 * for depth that the format cannot hold. */
dw_status dw_input_image_copy(const dw_input_image *image, const dw_format *format, void *pixels,
                              dw_error *error);

/* Finds which of a folder's images a stated lens was made for, and scales it to theirs. */
#pragma once

#include "source/folder/metadata.h"

/* `formats` are depth's and colour's. Each stream that a lens fits gets it in `lenses`, which start
 * out zeroed. Scaling, and a lens that fits neither, get a remark. */
void dw_stated_lenses_fit(const dw_metadata *metadata, const dw_format formats[2],
                          const dw_source_options *options, dw_lens lenses[2]);

/* Whether the two have the same proportions, but for this share. */
bool dw_same_shape(const dw_format *a, const dw_format *b, double tolerance);

/* ScanNet's colour is 1296x968 beside depth of 640x480. */
#define DW_SHAPE_TOLERANCE 0.01

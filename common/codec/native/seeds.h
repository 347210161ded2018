/* Every row starts with no left neighbour. In a still scene the previous image stands in for it;
 * otherwise a contour layer sends its first column ahead, as seeds, each from the one above. */
#pragma once

#include "common/codec/native/layer.h"

/* Both leave the seeds, if there are any, in the columns before the first. */
void dw_seeds_put(const dw_layer *layer, dw_byte_writer *writer);
void dw_seeds_take(const dw_layer *layer, dw_byte_reader *reader);

/* Decodes the frames to come on threads of its own, a bounded number at a time. */
#pragma once

#include "common/image/image.h"

/* Called on any thread. Leaves `image` empty where the frame has none of that stream. */
typedef dw_status dw_image_loader(void *context, uint64_t index, dw_stream stream, dw_image *image,
                                  dw_error *error);

typedef struct dw_read_ahead dw_read_ahead;

/* With one thread, the caller's, nothing is read ahead. Threads start at the first take. NULL when
 * out of memory. */
dw_read_ahead *dw_read_ahead_create(dw_image_loader *load, void *context, uint64_t frame_count,
                                    size_t frame_size, unsigned threads);
void dw_read_ahead_destroy(dw_read_ahead *reader);

/* Fills in the images of any frame; the one after the last taken is the quickest. */
dw_status dw_read_ahead_take(dw_read_ahead *reader, uint64_t index, dw_frame *frame,
                             dw_error *error);

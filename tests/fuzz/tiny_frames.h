/* The sound file that a fuzzer of stored frames starts from. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/image/image.h"
#include "sink/sink.h"

/* Three frames a second, whose bytes are their index. Every fifth has no depth. */
static inline void write_tiny_frames(const char *path, const char *format_name,
                                     const dw_description *description, dw_pose pose,
                                     unsigned count) {
    dw_pool *pool = dw_pool_create();
    dw_sink *sink;
    if (dw_sink_open_with(NULL, path, &(dw_sink_options){format_name, .force = true}, &sink,
                          NULL) != DW_OK)
        abort();
    for (unsigned i = 0; i < count; i++) {
        dw_frame frame = {.sequence = i, .pose = pose};
        for (dw_stream stream = i % 5 == 4; stream <= DW_COLOR; stream++) {
            const dw_format *format = &description->streams[stream].format;
            memset(dw_image_take(&frame.images[stream], pool, format), i, dw_format_size(format));
            frame.images[stream].device_time_ns = i * DW_NS_PER_SECOND / 3;
        }
        if (dw_sink_put(sink, (dw_sink_input){&frame, description}, NULL) != DW_OK)
            abort();
        dw_frame_release(&frame);
    }
    dw_sink_close(sink, NULL);
    dw_pool_destroy(pool);
}

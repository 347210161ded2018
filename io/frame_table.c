#include "io/frame_table.h"

#include <inttypes.h>

void dw_frame_table_put_header(FILE *stream) {
    fputs("frame,sequence,depth_device_ns,depth_host_ns,color_device_ns,color_host_ns,"
          "depth_file,color_file,missing\n",
          stream);
}

void dw_frame_table_put_row(FILE *stream, uint64_t index, uint64_t missing, const dw_frame *frame,
                            const char *const files[DW_STREAM_COUNT]) {
    fprintf(stream, "%" PRIu64 ",%" PRIu64, index, frame->sequence);
    for (int i = 0; i <= DW_COLOR; i++) {
        const dw_image *image = &frame->images[i];
        if (image->pixels)
            fprintf(stream, ",%" PRId64 ",%" PRId64, image->device_time_ns, image->host_time_ns);
        else
            fputs(",,", stream);
    }
    for (int i = 0; i <= DW_COLOR; i++)
        fprintf(stream, ",%s", files && frame->images[i].pixels ? files[i] : "");
    fprintf(stream, ",%" PRIu64 "\n", missing);
}

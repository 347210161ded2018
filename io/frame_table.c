#include "io/frame_table.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/util.h"
#include "common/geometry/pose.h"
#include "common/image/image.h"

void dw_frame_table_put_header(FILE *file, unsigned streams) {
    static const char *const pose_columns[] = {DW_POSE_COLUMNS};
    fputs("frame,sequence,depth_device_ns,depth_host_ns,color_device_ns,color_host_ns,"
          "depth_file,color_file,missing",
          file);
    for (size_t i = 0; i < DW_COUNT(pose_columns); i++)
        fprintf(file, ",%s", pose_columns[i]);
    for (dw_stream stream = DW_COLOR + 1; stream < DW_STREAM_COUNT; stream++) {
        const char *name = dw_stream_name(stream);
        if (streams & DW_STREAM_BIT(stream))
            fprintf(file, ",%s_device_ns,%s_host_ns,%s_file", name, name, name);
    }
    fputc('\n', file);
}

void dw_put_pose(FILE *file, const dw_pose *pose, char separator) {
    double numbers[DW_POSE_COLUMN_COUNT];
    memcpy(numbers, pose->translation, sizeof pose->translation);
    dw_pose_quaternion(pose, numbers + DW_COUNT(pose->translation));
    for (size_t i = 0; i < DW_COUNT(numbers); i++) {
        char text[32] = "";
        if (pose->known)
            snprintf(text, sizeof text, "%.15g", numbers[i]);
        char *comma = strchr(text, ',');
        if (comma)
            *comma = '.';
        fprintf(file, "%c%s", separator, text);
    }
}

static void put_times(FILE *file, const dw_image *image) {
    if (image->pixels)
        fprintf(file, ",%" PRId64 ",%" PRId64, image->device_time_ns, image->host_time_ns);
    else
        fputs(",,", file);
}

static void put_name(FILE *file, const dw_image *image, const char *name) {
    fprintf(file, ",%s", image->pixels ? name : "");
}

void dw_frame_table_put_row(FILE *file, unsigned streams, uint64_t index, uint64_t missing,
                            const dw_frame *frame, const char *const names[DW_STREAM_COUNT]) {
    const dw_image *images = frame->images;
    fprintf(file, "%" PRIu64 ",%" PRIu64, index, frame->sequence);
    put_times(file, &images[DW_DEPTH]);
    put_times(file, &images[DW_COLOR]);
    put_name(file, &images[DW_DEPTH], names[DW_DEPTH]);
    put_name(file, &images[DW_COLOR], names[DW_COLOR]);
    fprintf(file, ",%" PRIu64, missing);
    dw_put_pose(file, &frame->pose, ',');
    for (dw_stream stream = DW_COLOR + 1; stream < DW_STREAM_COUNT; stream++) {
        if (!(streams & DW_STREAM_BIT(stream)))
            continue;
        put_times(file, &images[stream]);
        put_name(file, &images[stream], names[stream]);
    }
    fputc('\n', file);
}

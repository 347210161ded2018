/* A numbered picture for each image, with depth in millimetres. */
#include <inttypes.h>

#include "common/base/error.h"
#include "io/camera_file.h"
#include "io/frame_table.h"
#include "sink/export/files.h"

static dw_status plan(dw_export *export, dw_error *error) {
    (void)error;
    export->units_per_metre = DW_EXPORT_MILLIMETRES;
    return DW_OK;
}

static dw_status convert(const dw_export *export, dw_export_job *job, dw_error *error) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        snprintf(job->names[stream], DW_EXPORT_NAME_SIZE, "frame-%06" PRIu64 ".%s.png", job->index,
                 dw_stream_name(stream));
        DW_TRY(dw_export_add_image(export, job, stream, DW_IMAGE_FILE_PNG,
                                   dw_export_pixels(export, job, stream), error));
    }
    return DW_OK;
}

static const dw_export_pattern patterns[] = {
    {".", "frame-[0-9]+\\.(depth|color|infrared|confidence)\\.png"},
    {".", DW_FRAME_TABLE_FILE},
    {".", DW_CAMERA_FILE},
    {0}};

static const dw_export_format png_format = {
    .patterns = patterns,
    .plan = plan,
    .start = dw_export_open_frame_table,
    .convert = convert,
};

const dw_sink_type dw_png_sink = {"png", NULL, dw_export_open, &png_format};

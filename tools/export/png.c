/* A numbered picture for each image, with depth in millimetres. */
#include <inttypes.h>

#include "common/base/error.h"
#include "io/camera_file.h"
#include "io/frame_table.h"
#include "tools/export/files.h"

static dw_status plan(exporter *export, dw_error *error) {
    (void)error;
    export->units_per_metre = EXPORT_MILLIMETRES;
    return DW_OK;
}

static dw_status convert(const exporter *export, export_job *job, dw_error *error) {
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
        snprintf(job->names[stream], EXPORT_NAME_SIZE, "frame-%06" PRIu64 ".%s.png", job->index,
                 dw_stream_name(stream));
        DW_TRY(export_save_image(export, job, stream, DW_IMAGE_FILE_PNG,
                                 export_pixels(export, job, stream), error));
    }
    return DW_OK;
}

static const export_pattern patterns[] = {{".", "frame-[0-9]*.depth.png"},
                                          {".", "frame-[0-9]*.color.png"},
                                          {".", DW_FRAME_TABLE_FILE},
                                          {".", DW_CAMERA_FILE},
                                          {0}};

const export_format export_png = {
    .name = "png",
    .patterns = patterns,
    .plan = plan,
    .start = export_open_frame_table,
    .convert = convert,
};

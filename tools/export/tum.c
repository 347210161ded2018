/* The layout of the TUM RGB-D benchmark, which SLAM programs read. */
#include "common/base/error.h"
#include "io/camera_file.h"
#include "io/frame_table.h"
#include "tools/export/files.h"

#define UNITS_PER_METRE 5000
#define PAIRS_FILE "associations.txt"

static const char *const folders[] = {"depth", "rgb"};
static const char *const lists[] = {"depth.txt", "rgb.txt"};

typedef struct tum_state {
    FILE *lists[DW_STREAM_COUNT], *pairs;
} tum_state;

static dw_status plan(exporter *export, dw_error *error) {
    (void)error;
    export_match_color(export, UNITS_PER_METRE);
    return DW_OK;
}

static dw_status start(exporter *export, dw_error *error) {
    tum_state *state = export->state;
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
        if (!export_has(export, stream))
            continue;
        DW_TRY(export_make_folder(export, folders[stream], error));
        DW_TRY(export_open(export, lists[stream], &state->lists[stream], error));
        /* Some readers pass over exactly three lines. */
        fprintf(state->lists[stream],
                "# %s images\n# see " DW_CAMERA_FILE "\n# timestamp filename\n",
                dw_stream_name(stream));
    }
    if (state->lists[DW_DEPTH] && state->lists[DW_COLOR])
        DW_TRY(export_open(export, PAIRS_FILE, &state->pairs, error));
    return export_open_frame_table(export, error);
}

static dw_status convert(const exporter *export, export_job *job, dw_error *error) {
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
        snprintf(job->names[stream], EXPORT_NAME_SIZE, "%s/%s.png", folders[stream],
                 export_seconds(job, stream).text);
        DW_TRY(export_save_image(export, job, stream, DW_IMAGE_FILE_PNG,
                                 export_pixels(export, job, stream), error));
    }
    return DW_OK;
}

static void put_entry(FILE *list, const export_job *job, dw_stream stream, char end) {
    fprintf(list, "%s %s%c", export_seconds(job, stream).text, job->names[stream], end);
}

static void commit(exporter *export, export_job *job) {
    tum_state *state = export->state;
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++)
        if (job->frame.images[stream].pixels)
            put_entry(state->lists[stream], job, stream, '\n');
    if (dw_frame_streams(&job->frame) == DW_DEPTH_AND_COLOR) {
        put_entry(state->pairs, job, DW_COLOR, ' ');
        put_entry(state->pairs, job, DW_DEPTH, '\n');
    }
}

static const export_pattern patterns[] = {{".", "depth.txt"},    {".", "rgb.txt"},
                                          {".", PAIRS_FILE},     {".", DW_FRAME_TABLE_FILE},
                                          {".", DW_CAMERA_FILE}, {"depth", "[0-9]*.png"},
                                          {"rgb", "[0-9]*.png"}, {0}};

const export_format export_tum = {
    .name = "tum",
    .patterns = patterns,
    .state_size = sizeof(tum_state),
    .plan = plan,
    .start = start,
    .convert = convert,
    .commit = commit,
};

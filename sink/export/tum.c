/* The layout of the TUM RGB-D benchmark, which SLAM programs read. */
#include "common/base/error.h"
#include "io/camera_file.h"
#include "io/frame_table.h"
#include "sink/export/files.h"

#define UNITS_PER_METRE 5000
#define PAIRS_FILE "associations.txt"
#define IMAGE_PATTERN "[0-9]+\\.[0-9]{6}\\.png"

static const char *const folders[] = {"depth", "rgb"};
static const char *const lists[] = {"depth.txt", "rgb.txt"};

typedef struct tum_state {
    FILE *lists[DW_STREAM_COUNT], *pairs;
} tum_state;

static dw_status plan(dw_export *export, dw_error *error) {
    (void)error;
    dw_export_match_color(export, UNITS_PER_METRE);
    return DW_OK;
}

static dw_status start(dw_export *export, dw_error *error) {
    tum_state *state = export->state;
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
        if (!dw_export_has(export, stream))
            continue;
        DW_TRY(dw_export_make_folder(export, folders[stream], error));
        DW_TRY(dw_export_open_file(export, lists[stream], &state->lists[stream], error));
        /* Some readers pass over exactly three lines. */
        fprintf(state->lists[stream],
                "# %s images\n# see " DW_CAMERA_FILE "\n# timestamp filename\n",
                dw_stream_name(stream));
    }
    if (state->lists[DW_DEPTH] && state->lists[DW_COLOR])
        DW_TRY(dw_export_open_file(export, PAIRS_FILE, &state->pairs, error));
    return dw_export_open_frame_table(export, error);
}

static dw_status convert(const dw_export *export, dw_export_job *job, dw_error *error) {
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
        snprintf(job->names[stream], DW_EXPORT_NAME_SIZE, "%s/%s.png", folders[stream],
                 dw_export_seconds(job, stream).text);
        DW_TRY(dw_export_add_image(export, job, stream, DW_IMAGE_FILE_PNG,
                                   dw_export_pixels(export, job, stream), error));
    }
    return DW_OK;
}

static void put_entry(FILE *list, const dw_export_job *job, dw_stream stream, char end) {
    fprintf(list, "%s %s%c", dw_export_seconds(job, stream).text, job->names[stream], end);
}

static void commit(dw_export *export, dw_export_job *job) {
    tum_state *state = export->state;
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++)
        if (job->frame.images[stream].pixels)
            put_entry(state->lists[stream], job, stream, '\n');
    if (dw_frame_streams(&job->frame) == DW_DEPTH_AND_COLOR) {
        put_entry(state->pairs, job, DW_COLOR, ' ');
        put_entry(state->pairs, job, DW_DEPTH, '\n');
    }
}

static const dw_export_pattern patterns[] = {{".", "depth.txt"},     {".", "rgb.txt"},
                                             {".", PAIRS_FILE},      {".", DW_FRAME_TABLE_FILE},
                                             {".", DW_CAMERA_FILE},  {"depth", IMAGE_PATTERN},
                                             {"rgb", IMAGE_PATTERN}, {0}};

static const dw_export_format tum_format = {
    .patterns = patterns,
    .state_size = sizeof(tum_state),
    .plan = plan,
    .start = start,
    .convert = convert,
    .commit = commit,
};

const dw_sink_type dw_tum_sink = {"tum", NULL, dw_export_open, &tum_format};

/* The layout of the TUM RGB-D benchmark, which SLAM programs read. */
#include "common/base/error.h"
#include "io/camera_file.h"
#include "io/frame_table.h"
#include "sink/export/files.h"

#define UNITS_PER_METRE 5000
#define PAIRS_FILE "associations.txt"
#define POSES_FILE "groundtruth.txt"
#define IMAGE_PATTERN "[0-9]+\\.[0-9]{6}\\.png"

static const char *const folders[DW_STREAM_COUNT] = {"depth", "rgb", "infrared", "confidence"};
static const char *const lists[DW_STREAM_COUNT] = {"depth.txt", "rgb.txt", "infrared.txt",
                                                   "confidence.txt"};

typedef struct tum_state {
    FILE *lists[DW_STREAM_COUNT], *pairs, *poses;
} tum_state;

static dw_status plan(dw_export *export, dw_error *error) {
    (void)error;
    dw_export_match_color(export, UNITS_PER_METRE);
    return DW_OK;
}

static dw_status start(dw_export *export, dw_error *error) {
    tum_state *state = export->state;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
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
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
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

/* The benchmark's poses are those of the camera that took the images, not of the device. */
static dw_status put_pose(dw_export *export, const dw_export_job *job, dw_error *error) {
    tum_state *state = export->state;
    if (!state->poses) {
        DW_TRY(dw_export_open_file(export, POSES_FILE, &state->poses, error));
        fputs("# camera to world\n# see " DW_CAMERA_FILE "\n# timestamp tx ty tz qx qy qz qw\n",
              state->poses);
    }
    dw_pose camera =
        dw_camera_pose(&export->written, dw_first_stream(dw_description_streams(&export->written)));
    dw_pose pose = dw_pose_compose(&job->frame.pose, camera.known ? &camera : &DW_POSE_IDENTITY);
    fputs(dw_export_seconds(job, dw_first_stream(dw_frame_streams(&job->frame))).text,
          state->poses);
    dw_put_pose(state->poses, &pose, ' ');
    fputc('\n', state->poses);
    return DW_OK;
}

static dw_status commit(dw_export *export, dw_export_job *job, dw_error *error) {
    tum_state *state = export->state;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (job->frame.images[stream].pixels)
            put_entry(state->lists[stream], job, stream, '\n');
    if (job->frame.images[DW_DEPTH].pixels && job->frame.images[DW_COLOR].pixels) {
        put_entry(state->pairs, job, DW_COLOR, ' ');
        put_entry(state->pairs, job, DW_DEPTH, '\n');
    }
    return job->frame.pose.known ? put_pose(export, job, error) : DW_OK;
}

static const dw_export_pattern patterns[] = {{".", "depth.txt"},
                                             {".", "rgb.txt"},
                                             {".", PAIRS_FILE},
                                             {".", DW_FRAME_TABLE_FILE},
                                             {".", DW_CAMERA_FILE},
                                             {"depth", IMAGE_PATTERN},
                                             {"rgb", IMAGE_PATTERN},
                                             {".", "(infrared|confidence)\\.txt"},
                                             {".", POSES_FILE},
                                             {"infrared", IMAGE_PATTERN},
                                             {"confidence", IMAGE_PATTERN},
                                             {0}};

static const dw_export_format tum_format = {
    .patterns = patterns,
    .state_size = sizeof(tum_state),
    .plan = plan,
    .start = start,
    .convert = convert,
    .commit = commit,
};

const dw_sink_type dw_tum_sink = {"tum", NULL, dw_export_open, &tum_format};

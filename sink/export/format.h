/* The formats of other programs. Each is a dw_export_format, and a sink whose `open` is
 * dw_export_open and whose `variant` is that format. */
#pragma once

#include <jansson.h>
#include <limits.h>
#include <stdio.h>

#include "common/geometry/geometry.h"
#include "io/image_file.h"
#include "io/output_file.h"
#include "sink/driver.h"
#include "sink/export/manifest.h"

typedef struct dw_export_format dw_export_format;

dw_status dw_export_open(const dw_sink_setup *setup, dw_sink_driver **driver, dw_error *error);

#define DW_EXPORT_MAX_FILES 8
#define DW_EXPORT_NAME_SIZE 64
#define DW_EXPORT_MILLIMETRES 1000 /* units in a metre */

/* A file that stays open for the whole export. */
typedef struct dw_export_file {
    FILE *stream;
    const char *name; /* in the folder; NULL for OUT itself or a temporary file */
    char path[PATH_MAX];
    dw_fingerprint appended; /* what dw_export_append has written */
} dw_export_file;

/* What converting has done to the depth of one frame, or of all so far. */
typedef struct dw_export_changes {
    uint64_t holes;    /* readings that became holes */
    double rounded_mm; /* the furthest that another reading moved */
} dw_export_changes;

typedef struct dw_export {
    const dw_sink_type *type;
    const dw_export_format *format;
    const dw_sink_options *options;
    char path[PATH_MAX];      /* OUT */
    bool to_folder;           /* otherwise OUT is one file, or the standard output */
    dw_description source;    /* as it was for the first frame */
    dw_description written;   /* the images after conversion */
    uint32_t units_per_metre; /* what depth is converted to; 0 leaves it as it is */
    dw_view view;
    bool millimetres; /* an option of raw */

    /* See dw_export_rate_value. */
    bool changes_depth;
    float moves_mm[UINT16_MAX + 1];
    dw_export_changes changes;
    uint64_t missing; /* frames, in all; set at the end */

    dw_output output;     /* unless `to_folder` */
    dw_manifest manifest; /* if so */
    dw_export_file files[DW_EXPORT_MAX_FILES];
    FILE *frame_table; /* frames.csv, if the format keeps one */
    /* The frames of a rig are converted by an export for each camera, which has no files, and are
     * written by the one that lists them here. A lone camera's export lists itself. */
    struct dw_export *cameras[DW_MAX_CAMERAS];
    bool of_rig;
    unsigned number;
    char name[DW_FRAME_ID_CAPACITY];
    dw_pose pose; /* where the rig says that it stands */

    void *state; /* the format's own; see state_size */
} dw_export;

/* One frame on its way out. A job is used for frame after frame. */
typedef struct dw_export_job {
    dw_frame frame;
    dw_stream_info infos[DW_STREAM_COUNT]; /* how exact its images came */
    dw_export *camera;
    uint64_t index;     /* among its camera's frames */
    uint64_t turn, set; /* among all frames, and all sets */
    bool ends_set;
    uint64_t missing; /* frames lost before this one, in all */
    /* Unix time where the source has it, and otherwise device time. It always rises. */
    int64_t stamps_ns[DW_STREAM_COUNT];
    char names[DW_STREAM_COUNT][DW_EXPORT_NAME_SIZE]; /* of each image's file, for frames.csv */
    struct dw_export_content {
        const void *bytes; /* NULL if the stream has no file of its own */
        size_t size;
        dw_pnm_header header; /* goes before the bytes; often empty */
        dw_fingerprint fingerprint;
        bool drafted; /* it is written already, to a file with no name */
        int draft;
        FILE *memory; /* holds an encoded image, and is used again so that its pages stay */
        char *encoded;
        size_t encoded_size;
    } contents[DW_STREAM_COUNT];
    dw_export_changes changes;
    bool relabelled; /* for `commit`: this frame has made `written` less exact */

    dw_geometry *geometry;         /* set when units_per_metre is */
    void *pixels[DW_STREAM_COUNT]; /* room for an image as written */
    uint8_t *scratch;              /* see scratch_size */
} dw_export_job;

/* Files that a format writes into a folder: an extended regular expression for the whole name, and
 * the subfolder or ".". */
typedef struct dw_export_pattern {
    const char *folder, *name;
} dw_export_pattern;

struct dw_export_format {
    /* Ends with an empty row. NULL for a format that is always one file. */
    const dw_export_pattern *patterns;
    bool streams; /* OUT may be "-" */
    bool one_frame_a_file;
    bool keeps_precision; /* it writes points, which `units_per_metre` does not round */
    size_t state_size;

    /* Sets units_per_metre and view, or refuses the source. Nothing has been written yet. */
    dw_status (*plan)(dw_export *export, dw_error *error);

    /* The rest may be NULL. */
    size_t (*scratch_size)(const dw_export *export);
    dw_status (*start)(dw_export *export, dw_error *error);
    /* Runs for several frames at once. */
    dw_status (*convert)(const dw_export *export, dw_export_job *job, dw_error *error);
    /* Runs for one frame of a rig after another, before the job's files are saved. */
    dw_status (*gather)(dw_export *export, dw_export_job *job, dw_error *error);
    /* Runs for one frame after another. The caller checks the open files for errors. */
    dw_status (*commit)(dw_export *export, dw_export_job *job, dw_error *error);
    /* Runs if `start` succeeded, after a failure too, so that the frames so far are usable. */
    void (*finish)(dw_export *export);
};

static inline bool dw_export_has(const dw_export *export, dw_stream stream) {
    return export->source.streams[stream].format.pixel != DW_PIXEL_NONE;
}

/* The frame's image as `written` describes it, until the job's next frame; NULL if it has none. */
const void *dw_export_pixels(const dw_export *export, dw_export_job *job, dw_stream stream);

/* camera.json for the frames so far: a new reference, or NULL when out of memory. */
json_t *dw_export_camera_json(const dw_export *export);

/* Depth and colour in the order that they were taken, and then the other streams. */
static inline dw_stream dw_export_nth_stream(const dw_export_job *job, unsigned n) {
    bool color_first = job->stamps_ns[DW_COLOR] < job->stamps_ns[DW_DEPTH];
    return color_first && n <= DW_COLOR ? DW_COLOR - n : n;
}

/* An image's stamp in seconds, with six decimals. */
typedef struct dw_export_time {
    char text[32];
} dw_export_time;
dw_export_time dw_export_seconds(const dw_export_job *job, dw_stream stream);

/* For a `start` that converts depth itself: tells what becomes of each value of the source's.
 * A distance of 0 is a hole. */
void dw_export_rate_value(dw_export *export, uint16_t value, double from_mm, double to_mm);

/* A remark about one camera, which is named if it is one of a rig's. */
#define dw_export_remark(export, format, ...)                                                      \
    dw_sink_remark((export)->options, "%s%s" format, (export)->name, *(export)->name ? ": " : "",  \
                   ##__VA_ARGS__)

/* For `plan`: says so if there are two cameras, and the source does not say how they lie. */
void dw_export_mention_unknown_pose(const dw_export *export);

/* For `plan`: converts depth to these units in the colour camera's view if there is colour to
 * match, and says so if that view cannot be found. */
void dw_export_match_color(dw_export *export, uint32_t units_per_metre);

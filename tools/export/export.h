/* Writes a source in the formats of other programs. A new format is one export_format and one line
 * in export.c. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "common/geometry/geometry.h"
#include "tools/cli/transfer.h"

typedef struct export_format export_format;

typedef struct export_request {
    const char *source, *out;
    const export_format *format;
    bool registered, force;
} export_request;

/* In the order of export_formats. */
#define EXPORT_FORMAT_NAMES "raw|png|tum|fakenect|ply|mcap"
extern const export_format *const export_formats[];
extern const export_format export_raw, export_png, export_tum, export_fakenect, export_ply,
    export_mcap;

dw_status export_run(const export_request *request, dw_error *error);

/* ---- For the formats ---- */

#define EXPORT_MAX_FILES 4
#define EXPORT_NAME_SIZE 64
#define EXPORT_MILLIMETRES 1000 /* units in a metre */

/* A file that stays open for the whole export. */
typedef struct export_file {
    FILE *stream;
    char path[PATH_MAX];
} export_file;

typedef struct exporter {
    export_request request;
    bool to_folder;           /* otherwise OUT is one file, or the standard output */
    dw_description source;    /* as it was for the first frame */
    dw_description written;   /* the images after conversion */
    uint32_t units_per_metre; /* what depth is converted to; 0 leaves it as it is */
    dw_view view;
    export_file files[EXPORT_MAX_FILES];
    FILE *frame_table; /* frames.csv, if the format keeps one */
    void *state;       /* the format's own; see state_size */
} exporter;

/* One frame on its way out. Each thread has a job, and uses it for frame after frame. */
typedef struct export_job {
    dw_frame frame;
    uint64_t index;
    /* Unix time where the source has it, and otherwise device time. It always rises. */
    int64_t stamps_ns[DW_STREAM_COUNT];
    char names[DW_STREAM_COUNT][EXPORT_NAME_SIZE]; /* of each image's file, for frames.csv */

    dw_geometry *geometry;         /* set when units_per_metre is */
    void *pixels[DW_STREAM_COUNT]; /* room for an image as written */
    uint8_t *scratch;              /* see scratch_size */
} export_job;

/* Files that a format writes into a folder: an fnmatch pattern, and the subfolder or ".". */
typedef struct export_pattern {
    const char *folder, *name;
} export_pattern;

struct export_format {
    const char *name;
    /* Ends with an empty row. NULL for a format that is always one file. */
    const export_pattern *patterns;
    bool streams;       /* OUT may be "-" */
    const char *suffix; /* an OUT that ends so is one file of this format; may be NULL */
    bool one_frame_a_file;
    size_t state_size;

    /* Sets units_per_metre and view, or refuses the source. Nothing has been written yet. */
    dw_status (*plan)(exporter *export, dw_error *error);

    /* The rest may be NULL. */
    size_t (*scratch_size)(const exporter *export);
    dw_status (*start)(exporter *export, dw_error *error);
    /* Runs for several frames at once. */
    dw_status (*convert)(const exporter *export, export_job *job, dw_error *error);
    /* Runs for one frame after another. The caller checks the open files for errors. */
    void (*commit)(exporter *export, export_job *job);
    /* Runs if `start` succeeded, after a failure too, so that the frames so far are usable. */
    void (*finish)(exporter *export);
};

static inline bool export_has(const exporter *export, dw_stream stream) {
    return export->source.streams[stream].format.pixel != DW_PIXEL_NONE;
}

/* The frame's image as `written` describes it, until the job's next frame; NULL if it has none. */
const void *export_pixels(const exporter *export, export_job *job, dw_stream stream);

/* The streams in the order that the frame's images were taken. */
static inline dw_stream export_nth_stream(const export_job *job, unsigned n) {
    return n ^ (job->stamps_ns[DW_COLOR] < job->stamps_ns[DW_DEPTH]);
}

/* An image's stamp in seconds, with six decimals. */
typedef struct export_time {
    char text[32];
} export_time;
export_time export_seconds(const export_job *job, dw_stream stream);

/* For `plan`: says so if there are two cameras, and the source does not say how they lie. */
void export_mention_unknown_pose(const exporter *export);

/* For `plan`: converts depth to these units in the colour camera's view if there is colour to
 * match, and says so if that view cannot be found. */
void export_match_color(exporter *export, uint32_t units_per_metre);

/* What each kind of source implements. Pace, looping, limits, skip counts and a local pipeline are
 * added once, by dw_source. */
#pragma once

#include "common/pipeline/decoder.h"
#include "io/named_option.h"
#include "source/waiter.h"

/* The limits of the options' `seconds` and `start`, and of a `rate` in frames a second. */
#define DW_MAX_SECONDS 1e9
#define DW_MIN_RATE 0.001

typedef struct dw_driver dw_driver;

typedef dw_status dw_file_visitor(void *context, const char *path, dw_error *error);

/* What holds for the whole of a stored source, whose description may change on the way. */
typedef struct dw_survey {
    dw_description description; /* each stream as it is where it is least exact */
    bool varies;                /* some stream is more exact elsewhere */
    bool counted;               /* a frame_count of 0 means that there are no frames */
    uint64_t missing;           /* frames that were lost before it was stored */
    bool counts_poses;
    uint64_t posed;                      /* if so, the frames that have one */
    int64_t first_time_ns, last_time_ns; /* Unix times of its frames; 0 if they are not known */
    size_t part_count;                   /* of a folder of recordings; otherwise 0 */
} dw_survey;

typedef struct dw_driver_ops {
    /* As dw_source_read, into an empty frame. Sets the sequence number and each image with its
     * times; a live driver sets issued_time_ns too. Images are in dw_buffers. It waits only on
     * the waiter of its setup, and gives DW_TIMEOUT if that is interrupted. */
    dw_status (*read)(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error);
    void (*close)(dw_driver *driver);

    /* The rest may be NULL. */

    /* `index` is at most the frame count, if there is one. */
    dw_status (*seek)(dw_driver *driver, uint64_t index, dw_error *error);
    /* The first frame at least `offset_ns` after frame 0; the frame count if there is none. */
    dw_status (*locate)(dw_driver *driver, int64_t offset_ns, uint64_t *index, dw_error *error);

    /* For a driver whose pipeline runs at the far end. The choice has been checked. */
    dw_status (*choose)(dw_driver *driver, const dw_choice *choice, dw_error *error);
    dw_status (*select)(dw_driver *driver, unsigned streams, dw_error *error);
    bool (*may_skip)(const dw_driver *driver); /* as dw_source_may_skip */
    /* For the keys that its decoders cannot make. */
    void (*request_key)(dw_driver *driver, unsigned streams);

    /* Calls `visit` with the path of every file that the driver reads, until that fails. */
    dw_status (*visit_files)(dw_driver *driver, dw_file_visitor *visit, void *context,
                             dw_error *error);
    /* Corrects `survey`, which starts as the present description, for the whole of the source. */
    void (*survey)(dw_driver *driver, dw_survey *survey);

    /* Values have been checked. */
    dw_status (*tilt)(dw_driver *driver, double degrees, dw_error *error);
    dw_status (*led)(dw_driver *driver, dw_led led, dw_error *error);
} dw_driver_ops;

/* The first member of each driver's own struct. */
struct dw_driver {
    const dw_driver_ops *ops;
    dw_description description; /* only the streams that were asked for; `read` may change it */
    bool live;                  /* frames come at their own pace */
    uint64_t position;          /* of a driver that seeks: the index of the next frame */
    dw_image_needs needs;       /* of the next read, for a driver that has packets */
    bool choosing;              /* the description does not yet answer the last `choose` */
    bool skimmed;               /* nobody will ask for pixels, so any driver may leave them out */
    int64_t clock_offset_ns;    /* of a server: add it to the last frame's host times for ours */

    /* What only the driver knows of lost frames; source/loss.h does the counting. */
    bool outage;       /* set when the camera or server goes away; the next frame clears it */
    bool counts_skips; /* it sets each frame's `skipped`, since some of its gaps are no loss */
    bool renumbered;   /* set with a frame whose sequence number does not go on from the last */
    uint64_t unnumbered_loss; /* add the frames that no gap will show, as after the last one */
};

typedef struct dw_driver_setup {
    const char *name;
    /* `streams` is never 0. Strings last for the open call; the rest, as long as the driver.
     * `complete` may change between reads. */
    const dw_source_options *options;
    dw_workers *workers; /* outlives the driver */
    dw_waiter *waiter;   /* likewise */
    bool uses_motor;     /* a tilt or an LED will be set at once */
} dw_driver_setup;

/* May set `driver` and then fail: dw_driver_create closes it. */
typedef dw_status dw_driver_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error);

typedef enum dw_source_kind {
    DW_SOURCE_PATH,   /* a file or folder, which is known to exist when `open` is called */
    DW_SOURCE_CAMERA, /* on this machine; only one program can have it open */
    DW_SOURCE_SERVER,
    DW_SOURCE_OTHER
} dw_source_kind;

/* A row of the table in source/drivers.c. */
typedef struct dw_source_type {
    const char *usage;         /* for --help: "kinect, kinect:SERIAL"; NULL if another row tells */
    const char *noun, *detail; /* "a Kinect", "on this machine"; the detail may be NULL */
    dw_source_kind kind;

    /* A name is this driver's if any of these says so. Each may be NULL. */
    const char *scheme;    /* the name is "SCHEME" or "SCHEME:DETAIL" */
    const char *extension; /* ".bag" */
    bool (*claims)(const char *name);

    /* Its own, or NULL. `open` reads them with dw_named_options_apply, from options->named. */
    const dw_named_option *options;
    dw_driver_open *open;
} dw_source_type;

/* Calls the type's `open`, and leaves nothing behind when that fails. */
dw_status dw_driver_create(const dw_source_type *type, const dw_driver_setup *setup,
                           dw_driver **driver, dw_error *error);

/* Calls the options' on_notice, if there is one. */
void dw_notify(const dw_source_options *options, dw_notice notice, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* What each kind of sink implements. Checking input and counting loss are done once, by dw_sink. */
#pragma once

#include "source/driver.h"

typedef struct dw_sink_driver dw_sink_driver;

/* Which of a rig's cameras gave a frame. */
typedef struct dw_sink_camera {
    unsigned index;
    const char *name;
    dw_pose pose;  /* where it stands, if the rig says */
    bool ends_set; /* the frames of a set come one after another */
} dw_sink_camera;

/* One frame, borrowed for the call. Its pixels are in dw_buffers, so keeping it is a retain. */
typedef struct dw_sink_input {
    const dw_frame *frame;
    const dw_description *description; /* may differ from one frame to the next */
    dw_source *source;                 /* that has just given the frame; NULL if there is none */
    uint64_t missing; /* frames lost since the last one written, or before the first */
    bool may_wait;    /* for room; otherwise waiting would lose the frames that follow */
    const dw_sink_camera *camera; /* NULL unless the sink gets the sets of a rig */
} dw_sink_input;

typedef struct dw_sink_ops {
    /* DW_TIMEOUT says that there was no room, and the frame is counted as missing. After any other
     * failure only closing is left. */
    dw_status (*write)(dw_sink_driver *driver, const dw_sink_input *input, dw_error *error);
    /* Finishes the output and frees the driver, even if that fails. `missing` frames were lost
     * after the last one written. */
    dw_status (*close)(dw_sink_driver *driver, uint64_t missing, dw_error *error);

    /* The rest may be NULL. */

    /* A transfer begins. A sink that passes packets on asks for them here, and one that would
     * harm the source's files refuses. */
    dw_status (*attach)(dw_sink_driver *driver, dw_source *source, dw_error *error);
    /* For a sink with clients. A transfer calls it before each read, on the reading thread. It may
     * wait until a frame is wanted, steer the source, and shorten the read's timeout. DW_END ends
     * the transfer. */
    dw_status (*await)(dw_sink_driver *driver, dw_source *source, int *timeout_ms, dw_error *error);
    /* The source has failed, and closing comes next. */
    void (*source_failed)(dw_sink_driver *driver, const dw_error *reason);
} dw_sink_ops;

/* The first member of each driver's own struct. */
struct dw_sink_driver {
    const dw_sink_ops *ops;
    bool prefers_fresh;          /* it would rather skip a live source's frames than fall behind */
    uint64_t frame_limit;        /* the most frames that it holds; 0 for any number */
    const char *link, *web_link; /* where clients find it, if it has any */
    /* Set by its backlog while that would rather drop frames than wait. A driver may then take a
     * disk that is full for one that has stalled. */
    atomic_bool retries;
};

/* How much has been written. A driver that knows keeps it up to date, from any thread. */
typedef struct dw_sink_extent {
    _Atomic uint64_t bytes;
    _Atomic int64_t duration_ns;
} dw_sink_extent;

typedef struct dw_sink_type dw_sink_type;

typedef struct dw_sink_setup {
    const dw_sink_type *type;
    const char *name;               /* this and the options' strings last for the open call */
    const dw_sink_options *options; /* lasts as long as the driver */
    dw_workers *workers;            /* outlives the driver */
    dw_sink_extent *extent;         /* likewise */
    const void *extra;              /* from dw_sink_open_with */
} dw_sink_setup;

/* A row of the table in sinks.c. */
struct dw_sink_type {
    const char *name;   /* the `format` that asks for it */
    const char *suffix; /* a name that ends so needs no format; may be NULL */
    /* Leaves nothing behind when it fails. It replaces no file before the first frame. */
    dw_status (*open)(const dw_sink_setup *setup, dw_sink_driver **driver, dw_error *error);
    const void *variant; /* tells apart the rows that share one `open` */
    /* Its own, or NULL. `open` reads them with dw_named_options_apply, from options->named. */
    const dw_named_option *options;
    bool takes_sets; /* one sink holds all of a rig's cameras */
};

/* Ends with NULL. */
extern const dw_sink_type *const dw_sink_types[];

bool dw_sink_name_has_suffix(const char *name, const dw_sink_type *type);

/* Calls the options' on_notice, if there is one, with DW_NOTICE_REMARK. */
#define dw_sink_remark(options, ...)                                                               \
    dw_notify(&(dw_source_options){.on_notice = (options)->on_notice, .user = (options)->user},    \
              DW_NOTICE_REMARK, __VA_ARGS__)

/* One client's own playing of a recording: a source, a fan-out, and a thread that moves frames from
 * the one to the other as the client's PLAY messages say. Every call belongs to the loop's thread,
 * and only dw_timelines_destroy waits for a disk. */
#pragma once

#include <sys/queue.h>

#include "server/fanout/fanout.h"

/* A recording that each client plays by itself. What it points to outlives the server. */
typedef struct dw_replay {
    const char *name;
    dw_source_options source; /* but for `on_notice` and `user` */
    dw_fanout_options fanout;
} dw_replay;

typedef struct dw_timeline dw_timeline;

/* All zero is an empty list. */
typedef LIST_HEAD(, dw_timeline) dw_timelines;

/* A recording that cannot be opened shows as the end of the fan-out. A `complete` client gets the
 * frames as fast as it takes them. */
dw_status dw_timeline_open(dw_timelines *timelines, const dw_replay *replay, bool complete,
                           dw_timeline **timeline, dw_error *error);
dw_fanout *dw_timeline_fanout(const dw_timeline *timeline);
/* After its subscriber has gone. A later poll frees it. Accepts NULL. */
void dw_timeline_close(dw_timeline *timeline);

/* Polls their fan-outs. */
void dw_timelines_poll(dw_timelines *timelines);
/* Each must have been closed. */
void dw_timelines_destroy(dw_timelines *timelines);

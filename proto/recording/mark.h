/* The one message that a recording adds to the wire's. A mark opens each segment and another ends
 * the file. Each links back to earlier ones, so the last mark, even of a file that was cut short,
 * is an index of all before it. */
#pragma once

#include "proto/message.h"

enum { DW_MESSAGE_MARK = 64 };

/* A link for each bit of a mark's number, and one to the first mark. */
#define DW_MAX_LINKS 65

/* Counts and times stay within this, so that the sum of two fits. */
#define DW_MAX_PLACE (INT64_MAX / 2)

/* How far into the recording a mark is. */
typedef struct dw_place {
    uint64_t frames[DW_ALL_STREAMS + 1]; /* by the set of streams that they have */
    int64_t elapsed_ns; /* from the first frame to the next; at the end, to the last */
} dw_place;

/* How many frames before this place have an image of any of `streams`. */
static inline uint64_t dw_place_frames(const dw_place *place, unsigned streams) {
    uint64_t count = 0;
    for (unsigned set = 1; set <= DW_ALL_STREAMS; set++)
        count += set & streams ? place->frames[set] : 0;
    return count;
}

/* A recording's clock once a frame has come `since_ns` after the time `from_ns`. It never goes back
 * from `elapsed_ns`, and never overflows. */
int64_t dw_elapsed_reach(int64_t elapsed_ns, int64_t from_ns, int64_t since_ns);

typedef struct dw_mark_link {
    uint64_t offset; /* in the file; what is stored is the distance back */
    dw_place place;
} dw_mark_link;

typedef struct dw_mark {
    uint64_t recording_id; /* tells a mark from pixels that happen to look like one */
    bool last;
    dw_mark_link self;
    unsigned link_count;
    dw_mark_link links[DW_MAX_LINKS]; /* earliest first */
    uint64_t missing; /* frames lost before the segment's first; in the last mark, in all */
} dw_mark;

void dw_mark_write(const dw_mark *mark, dw_small_message *message);

/* `offset` is where the message starts. */
dw_status dw_mark_read(const dw_message *message, uint64_t offset, dw_mark *mark, dw_error *error);

/* Turns mark `number`, counting from 0, into the next one by updating its links. */
void dw_mark_advance(dw_mark *mark, uint64_t number);

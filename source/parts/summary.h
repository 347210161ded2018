/* What a folder needs to know of each recording in it, to join them without opening them. */
#pragma once

#include "depthwire.h"

typedef struct dw_summary_end {
    uint64_t sequence; /* of the first frame, or one past the last */
    uint64_t missing;  /* frames that the file counts as lost beyond this end */
    int64_t device_time_ns, date_ns;
} dw_summary_end;

typedef struct dw_summary {
    int64_t time_ms; /* of its name; -1 if that is not a part's */
    uint64_t size, recording_id;
    uint64_t frames[DW_ALL_STREAMS + 1]; /* that a reader of each set of streams gets */
    uint64_t missing;
    int64_t duration_ns;
    double frame_rate;
    bool finished; /* it has its last mark */
    dw_summary_end first, last;
    /* The same for recordings that are as exact as each other throughout; 0 says nothing. */
    uint32_t fidelity;
} dw_summary;

/* Asks for every field, as the index holds them. */
#define DW_SUMMARY_WHOLE 0

/* Sets all but `time_ms`. For a set of `streams` it is quicker, and leaves out `fidelity` and the
 * frames of other sets. DW_END for a recording with no frame. */
dw_status dw_summary_make(const char *path, unsigned streams, dw_summary *summary, dw_error *error);

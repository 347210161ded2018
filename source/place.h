/* Random access to a stored source: where a reader is, and which frames its options select. */
#pragma once

#include "source/playback.h"
#include "source/span.h"

/* All that reading has changed. It holds no pointer, so it may go to another process. */
typedef struct dw_reading_place {
    uint64_t index, sought, frames_read, unnumbered_loss;
    struct dw_playback_stamps last, offset;
    dw_time_span span;
    dw_loss loss;
} dw_reading_place;

/* Takes no lock and calls no driver, so a forked child may ask it of its parent's source. */
void dw_source_get_place(const dw_source *source, dw_reading_place *place);

/* Goes on from there, in a source that was opened with the same name and options. */
dw_status dw_source_resume(dw_source *source, const dw_reading_place *place, dw_error *error);

/* Passes the frame that dw_source_read would give, and gives its index. It decodes nothing where
 * the driver can avoid that, and the source is of no other use afterwards. */
dw_status dw_source_skim(dw_source *source, uint64_t *index, dw_error *error);

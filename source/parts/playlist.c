#include "source/parts/playlist.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "source/parts/names.h"
#include "source/recording/survey.h"

/* Parts are numbered from a random start, so two this close are from one run of a recorder. */
#define MAX_PARTS_REMOVED 65536

#define MAX_FRAME_RATE 1e4

/* What lies between the last frame of one recording and the first of the next. */
typedef struct interval {
    int64_t time_ns;
    uint64_t numbers; /* sequence numbers passed over */
    bool is_loss;     /* and not just frames that the recorder did not ask for */
} interval;

static bool numbers_go_on(const dw_summary *earlier, const dw_summary *later) {
    return later->first.sequence >= earlier->last.sequence &&
           later->first.sequence - earlier->last.sequence <= DW_MAX_PLACE;
}

static int64_t device_time_between(const dw_summary *earlier, const dw_summary *later) {
    return (int64_t)((uint64_t)later->first.device_time_ns - earlier->last.device_time_ns);
}

/* A server that ran on while the recorder was away has counted the frames. Otherwise the clock
 * must. */
static interval across_restart(const dw_summary *earlier, const dw_summary *later) {
    double rate = earlier->frame_rate > 0 ? DW_MIN(earlier->frame_rate, MAX_FRAME_RATE)
                                          : DW_KINECT_FRAME_RATE;
    int64_t away_ns = later->first.date_ns - earlier->last.date_ns;
    if (!earlier->last.date_ns || away_ns <= 0)
        return (interval){DW_JOIN_NS};
    double due = fmax(round((double)away_ns / DW_NS_PER_SECOND * rate) - 1, 0);
    uint64_t counted = later->first.sequence - earlier->last.sequence;
    bool trusted = numbers_go_on(earlier, later) && fabs((double)counted - due) <= 2 + due / 10;
    return (interval){away_ns, trusted ? counted : (uint64_t)due, true};
}

static interval between(const dw_summary *earlier, const dw_summary *later) {
    if (later->time_ms < 0)
        return (interval){DW_JOIN_NS};
    uint32_t steps = dw_part_number(later->recording_id) - dw_part_number(earlier->recording_id);
    if (steps == 0 || steps > MAX_PARTS_REMOVED || !numbers_go_on(earlier, later))
        return across_restart(earlier, later);
    int64_t time_ns = device_time_between(earlier, later);
    return (interval){time_ns >= 0 ? time_ns : DW_JOIN_NS,
                      later->first.sequence - earlier->last.sequence,
                      steps > 1 || !earlier->finished};
}

static void join(const dw_playlist_part *previous, dw_playlist_part *part) {
    const dw_summary *earlier = &previous->entry->summary, *later = &part->entry->summary;
    interval gap = between(earlier, later);
    uint64_t counted = earlier->last.missing + later->first.missing;
    uint64_t numbers = DW_MAX(gap.numbers, counted);
    part->gap = gap.is_loss ? numbers - counted : 0;
    part->before.missing += part->gap;
    part->before.elapsed_ns = dw_elapsed_reach(0, part->before.elapsed_ns, gap.time_ns);
    part->sequence_offset =
        previous->sequence_offset + earlier->last.sequence + numbers - later->first.sequence;
}

dw_status dw_playlist_make(const dw_catalog *catalog, unsigned streams, dw_playlist *playlist,
                           dw_error *error) {
    *playlist = (dw_playlist){calloc(catalog->count + 1, sizeof *playlist->parts)};
    if (!playlist->parts)
        return dw_fail_memory(error);
    for (size_t i = 0; i < catalog->count; i++) {
        const dw_summary *summary = &catalog->entries[i].summary;
        if (!summary->frames[streams])
            continue;
        dw_playlist_part *part = &playlist->parts[playlist->count++];
        *part = (dw_playlist_part){&catalog->entries[i], playlist->whole, summary->frames[streams]};
        if (playlist->count > 1)
            join(part - 1, part);
        playlist->whole =
            (dw_extent){part->before.frames + part->frames, part->before.missing + summary->missing,
                        dw_elapsed_reach(0, part->before.elapsed_ns, summary->duration_ns)};
    }
    return DW_OK;
}

const dw_playlist_part *dw_playlist_search(const dw_playlist *playlist, dw_extent limit) {
    size_t low = 0, high = playlist->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        const dw_extent *before = &playlist->parts[middle].before;
        if (before->frames > limit.frames || before->elapsed_ns > limit.elapsed_ns)
            high = middle;
        else
            low = middle;
    }
    return &playlist->parts[low];
}

/* Device time, and the pairing of depth with colour in folders and as images arrive. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "source/capture/pairer.h"
#include "source/folder/listing.h"
#include "source/pairing.h"

#define PERIOD_NS (DW_NS_PER_SECOND / 30)
#define PERIOD_TICKS 2000000
#define SHOT_COUNT 200

Test(tick_clock, counts_through_many_wraps_though_the_host_clock_jumps_by_an_hour) {
    dw_tick_clock clock = {0};
    uint64_t random = 1;
    for (int64_t ticks = 4000000000; ticks < 20000000000; ticks += PERIOD_TICKS) {
        int64_t host_ns = (int64_t)(dw_random(&random) % 2) * 3600 * DW_NS_PER_SECOND,
                earlier = ticks - 700000;
        cr_assert_eq(dw_tick_clock_time_ns(&clock, DW_DEPTH, (uint32_t)ticks, host_ns),
                     dw_ticks_to_ns(ticks));
        cr_assert_eq(dw_tick_clock_time_ns(&clock, DW_COLOR, (uint32_t)earlier, host_ns),
                     dw_ticks_to_ns(earlier));
    }
}

Test(tick_clock, the_host_counts_the_wraps_in_a_long_pause) {
    for (int64_t seconds = 2; seconds < 400; seconds += 7) {
        dw_tick_clock clock = {0};
        int64_t ticks = 1000 + seconds * 60000000;
        dw_tick_clock_time_ns(&clock, DW_DEPTH, 1000, 0);
        cr_assert_eq(dw_tick_clock_time_ns(&clock, DW_DEPTH, (uint32_t)ticks,
                                           seconds * DW_NS_PER_SECOND + 20 * DW_NS_PER_MS),
                     dw_ticks_to_ns(ticks));
    }
}

Test(tick_clock, a_device_that_starts_afresh_carries_on_by_the_host) {
    dw_tick_clock clock = {0};
    int64_t before_ns = dw_tick_clock_time_ns(&clock, DW_DEPTH, 1500000000, 0);
    int64_t after_ns = dw_tick_clock_time_ns(&clock, DW_DEPTH, 6, 5 * DW_NS_PER_SECOND);
    cr_assert_eq(after_ns - before_ns, 5 * DW_NS_PER_SECOND);
    cr_assert_eq(dw_tick_clock_time_ns(&clock, DW_COLOR, 12, 0) - after_ns, 100);
}

typedef struct cameras {
    int64_t offset_ns, jitter_ns;
    unsigned lost_percent, color_every;
} cameras;

static dw_listing film(cameras setup, uint64_t seed) {
    dw_listing listing = {0};
    for (int stream = 0; stream <= DW_COLOR; stream++)
        for (int i = 0; i < SHOT_COUNT; i += stream == DW_COLOR ? (int)setup.color_every : 1) {
            int64_t time_ns = (i + 1) * PERIOD_NS + stream * setup.offset_ns +
                              (int64_t)(dw_random(&seed) % (setup.jitter_ns + 1));
            if (dw_random(&seed) % 100 >= setup.lost_percent)
                cr_assert_eq(dw_series_add(&listing.series[stream], "", 0, time_ns, 0, NULL),
                             DW_OK);
        }
    cr_assert_eq(dw_listing_pair(&listing, NULL), DW_OK);
    return listing;
}

static size_t check_each_shot_is_used_once(const dw_listing *listing) {
    size_t next[DW_STREAM_COUNT] = {0}, pairs = 0;
    for (size_t i = 0; i < listing->frame_count; i++) {
        const dw_image_entry *const *entries = listing->frames[i].entries;
        for (int stream = 0; stream <= DW_COLOR; stream++)
            cr_assert(!entries[stream] ||
                      entries[stream] == &listing->series[stream].entries[next[stream]++]);
        if (entries[DW_DEPTH] && entries[DW_COLOR]) {
            cr_assert_lt(llabs(entries[0]->device_time_ns - entries[1]->device_time_ns), PERIOD_NS);
            pairs++;
        }
    }
    cr_assert(next[0] == listing->series[0].count && next[1] == listing->series[1].count);
    return pairs;
}

Test(pairing, jitter_splits_no_frames_at_any_offset) {
    for (int64_t offset_ns = -PERIOD_NS; offset_ns <= PERIOD_NS; offset_ns += PERIOD_NS / 60) {
        dw_listing listing = film((cameras){offset_ns, DW_NS_PER_MS, 0, 1}, offset_ns);
        cr_assert_geq(check_each_shot_is_used_once(&listing), SHOT_COUNT - 1);
        dw_listing_destroy(&listing);
    }
}

static void push(dw_pairer *pairer, const dw_image *image) {
    dw_pairer_push(pairer, dw_pixel_stream(image->format.pixel), &(dw_pairer_entry){*image});
}

static void check_popped(dw_pairer *pairer, bool flush, const dw_listing *listing, size_t *count) {
    for (dw_frame frame; dw_pairer_pop(pairer, flush, &frame); ++*count)
        for (int stream = 0; stream <= DW_COLOR; stream++) {
            cr_assert_lt(*count, listing->frame_count);
            const dw_image_entry *entry = listing->frames[*count].entries[stream];
            cr_assert_eq(frame.images[stream].pixels, entry, "frame %zu", *count);
        }
}

/* The entries stand in for pixels. Colour reaches the host `lag_ns` later than depth would. */
static void check_live_agrees(const dw_listing *listing, unsigned color_every, int64_t lag_ns) {
    dw_pairer pairer = {{PERIOD_NS, PERIOD_NS * color_every}};
    const dw_series *depth = &listing->series[DW_DEPTH], *color = &listing->series[DW_COLOR];
    size_t count = 0;
    for (size_t d = 0, c = 0; d < depth->count || c < color->count;) {
        bool is_depth = c == color->count ||
                        (d < depth->count && depth->entries[d].device_time_ns <
                                                 color->entries[c].device_time_ns + lag_ns);
        const dw_image_entry *entry = is_depth ? &depth->entries[d++] : &color->entries[c++];
        push(&pairer, &(dw_image){entry,
                                  {is_depth ? DW_PIXEL_DISPARITY : DW_PIXEL_RGB},
                                  entry->device_time_ns});
        check_popped(&pairer, false, listing, &count);
    }
    check_popped(&pairer, true, listing, &count);
    cr_assert_eq(count, listing->frame_count);
}

Test(pairing, a_camera_and_its_dump_give_the_same_frames) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        /* At the very limit of reach, a folder's view of the next image would tip the scale. */
        int64_t offset_ns = ((int64_t)seed % 23 - 11) * 1500000;
        cameras setup = {offset_ns, 100000, seed % 3 * 5, seed % 2 ? 1 : 3};
        dw_listing listing = film(setup, seed);
        check_each_shot_is_used_once(&listing);
        check_live_agrees(&listing, setup.color_every, ((int64_t)seed % 5 - 2) * 8 * DW_NS_PER_MS);
        dw_listing_destroy(&listing);
    }
}

Test(pairing, depth_does_not_wait_for_colour_that_is_not_due_or_has_stopped) {
    dw_pairer pairer = {{PERIOD_NS, 3 * PERIOD_NS}};
    dw_frame frame;
    push(&pairer, &(dw_image){&pairer, {DW_PIXEL_RGB}, 0});
    for (int i = 0; i < 30; i++) {
        push(&pairer, &(dw_image){&pairer, {DW_PIXEL_DISPARITY}, i * PERIOD_NS});
        while (dw_pairer_pop(&pairer, false, &frame))
            continue;
        cr_assert_eq(pairer.counts[DW_DEPTH] == 0, i < 3 || i >= 17, "frame %d", i);
    }
}

/* Flow control against a simulated link and decoder, for ten minutes of simulated time. */
#include <criterion/criterion.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "server/fanout/flow.h"

#define PERIOD_NS (DW_NS_PER_SECOND / 30)
#define FRAMES (30 * 600)
#define DETOUR_FRAMES (30 * 60)
#define SETTLING_FRAMES 120
#define MS DW_NS_PER_MS

typedef struct path {
    int64_t round_trip_ns, transfer_ns, decode_ns;
    int64_t jitter_ns;  /* added at random to each transfer */
    unsigned key_extra; /* how many deltas larger than a delta the frame after a skip is */
    int64_t hiccup_ns;  /* in the handshake */
    int64_t detour_ns;  /* added to the round trip for the first minute; may be negative */
} path;

typedef struct outcome {
    double frame_rate;
    int64_t worst_latency_ns; /* once the frames sent before any answer could come are through */
} outcome;

static bool is_settled(const path *way, uint64_t frame) {
    if (way->detour_ns)
        return frame >= DETOUR_FRAMES + SETTLING_FRAMES;
    return frame >= SETTLING_FRAMES || way->round_trip_ns + way->hiccup_ns < PERIOD_NS;
}

static outcome simulate(path way) {
    static int64_t acknowledged_ns[FRAMES]; /* 0 for a frame that was skipped */
    dw_flow flow = {0};
    dw_flow_begin(&flow, way.round_trip_ns + way.detour_ns + way.hiccup_ns, true, DW_NS_PER_SECOND);
    outcome result = {0};
    int64_t link_free_ns = 0, decoder_free_ns = 0, answered_ns = 0;
    uint64_t seed = 1;
    for (uint64_t frame = 0, oldest = 0; frame < FRAMES; frame++) {
        int64_t now_ns = DW_NS_PER_SECOND + (int64_t)frame * PERIOD_NS;
        int64_t round_trip_ns = way.round_trip_ns + (frame < DETOUR_FRAMES ? way.detour_ns : 0);
        for (; oldest < frame && acknowledged_ns[oldest] <= now_ns; oldest++)
            if (acknowledged_ns[oldest])
                dw_flow_acknowledge(&flow, oldest, acknowledged_ns[oldest]);
        bool follows = frame && acknowledged_ns[frame - 1];
        acknowledged_ns[frame] = 0;
        if (!dw_flow_is_fresh(&flow, follows, now_ns))
            continue;
        if (dw_flow_probe(&flow, now_ns))
            dw_flow_take_echo(&flow, now_ns, now_ns + round_trip_ns + (frame ? 0 : way.hiccup_ns));
        unsigned deltas = follows ? 1 : 1 + way.key_extra;
        dw_flow_send(&flow, frame, 20000 * deltas, now_ns);
        dw_flow_end_frame(&flow, 20000);
        link_free_ns = DW_MAX(link_free_ns, now_ns) + deltas * way.transfer_ns +
                       (int64_t)(dw_random(&seed) % (way.jitter_ns + 1));
        decoder_free_ns = DW_MAX(decoder_free_ns, link_free_ns + round_trip_ns / 2) + way.decode_ns;
        answered_ns = DW_MAX(answered_ns, decoder_free_ns + round_trip_ns / 2);
        acknowledged_ns[frame] = answered_ns;
        if (is_settled(&way, frame))
            result.worst_latency_ns = DW_MAX(result.worst_latency_ns, decoder_free_ns - now_ns);
        result.frame_rate += 30.0 / FRAMES;
    }
    return result;
}

Test(flow, a_long_link_with_enough_rate_loses_nothing) {
    for (int64_t round_trip_ms = 0; round_trip_ms <= 400; round_trip_ms += 20)
        cr_expect_gt(simulate((path){round_trip_ms * MS, 10 * MS, 5 * MS, 10 * MS}).frame_rate,
                     29.99, "at %d ms", (int)round_trip_ms);
}

Test(flow, a_link_and_a_decoder_that_each_just_keep_up_work_side_by_side) {
    cr_expect_gt(simulate((path){80 * MS, 27 * MS, 27 * MS}).frame_rate, 29.9);
}

Test(flow, a_slow_link_or_decoder_is_kept_busy_with_no_queue) {
    for (int64_t service_ms = 40; service_ms <= 300; service_ms += 13) {
        path ways[] = {
            {MS, service_ms * MS, MS}, {MS, MS, service_ms * MS}, {80 * MS, service_ms * MS, MS}};
        for (path *way = ways; way < ways + DW_COUNT(ways); way++) {
            outcome result = simulate(*way);
            cr_expect_gt(result.frame_rate, 0.8 * 1000 / (double)service_ms);
            int64_t limit_ns = way->round_trip_ns / 2 + (service_ms + 35) * MS;
            cr_expect_lt(result.worst_latency_ns, limit_ns, "%d ms late at %d ms",
                         (int)(result.worst_latency_ns / MS), (int)service_ms);
        }
    }
}

Test(flow, a_link_that_can_carry_the_deltas_is_not_trapped_in_keys) {
    for (int64_t round_trip_ms = 0; round_trip_ms <= 80; round_trip_ms += 40)
        for (int64_t transfer_ms = 5; transfer_ms <= 25; transfer_ms++)
            cr_expect_gt(
                simulate((path){round_trip_ms * MS, transfer_ms * MS, MS, 0, 3}).frame_rate, 29.9,
                "at %d and %d ms", (int)round_trip_ms, (int)transfer_ms);
}

Test(flow, a_link_that_has_to_carry_keys_holds_no_queue) {
    outcome result = simulate((path){MS, 80 * MS, 5 * MS, 5 * MS, 1});
    cr_expect_gt(result.frame_rate, 5);
    cr_expect_lt(result.worst_latency_ns, 180 * MS);
}

Test(flow, a_hiccup_in_the_handshake_leaves_no_lasting_queue) {
    outcome result = simulate((path){MS, 100 * MS, MS, .hiccup_ns = 500 * MS});
    cr_expect_lt(result.worst_latency_ns, 135 * MS);
}

Test(flow, a_link_that_grows_longer_for_good_gets_its_frame_rate_back) {
    for (int64_t round_trip_ms = 40; round_trip_ms <= 400; round_trip_ms += 20) {
        path way = {
            round_trip_ms * MS, 10 * MS, 5 * MS, 10 * MS, 1, .detour_ns = (2 - round_trip_ms) * MS};
        cr_expect_gt(simulate(way).frame_rate, 29.7, "at %d ms", (int)round_trip_ms);
    }
}

Test(flow, probes_cost_a_long_and_slow_link_few_frames) {
    cr_expect_gt(simulate((path){400 * MS, 50 * MS, MS}).frame_rate, 0.9 * 20);
}

Test(flow, a_slow_link_that_grows_shorter_is_left_with_no_queue) {
    outcome result = simulate((path){MS, 100 * MS, MS, .detour_ns = 300 * MS});
    cr_expect_lt(result.worst_latency_ns, 135 * MS);
}

Test(flow, a_viewer_that_stops_is_sent_no_more_than_two_frames) {
    dw_flow flow = {0};
    dw_flow_send(&flow, 0, 1, 1);
    dw_flow_acknowledge(&flow, 0, MS);
    for (uint64_t frame = 1; frame < 100; frame++)
        if (dw_flow_is_fresh(&flow, true, (int64_t)frame * PERIOD_NS))
            dw_flow_send(&flow, frame, 1, (int64_t)frame * PERIOD_NS);
    cr_expect_eq(flow.count, 2);
}

Test(flow, an_acknowledgement_covers_the_frames_before_it) {
    dw_flow heavy = {0};
    for (uint64_t frame = 0; frame < 4; frame++)
        dw_flow_send(&heavy, frame, DW_QUEUE_BYTES / 4, 1);
    dw_flow_acknowledge(&heavy, 99, 2);
    cr_expect_eq(heavy.count, 4, "a frame that was never sent acknowledges nothing");
    dw_flow_acknowledge(&heavy, 2, 2);
    cr_expect(heavy.count == 1 && heavy.bytes == DW_QUEUE_BYTES / 4);
}

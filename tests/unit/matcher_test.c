#include "source/rig/matcher.h"

#include <criterion/criterion.h>

#include "common/base/util.h"

#define PERIOD 33000

Test(matcher, free_running_cameras_settle_into_the_tightest_whole_sets) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 500; trial++) {
        dw_match_candidate cameras[8];
        unsigned count = 2 + trial % 7;
        for (unsigned i = 0; i < count; i++)
            cameras[i] = (dw_match_candidate){DW_MATCH_READY,
                                              (int64_t)(dw_random(&seed) % (3UL * PERIOD)), PERIOD};
        for (int set = 0; set < 12; set++) {
            uint64_t members = dw_match(cameras, count, false);
            int64_t first = INT64_MAX, last = 0;
            for (unsigned i = 0; i < count; i++) {
                if (members >> i & 1) {
                    first = DW_MIN(first, cameras[i].time_ns);
                    last = DW_MAX(last, cameras[i].time_ns);
                    cameras[i].time_ns += PERIOD;
                }
            }
            cr_assert(set < 8 || members == (1U << count) - 1);
            cr_assert(set < 8 || last - first <= PERIOD - PERIOD / count);
        }
    }
}

Test(matcher, a_set_waits_only_for_a_frame_that_would_be_in_it) {
    dw_match_candidate cameras[] = {{DW_MATCH_READY, 0, PERIOD}, {DW_MATCH_EXPECTED, 5000, PERIOD}};
    cr_assert_eq(dw_match(cameras, 2, true), 3);
    cameras[1].time_ns = PERIOD - 5000;
    cr_assert_eq(dw_match(cameras, 2, true), 1);
    cameras[1] = (dw_match_candidate){DW_MATCH_ABSENT};
    cr_assert_eq(dw_match(cameras, 2, true), 1);
}

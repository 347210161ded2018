/* What every source gets on top of its driver. */
#include <criterion/criterion.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/image/image.h"
#include "source/source.h"

#define FRAME_COUNT 10
#define PERIOD_NS (DW_NS_PER_SECOND / 10)

/* Ten frames of one pixel, which holds its index; the sixth was lost before it was saved. */
typedef struct counter {
    dw_driver driver;
    dw_pool *pool;
} counter;

static dw_status read_counter(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)timeout_ms, (void)error;
    if (driver->position == FRAME_COUNT)
        return DW_END;
    dw_image *image = &frame->images[DW_DEPTH];
    uint16_t *depth = dw_image_take(image, ((counter *)driver)->pool,
                                    &driver->description.streams[DW_DEPTH].format);
    *depth = driver->position;
    image->device_time_ns = (int64_t)driver->position * PERIOD_NS;
    frame->sequence = driver->position + (driver->position >= 5);
    driver->position++;
    return DW_OK;
}

static dw_status seek_counter(dw_driver *driver, uint64_t index, dw_error *error) {
    (void)error;
    driver->position = index;
    return DW_OK;
}

static dw_status locate_counter(dw_driver *driver, int64_t offset_ns, uint64_t *index,
                                dw_error *error) {
    (void)driver, (void)error;
    for (*index = 0; *index < FRAME_COUNT && (int64_t)*index * PERIOD_NS < offset_ns;)
        ++*index;
    return DW_OK;
}

static void close_counter(dw_driver *driver) {
    dw_pool_destroy(((counter *)driver)->pool);
    free(driver);
}

static dw_status open_counter(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    (void)setup, (void)error;
    static const dw_driver_ops ops = {read_counter, close_counter, seek_counter, locate_counter};
    counter *made = calloc(1, sizeof *made);
    made->pool = dw_pool_create();
    made->driver.ops = &ops;
    made->driver.description = (dw_description){
        .streams[DW_DEPTH].format = {DW_PIXEL_DISPARITY, 1, 1, 0, DW_DISPARITY_HOLE},
        .frame_rate = 10,
        .frame_count = FRAME_COUNT,
    };
    *driver = &made->driver;
    return DW_OK;
}

static dw_source *open_with(dw_source_options options) {
    dw_source *source;
    cr_assert_eq(dw_source_open_with(open_counter, "", &options, &source, NULL), DW_OK);
    return source;
}

/* The frames up to the end as digits, with '-' for each skip. Closes the source. */
static const char *played(dw_source *source) {
    static char digits[64];
    char *next = digits;
    int64_t last_time_ns = -1;
    for (dw_frame frame; dw_source_read(source, &frame, DW_FOREVER, NULL) == DW_OK;) {
        cr_assert_lt(next + frame.skipped, digits + sizeof digits - 1);
        cr_assert_gt(frame.images[DW_DEPTH].device_time_ns, last_time_ns);
        last_time_ns = frame.images[DW_DEPTH].device_time_ns;
        next = (char *)memset(next, '-', frame.skipped) + frame.skipped;
        *next++ = (char)('0' + *(const uint16_t *)frame.images[DW_DEPTH].pixels);
        dw_frame_release(&frame);
    }
    *next = '\0';
    dw_source_close(source);
    return digits;
}

#define PLAYED(...) played(open_with((dw_source_options){__VA_ARGS__}))

Test(source, limits_start_and_loop) {
    cr_expect_str_eq(PLAYED(0), "01234-56789");
    cr_expect_str_eq(PLAYED(.frames = 3), "012");
    cr_expect_str_eq(PLAYED(.seconds = 0.4), "0123");
    cr_expect_str_eq(PLAYED(.seconds = 0.0001), "0");
    cr_expect_str_eq(PLAYED(.start = 0.65), "789");
    cr_expect_str_eq(PLAYED(.start = 0.65, .loop = true, .frames = 8), "78978978");
    cr_expect_str_eq(PLAYED(.loop = true, .seconds = 1.2), "01234-5678901");
}

Test(source, the_limits_count_from_a_seek) {
    const dw_source_options limits[] = {{.frames = 3}, {.seconds = 0.3}};
    for (size_t i = 0; i < 2; i++) {
        dw_source *source = open_with(limits[i]);
        for (dw_frame frame; dw_source_read(source, &frame, DW_FOREVER, NULL) == DW_OK;)
            dw_frame_release(&frame);
        cr_assert_eq(dw_source_seek(source, 6, NULL), DW_OK);
        cr_expect_str_eq(played(source), "678");
    }
}

Test(source, a_start_past_the_end_is_refused) {
    dw_source *source;
    dw_source_options options = {.start = 5};
    cr_assert_eq(dw_source_open_with(open_counter, "", &options, &source, NULL), DW_ERROR_USAGE);
    cr_assert_null(source);
}

Test(source, a_scale_that_would_be_ignored_is_refused) {
    dw_source *source;
    dw_source_options options = {.units_per_metre = 5000};
    cr_assert_eq(dw_source_open("demo", &options, &source, NULL), DW_ERROR_USAGE);
}

Test(source, a_time_out_loses_no_frame_and_a_seek_is_no_skip) {
    dw_source *source = open_with((dw_source_options){.rate = 0.001});
    dw_frame frame;
    cr_assert_eq(dw_source_read(source, &frame, 0, NULL), DW_OK);
    dw_frame_release(&frame);
    cr_assert_eq(dw_source_read(source, &frame, 1, NULL), DW_TIMEOUT);
    cr_assert_eq(dw_source_tell(source), 1);

    dw_source_set_rate(source, DW_RATE_MAX);
    cr_assert_eq(dw_source_read(source, &frame, 0, NULL), DW_OK);
    cr_assert_eq(frame.sequence, 1);
    dw_frame_release(&frame);
    cr_assert_eq(dw_source_seek(source, FRAME_COUNT + 1, NULL), DW_ERROR_USAGE);
    cr_assert_eq(dw_source_seek(source, 8, NULL), DW_OK);
    cr_assert_str_eq(played(source), "89");
}

Test(source, a_choice_takes_effect_and_a_wrong_one_changes_nothing) {
    dw_source *source = open_with((dw_source_options){0});
    dw_choice choice = {.filters[DW_DEPTH] = "median:radius=2:refresh=0"};
    cr_assert_eq(dw_source_choose(source, &choice, NULL), DW_OK);
    cr_assert_eq(dw_source_choose(source, &(dw_choice){.profile = "fast"}, NULL), DW_ERROR_USAGE);
    cr_assert_eq(dw_source_describe(source)->streams[DW_DEPTH].max_error, 2);
    cr_assert_str_eq(played(source), "00033-36669");
}

typedef struct witness {
    unsigned frames;
    atomic_int end;
} witness;

static void count_frame(void *user, const dw_frame *frame) {
    ((witness *)user)->frames += dw_frame_streams(frame);
}

static void note_end(void *user, const dw_error *reason) {
    ((witness *)user)->end = reason->status;
}

Test(source, callbacks_get_every_frame_and_then_the_end, .timeout = 60) {
    dw_source *source = open_with((dw_source_options){0});
    witness seen = {0};
    cr_assert_eq(dw_source_start(source, count_frame, note_end, &seen, NULL), DW_OK);
    while (seen.end == DW_OK)
        dw_clock_sleep_until(dw_clock_monotonic_ns() + DW_NS_PER_MS);
    dw_source_close(source);
    cr_assert_eq(seen.end, DW_END);
    cr_assert_eq(seen.frames, FRAME_COUNT);
}

Test(clock, ticks_survive_the_trip_through_nanoseconds) {
    for (int64_t ticks = 0; ticks < INT64_C(1) << 50; ticks += 1 + ticks / 7)
        cr_assert_eq(dw_ns_to_ticks(dw_ticks_to_ns(ticks)), ticks);
}

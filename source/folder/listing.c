#include "source/folder/listing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "io/array.h"
#include "source/pairing.h"

void dw_series_clear(dw_series *series) {
    for (size_t i = 0; i < series->count; i++)
        free(series->entries[i].name);
    free(series->entries);
    *series = (dw_series){0};
}

void dw_listing_destroy(dw_listing *listing) {
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_series_clear(&listing->series[stream]);
    free(listing->poses);
    free(listing->frames);
}

dw_status dw_series_add(dw_series *series, const char *name, size_t length, int64_t device_time_ns,
                        int64_t host_time_ns, dw_error *error) {
    if (series->count == DW_MAX_SERIES_LENGTH)
        return dw_fail(error, DW_ERROR_LIMIT, "more than %d images of one stream; split the folder",
                       DW_MAX_SERIES_LENGTH);
    DW_TRY(DW_ARRAY_GROW(series->entries, series->count, error));
    char *copy = strndup(name, length);
    if (!copy)
        return dw_fail_memory(error);
    series->entries[series->count] =
        (dw_image_entry){copy, device_time_ns, host_time_ns, series->count};
    series->count++;
    return DW_OK;
}

void dw_listing_drop_times(dw_listing *listing) {
    listing->matched = listing->undated = true;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        for (size_t i = 0; i < listing->series[stream].count; i++) {
            dw_image_entry *entry = &listing->series[stream].entries[i];
            entry->device_time_ns = entry->host_time_ns = 0;
        }
}

void dw_listing_date(dw_listing *listing, double frame_rate) {
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        for (size_t i = 0; i < listing->series[stream].count; i++) {
            dw_image_entry *entry = &listing->series[stream].entries[i];
            entry->device_time_ns = (int64_t)((double)entry->rank * DW_NS_PER_SECOND / frame_rate);
        }
}

static int by_rank(const void *left, const void *right) {
    const dw_image_entry *a = left, *b = right;
    return DW_COMPARE(a->rank, b->rank);
}

static int by_time(const void *left, const void *right) {
    const dw_image_entry *a = left, *b = right;
    int order = DW_COMPARE(a->device_time_ns, b->device_time_ns);
    return order ? order : by_rank(a, b);
}

static int by_value(const void *left, const void *right) {
    return DW_COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static int64_t median_interval_ns(const dw_series *series) {
    int64_t intervals[255];
    if (series->count < 2)
        return 0;
    size_t count = DW_MIN(series->count - 1, DW_COUNT(intervals));
    for (size_t i = 0; i < count; i++) {
        const dw_image_entry *entry = &series->entries[i * ((series->count - 1) / count)];
        intervals[i] = entry[1].device_time_ns - entry[0].device_time_ns;
    }
    qsort(intervals, count, sizeof intervals[0], by_value);
    return DW_MAX(intervals[(count - 1) / 2], 0);
}

/* The mean of the intervals that are near the median, since times may be rounded or jittery. */
static double frame_rate(const dw_series *series) {
    double median = (double)median_interval_ns(series), sum = 0, count = 0;
    for (size_t i = 1; i < series->count; i++) {
        double interval = series->entries[i].device_time_ns - series->entries[i - 1].device_time_ns;
        bool usual = interval > 0.5 * median && interval < 1.5 * median;
        sum += usual ? interval : 0;
        count += usual;
    }
    return count > 0 ? round(1000 * DW_NS_PER_SECOND * count / sum) / 1000 : 0;
}

double dw_listing_frame_rate(const dw_listing *listing) {
    double rate = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        rate = fmax(rate, frame_rate(&listing->series[stream]));
    return rate > 0 ? rate : DW_KINECT_FRAME_RATE;
}

/* What orders the entry at `index`: its rank or its time. */
static int64_t place_of(const dw_listing *listing, dw_stream stream, size_t index) {
    const dw_series *series = &listing->series[stream];
    if (index >= series->count)
        return DW_NO_TIME;
    return listing->matched ? series->entries[index].rank : series->entries[index].device_time_ns;
}

static bool has_more(const dw_listing *listing, const size_t next[DW_STREAM_COUNT]) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (next[stream] < listing->series[stream].count)
            return true;
    return false;
}

static dw_listed_frame next_frame(const dw_listing *listing, size_t next[DW_STREAM_COUNT],
                                  int64_t period_ns) {
    dw_stream first = DW_DEPTH;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (place_of(listing, stream, next[stream]) < place_of(listing, first, next[first]))
            first = stream;
    int64_t place = place_of(listing, first, next[first]);
    int64_t following = place_of(listing, first, next[first] + 1);
    dw_listed_frame frame = {0};
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        int64_t own = place_of(listing, stream, next[stream]);
        if (own == place || (!listing->matched && dw_images_pair(place, following, own, period_ns)))
            frame.entries[stream] = &listing->series[stream].entries[next[stream]++];
    }
    return frame;
}

dw_status dw_listing_pair(dw_listing *listing, dw_error *error) {
    size_t total = 0;
    for (dw_series *series = listing->series; series < listing->series + DW_STREAM_COUNT;
         series++) {
        if (series->count)
            qsort(series->entries, series->count, sizeof(dw_image_entry),
                  listing->matched ? by_rank : by_time);
        total += series->count;
    }
    if (!(listing->frames = calloc(total + 1, sizeof *listing->frames)))
        return dw_fail_memory(error);

    int64_t period_ns = (int64_t)(DW_NS_PER_SECOND / dw_listing_frame_rate(listing));
    size_t next[DW_STREAM_COUNT] = {0};
    while (has_more(listing, next))
        listing->frames[listing->frame_count++] = next_frame(listing, next, period_ns);
    return DW_OK;
}

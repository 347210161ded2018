#include "tools/measure/tally.h"

#include <math.h>

#include "common/base/clock.h"

#define FIRST_BUCKET_MS 0.001
#define BUCKET_GROWTH 1.01

static void add_latency(frame_tally *tally, double latency_ms) {
    double bucket = ceil(log(fmax(latency_ms / FIRST_BUCKET_MS, 1)) / log(BUCKET_GROWTH));
    tally->latencies[(size_t)fmin(bucket, TALLY_LATENCY_BUCKETS - 1)]++;
    tally->worst_latency_ms = fmax(tally->worst_latency_ms, latency_ms);
}

void tally_add(frame_tally *tally, const dw_frame *frame) {
    add_latency(tally, ((double)dw_clock_unix_ns() - (double)frame->issued_time_ns) / DW_NS_PER_MS);
    tally->last_ns = dw_clock_monotonic_ns();
    if (tally->frames++ == 0)
        tally->first_ns = tally->last_ns;
    tally->skipped += frame->skipped;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_image *image = &frame->images[stream];
        size_t raw_bytes = image->pixels ? dw_format_size(&image->format) : 0;
        tally->raw_bytes[stream] += raw_bytes;
        tally->wire_bytes[stream] += image->wire_bytes ? image->wire_bytes : raw_bytes;
    }
}

static double quotient(double dividend, double divisor) {
    return divisor > 0 ? dividend / divisor : 0;
}

double tally_seconds(const frame_tally *tally) {
    double span = (double)(tally->last_ns - tally->first_ns) / DW_NS_PER_SECOND;
    return quotient(span * (double)tally->frames, (double)tally->frames - 1);
}

double tally_frame_rate(const frame_tally *tally) {
    return quotient((double)tally->frames, tally_seconds(tally));
}

static uint64_t sum(const uint64_t bytes[DW_STREAM_COUNT], unsigned streams) {
    uint64_t total = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        total += streams & DW_STREAM_BIT(stream) ? bytes[stream] : 0;
    return total;
}

uint64_t tally_wire_bytes(const frame_tally *tally, unsigned streams) {
    return sum(tally->wire_bytes, streams);
}

double tally_megabits_per_second(const frame_tally *tally, unsigned streams) {
    return quotient((double)tally_wire_bytes(tally, streams) * 8 / 1e6, tally_seconds(tally));
}

double tally_ratio(const frame_tally *tally, unsigned streams) {
    return quotient((double)sum(tally->raw_bytes, streams),
                    (double)tally_wire_bytes(tally, streams));
}

double tally_latency_ms(const frame_tally *tally, double share) {
    uint64_t rank = (uint64_t)ceil(share * (double)tally->frames), seen = 0;
    for (int bucket = 0; bucket < TALLY_LATENCY_BUCKETS - 1; bucket++)
        if ((seen += tally->latencies[bucket]) >= rank)
            return fmin(FIRST_BUCKET_MS * pow(BUCKET_GROWTH, bucket), tally->worst_latency_ms);
    return tally->worst_latency_ms;
}

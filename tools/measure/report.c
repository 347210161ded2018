#include "tools/measure/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/image/image.h"
#include "tools/cli/console.h"

void report_progress(const frame_tally *tally) {
    cli_progress("%.1f fps, %.2f Mbit/s, ratio %.1f, %" PRIu64 " skipped, latency %.1f ms",
                 tally_frame_rate(tally), tally_megabits_per_second(tally, DW_ALL_STREAMS),
                 tally_ratio(tally, DW_ALL_STREAMS), tally->skipped, tally_latency_ms(tally, 0.5));
}

static void print_stream(const measurement *result, dw_stream stream) {
    const dw_pipeline *pipeline = &result->description.streams[stream].pipeline;
    if (!result->tally.raw_bytes[stream])
        return;
    printf("%-9s %.2f Mbit/s, ratio %.1f", dw_stream_name(stream),
           tally_megabits_per_second(&result->tally, DW_STREAM_BIT(stream)),
           tally_ratio(&result->tally, DW_STREAM_BIT(stream)));
    if (*pipeline->codec)
        printf(" (filter %s, codec %s)\n", pipeline->filter, pipeline->codec);
    else
        puts(" (not coded)");
}

void report_text(const measurement *result) {
    const frame_tally *tally = &result->tally;
    const load_summary *others = &result->others;
    printf("frames    %" PRIu64 " in %.1f s: %.1f fps, %" PRIu64 " skipped\n", tally->frames,
           tally_seconds(tally), tally_frame_rate(tally), tally->skipped);
    printf("wire      %.2f Mbit/s, ratio %.1f\n", tally_megabits_per_second(tally, DW_ALL_STREAMS),
           tally_ratio(tally, DW_ALL_STREAMS));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        print_stream(result, stream);
    printf("latency   median %.2f ms, 90%% %.2f ms, 99%% %.2f ms, worst %.2f ms\n",
           tally_latency_ms(tally, 0.5), tally_latency_ms(tally, 0.9),
           tally_latency_ms(tally, 0.99), tally->worst_latency_ms);
    if (others->clients)
        printf("others    %u: %.1f Mbit/s in all, slowest %.1f fps, %" PRIu64
               " skipped, 99%% within %.2f ms\n",
               others->clients, others->megabits_per_second, others->slowest_frame_rate,
               others->skipped, others->worst_latency_ms);
}

static double rounded(double value) {
    return round(value * 1000) / 1000;
}

static json_t *stream_json(const measurement *result, dw_stream stream) {
    const dw_stream_info *info = &result->description.streams[stream];
    const frame_tally *tally = &result->tally;
    unsigned bit = DW_STREAM_BIT(stream);
    if (!tally->raw_bytes[stream])
        return json_null();
    return json_pack("{ss ss sb sI sf sf}", "filter", info->pipeline.filter, "codec",
                     info->pipeline.codec, "exact", info->max_error == DW_EXACT, "wire_bytes",
                     (json_int_t)tally_wire_bytes(tally, bit), "mbit_per_s",
                     rounded(tally_megabits_per_second(tally, bit)), "ratio",
                     rounded(tally_ratio(tally, bit)));
}

static json_t *latency_json(const frame_tally *tally) {
    return json_pack("{sf sf sf sf}", "p50", rounded(tally_latency_ms(tally, 0.5)), "p90",
                     rounded(tally_latency_ms(tally, 0.9)), "p99",
                     rounded(tally_latency_ms(tally, 0.99)), "max",
                     rounded(tally->worst_latency_ms));
}

static json_t *others_json(const load_summary *others) {
    if (!others->clients)
        return json_null();
    return json_pack("{si sI sI sf sf sf}", "clients", (int)others->clients, "frames",
                     (json_int_t)others->frames, "skipped", (json_int_t)others->skipped,
                     "mbit_per_s", rounded(others->megabits_per_second), "slowest_fps",
                     rounded(others->slowest_frame_rate), "worst_p99_ms",
                     rounded(others->worst_latency_ms));
}

json_t *report_json(const measurement *result) {
    const frame_tally *tally = &result->tally;
    json_t *report = json_pack(
        "{sI sI sf sf sI sf sf so so so si so}", "frames", (json_int_t)tally->frames, "skipped",
        (json_int_t)tally->skipped, "seconds", rounded(tally_seconds(tally)), "fps",
        rounded(tally_frame_rate(tally)), "wire_bytes",
        (json_int_t)tally_wire_bytes(tally, DW_ALL_STREAMS), "mbit_per_s",
        rounded(tally_megabits_per_second(tally, DW_ALL_STREAMS)), "ratio",
        rounded(tally_ratio(tally, DW_ALL_STREAMS)), "latency_ms", latency_json(tally), "depth",
        stream_json(result, DW_DEPTH), "color", stream_json(result, DW_COLOR), "clients",
        (int)result->others.clients + 1, "others", others_json(&result->others));
    for (dw_stream stream = DW_COLOR + 1; stream < DW_STREAM_COUNT; stream++)
        if (tally->raw_bytes[stream])
            json_object_set_new(report, dw_stream_name(stream), stream_json(result, stream));
    return report;
}

#include "client/viewer/scene/meter.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"

/* A bar ends with a picture where it can, so that a steady stream draws a level graph. */
#define BAR_NS (490 * DW_NS_PER_MS)
#define SILENCE_NS (1100 * DW_NS_PER_MS)

static void finish_bar(dw_meter *meter, int64_t now_ns) {
    const dw_meter_tally *tally = &meter->tally;
    float seconds = (float)(now_ns - tally->began_ns) / DW_NS_PER_SECOND;
    memmove(meter->bars, meter->bars + 1, sizeof meter->bars - sizeof meter->bars[0]);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        meter->bars[DW_METER_BARS - 1][stream] = (float)tally->bytes[stream] * 8e-6F / seconds;
    meter->frame_rate = (float)tally->frames / seconds;
    if (tally->frames)
        meter->latency_ms = (float)tally->latency_ns / (float)tally->frames / DW_NS_PER_MS;
    meter->tally = (dw_meter_tally){.began_ns = now_ns};
}

void dw_meter_count(dw_meter *meter, const dw_progress *progress, int64_t latency_ns,
                    int64_t now_ns) {
    dw_progress last = meter->last;
    meter->last = *progress;
    if (!last.frames) {
        meter->tally.began_ns = now_ns;
        return;
    }
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        meter->tally.bytes[stream] += progress->bytes[stream] - last.bytes[stream];
    meter->skipped += progress->frames - last.frames - 1;
    meter->tally.frames++;
    meter->tally.latency_ns += DW_MAX(latency_ns, 0);
    if (now_ns - meter->tally.began_ns >= BAR_NS)
        finish_bar(meter, now_ns);
}

void dw_meter_tick(dw_meter *meter, int64_t now_ns) {
    if (meter->last.frames && now_ns - meter->tally.began_ns >= SILENCE_NS)
        finish_bar(meter, now_ns);
}

float dw_meter_rate(const dw_meter *meter, unsigned bar) {
    float rate = 0;
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        rate += meter->bars[bar][stream];
    return rate;
}

float dw_meter_peak(const dw_meter *meter) {
    float peak = 0;
    for (unsigned bar = 0; bar < DW_METER_BARS; bar++)
        peak = DW_MAX(peak, dw_meter_rate(meter, bar));
    return peak;
}

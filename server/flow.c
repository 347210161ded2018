#include "server/flow.h"

#include "common/clock.h"
#include "common/util.h"

/* How long a frame may be expected to wait behind others. Just under the Kinect's period, so that
 * at most one waits. */
#define MAX_WAIT_NS (25 * DW_NS_PER_MS)

/* Enough for 30 fps over half a second of round trip. */
#define SHALLOW_FRAMES 16
#define SHALLOW_BYTES ((size_t)8 << 20)

static unsigned slot(const dw_flow *flow, unsigned index) {
    return (flow->first + index) % DW_QUEUE_FRAMES;
}

/* Times below are those at which an acknowledgement would reach us. This one is when the slowest
 * point took up the oldest frame: when it got there, or when the one before was done. */
static int64_t service_start(const dw_flow *flow) {
    return DW_MAX(flow->frames[flow->first].sent_ns + flow->round_trip_ns, flow->last_ack_ns);
}

/* The median, which neither one long pause nor two acknowledgements in a bunch can move. */
static int64_t usual_service(const dw_flow *flow) {
    const int64_t *samples = flow->service_ns;
    return DW_CLAMP(samples[2], DW_MIN(samples[0], samples[1]), DW_MAX(samples[0], samples[1]));
}

bool dw_flow_is_fresh(const dw_flow *flow, int64_t now_ns) {
    if (flow->count == 0)
        return true;
    if (!dw_flow_is_shallow(flow))
        return false;

    /* With nothing else to go by, the oldest frame is taken to be half done. If it is well overdue,
     * those behind it will be slow too. */
    int64_t start_ns = service_start(flow), usual_ns = usual_service(flow);
    int64_t oldest_ns = DW_MAX(usual_ns, (now_ns - start_ns) * (flow->last_ack_ns ? 1 : 2));
    int64_t others_ns = DW_MAX(usual_ns, oldest_ns - MAX_WAIT_NS);
    int64_t done_ns = start_ns + oldest_ns;
    for (unsigned i = 1; i < flow->count; i++) {
        int64_t arrival_ns = flow->frames[slot(flow, i)].sent_ns + flow->round_trip_ns;
        done_ns = DW_MAX(done_ns, arrival_ns) + others_ns;
    }
    return done_ns - (now_ns + flow->round_trip_ns) <= MAX_WAIT_NS;
}

bool dw_flow_is_shallow(const dw_flow *flow) {
    return flow->count < SHALLOW_FRAMES && flow->bytes < SHALLOW_BYTES;
}

bool dw_flow_has_room(const dw_flow *flow) {
    return flow->count < DW_QUEUE_FRAMES && flow->bytes < DW_QUEUE_BYTES;
}

void dw_flow_send(dw_flow *flow, uint64_t sequence, size_t bytes, int64_t now_ns) {
    if (flow->count == 0 || flow->frames[slot(flow, flow->count - 1)].sequence != sequence)
        flow->frames[slot(flow, flow->count++)] = (struct dw_flow_frame){sequence, now_ns, 0};
    flow->frames[slot(flow, flow->count - 1)].bytes += bytes;
    flow->bytes += bytes;
}

void dw_flow_acknowledge(dw_flow *flow, uint64_t sequence, int64_t now_ns) {
    unsigned index = 0;
    while (index < flow->count && flow->frames[slot(flow, index)].sequence != sequence)
        index++;
    if (index == flow->count)
        return;

    int64_t taken_ns = now_ns - flow->frames[slot(flow, index)].sent_ns;
    flow->round_trip_ns = DW_MIN(flow->round_trip_ns, taken_ns);
    int64_t *samples = flow->service_ns, sample_ns = (now_ns - service_start(flow)) / (index + 1);
    samples[2] = flow->last_ack_ns ? samples[1] : sample_ns;
    samples[1] = flow->last_ack_ns ? samples[0] : sample_ns;
    samples[0] = sample_ns;
    flow->last_ack_ns = now_ns;

    for (unsigned i = 0; i <= index; i++)
        flow->bytes -= flow->frames[slot(flow, i)].bytes;
    flow->first = slot(flow, index + 1);
    flow->count -= index + 1;
}

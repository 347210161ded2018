#include "server/fanout/flow.h"

#include "common/base/clock.h"
#include "common/base/util.h"

/* How long a frame may be expected to wait behind others: just under the Kinect's period, so that
 * at most one waits. It is less where waiting and service together would pass the budget. */
#define MAX_WAIT_NS (25 * DW_NS_PER_MS)
#define BUDGET_NS (125 * DW_NS_PER_MS)

/* A key may be several times a delta. If the frame behind it were skipped for that, another key
 * would follow, and a link that can carry every delta would never get back to them. So deltas that
 * are quick may wait somewhat longer behind a heavy frame, while they catch up. */
#define QUICK_NS (30 * DW_NS_PER_MS)
#define MAX_EXCESS_NS (100 * DW_NS_PER_MS)
#define CATCH_UP_NS DW_NS_PER_SECOND
#define HEAVY 1.25

/* Going by size flatters a slow decoder. Real deltas show it up, and that is remembered a while. */
#define SLOW_NS (40 * DW_NS_PER_MS)
#define SLOW_DELTAS 2
#define SLOW_MEMORY_NS (30 * DW_NS_PER_SECOND)

/* A hiccup in the handshake would pass for a long link, and the frames sent to fill it would queue.
 * A link that has grown longer would pass for a slow one, and be left half empty. So the round trip
 * is timed again and again on an empty link: quickly while it seems to change, and otherwise
 * seldom, since emptying the link costs frames. */
#define FIRST_QUICK_PROBES 8
#define QUICK_PROBE_INTERVAL_NS (500 * DW_NS_PER_MS)
#define QUICK_PROBE_ROUND_TRIPS 4 /* the least between two */
#define SELDOM 4                  /* times as long */

/* Stands for the part of a frame's service that does not depend on its size. */
#define OVERHEAD_BYTES 4096

static unsigned slot(const dw_flow *flow, unsigned index) {
    return (flow->first + index) % DW_QUEUE_FRAMES;
}

/* ---- The round trip ---- */

static int64_t probe_interval(const dw_flow *flow) {
    return DW_MAX(QUICK_PROBE_INTERVAL_NS, QUICK_PROBE_ROUND_TRIPS * flow->round_trip_ns) *
           (flow->quick_probes ? 1 : SELDOM);
}

void dw_flow_begin(dw_flow *flow, int64_t round_trip_ns, bool viewer, int64_t now_ns) {
    for (unsigned i = 0; i < DW_FLOW_ECHOES; i++)
        flow->shortest_ns[i] = round_trip_ns;
    flow->round_trip_ns = round_trip_ns;
    flow->probing = viewer;
    flow->quick_probes = FIRST_QUICK_PROBES;
    flow->probed_ns = now_ns - probe_interval(flow);
}

static bool probe_is_due(const dw_flow *flow, int64_t now_ns) {
    return flow->probing && now_ns - flow->probed_ns >= probe_interval(flow);
}

bool dw_flow_probe(dw_flow *flow, int64_t now_ns) {
    if (flow->count || !probe_is_due(flow, now_ns))
        return false;
    flow->quick_probes -= flow->quick_probes > 0;
    flow->probed_ns = now_ns;
    return true;
}

static void probe_quickly(dw_flow *flow) {
    flow->quick_probes = DW_MAX(flow->quick_probes, DW_FLOW_ECHOES);
}

/* An acknowledgement can show only that it is shorter. */
static void bound_round_trip(dw_flow *flow, int64_t round_trip_ns) {
    if (round_trip_ns < flow->round_trip_ns - MAX_WAIT_NS)
        probe_quickly(flow);
    flow->shortest_ns[0] = DW_MIN(flow->shortest_ns[0], round_trip_ns);
    flow->round_trip_ns = DW_MIN(flow->round_trip_ns, round_trip_ns);
}

void dw_flow_take_echo(dw_flow *flow, int64_t probed_ns, int64_t now_ns) {
    if (probed_ns != flow->probed_ns)
        return;
    int64_t round_trip_ns = now_ns - probed_ns;
    if (round_trip_ns > flow->round_trip_ns + MAX_WAIT_NS)
        probe_quickly(flow);
    flow->round_trip_ns = round_trip_ns;
    for (unsigned i = DW_FLOW_ECHOES - 1; i > 0; i--) {
        flow->shortest_ns[i] = flow->shortest_ns[i - 1];
        flow->round_trip_ns = DW_MIN(flow->round_trip_ns, flow->shortest_ns[i]);
    }
    flow->shortest_ns[0] = round_trip_ns;
}

/* ---- What frames take ---- */

/* Neither one long pause nor two acknowledgements in a bunch can move it. */
static double median(const double samples[3]) {
    return DW_CLAMP(samples[2], DW_MIN(samples[0], samples[1]), DW_MAX(samples[0], samples[1]));
}

static void add_sample(double samples[3], double sample, bool first) {
    samples[2] = first ? sample : samples[1];
    samples[1] = first ? sample : samples[0];
    samples[0] = sample;
}

static int64_t service_by_size(const dw_flow *flow, double bytes) {
    return (int64_t)(median(flow->ns_per_byte) * (bytes + OVERHEAD_BYTES));
}

static bool deltas_are_quick(const dw_flow *flow, int64_t now_ns) {
    return service_by_size(flow, flow->delta_bytes) <= QUICK_NS && now_ns >= flow->slow_until_ns;
}

static bool is_heavy(const dw_flow *flow, size_t bytes) {
    return (double)bytes > HEAVY * flow->delta_bytes;
}

static int64_t expected_service(const dw_flow *flow, unsigned index, int64_t now_ns) {
    int64_t service_ns = service_by_size(flow, (double)flow->frames[slot(flow, index)].bytes);
    return now_ns < flow->slow_until_ns ? DW_MAX(service_ns, (int64_t)median(flow->ns_per_frame))
                                        : service_ns;
}

/* Times below are those at which an acknowledgement would reach us. This one is when the slowest
 * point took up the oldest frame: when it got there, or when the one before was done. */
static int64_t service_start(const dw_flow *flow) {
    return DW_MAX(flow->frames[flow->first].sent_ns + flow->round_trip_ns, flow->last_ack_ns);
}

static void learn(dw_flow *flow, unsigned frames, size_t bytes, int64_t now_ns) {
    double service_ns = (double)(now_ns - service_start(flow)) / frames;
    bytes /= frames;
    add_sample(flow->ns_per_frame, service_ns, !flow->last_ack_ns);
    add_sample(flow->ns_per_byte, service_ns / (double)(bytes + OVERHEAD_BYTES),
               !flow->last_ack_ns);
    flow->last_ack_ns = now_ns;
    if (is_heavy(flow, bytes))
        return;
    flow->slow_deltas = service_ns > SLOW_NS ? flow->slow_deltas + 1 : 0;
    flow->slow_until_ns = flow->slow_deltas >= SLOW_DELTAS ? now_ns + SLOW_MEMORY_NS : 0;
}

/* ---- Whether there is room for another ---- */

static int64_t expected_wait(const dw_flow *flow, int64_t now_ns) {
    /* With nothing else to go by, the oldest frame is taken to be half done. If it is well overdue,
     * those behind it will be too. */
    int64_t start_ns = service_start(flow), due_ns = start_ns + expected_service(flow, 0, now_ns);
    int64_t done_ns = DW_MAX(due_ns, flow->last_ack_ns ? now_ns : 2 * now_ns - start_ns);
    int64_t delay_ns = DW_MAX(done_ns - due_ns - MAX_WAIT_NS, 0);
    for (unsigned i = 1; i < flow->count; i++) {
        int64_t arrival_ns = flow->frames[slot(flow, i)].sent_ns + flow->round_trip_ns;
        done_ns = DW_MAX(done_ns, arrival_ns) + expected_service(flow, i, now_ns) + delay_ns;
    }
    return done_ns - (now_ns + flow->round_trip_ns);
}

static int64_t allowed_wait(const dw_flow *flow, bool follows, int64_t now_ns) {
    if (!flow->last_ack_ns)
        return 0; /* the opening key may take any time */
    int64_t excess_ns =
        service_by_size(flow, (double)flow->heavy_bytes) - service_by_size(flow, flow->delta_bytes);
    if (follows && deltas_are_quick(flow, now_ns) && now_ns - flow->heavy_sent_ns < CATCH_UP_NS &&
        excess_ns > 0 && excess_ns <= MAX_EXCESS_NS)
        return MAX_WAIT_NS + excess_ns;
    return DW_CLAMP(BUDGET_NS - expected_service(flow, 0, now_ns), 0, MAX_WAIT_NS);
}

bool dw_flow_is_fresh(const dw_flow *flow, bool follows, int64_t now_ns) {
    if (flow->count == 0)
        return true;
    if (flow->count >= DW_SHALLOW_FRAMES || flow->bytes >= DW_SHALLOW_BYTES)
        return false;
    /* The link is let run empty for a probe only if its viewer is skipping anyway. */
    return (follows || !probe_is_due(flow, now_ns)) &&
           expected_wait(flow, now_ns) <= allowed_wait(flow, follows, now_ns);
}

bool dw_flow_is_slow(const dw_flow *flow) {
    return service_by_size(flow, flow->delta_bytes) > SLOW_NS;
}

bool dw_flow_may_be_slow(const dw_flow *flow) {
    return !flow->last_ack_ns || dw_flow_is_slow(flow);
}

/* ---- Frames out, and acknowledgements in ---- */

void dw_flow_send(dw_flow *flow, uint64_t sequence, size_t bytes, int64_t now_ns) {
    if (flow->count == 0 || flow->frames[slot(flow, flow->count - 1)].sequence != sequence)
        flow->frames[slot(flow, flow->count++)] = (struct dw_flow_frame){sequence, now_ns};
    flow->frames[slot(flow, flow->count - 1)].bytes += bytes;
    flow->bytes += bytes;
}

void dw_flow_end_frame(dw_flow *flow, size_t delta_bytes) {
    /* It falls fast and rises slowly, since now and then a delta is as large as a key. */
    double change = (double)delta_bytes - flow->delta_bytes;
    flow->delta_bytes += flow->delta_bytes == 0 ? change : change / (change < 0 ? 4 : 16);
    const struct dw_flow_frame *newest = &flow->frames[slot(flow, flow->count - 1)];
    if (flow->count && is_heavy(flow, newest->bytes)) {
        flow->heavy_bytes = newest->bytes;
        flow->heavy_sent_ns = newest->sent_ns;
    }
}

void dw_flow_acknowledge(dw_flow *flow, uint64_t sequence, int64_t now_ns) {
    size_t bytes = 0;
    for (unsigned frames = 1; frames <= flow->count; frames++) {
        const struct dw_flow_frame *frame = &flow->frames[slot(flow, frames - 1)];
        bytes += frame->bytes;
        if (frame->sequence != sequence)
            continue;
        bound_round_trip(flow, now_ns - frame->sent_ns);
        learn(flow, frames, bytes, now_ns);
        flow->bytes -= bytes;
        flow->first = slot(flow, frames);
        flow->count -= frames;
        return;
    }
}

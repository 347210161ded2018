#include "proto/reconnect.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"

/* How long a server may take over each step of the handshake, and then over a ping. */
#define HANDSHAKE_PATIENCE_NS (5 * DW_NS_PER_SECOND)
#define PING_PATIENCE_NS (8 * DW_NS_PER_SECOND)

#define FIRST_BACK_OFF_NS (100 * DW_NS_PER_MS)
#define LAST_BACK_OFF_NS (2 * DW_NS_PER_SECOND)

void dw_reconnect_await_answer(dw_reconnect *reconnect) {
    reconnect->unanswered_ns = dw_clock_monotonic_ns();
}

void dw_reconnect_note_input(dw_reconnect *reconnect, const dw_conversation *conversation) {
    if (conversation->phase == DW_PHASE_WELCOMED)
        reconnect->unanswered_ns = 0;
}

void dw_reconnect_note_frame(dw_reconnect *reconnect) {
    reconnect->back_off_ns = 0;
}

/* Silence counts only from a question, so a caller's pause between reads is not taken for one. */
dw_status dw_reconnect_check_liveness(dw_reconnect *reconnect, dw_conversation *conversation,
                                      dw_error *error) {
    int64_t now_ns = dw_clock_monotonic_ns();
    if (dw_conversation_ping(conversation, dw_clock_unix_ns()) && !reconnect->unanswered_ns)
        reconnect->unanswered_ns = now_ns;
    int64_t silence_ns = reconnect->unanswered_ns ? now_ns - reconnect->unanswered_ns : 0;
    if (conversation->phase != DW_PHASE_WELCOMED && silence_ns > HANDSHAKE_PATIENCE_NS)
        return dw_fail(error, DW_ERROR_NETWORK,
                       "the peer does not answer; check that this is the port of a depthwire "
                       "server, and that it is running");
    if (silence_ns > PING_PATIENCE_NS)
        return dw_fail(error, DW_ERROR_NETWORK, "the server has stopped answering");
    return DW_OK;
}

bool dw_reconnect_should_retry(const dw_reconnect *reconnect, const dw_conversation *conversation,
                               dw_status failure) {
    /* Whoever wants every frame is told of damage. A viewer is better off starting afresh. */
    if (failure == DW_ERROR_DATA)
        return !conversation->complete || reconnect->retrying;
    return failure == DW_ERROR_NETWORK || (failure == DW_ERROR_LIMIT && reconnect->retrying);
}

int64_t dw_reconnect_back_off(dw_reconnect *reconnect) {
    int64_t longest_ns = DW_CLAMP(reconnect->back_off_ns * 2, FIRST_BACK_OFF_NS, LAST_BACK_OFF_NS);
    reconnect->back_off_ns = longest_ns;
    reconnect->retrying = true;
    /* The jitter keeps a room full of clients from all coming back at once. */
    uint64_t seed = dw_clock_monotonic_ns();
    return longest_ns - (int64_t)(dw_random(&seed) % (longest_ns / 2));
}

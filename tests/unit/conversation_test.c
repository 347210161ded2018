/* The client's side of the conversation, against a server with a clock of its own. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "proto/conversation.h"

#define MS DW_NS_PER_MS
#define NOON (INT64_C(1800000000) * DW_NS_PER_SECOND)

static void discard(void *user, const uint8_t *bytes, size_t size) {
    (void)user, (void)bytes, (void)size;
}

static dw_status hear(dw_conversation *conversation, uint8_t type, dw_layout *layout,
                      const void *record, int64_t now_ns) {
    dw_small_message whole;
    dw_event event;
    dw_message_write(type, layout, record, &whole);
    dw_message message = {type, .payload = whole.bytes + DW_HEADER_SIZE,
                          whole.size - DW_HEADER_SIZE};
    return dw_conversation_take(conversation, &message, now_ns, &event, NULL);
}

/* The question takes 10 ms to get there, and the answer 30 ms to get back. */
static dw_conversation meet_server(int64_t ahead_ns) {
    const uint8_t zeros[DW_MAC_SIZE] = {0};
    dw_conversation conversation = {.send = discard};
    dw_conversation_begin(&conversation, zeros, NULL);
    cr_assert_eq(hear(&conversation, DW_MESSAGE_CHALLENGE, dw_nonce_layout, zeros, NOON), DW_OK);
    dw_conversation_prove(&conversation, zeros, NOON);
    dw_welcome welcome = {.server_time_ns = NOON + 10 * MS + ahead_ns};
    cr_assert_eq(
        hear(&conversation, DW_MESSAGE_WELCOME, dw_welcome_layout, &welcome, NOON + 40 * MS),
        DW_OK);
    return conversation;
}

static void ping(dw_conversation *conversation, int second, int64_t there_ns, int64_t back_ns,
                 int64_t ahead_ns) {
    int64_t now_ns = NOON + second * DW_NS_PER_SECOND;
    dw_pong pong = {now_ns, now_ns + there_ns + ahead_ns};
    cr_assert(dw_conversation_ping(conversation, now_ns));
    cr_assert_not(dw_conversation_ping(conversation, now_ns + MS));
    hear(conversation, DW_MESSAGE_PONG, dw_pong_layout, &pong, now_ns + there_ns + back_ns);
}

static int64_t clock_error(const dw_conversation *conversation, int64_t ahead_ns) {
    return llabs(dw_conversation_local_time(conversation, NOON + ahead_ns) - NOON);
}

Test(conversation, equal_clocks_are_left_alone) {
    dw_conversation conversation = meet_server(0);
    ping(&conversation, 1, MS, 150 * MS, 0);
    cr_expect_eq(clock_error(&conversation, 0), 0);
}

Test(conversation, another_clock_is_followed_through_delays_and_when_it_is_set) {
    int64_t ahead_ns = 3600 * DW_NS_PER_SECOND;
    dw_conversation conversation = meet_server(ahead_ns);
    cr_expect_leq(clock_error(&conversation, ahead_ns), 20 * MS);
    ping(&conversation, 1, MS, MS, ahead_ns);
    ping(&conversation, 2, MS, 500 * MS, ahead_ns);
    cr_expect_leq(clock_error(&conversation, ahead_ns), MS);
    ping(&conversation, 3, MS, MS, -ahead_ns);
    cr_expect_leq(clock_error(&conversation, -ahead_ns), MS);
}

Test(conversation, nothing_is_believed_before_the_welcome) {
    dw_conversation conversation = {.send = discard};
    dw_conversation_begin(&conversation, (uint8_t[DW_NONCE_SIZE]){0}, NULL);
    cr_expect_eq(hear(&conversation, DW_MESSAGE_IMAGE, NULL, NULL, NOON), DW_ERROR_DATA);
    cr_expect_eq(hear(&conversation, DW_MESSAGE_WELCOME, dw_welcome_layout, &(dw_welcome){0}, NOON),
                 DW_ERROR_DATA);
    cr_expect_eq(
        hear(&conversation, DW_MESSAGE_CLOSE, dw_closing_layout, &(dw_closing){{DW_END}}, NOON),
        DW_ERROR_NETWORK);
}

Test(conversation, a_message_from_a_later_version_is_passed_over) {
    dw_conversation conversation = meet_server(0);
    cr_expect_eq(hear(&conversation, 63, NULL, NULL, NOON), DW_OK);
}

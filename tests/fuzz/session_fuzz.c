/* A client's conversation and a server's session, wired to each other. The input is a list of steps
 * that let them talk, play a frame, or forge a message to either. */
#include "proto/conversation.h"
#include "server/session.h"
#include "tests/fuzz/fuzz.h"

#define TOKEN "fuzz"
#define NOW_NS INT64_C(1800000000000000000)

/* This thread is both the loop and the writer. */
static dw_service service = {.max_clients = 1, .camera_count = 1};
static dw_fanout *fanout;
static dw_frame frame;

typedef struct pair {
    dw_session *session;
    dw_conversation conversation;
    bool proved;
} pair;

static void ignore(void *user) {
    (void)user;
}

static void set_up(void) {
    static dw_source *source;
    dw_fanout_options options = {.threads = 1, .wake_loop = ignore};
    require(dw_service_init(&service, TOKEN, NULL) == DW_OK);
    require(dw_fanout_create(&options, &fanout, NULL) == DW_OK);
    service.cameras[0].fanout = fanout;
    require(dw_source_open("demo:16x16", &(dw_source_options){.threads = 1}, &source, NULL) ==
            DW_OK);
    require(dw_source_read(source, &frame, DW_FOREVER, NULL) == DW_OK);
    dw_fanout_describe(fanout, dw_source_describe(source));
}

static void produce(void) {
    frame.sequence++;
    dw_fanout_write(fanout, &frame, 0);
    dw_fanout_poll(fanout);
}

static void tell_server(void *user, const uint8_t *bytes, size_t size) {
    dw_session_receive(((pair *)user)->session, bytes, size);
}

static void tell_client(pair *both, const dw_message *message) {
    dw_conversation *conversation = &both->conversation;
    dw_event event;
    dw_error error;
    uint8_t mac[DW_MAC_SIZE];
    dw_conversation_take(conversation, message, NOW_NS, &event, &error);
    dw_conversation_local_time(conversation, INT64_MAX);
    if (event == DW_EVENT_CHALLENGE) {
        dw_token_sign(TOKEN, &conversation->transcript, mac, NULL);
        both->proved = true;
        dw_conversation_prove(conversation, mac, NOW_NS);
    }
    dw_conversation_start(conversation);
}

static void deliver(pair *both) {
    for (dw_outgoing outgoing; dw_session_next(both->session, &outgoing);) {
        dw_message message = dw_outgoing_message(&outgoing);
        require(both->proved || message.type == DW_MESSAGE_CHALLENGE ||
                message.type == DW_MESSAGE_CLOSE);
        tell_client(both, &message);
        dw_outgoing_release(&outgoing);
    }
}

/* Zeros make up what is missing of a payload, unless the input asks for a short one. */
static dw_message forge(uint8_t type, const uint8_t *start, size_t size) {
    static uint8_t payload[UINT8_MAX + 64];
    memset(payload, 0, sizeof payload);
    memcpy(payload, start, size);
    return (dw_message){type, .payload = payload, size % 4 == 3 ? size : size + 64};
}

static void forge_to_server(pair *both, dw_message message) {
    uint8_t header[DW_HEADER_SIZE];
    uint32_t checksum = dw_crc32(0, message.payload, message.size);
    dw_header_write(&(dw_header){message.type, message.size, checksum}, header);
    tell_server(both, header, sizeof header);
    tell_server(both, message.payload, message.size);
}

static void forge_to_client(pair *both, dw_message message) {
    tell_client(both, &message);
}

enum { DELIVER, PRODUCE, ACKNOWLEDGE, CHOOSE, FORGE_TO_CLIENT, SEND_BYTES, FORGE_TO_SERVER };

static void step(pair *both, uint8_t action, const uint8_t *payload, size_t size) {
    static const char *const profiles[] = {"exact", "live", "thin", "classic"};
    uint8_t detail = action / 8;
    switch (action % 8) {
    case DELIVER:
        deliver(both);
        break;
    case PRODUCE:
        produce();
        break;
    case ACKNOWLEDGE:
        dw_conversation_acknowledge(&both->conversation, frame.sequence - detail);
        break;
    case CHOOSE:
        dw_conversation_choose(&both->conversation, &(dw_choice){profiles[detail % 4]}, NULL);
        break;
    case FORGE_TO_CLIENT:
        forge_to_client(both, forge(DW_MESSAGE_CHALLENGE + detail % 11, payload, size));
        break;
    case SEND_BYTES:
        tell_server(both, payload, size);
        break;
    default:
        forge_to_server(both, forge(DW_MESSAGE_HELLO + detail % 15, payload, size));
    }
}

/* A viewer and a recorder join and take a frame. Then each step is taken with each detail. */
void make_seeds(void) {
    for (int action = ACKNOWLEDGE; action <= FORGE_TO_SERVER; action++)
        for (int detail = 0; detail < (action < FORGE_TO_CLIENT ? 4 : 15); detail++)
            SEED_BYTES(detail % 2 ? 27 : 31, DELIVER, 0, PRODUCE, 0, DELIVER, 0,
                       8 * detail + action, 0, PRODUCE, 0, DELIVER, 0, ACKNOWLEDGE, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!fanout)
        set_up();
    if (size == 0)
        return 0;
    dw_peer *peer = dw_peer_connect(&service, "");
    pair both = {.session = dw_session_open(&(dw_session_setup){peer, .on_ready = ignore}),
                 .conversation = {.send = tell_server, .user = &both}};
    both.conversation.request = (dw_request){.streams = data[0] % 4, .complete = data[0] & 4};
    if (data[0] & 8)
        dw_conversation_begin(&both.conversation, (uint8_t[DW_NONCE_SIZE]){0}, NULL);
    if (data[0] & 16)
        deliver(&both);
    for (size_t at = 1, length; at + 2 <= size; at += 2 + length) {
        length = data[at] % 8 < FORGE_TO_CLIENT ? 0 : DW_MIN(data[at + 1], size - at - 2);
        step(&both, data[at], data + at + 2, length);
    }
    deliver(&both);
    dw_session_close(both.session);
    dw_peer_disconnect(peer);
    dw_fanout_status status;
    dw_fanout_get_status(fanout, &status);
    require(status.pipelines == 0 && service.clients == 0 && service.unauthenticated == 0);
    return 0;
}

/* The worker's half: from the bytes of a socket to pictures. */
#include <string.h>
#include <strings.h>

#include "client/web/wasm/bridge.h"
#include "client/web/wasm/handover.h"
#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/geometry/pose.h"
#include "common/pipeline/profile.h"
#include "proto/parser.h"
#include "proto/receiver.h"
#include "proto/reconnect.h"

static void send_bytes(void *user, const uint8_t *bytes, size_t size) {
    (void)user;
    js_send(bytes, size);
}

static dw_conversation conversation;
static dw_workers *workers;
static dw_pool *pool;
static dw_parser parser;
static dw_receiver *receiver;
static dw_picture_maker maker;
static dw_error problem;
static dw_reconnect reconnect;
static dw_pose mount;
static bool patient; /* a server that goes away is waited for */

dw_status stream_set_mount(const double matrix[16]) {
    return dw_pose_from_matrix(matrix, &mount, &problem);
}

dw_status stream_open(const char *camera, unsigned streams, bool complete, bool wait) {
    dw_request *request = &conversation.request;
    if (strlen(camera) >= sizeof request->camera)
        return dw_fail(&problem, DW_ERROR_USAGE, "the camera's name is too long");
    memcpy(request->camera, camera, strlen(camera) + 1);
    request->streams = streams;
    request->complete = complete;
    conversation.send = send_bytes;
    patient = reconnect.retrying = wait;
    maker.unregistered = !handover_wants_registered();
    pool = dw_pool_create();
    return pool ? dw_workers_create(0, &workers, &problem) : dw_fail_memory(&problem);
}

void stream_dial(void) {
    conversation.phase = DW_PHASE_IDLE;
    dw_reconnect_await_answer(&reconnect);
}

void stream_begin(const uint8_t nonce[DW_NONCE_SIZE]) {
    dw_parser_reset(&parser);
    dw_receiver_destroy(receiver);
    receiver = NULL;
    maker.jumped = true;
    dw_reconnect_await_answer(&reconnect);
    dw_conversation_begin(&conversation, nonce, NULL);
}

/* Notes where the frame lies on the timeline that the server keeps for this client. */
static void locate(dw_description *description) {
    const dw_position *position = &conversation.place.position;
    description->seekable = true;
    description->frame_count = position->frame_count;
    maker.latest.index = position->index;
    maker.jumped |= conversation.place.jumped;
    js_position((double)position->index, (double)position->frame_count,
                dw_conversation_is_outdated(&conversation));
}

static void list_camera(const dw_listed_camera *camera) {
    double matrix[16];
    if (camera->pose.known)
        dw_pose_matrix(&camera->pose, matrix);
    js_camera(camera->name, camera->pose.known ? matrix : NULL);
}

static dw_status take_stream(const dw_message *message) {
    dw_frame frame;
    DW_TRY(dw_receiver_take(receiver, message, &frame, &problem));
    parser.limit = dw_receiver_payload_limit(receiver);
    if (!dw_frame_streams(&frame))
        return DW_OK;

    dw_reconnect_note_frame(&reconnect);
    dw_description description = *dw_receiver_description(receiver);
    if (conversation.place.seekable)
        locate(&description);
    if (mount.known)
        frame.pose = mount;
    frame.issued_time_ns = dw_conversation_local_time(&conversation, frame.issued_time_ns);
    dw_status status = dw_picture_make(&maker, &description, &frame, &problem);
    if (status == DW_OK)
        status = handover_frame(&maker, &frame, &problem);
    dw_frame_release(&frame);
    return status;
}

static dw_status take(const dw_message *message) {
    dw_event event;
    DW_TRY(dw_conversation_take(&conversation, message, dw_clock_unix_ns(), &event, &problem));
    if (event == DW_EVENT_CHALLENGE)
        js_sign(&conversation.transcript, sizeof conversation.transcript);
    else if (event == DW_EVENT_WELCOME)
        dw_conversation_start(&conversation);
    else if (event == DW_EVENT_NOTICE)
        js_notice(conversation.notice.code, conversation.notice.text);
    else if (event == DW_EVENT_CAMERA)
        list_camera(&conversation.camera);
    patient |= event == DW_EVENT_WELCOME;
    return event == DW_EVENT_STREAM ? take_stream(message) : DW_OK;
}

static dw_status prepare(void) {
    dw_parser_init(&parser, pool, DW_MAX_CONTROL_PAYLOAD);
    return dw_receiver_create(DW_ALL_STREAMS, workers, &receiver, &problem);
}

dw_status stream_feed(const uint8_t *bytes, size_t size) {
    if (!receiver)
        DW_TRY(prepare());
    while (size) {
        dw_message message;
        DW_TRY(dw_parser_feed(&parser, &bytes, &size, &message, &problem));
        dw_status status = message.buffer ? take(&message) : DW_OK;
        dw_buffer_release(message.buffer);
        DW_TRY(status);
    }
    dw_reconnect_note_input(&reconnect, &conversation);
    return DW_OK;
}

dw_status stream_fail(dw_status status, const char *text) {
    return dw_fail(&problem, status, "%s", text);
}

const char *stream_problem(void) {
    return problem.message;
}

bool stream_may_retry(void) {
    return patient && dw_reconnect_should_retry(&reconnect, &conversation, problem.status);
}

double stream_back_off_ms(void) {
    return (double)dw_reconnect_back_off(&reconnect) / DW_NS_PER_MS;
}

void stream_prove(const uint8_t mac[DW_MAC_SIZE]) {
    dw_conversation_prove(&conversation, mac, dw_clock_unix_ns());
}

void stream_acknowledge(uint64_t sequence) {
    dw_conversation_acknowledge(&conversation, sequence);
}

dw_status stream_check_liveness(void) {
    return dw_reconnect_check_liveness(&reconnect, &conversation, &problem);
}

void stream_choose(const dw_stored_choice *stored) {
    dw_choice choice = dw_choice_borrow(stored);
    dw_conversation_choose(&conversation, &choice, NULL);
}

/* Naming a profile keeps an operator's choice, which might not be decoded here, from applying. */
dw_status stream_choose_profile(const char *name) {
    dw_choice choice = {.profile = name};
    for (const dw_profile *profile = dw_profiles; profile->name; profile++) {
        if (strcasecmp(name, profile->name) != 0)
            continue;
        for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
            choice.codecs[stream] = codecs_substitute(profile->codecs[stream]);
        return dw_conversation_choose(&conversation, &choice, &problem);
    }
    dw_fail(&problem, DW_ERROR_USAGE, "there is no profile '%s'", name);
    if (receiver)
        js_notice(DW_NOTICE_REMARK, problem.message);
    return problem.status;
}

void stream_want_key(void) {
    dw_conversation_want_key(&conversation);
}

void stream_seek(double index) {
    dw_conversation_seek(&conversation, index > 0 ? (uint64_t)DW_MIN(index, 0x1p53) : 0);
}

void stream_pause(bool paused) {
    dw_conversation_pause(&conversation, paused);
}

void stream_tilt(double degrees) {
    dw_conversation_tilt(&conversation, degrees);
}

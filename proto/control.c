#include "proto/control.h"

#include <string.h>

#include "common/base/error.h"

_Static_assert(sizeof(dw_transcript) == 80, "the transcript is signed as it lies in memory");

void dw_transcript_init(dw_transcript *transcript, const uint8_t *fingerprint) {
    *transcript = (dw_transcript){.label = "depthwire proof"};
    if (fingerprint)
        memcpy(transcript->fingerprint, fingerprint, DW_FINGERPRINT_SIZE);
}

bool dw_secrets_equal(const uint8_t *a, const uint8_t *b, size_t size) {
    volatile uint8_t difference = 0;
    for (size_t i = 0; i < size; i++)
        difference |= a[i] ^ b[i];
    return difference == 0;
}

static dw_status copy_text(char *to, size_t capacity, const char *text, dw_error *error) {
    if (!text)
        text = "";
    size_t length = strlen(text);
    if (length >= capacity)
        return dw_fail(error, DW_ERROR_USAGE, "'%.24s...' is too long: the limit is %zu characters",
                       text, capacity - 1);
    memcpy(to, text, length + 1);
    return DW_OK;
}

dw_status dw_choice_store(dw_stored_choice *stored, const dw_choice *choice, dw_error *error) {
    dw_stored_choice copy = {0};
    if (choice) {
        DW_TRY(copy_text(copy.profile, sizeof copy.profile, choice->profile, error));
        for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
            dw_pipeline *to = &copy.pipelines[stream];
            DW_TRY(copy_text(to->filter, sizeof to->filter, choice->filters[stream], error));
            DW_TRY(copy_text(to->codec, sizeof to->codec, choice->codecs[stream], error));
        }
    }
    *stored = copy;
    return DW_OK;
}

dw_choice dw_choice_borrow(const dw_stored_choice *stored) {
    dw_choice choice = {.profile = stored->profile};
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        choice.filters[stream] = stored->pipelines[stream].filter;
        choice.codecs[stream] = stored->pipelines[stream].codec;
    }
    return choice;
}

dw_status dw_request_set(dw_request *request, const dw_source_options *options, dw_error *error) {
    *request = (dw_request){.streams = options->streams ? options->streams : DW_ALL_STREAMS,
                            .complete = options->complete};
    DW_TRY(copy_text(request->default_profile, sizeof request->default_profile,
                     options->default_profile, error));
    return dw_choice_store(&request->choice, &options->choice, error);
}

static void pipeline_layout(dw_fields *fields, void *record, dw_stream stream) {
    dw_pipeline *pipeline = &((dw_stored_choice *)record)->pipelines[stream];
    DW_FIELD_TEXT(fields, pipeline->filter);
    DW_FIELD_TEXT(fields, pipeline->codec);
}

void dw_choice_layout(dw_fields *fields, void *record) {
    dw_stored_choice *stored = record;
    if (fields->input)
        *stored = (dw_stored_choice){0};
    DW_FIELD_TEXT(fields, stored->profile);
    dw_field_streams(fields, DW_ALL_STREAMS, pipeline_layout, stored);
}

void dw_request_layout(dw_fields *fields, void *record) {
    dw_request *request = record;
    DW_FIELD(fields, request->proof);
    DW_FIELD(fields, request->streams);
    dw_field_bool(fields, &request->complete);
    DW_FIELD_TEXT(fields, request->default_profile);
    dw_choice_layout(fields, &request->choice);
    DW_FIELD_TEXT(fields, request->camera);
}

void dw_welcome_layout(dw_fields *fields, void *record) {
    dw_welcome *welcome = record;
    DW_FIELD(fields, welcome->proof);
    DW_FIELD(fields, welcome->server_time_ns);
    dw_field_bool(fields, &welcome->complete);
    DW_FIELD(fields, welcome->server_id);
}

void dw_listed_camera_layout(dw_fields *fields, void *record) {
    dw_listed_camera *camera = record;
    DW_FIELD_TEXT(fields, camera->name);
    dw_field_pose(fields, &camera->pose);
}

void dw_pong_layout(dw_fields *fields, void *record) {
    dw_pong *pong = record;
    DW_FIELD(fields, pong->client_time_ns);
    DW_FIELD(fields, pong->server_time_ns);
}

void dw_play_layout(dw_fields *fields, void *record) {
    dw_play *play = record;
    DW_FIELD(fields, play->seeks);
    DW_FIELD(fields, play->index);
    dw_field_bool(fields, &play->paused);
}

void dw_position_layout(dw_fields *fields, void *record) {
    dw_position *position = record;
    DW_FIELD(fields, position->seeks);
    DW_FIELD(fields, position->index);
    DW_FIELD(fields, position->frame_count);
}

void dw_remark_layout(dw_fields *fields, void *record) {
    dw_remark *remark = record;
    DW_FIELD(fields, remark->code);
    DW_FIELD_TEXT(fields, remark->text);
}

dw_closing dw_closing_make(const dw_error *reason, uint64_t missing) {
    dw_closing closing = {.reason.code = reason->status, .missing = missing};
    copy_text(closing.reason.text, sizeof closing.reason.text, reason->message, NULL);
    return closing;
}

void dw_closing_layout(dw_fields *fields, void *record) {
    dw_closing *closing = record;
    dw_remark_layout(fields, &closing->reason);
    DW_FIELD(fields, closing->missing);
}

void dw_nonce_layout(dw_fields *fields, void *record) {
    dw_field_bytes(fields, record, DW_NONCE_SIZE);
}

void dw_number_layout(dw_fields *fields, void *record) {
    dw_field_bytes(fields, record, sizeof(int64_t));
}

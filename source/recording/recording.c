/* A .dwr file as a source, and a source into one. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "proto/receiver.h"
#include "source/recording/cursor.h"
#include "source/source.h"

typedef struct recording {
    dw_driver driver; /* its position is ahead of the cursor after a seek */
    const dw_source_options *options;
    dw_recording_file file;
    dw_cursor cursor;
    dw_receiver *receiver;
} recording;

/* ---- Reading ---- */

static dw_status take(recording *self, const dw_message *message, dw_frame *frame,
                      dw_error *error) {
    DW_TRY(dw_receiver_take(self->receiver, message, frame, error));
    if (message->type == DW_MESSAGE_DESCRIPTION) {
        dw_description *own = &self->driver.description,
                       stated = *dw_receiver_description(self->receiver);
        stated.frame_count = own->frame_count;
        stated.duration_ns = own->duration_ns;
        stated.has_motor = false;
        *own = stated;
    }
    return DW_OK;
}

/* Nothing is trusted until the next mark: the lost message may have been a description. */
static dw_status pass_over_damage(recording *self, uint64_t first_lost, const char *reason,
                                  dw_error *error) {
    uint64_t offset = self->cursor.last_offset;
    dw_receiver_reset(self->receiver);
    dw_status status = dw_cursor_recover(&self->cursor, error);
    uint64_t resumed = self->cursor.frames;
    if (status == DW_END)
        dw_notify(self->options, DW_NOTICE_DAMAGE,
                  "%s is damaged at byte %" PRIu64 " (%s); its last %" PRIu64 " bytes are lost",
                  self->file.path, offset, reason, self->file.size - offset);
    else if (status == DW_OK && resumed > first_lost)
        dw_notify(self->options, DW_NOTICE_DAMAGE,
                  "%s is damaged at byte %" PRIu64 " (%s); frames %" PRIu64 " to %" PRIu64
                  " are lost",
                  self->file.path, offset, reason, first_lost, resumed - 1);
    else if (status == DW_OK)
        dw_notify(self->options, DW_NOTICE_DAMAGE,
                  "%s is damaged at byte %" PRIu64 " (%s); no frame is lost", self->file.path,
                  offset, reason);
    return status;
}

/* Deals with one message, which may complete a frame. */
static dw_status advance(recording *self, dw_frame *frame, dw_error *error) {
    uint64_t frames_before = self->cursor.frames;
    dw_message message;
    dw_error fault = {0};
    dw_status status = dw_cursor_next(&self->cursor, &message, &fault);
    if (status == DW_OK)
        status = take(self, &message, frame, &fault);
    dw_buffer_release(message.buffer);
    if (status == DW_ERROR_DATA)
        return pass_over_damage(self, frames_before, fault.message, error);
    if (status == DW_OK || status == DW_END)
        return status;
    /* The call was right, whatever the file names. */
    return dw_fail(error, status == DW_ERROR_USAGE ? DW_ERROR_UNSUPPORTED : status, "%s: %s",
                   self->file.path, fault.message);
}

static dw_status read_frame(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)timeout_ms;
    recording *self = (recording *)driver;
    do {
        bool on_the_way = self->cursor.frames < driver->position;
        dw_receiver_defer(self->receiver, on_the_way ? DW_ALL_STREAMS : driver->deferrable);
        dw_frame_release(frame);
        DW_TRY(advance(self, frame, error));
    } while (!dw_frame_streams(frame) || self->cursor.frames <= driver->position);
    driver->position = self->cursor.frames;
    return DW_OK;
}

static dw_decoder *decoder(dw_driver *driver, dw_stream stream) {
    return dw_receiver_decoder(((recording *)driver)->receiver, stream);
}

/* ---- Seeking ---- */

static bool is_after_position(const dw_place *place, const void *context) {
    const recording *self = context;
    return dw_place_frames(place, self->cursor.streams) > self->driver.position;
}

/* The frames from the mark up to `index` are decoded by the next read. */
static dw_status seek(dw_driver *driver, uint64_t index, dw_error *error) {
    recording *self = (recording *)driver;
    dw_mark_link mark;
    driver->position = index;
    DW_TRY(dw_recording_file_search(&self->file, is_after_position, self, &mark, error));
    bool on_the_way = self->cursor.offset >= mark.offset && self->cursor.frames <= index;
    if (!on_the_way) {
        self->cursor = dw_cursor_at(&self->file, self->cursor.streams, &mark);
        dw_receiver_reset(self->receiver);
    }
    return DW_OK;
}

static bool is_not_before(const dw_place *place, const void *elapsed_ns) {
    return place->elapsed_ns >= *(const int64_t *)elapsed_ns;
}

/* Walks on, through any damage, to the first frame at or after `elapsed_ns` or else to the end. */
static dw_status walk_until(dw_cursor *cursor, int64_t elapsed_ns, uint64_t *index,
                            dw_error *error) {
    dw_status status = DW_OK;
    for (*index = cursor->frames; status == DW_OK && cursor->elapsed_ns < elapsed_ns;) {
        dw_message message;
        *index = cursor->frames;
        status = dw_cursor_next(cursor, &message, error);
        dw_buffer_release(message.buffer);
        if (status == DW_ERROR_DATA)
            status = dw_cursor_recover(cursor, error);
    }
    return status == DW_END ? DW_OK : status;
}

static dw_status locate(dw_driver *driver, int64_t offset_ns, uint64_t *index, dw_error *error) {
    recording *self = (recording *)driver;
    dw_mark_link mark;
    DW_TRY(dw_recording_file_search(&self->file, is_not_before, &offset_ns, &mark, error));
    dw_cursor cursor = dw_cursor_at(&self->file, self->cursor.streams, &mark);
    DW_TRY(walk_until(&cursor, offset_ns, index, error));
    uint64_t count = driver->description.frame_count;
    *index = offset_ns > driver->description.duration_ns ? count : DW_MIN(*index, count);
    return DW_OK;
}

/* ---- Opening ---- */

/* A file that was never finished has frames after its last mark. */
static dw_status measure(recording *self, dw_error *error) {
    dw_description *description = &self->driver.description;
    dw_cursor cursor = dw_cursor_at(&self->file, self->cursor.streams, &self->file.last_mark.self);
    DW_TRY(walk_until(&cursor, INT64_MAX, &description->frame_count, error));
    description->duration_ns = cursor.duration_ns;
    return DW_OK;
}

/* Takes the first description that is sound. Reading will tell of any damage before it. */
static dw_status describe(recording *self, dw_error *error) {
    dw_cursor cursor = self->cursor;
    for (;;) {
        dw_message message;
        dw_status status = dw_cursor_next(&cursor, &message, error);
        if (status == DW_OK && message.type != DW_MESSAGE_DESCRIPTION)
            status = DW_ERROR_DATA;
        if (status == DW_OK)
            status = take(self, &message, &(dw_frame){0}, error);
        dw_buffer_release(message.buffer);
        if (status == DW_ERROR_DATA && (status = dw_cursor_recover(&cursor, error)) == DW_OK)
            continue;
        if (status == DW_END)
            return dw_fail(error, DW_ERROR_DATA, "%s is damaged or cut before its first frame",
                           self->file.path);
        if (status != DW_OK)
            dw_error_prefix(error, "%s", self->file.path);
        return status == DW_ERROR_USAGE ? DW_ERROR_UNSUPPORTED : status;
    }
}

static void close_recording(dw_driver *driver) {
    recording *self = (recording *)driver;
    dw_receiver_destroy(self->receiver);
    dw_recording_file_close(&self->file);
    free(self);
}

static dw_status set_up(recording *self, const dw_driver_setup *setup, dw_error *error) {
    unsigned streams = setup->options->streams;
    DW_TRY(dw_recording_file_open(&self->file, setup->name, error));
    DW_TRY(dw_receiver_create(streams, setup->workers, &self->receiver, error));
    self->cursor = dw_cursor_at(&self->file, streams, &(dw_mark_link){0});
    DW_TRY(measure(self, error));
    DW_TRY(describe(self, error));
    if (!self->file.last_mark.last)
        dw_notify(self->options, DW_NOTICE_REMARK,
                  "%s was cut short, or is still being recorded; %" PRIu64 " frames are complete",
                  self->file.path, self->driver.description.frame_count);
    return DW_OK;
}

static dw_status recording_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_driver_ops ops = {.read = read_frame,
                                      .close = close_recording,
                                      .seek = seek,
                                      .locate = locate,
                                      .decoder = decoder};
    recording *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->driver.ops = &ops;
    self->options = setup->options;
    dw_status status = set_up(self, setup, error);
    if (status == DW_OK)
        *driver = &self->driver;
    else
        close_recording(&self->driver);
    return status;
}

const dw_source_type dw_recording_source = {
    .usage = "FILE.dwr",
    .noun = "a recording",
    .kind = DW_SOURCE_PATH,
    .open = recording_open,
};

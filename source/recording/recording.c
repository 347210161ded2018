/* A .dwr file as a source. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "proto/receiver.h"
#include "source/loss.h"
#include "source/recording/cursor.h"
#include "source/recording/survey.h"

typedef struct recording {
    dw_driver driver; /* its position is ahead of the cursor after a seek */
    const dw_source_options *options;
    dw_recording_file file;
    dw_section_list sections;
    dw_extent whole;
    dw_cursor cursor;
    dw_receiver *receiver;

    /* For the loss that no gap between two delivered frames shows. */
    uint64_t last_sequence, missing; /* of the latest frame, and how many were lost before it */
    bool follows, ended;             /* since the start or the last seek */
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

static void number(recording *self, dw_frame *frame) {
    const dw_cursor *cursor = &self->cursor;
    frame->sequence += cursor->section->sequence_offset;
    if (cursor->frames == cursor->mark_frames + 1)
        self->missing = cursor->mark_missing;
    else
        self->missing += dw_frames_skipped(&self->driver.description, self->last_sequence, frame);
    self->last_sequence = frame->sequence;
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
    if (status == DW_OK && dw_frame_streams(frame))
        number(self, frame);
    if (status == DW_ERROR_DATA)
        return pass_over_damage(self, frames_before, fault.message, error);
    if (status == DW_OK || status == DW_END)
        return status;
    /* The call was right, whatever the file names. */
    return dw_fail(error, status == DW_ERROR_USAGE ? DW_ERROR_UNSUPPORTED : status, "%s: %s",
                   self->file.path, fault.message);
}

static dw_status find_frame(recording *self, dw_frame *frame, dw_error *error) {
    dw_driver *driver = &self->driver;
    do {
        bool on_the_way = self->cursor.frames < driver->position;
        dw_image_needs passing = {.no_pixels = DW_ALL_STREAMS};
        dw_receiver_set_needs(self->receiver, on_the_way ? passing : driver->needs);
        dw_frame_release(frame);
        DW_TRY(advance(self, frame, error));
    } while (!dw_frame_streams(frame) || self->cursor.frames <= driver->position);
    return DW_OK;
}

static uint64_t excess(uint64_t count, uint64_t over) {
    return count > over ? count - over : 0;
}

static void count_head(recording *self) {
    dw_driver *driver = &self->driver;
    driver->unnumbered_loss += self->cursor.frames - 1 - driver->position;
    if (driver->position == 0)
        driver->unnumbered_loss += self->missing;
}

static void count_tail(recording *self) {
    dw_driver *driver = &self->driver;
    driver->unnumbered_loss += excess(self->whole.frames, driver->position);
    if (self->follows || driver->position == 0)
        driver->unnumbered_loss += excess(self->whole.missing, self->follows ? self->missing : 0);
    self->ended = true;
}

static dw_status read_frame(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)timeout_ms;
    recording *self = (recording *)driver;
    dw_status status = find_frame(self, frame, error);
    if (status == DW_END && !self->ended)
        count_tail(self);
    DW_TRY(status);
    if (!self->follows)
        count_head(self);
    self->follows = true;
    driver->position = self->cursor.frames;
    return DW_OK;
}

/* ---- Seeking ---- */

/* Puts a cursor at the last mark that is within `limit`. */
static dw_status search(const recording *self, dw_extent limit, dw_cursor *cursor,
                        dw_error *error) {
    const dw_section *section = self->cursor.last_section;
    while (section > self->sections.list &&
           (section->before.frames > limit.frames || section->before.elapsed_ns > limit.elapsed_ns))
        section--;
    limit.frames -= section->before.frames;
    limit.elapsed_ns -= section->before.elapsed_ns;
    dw_mark_link mark;
    DW_TRY(dw_section_search(section, self->cursor.streams, limit, &mark, error));
    *cursor = self->cursor;
    dw_cursor_move(cursor, section, &mark);
    return DW_OK;
}

/* The frames from the mark up to `index` are decoded by the next read. */
static dw_status seek(dw_driver *driver, uint64_t index, dw_error *error) {
    recording *self = (recording *)driver;
    dw_cursor mark;
    driver->position = index;
    self->follows = self->ended = false;
    DW_TRY(search(self, (dw_extent){.frames = index, .elapsed_ns = INT64_MAX}, &mark, error));
    bool on_the_way = self->cursor.offset >= mark.offset && self->cursor.frames <= index;
    if (!on_the_way) {
        self->cursor = mark;
        dw_receiver_reset(self->receiver);
    }
    return DW_OK;
}

static dw_status locate(dw_driver *driver, int64_t offset_ns, uint64_t *index, dw_error *error) {
    dw_cursor cursor;
    dw_extent before = {.frames = UINT64_MAX, .elapsed_ns = offset_ns - 1};
    DW_TRY(search((recording *)driver, before, &cursor, error));
    DW_TRY(dw_cursor_walk_until(&cursor, offset_ns, index, error));
    uint64_t count = driver->description.frame_count;
    *index = offset_ns > driver->description.duration_ns ? count : DW_MIN(*index, count);
    return DW_OK;
}

/* ---- The whole file ---- */

static dw_status visit_files(dw_driver *driver, dw_file_visitor *visit, void *context,
                             dw_error *error) {
    return visit(context, ((recording *)driver)->file.path, error);
}

static void survey(dw_driver *driver, dw_survey *result) {
    recording *self = (recording *)driver;
    result->counted = true;
    result->missing = self->whole.missing;
    dw_survey_fidelity(&self->sections, result);
    dw_section_ends ends;
    if (dw_survey_ends(self->sections.list, &ends))
        result->first_time_ns = dw_image_date_ns(&ends.first);
    if (dw_survey_ends(self->cursor.last_section, &ends))
        result->last_time_ns = dw_image_date_ns(&ends.last);
}

/* ---- Opening ---- */

/* Takes the first description that is valid. Reading will tell of any damage before it. */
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
    free(self->sections.list);
    dw_recording_file_close(&self->file);
    free(self);
}

static dw_status set_up(recording *self, const dw_driver_setup *setup, dw_error *error) {
    unsigned streams = setup->options->streams;
    DW_TRY(dw_recording_file_open(&self->file, setup->name, error));
    DW_TRY(dw_receiver_create(streams, setup->workers, &self->receiver, error));
    DW_TRY(dw_section_list_find(&self->file, &self->sections, error));
    DW_TRY(dw_survey_measure(&self->sections, streams, &self->whole, error));
    self->driver.description.frame_count = self->whole.frames;
    self->driver.description.duration_ns = self->whole.elapsed_ns;
    self->cursor = (dw_cursor){.last_section = &self->sections.list[self->sections.count - 1],
                               .streams = streams};
    dw_cursor_move(&self->cursor, self->sections.list, NULL);
    DW_TRY(describe(self, error));
    if (!self->cursor.last_section->last_mark.last)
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
                                      .visit_files = visit_files,
                                      .survey = survey};
    recording *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->driver.ops = &ops;
    self->options = setup->options;
    *driver = &self->driver;
    return set_up(self, setup, error);
}

const dw_source_type dw_recording_source = {
    .usage = "FILE.dwr",
    .noun = "a recording",
    .detail = "in one file, or the folder of its parts",
    .kind = DW_SOURCE_PATH,
    .open = recording_open,
};

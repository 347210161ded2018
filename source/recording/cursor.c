#include "source/recording/cursor.h"

#include "common/base/error.h"
#include "common/image/image.h"
#include "proto/stream_messages.h"

void dw_cursor_move(dw_cursor *cursor, const dw_section *section, const dw_mark_link *mark) {
    const dw_mark_link start = {section->bytes.begin};
    mark = mark ? mark : &start;
    uint64_t frames = section->before.frames + dw_place_frames(&mark->place, cursor->streams);
    int64_t elapsed_ns = dw_elapsed_reach(0, section->before.elapsed_ns, mark->place.elapsed_ns);
    *cursor = (dw_cursor){
        .section = section,
        .last_section = cursor->last_section,
        .streams = cursor->streams,
        .offset = mark->offset,
        .last_offset = mark->offset,
        .frames = frames,
        .elapsed_ns = elapsed_ns,
        .duration_ns = elapsed_ns,
        .mark_offset = mark->offset,
        .mark_frames = frames,
        .mark_elapsed_ns = elapsed_ns,
    };
}

static dw_status pass_mark(dw_cursor *cursor, const dw_message *message, dw_error *error) {
    dw_mark mark;
    DW_TRY(dw_mark_read(message, cursor->offset, &mark, error));
    if (mark.recording_id != cursor->section->last_mark.recording_id)
        return dw_fail(error, DW_ERROR_DATA, "another recording begins there");
    dw_cursor_move(cursor, cursor->section, &mark.self);
    cursor->mark_missing = cursor->section->before.missing + mark.missing;
    return DW_OK;
}

static dw_status pass_image(dw_cursor *cursor, const dw_message *message, dw_error *error) {
    dw_image_fields image;
    DW_TRY(dw_image_fields_read(message, &image, error));
    if (!cursor->dated)
        cursor->mark_device_time_ns = image.device_time_ns;
    cursor->dated = true;

    if (image.stream == dw_first_stream(image.frame_streams))
        cursor->elapsed_ns = dw_elapsed_reach(cursor->elapsed_ns, cursor->mark_elapsed_ns,
                                              image.device_time_ns - cursor->mark_device_time_ns);
    if (dw_image_ends_frame(&image, cursor->streams)) {
        cursor->frames++;
        cursor->last_sequence = image.sequence;
        cursor->duration_ns = cursor->elapsed_ns;
    }
    return DW_OK;
}

static dw_status read_message(dw_cursor *cursor, dw_message *message, dw_error *error) {
    for (;;) {
        cursor->last_offset = cursor->offset;
        dw_byte_range room = {cursor->offset, cursor->section->bytes.end};
        dw_status status = dw_recording_file_read(cursor->section->file, room, message, error);
        if (status != DW_END || cursor->section == cursor->last_section)
            return status;
        dw_cursor_move(cursor, cursor->section + 1, NULL);
    }
}

dw_status dw_cursor_next(dw_cursor *cursor, dw_message *message, dw_error *error) {
    for (;;) {
        DW_TRY(read_message(cursor, message, error));
        dw_status status = message->type == DW_MESSAGE_MARK    ? pass_mark(cursor, message, error)
                           : message->type == DW_MESSAGE_IMAGE ? pass_image(cursor, message, error)
                                                               : DW_OK;
        cursor->offset += DW_HEADER_SIZE + message->size;
        if (status == DW_OK &&
            (message->type == DW_MESSAGE_IMAGE || message->type == DW_MESSAGE_DESCRIPTION))
            return DW_OK;
        dw_buffer_release(message->buffer);
        *message = (dw_message){0};
        DW_TRY(status);
    }
}

dw_status dw_cursor_recover(dw_cursor *cursor, dw_error *error) {
    dw_mark mark;
    dw_status status = dw_section_next_mark(cursor->section, cursor->last_offset, &mark, error);
    if (status == DW_OK) {
        dw_cursor_move(cursor, cursor->section, &mark.self);
    } else if (status == DW_END && cursor->section != cursor->last_section) {
        dw_cursor_move(cursor, cursor->section + 1, NULL);
        return DW_OK;
    } else {
        cursor->offset = cursor->section->bytes.end;
        cursor->damaged = true;
    }
    return status;
}

dw_status dw_cursor_walk_until(dw_cursor *cursor, int64_t elapsed_ns, uint64_t *index,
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

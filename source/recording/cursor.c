#include "source/recording/cursor.h"

#include "common/base/error.h"
#include "common/image/image.h"
#include "proto/stream_messages.h"

dw_cursor dw_cursor_at(const dw_recording_file *file, unsigned streams, const dw_mark_link *mark) {
    return (dw_cursor){
        .file = file,
        .streams = streams,
        .offset = mark->offset,
        .last_offset = mark->offset,
        .frames = dw_place_frames(&mark->place, streams),
        .elapsed_ns = mark->place.elapsed_ns,
        .duration_ns = mark->place.elapsed_ns,
        .mark_elapsed_ns = mark->place.elapsed_ns,
    };
}

static dw_status pass_mark(dw_cursor *cursor, const dw_message *message, dw_error *error) {
    dw_mark mark;
    DW_TRY(dw_mark_read(message, cursor->offset, &mark, error));
    if (mark.recording_id != cursor->file->last_mark.recording_id)
        return dw_fail(error, DW_ERROR_DATA, "another recording begins there");
    *cursor = dw_cursor_at(cursor->file, cursor->streams, &mark.self);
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
        cursor->duration_ns = cursor->elapsed_ns;
    }
    return DW_OK;
}

dw_status dw_cursor_next(dw_cursor *cursor, dw_message *message, dw_error *error) {
    for (;;) {
        cursor->last_offset = cursor->offset;
        DW_TRY(dw_recording_file_read(cursor->file, cursor->offset, message, error));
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
    dw_status status = dw_recording_file_next_mark(cursor->file, cursor->last_offset, &mark, error);
    if (status == DW_OK)
        *cursor = dw_cursor_at(cursor->file, cursor->streams, &mark.self);
    else
        cursor->offset = cursor->file->size;
    return status;
}

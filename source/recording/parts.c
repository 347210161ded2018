#include "source/recording/parts.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/util.h"

/* ---- Finding the parts, from the last to the first ---- */

static dw_status last_mark_before(const dw_recording_file *file, uint64_t offset, dw_mark *mark,
                                  dw_error *error) {
    return dw_recording_file_find_mark(file, (dw_byte_range){0, offset}, DW_SCAN_LAST, NULL, mark,
                                       error);
}

/* Where a file has lost or gained bytes, a link leads near the first mark and not to it. Gives
 * DW_END if no other recording comes before, and otherwise that one's last mark. */
static dw_status find_beginning(const dw_recording_file *file, const dw_mark *last, uint64_t *begin,
                                dw_mark *previous, dw_error *error) {
    dw_mark first = *last;
    for (;;) {
        dw_byte_range range = {first.link_count ? first.links[0].offset : first.self.offset,
                               first.self.offset + 1};
        DW_TRY(dw_recording_file_find_mark(file, range, DW_SCAN_FIRST, &last->recording_id, &first,
                                           error));
        *begin = first.self.offset;
        DW_TRY(last_mark_before(file, *begin, previous, error));
        if (previous->recording_id != last->recording_id || previous->last || first.link_count == 0)
            return DW_OK;
        first = *previous;
    }
}

/* Pixels can look like a mark, but they lie inside a sound message. */
static bool is_inside_message(const dw_recording_file *file, const dw_mark *from, uint64_t offset) {
    dw_byte_range room = {from->self.offset, file->size};
    for (dw_message message; room.begin < offset; room.begin += DW_HEADER_SIZE + message.size) {
        if (dw_recording_file_read(file, room, &message, NULL) != DW_OK)
            return false;
        dw_buffer_release(message.buffer);
    }
    return room.begin > offset;
}

static dw_status add(dw_parts *parts, const dw_part *part, dw_error *error) {
    if ((parts->count & (parts->count - 1)) == 0) {
        dw_part *larger = reallocarray(parts->list, DW_MAX(2 * parts->count, 1), sizeof *larger);
        if (!larger)
            return dw_fail_memory(error);
        parts->list = larger;
    }
    parts->list[parts->count++] = *part;
    return DW_OK;
}

static void reverse(dw_parts *parts) {
    for (size_t low = 0, high = parts->count - 1; low < high; low++, high--) {
        dw_part later = parts->list[low];
        parts->list[low] = parts->list[high];
        parts->list[high] = later;
    }
}

dw_status dw_parts_find(const dw_recording_file *file, dw_parts *parts, dw_error *error) {
    *parts = (dw_parts){0};
    dw_part part = {file, {0, file->size}};
    dw_status status = last_mark_before(file, file->size, &part.last_mark, error);
    if (status == DW_END)
        return dw_fail(error, DW_ERROR_DATA, "%s changed while it was being opened", file->path);
    for (unsigned tried = 1; status == DW_OK; tried++) {
        dw_mark previous;
        status = find_beginning(file, &part.last_mark, &part.bytes.begin, &previous, error);
        if (status != DW_OK)
            break;
        if (tried == DW_MAX_PARTS)
            return dw_fail(error, DW_ERROR_LIMIT, "%s joins more than %d recordings", file->path,
                           DW_MAX_PARTS);
        if (!is_inside_message(file, &previous, part.bytes.begin)) {
            DW_TRY(add(parts, &part, error));
            part.bytes.end = part.bytes.begin;
        }
        part.last_mark = previous;
    }
    DW_TRY(status == DW_END ? DW_OK : status);
    part.bytes.begin = 0;
    DW_TRY(add(parts, &part, error));
    reverse(parts);
    return DW_OK;
}

/* ---- Within a part ---- */

dw_status dw_part_next_mark(const dw_part *part, uint64_t offset, dw_mark *mark, dw_error *error) {
    dw_byte_range range = {offset + 1, part->last_mark.self.offset + 1};
    return dw_recording_file_find_mark(part->file, range, DW_SCAN_FIRST,
                                       &part->last_mark.recording_id, mark, error);
}

static bool is_past(const dw_place *place, unsigned streams, dw_extent limit) {
    return dw_place_frames(place, streams) > limit.frames || place->elapsed_ns > limit.elapsed_ns;
}

dw_status dw_part_search(const dw_part *part, unsigned streams, dw_extent limit,
                         dw_mark_link *found, dw_error *error) {
    dw_mark mark = part->last_mark;
    while (is_past(&mark.self.place, streams, limit)) {
        /* The earliest link that is still too far, or else the mark before this one. */
        dw_byte_range range = {part->bytes.begin, mark.self.offset};
        for (unsigned i = mark.link_count; i-- > 0;) {
            if (i + 1 < mark.link_count && !is_past(&mark.links[i].place, streams, limit))
                break;
            range.end = DW_MIN(range.end, mark.links[i].offset + 1);
        }
        /* If the mark there is damaged, the one before it does as well. */
        dw_status status = dw_recording_file_find_mark(part->file, range, DW_SCAN_LAST,
                                                       &part->last_mark.recording_id, &mark, error);
        if (status == DW_END) {
            *found = (dw_mark_link){part->bytes.begin};
            return DW_OK;
        }
        DW_TRY(status);
    }
    *found = mark.self;
    return DW_OK;
}

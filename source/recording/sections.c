#include "source/recording/sections.h"

#include "common/base/error.h"
#include "common/base/util.h"
#include "io/array.h"

/* ---- Finding the sections, from the last to the first ---- */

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

/* Pixels can look like a mark, but they lie inside a valid message. */
static bool is_inside_message(const dw_recording_file *file, const dw_mark *from, uint64_t offset) {
    dw_byte_range room = {from->self.offset, file->size};
    for (dw_message message; room.begin < offset; room.begin += DW_HEADER_SIZE + message.size) {
        if (dw_recording_file_read(file, room, &message, NULL) != DW_OK)
            return false;
        dw_buffer_release(message.buffer);
    }
    return room.begin > offset;
}

static dw_status add(dw_section_list *sections, const dw_section *section, dw_error *error) {
    DW_TRY(DW_ARRAY_GROW(sections->list, sections->count, error));
    sections->list[sections->count++] = *section;
    return DW_OK;
}

static void reverse(dw_section_list *sections) {
    for (size_t low = 0, high = sections->count - 1; low < high; low++, high--) {
        dw_section later = sections->list[low];
        sections->list[low] = sections->list[high];
        sections->list[high] = later;
    }
}

dw_status dw_section_list_find(const dw_recording_file *file, dw_section_list *sections,
                               dw_error *error) {
    *sections = (dw_section_list){0};
    dw_section section = {file, {0, file->size}};
    dw_status status = last_mark_before(file, file->size, &section.last_mark, error);
    if (status == DW_END)
        return dw_fail(error, DW_ERROR_DATA, "%s changed while it was being opened", file->path);
    for (unsigned tried = 1; status == DW_OK; tried++) {
        dw_mark previous;
        status = find_beginning(file, &section.last_mark, &section.bytes.begin, &previous, error);
        if (status != DW_OK)
            break;
        if (tried == DW_MAX_SECTIONS)
            return dw_fail(error, DW_ERROR_LIMIT, "%s joins more than %d recordings", file->path,
                           DW_MAX_SECTIONS);
        if (!is_inside_message(file, &previous, section.bytes.begin)) {
            DW_TRY(add(sections, &section, error));
            section.bytes.end = section.bytes.begin;
        }
        section.last_mark = previous;
    }
    DW_TRY(status == DW_END ? DW_OK : status);
    section.bytes.begin = 0;
    DW_TRY(add(sections, &section, error));
    reverse(sections);
    return DW_OK;
}

/* ---- Within a section ---- */

dw_status dw_section_next_mark(const dw_section *section, uint64_t offset, dw_mark *mark,
                               dw_error *error) {
    dw_byte_range range = {offset + 1, section->last_mark.self.offset + 1};
    return dw_recording_file_find_mark(section->file, range, DW_SCAN_FIRST,
                                       &section->last_mark.recording_id, mark, error);
}

static bool is_past(const dw_place *place, unsigned streams, dw_extent limit) {
    return dw_place_frames(place, streams) > limit.frames || place->elapsed_ns > limit.elapsed_ns;
}

dw_status dw_section_search(const dw_section *section, unsigned streams, dw_extent limit,
                            dw_mark_link *found, dw_error *error) {
    dw_mark mark = section->last_mark;
    while (is_past(&mark.self.place, streams, limit)) {
        /* The earliest link that is still too far, or else the mark before this one. */
        dw_byte_range range = {section->bytes.begin, mark.self.offset};
        for (unsigned i = mark.link_count; i-- > 0;) {
            if (i + 1 < mark.link_count && !is_past(&mark.links[i].place, streams, limit))
                break;
            range.end = DW_MIN(range.end, mark.links[i].offset + 1);
        }
        /* If the mark there is damaged, the one before it does as well. */
        dw_status status = dw_recording_file_find_mark(
            section->file, range, DW_SCAN_LAST, &section->last_mark.recording_id, &mark, error);
        if (status == DW_END) {
            *found = (dw_mark_link){section->bytes.begin};
            return DW_OK;
        }
        DW_TRY(status);
    }
    *found = mark.self;
    return DW_OK;
}

#include "source/recording/survey.h"

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "proto/stream_messages.h"
#include "source/recording/cursor.h"

/* ---- Length ---- */

/* How many frames the bytes from the damage to the end would hold, at the size of the latest. */
static uint64_t frames_by_size(const dw_cursor *cursor) {
    const dw_section *section = cursor->section;
    const dw_mark *mark = &section->last_mark;
    const dw_mark_link *from = mark->link_count ? &mark->links[mark->link_count - 1] : &mark->self;
    uint64_t before = section->before.frames + dw_place_frames(&from->place, cursor->streams);
    if (cursor->frames <= before || cursor->last_offset <= from->offset)
        return 0;
    uint64_t frame_size = (cursor->last_offset - from->offset) / (cursor->frames - before);
    return (section->bytes.end - cursor->last_offset) / DW_MAX(frame_size, DW_HEADER_SIZE);
}

/* No mark counts the frames after damage in the last segment of a file that was cut short, but
 * their sequence numbers do, or else their size. */
static uint64_t frames_past_damage(const dw_cursor *cursor) {
    const dw_section *section = cursor->section;
    dw_byte_range earlier = {section->bytes.begin, cursor->mark_offset};
    dw_byte_range later = {cursor->last_offset, section->bytes.end};
    dw_image_fields before = {.sequence = cursor->last_sequence}, last;
    bool numbered = cursor->frames > cursor->mark_frames ||
                    dw_recording_file_find_image(section->file, earlier, DW_SCAN_LAST, &before);
    if (numbered && dw_recording_file_find_image(section->file, later, DW_SCAN_LAST, &last))
        return DW_CLAMP(last.sequence - before.sequence, 1, 2 * DW_MAX_KEY_EVERY);
    if (later.end - later.begin <= DW_HEADER_SIZE + DW_MAX_CONTROL_PAYLOAD &&
        dw_recording_file_held_mark(section->file, later.begin, section->last_mark.recording_id))
        return 0;
    return DW_MAX(frames_by_size(cursor), 1);
}

/* A recording that was never finished has frames after its last mark. */
static dw_status measure_section(const dw_section *section, unsigned streams, dw_extent *end,
                                 dw_error *error) {
    dw_cursor cursor = {.last_section = section, .streams = streams};
    dw_cursor_move(&cursor, section, &section->last_mark.self);
    DW_TRY(dw_cursor_walk_until(&cursor, INT64_MAX, &end->frames, error));
    if (cursor.damaged && !section->last_mark.last)
        end->frames += frames_past_damage(&cursor);
    end->missing = section->before.missing + section->last_mark.missing;
    end->elapsed_ns = cursor.duration_ns;
    return DW_OK;
}

static uint64_t frames_made_before(const dw_mark *mark) {
    return dw_place_frames(&mark->self.place, DW_ALL_STREAMS) + mark->missing;
}

bool dw_survey_ends(const dw_section *section, dw_section_ends *ends) {
    dw_mark mark;
    if (dw_recording_file_find_mark(section->file, section->bytes, DW_SCAN_FIRST,
                                    &section->last_mark.recording_id, &mark, NULL) != DW_OK)
        return false;
    ends->made_before = frames_made_before(&mark);
    dw_byte_range rest = {mark.self.offset, section->bytes.end};
    return dw_recording_file_find_image(section->file, rest, DW_SCAN_FIRST, &ends->first) &&
           dw_recording_file_find_image(section->file, rest, DW_SCAN_LAST, &ends->last);
}

/* The sequence numbers that a section stands for, with the frames lost at both its ends. */
static void find_sequences(const dw_section *section, uint64_t *first, uint64_t *count) {
    dw_section_ends ends;
    *first = 0;
    *count = frames_made_before(&section->last_mark);
    if (!dw_survey_ends(section, &ends))
        return;
    *first = ends.first.sequence - ends.made_before;
    *count = DW_MAX(*count, ends.last.sequence + 1 - *first);
}

static void join_sequences(dw_section_list *sections) {
    uint64_t next = 0;
    for (size_t i = 0; i < sections->count; i++) {
        uint64_t first, count;
        find_sequences(&sections->list[i], &first, &count);
        sections->list[i].sequence_offset = i == 0 ? 0 : next - first;
        next = first + sections->list[i].sequence_offset + count;
    }
}

dw_status dw_survey_measure(dw_section_list *sections, unsigned streams, dw_extent *whole,
                            dw_error *error) {
    *whole = (dw_extent){0};
    for (size_t i = 0; i < sections->count; i++) {
        if (i > 0)
            whole->elapsed_ns = dw_elapsed_reach(0, whole->elapsed_ns, DW_JOIN_NS);
        sections->list[i].before = *whole;
        DW_TRY(measure_section(&sections->list[i], streams, whole, error));
    }
    if (sections->count > 1)
        join_sequences(sections);
    return DW_OK;
}

/* ---- Fidelity ---- */

static void include_segment(const dw_description *segment, dw_survey *survey) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_stream_info *worst = &survey->description.streams[stream];
        const dw_stream_info *info = &segment->streams[stream];
        if (!worst->format.pixel || !info->format.pixel || info->max_error == worst->max_error)
            continue;
        survey->varies = true;
        if (dw_max_error_is_worse(info->max_error, worst->max_error))
            *worst = (dw_stream_info){worst->format, info->pipeline, info->max_error, info->bound};
    }
}

bool dw_survey_describe(const dw_section *section, const dw_mark_link *mark,
                        dw_description *description) {
    dw_cursor cursor = {.last_section = section};
    dw_message message;
    dw_cursor_move(&cursor, section, mark);
    bool found = dw_cursor_next(&cursor, &message, NULL) == DW_OK &&
                 message.type == DW_MESSAGE_DESCRIPTION &&
                 dw_description_read(&message, description, NULL) == DW_OK;
    dw_buffer_release(message.buffer);
    return found;
}

static bool step_back(const dw_section *section, dw_mark *mark) {
    if (mark->link_count == 0)
        return false;
    dw_byte_range range = {section->bytes.begin,
                           DW_MIN(mark->links[mark->link_count - 1].offset + 1, mark->self.offset)};
    return dw_recording_file_find_mark(section->file, range, DW_SCAN_LAST,
                                       &section->last_mark.recording_id, mark, NULL) == DW_OK;
}

void dw_survey_fidelity(const dw_section_list *sections, dw_survey *survey) {
    for (const dw_section *section = sections->list; section < sections->list + sections->count;
         section++) {
        dw_mark mark = section->last_mark;
        dw_description segment;
        do {
            if (dw_survey_describe(section, &mark.self, &segment))
                include_segment(&segment, survey);
        } while (step_back(section, &mark));
    }
}

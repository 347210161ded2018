#include "proto/recording/mark.h"

#include "common/base/util.h"
#include "proto/fields.h"

int64_t dw_elapsed_reach(int64_t elapsed_ns, int64_t from_ns, int64_t since_ns) {
    int64_t reached_ns = from_ns + DW_CLAMP(since_ns, 0, DW_MAX_PLACE);
    return DW_CLAMP(reached_ns, elapsed_ns, DW_MAX_PLACE);
}

static void write_counts(dw_fields *fields, dw_place *place) {
    uint8_t set_count = 0;
    for (unsigned set = 1; set <= DW_ALL_STREAMS; set++)
        set_count += place->frames[set] > 0;
    DW_FIELD(fields, set_count);
    for (unsigned set = 1; set <= DW_ALL_STREAMS; set++) {
        if (place->frames[set] == 0)
            continue;
        uint8_t streams = set;
        DW_FIELD(fields, streams);
        DW_FIELD(fields, place->frames[set]);
    }
}

static void read_counts(dw_fields *fields, dw_place *place) {
    uint8_t set_count, set;
    uint64_t frames, total = 0;
    DW_FIELD(fields, set_count);
    for (unsigned i = 0; i < set_count; i++) {
        DW_FIELD(fields, set);
        DW_FIELD(fields, frames);
        fields->failed |= frames > DW_MAX_PLACE - total;
        total += frames;
        place->frames[set & DW_ALL_STREAMS] += frames;
    }
}

static void read_version1_counts(dw_fields *fields, dw_place *place) {
    uint64_t depth, color, all;
    DW_FIELD(fields, depth);
    DW_FIELD(fields, color);
    DW_FIELD(fields, all);
    fields->failed |= all > DW_MAX_PLACE || depth > all || color > all || depth + color < all;
    place->frames[DW_STREAM_BIT(DW_DEPTH)] = all - color;
    place->frames[DW_STREAM_BIT(DW_COLOR)] = all - depth;
    place->frames[DW_STREAM_BIT(DW_DEPTH) | DW_STREAM_BIT(DW_COLOR)] = depth + color - all;
}

static void place_layout(dw_fields *fields, dw_place *place) {
    if (fields->version1)
        read_version1_counts(fields, place);
    else if (fields->input)
        read_counts(fields, place);
    else
        write_counts(fields, place);
    DW_FIELD(fields, place->elapsed_ns);
    fields->failed |= place->elapsed_ns < 0 || place->elapsed_ns > DW_MAX_PLACE;
}

static void link_layout(dw_fields *fields, uint64_t from, dw_mark_link *link) {
    uint64_t distance = from - link->offset;
    DW_FIELD(fields, distance);
    fields->failed |= distance == 0;
    /* A file that has lost bytes has links that lead to no mark; readers check. */
    if (fields->input)
        link->offset = distance < from ? from - distance : 0;
    place_layout(fields, &link->place);
}

static void mark_layout(dw_fields *fields, void *record) {
    dw_mark *mark = record;
    DW_FIELD(fields, mark->recording_id);
    dw_field_bool(fields, &mark->last);
    place_layout(fields, &mark->self.place);
    DW_FIELD_ENUM(fields, mark->link_count, DW_MAX_LINKS);
    for (unsigned i = 0; i < mark->link_count && !fields->failed; i++)
        link_layout(fields, mark->self.offset, &mark->links[i]);
    if (!fields->version1)
        DW_FIELD(fields, mark->missing);
    fields->failed |= mark->missing > DW_MAX_PLACE;
}

void dw_mark_write(const dw_mark *mark, dw_small_message *message) {
    dw_message_write(DW_MESSAGE_MARK, mark_layout, mark, message);
}

dw_status dw_mark_read(const dw_message *message, uint64_t offset, dw_mark *mark, dw_error *error) {
    *mark = (dw_mark){.self.offset = offset};
    return dw_message_read(message, mark_layout, mark, error);
}

/* Mark n + 1 links to n, and to n with its lowest set bits cleared one after another. So each link
 * that a search follows settles at least one bit of the number that it is looking for. */
void dw_mark_advance(dw_mark *mark, uint64_t number) {
    if (number > 0)
        mark->link_count -= __builtin_ctzll(number);
    mark->links[mark->link_count++] = mark->self;
}

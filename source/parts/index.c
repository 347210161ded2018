#include "source/parts/index.h"

#include <stdlib.h>

#include "common/base/util.h"
#include "io/output_file.h"
#include "io/whole_file.h"
#include "proto/fields.h"
#include "proto/recording/mark.h"
#include "source/folder/directory.h"

enum { MESSAGE_SUMMARY = 65 };

#define MAX_INDEX_SIZE ((size_t)1 << 30)

static void end_layout(dw_fields *fields, dw_summary_end *end) {
    DW_FIELD(fields, end->sequence);
    DW_FIELD(fields, end->missing);
    DW_FIELD(fields, end->device_time_ns);
    DW_FIELD(fields, end->date_ns);
    fields->failed |= (uint64_t)end->date_ns > DW_MAX_PLACE;
}

static void summary_layout(dw_fields *fields, void *record) {
    _Static_assert(DW_STREAM_COUNT == 4, "more streams need another type of entry");
    dw_summary *summary = record;
    DW_FIELD(fields, summary->time_ms);
    DW_FIELD(fields, summary->size);
    DW_FIELD(fields, summary->recording_id);
    DW_FIELD(fields, summary->frames);
    DW_FIELD(fields, summary->missing);
    DW_FIELD(fields, summary->duration_ns);
    DW_FIELD(fields, summary->frame_rate);
    dw_field_bool(fields, &summary->finished);
    end_layout(fields, &summary->first);
    end_layout(fields, &summary->last);
    DW_FIELD(fields, summary->fidelity);
    fields->failed |= (uint64_t)summary->duration_ns > DW_MAX_PLACE;
    for (unsigned set = 0; set <= DW_ALL_STREAMS; set++)
        fields->failed |= summary->frames[set] > summary->size;
}

void dw_part_index_open(dw_part_index *index, const char *folder) {
    char path[PATH_MAX];
    *index = (dw_part_index){.entry.time_ms = -1};
    if (dw_path_join(path, folder, DW_PARTS_INDEX_FILE, NULL) == DW_OK)
        dw_whole_file_read(path, MAX_INDEX_SIZE, &index->bytes, &index->size, NULL);
}

void dw_part_index_close(dw_part_index *index) {
    free(index->bytes);
}

static bool read_entry(dw_part_index *index) {
    dw_header header;
    size_t left = index->size - index->position;
    if (left < DW_HEADER_SIZE)
        return false;
    const uint8_t *bytes = (const uint8_t *)index->bytes + index->position;
    if (dw_header_read(bytes, &header, NULL) != DW_OK || header.size > left - DW_HEADER_SIZE)
        return false;
    index->position += DW_HEADER_SIZE + header.size;
    dw_message message = {header.type, .payload = bytes + DW_HEADER_SIZE, header.size};
    if (header.type != MESSAGE_SUMMARY ||
        dw_header_verify(&header, message.payload, NULL) != DW_OK ||
        dw_message_read(&message, summary_layout, &index->entry, NULL) != DW_OK)
        index->entry.time_ms = -1;
    return true;
}

const dw_summary *dw_part_index_find(dw_part_index *index, int64_t time_ms) {
    while (index->entry.time_ms < time_ms && read_entry(index))
        continue;
    return time_ms >= 0 && index->entry.time_ms == time_ms ? &index->entry : NULL;
}

bool dw_part_index_append(int descriptor, const dw_summary *summary) {
    dw_small_message message;
    dw_message_write(MESSAGE_SUMMARY, summary_layout, summary, &message);
    return dw_write_all(descriptor, message.bytes, message.size) == 0;
}

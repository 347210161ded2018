/* Walks from record to record. The indexes that follow a chunk spare decompressing it, so a file
 * that is cut short opens as fast as a whole one. The summary only names the channels early, and
 * shows the way past damage. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "proto/message.h"
#include "source/mcap/catalog.h"

#define FOOTER_SIZE (MCAP_RECORD_HEAD_SIZE + 20 + MCAP_MAGIC_SIZE)
#define LEAST_READ 4096U
/* Only an index needs all of its bytes. A longer one is not used, and its chunk is read. */
#define MAX_READ (1U << 20)
#define MOST_OF_OTHERS (128U << 10)

typedef struct scan {
    mcap_catalog catalog;
    const char *path;
    int descriptor;
    uint64_t data_end;
    uint64_t summary_place, summary_end; /* what is left of it; empty if there is none */
    uint64_t last_chunk;
    uint64_t unread_chunks; /* the place of the first whose channels were not looked for */
    mcap_records records;

    uint64_t window_place;
    size_t window_size;
    uint8_t window[MAX_READ];
} scan;

typedef struct located_record {
    mcap_record record;
    uint64_t place, end; /* `end` is 0 if it is no record, or goes past the limit */
} located_record;

/* The bytes last until the next call, and are fewer at the end of the file. */
static dw_status peek(scan *self, uint64_t place, size_t size, mcap_fields *bytes,
                      dw_error *error) {
    if (place < self->window_place || place + size > self->window_place + self->window_size) {
        self->window_place = place;
        self->window_size = DW_MAX(size, LEAST_READ);
        DW_TRY(mcap_read_at(self->descriptor, self->path, place, self->window, &self->window_size,
                            error));
    }
    size_t skipped = place - self->window_place;
    *bytes = (mcap_fields){{self->window + skipped, DW_MIN(size, self->window_size - skipped)}};
    return DW_OK;
}

static size_t needed_of(unsigned opcode) {
    if (opcode == MCAP_MESSAGE_INDEX)
        return MAX_READ;
    bool has_text = opcode == MCAP_METADATA || opcode == MCAP_CHANNEL;
    return has_text ? MOST_OF_OTHERS : 2 * ROS_TOPIC_CAPACITY;
}

static dw_status read_record(scan *self, uint64_t place, uint64_t limit, located_record *found,
                             dw_error *error) {
    mcap_fields head;
    DW_TRY(peek(self, place, DW_MIN(MCAP_RECORD_HEAD_SIZE, limit - place), &head, error));
    *found = (located_record){{mcap_number(&head, 1)}, place};
    uint64_t length = mcap_number(&head, 8), content = place + MCAP_RECORD_HEAD_SIZE;
    if (head.failed || !found->record.opcode || length > limit - content)
        return DW_OK;
    found->end = content + length;
    return peek(self, content, DW_MIN(length, needed_of(found->record.opcode)),
                &found->record.content, error);
}

static void note_damage(scan *self, uint64_t place, const char *cause) {
    dw_error *damage = &self->catalog.bag->damage;
    if (damage->status == DW_OK)
        dw_error_set(damage, DW_ERROR_DATA, "%s is damaged at byte %" PRIu64 ": %s", self->path,
                     place, cause);
}

/* ---- The summary ---- */

static dw_status checksum_of(scan *self, uint64_t place, uint64_t end, uint32_t *checksum,
                             dw_error *error) {
    for (*checksum = 0; place < end; place += MOST_OF_OTHERS) {
        mcap_fields bytes;
        DW_TRY(peek(self, place, DW_MIN(end - place, MOST_OF_OTHERS), &bytes, error));
        *checksum = dw_crc32(*checksum, bytes.rest.data, bytes.rest.size);
    }
    return DW_OK;
}

static dw_status find_summary(scan *self, uint64_t size, dw_error *error) {
    if (size < MCAP_MAGIC_SIZE + FOOTER_SIZE)
        return DW_OK;
    mcap_fields tail;
    uint64_t footer_place = size - FOOTER_SIZE;
    DW_TRY(peek(self, footer_place, FOOTER_SIZE, &tail, error));
    mcap_record footer = mcap_take_record(&tail);
    uint64_t start = mcap_number(&footer.content, 8);
    mcap_take(&footer.content, 8);
    uint32_t stated = mcap_number(&footer.content, 4), checksum = 0;
    if (footer.opcode != MCAP_FOOTER || !mcap_text_is(tail.rest, MCAP_MAGIC) ||
        start < MCAP_MAGIC_SIZE || start > footer_place)
        return DW_OK;
    if (stated)
        DW_TRY(checksum_of(self, start, size - MCAP_MAGIC_SIZE - 4, &checksum, error));
    if (checksum == stated) {
        self->data_end = self->summary_place = start;
        self->summary_end = footer_place;
    }
    return DW_OK;
}

static dw_status take_from_summary(scan *self, unsigned opcode, dw_error *error) {
    located_record found = {.end = self->summary_place};
    while (found.end && found.end < self->summary_end) {
        DW_TRY(read_record(self, found.end, self->summary_end, &found, error));
        if (found.end && found.record.opcode == opcode)
            DW_TRY(mcap_catalog_take(&self->catalog, found.record, 0, 0, error));
    }
    return DW_OK;
}

/* The next chunk that the summary lists after the last one read, or 0. */
static dw_status find_next_chunk(scan *self, uint64_t *place, dw_error *error) {
    for (*place = 0; !*place && self->summary_place && self->summary_place < self->summary_end;) {
        located_record found;
        DW_TRY(read_record(self, self->summary_place, self->summary_end, &found, error));
        self->summary_place = found.end;
        if (!found.end || found.record.opcode != MCAP_CHUNK_INDEX)
            continue;
        mcap_take(&found.record.content, 16); /* its times */
        uint64_t start = mcap_number(&found.record.content, 8);
        *place = start > self->last_chunk && start < self->data_end ? start : 0;
    }
    return DW_OK;
}

/* ---- The data ---- */

static dw_status take_contents(scan *self, uint64_t place, bool messages, dw_error *error) {
    dw_error failure;
    dw_status status = mcap_records_load(&self->records, self->path, place, &failure);
    if (status == DW_ERROR_DATA)
        note_damage(self, place, failure.message);
    if (status != DW_OK)
        return status == DW_ERROR_DATA ? DW_OK : dw_fail(error, status, "%s", failure.message);
    for (mcap_fields from = {{self->records.bytes, self->records.size}}; from.rest.size;) {
        uint32_t offset = self->records.size - from.rest.size;
        mcap_record record = mcap_take_record(&from);
        if (from.failed && self->records.end)
            note_damage(self, place, "a record is longer than its chunk");
        if (from.failed)
            break;
        if (messages || record.opcode != MCAP_MESSAGE)
            DW_TRY(mcap_catalog_take(&self->catalog, record, place, offset, error));
    }
    return DW_OK;
}

/* With no summary, a channel may be named in any chunk before its first message. */
static dw_status take_earlier_channels(scan *self, uint64_t end, dw_error *error) {
    located_record found = {.end = self->unread_chunks};
    while (found.end && found.end < end) {
        DW_TRY(read_record(self, found.end, end, &found, error));
        if (found.end && found.record.opcode == MCAP_CHUNK)
            DW_TRY(take_contents(self, found.place, false, error));
    }
    self->unread_chunks = 0;
    return DW_OK;
}

/* Goes past the chunk's indexes. They are `usable` only if a valid record follows the last. */
static dw_status take_indexes(scan *self, located_record *chunk, bool *usable, dw_error *error) {
    bool any = false;
    for (*usable = true;; any = true) {
        located_record next;
        DW_TRY(read_record(self, chunk->end, self->data_end, &next, error));
        if (!next.end || next.record.opcode != MCAP_MESSAGE_INDEX) {
            *usable &= any && next.end;
            return DW_OK;
        }
        dw_status status =
            mcap_catalog_take_index(&self->catalog, next.record.content, chunk->place, error);
        if (status != DW_OK && status != DW_ERROR_DATA)
            return status;
        *usable &= status == DW_OK;
        chunk->end = next.end;
    }
}

static dw_status take_chunk(scan *self, located_record *chunk, dw_error *error) {
    mcap_bag *bag = self->catalog.bag;
    size_t entries_before = bag->entry_count;
    bool indexed = false;
    self->last_chunk = chunk->place;
    if (chunk->end)
        DW_TRY(take_indexes(self, chunk, &indexed, error));
    if (indexed) {
        self->unread_chunks = self->unread_chunks ? self->unread_chunks : chunk->place;
        return DW_OK;
    }
    bag->entry_count = entries_before;
    self->catalog.lacks_names = false;
    DW_TRY(take_contents(self, chunk->place, true, error));
    /* A chunk whose length is damaged may be valid within. */
    if (!chunk->end && self->records.end <= self->data_end)
        chunk->end = self->records.end;
    if (!self->catalog.lacks_names || !self->unread_chunks)
        return DW_OK;
    bag->entry_count = entries_before;
    DW_TRY(take_earlier_channels(self, chunk->place, error));
    return take_contents(self, chunk->place, true, error);
}

static void note_cut(scan *self, const located_record *last) {
    mcap_bag *bag = self->catalog.bag;
    if (bag->damage.status == DW_OK)
        dw_error_set(&bag->damage, DW_ERROR_DATA,
                     "%s is cut short, or damaged, at byte %" PRIu64 "; what follows is lost",
                     self->path, last->place);
    bag->cut = true;
    bag->cut_time_ns = last->record.opcode == MCAP_CHUNK ? self->records.last_time_ns : 0;
}

static dw_status take_data(scan *self, dw_error *error) {
    located_record found = {.end = MCAP_MAGIC_SIZE};
    while (found.end < self->data_end || !self->summary_end) {
        DW_TRY(read_record(self, found.end, self->data_end, &found, error));
        unsigned opcode = found.record.opcode;
        if ((opcode == MCAP_DATA_END || opcode == MCAP_FOOTER) && found.end && !self->summary_end)
            return DW_OK;
        if (opcode == MCAP_CHUNK)
            DW_TRY(take_chunk(self, &found, error));
        else if (found.end)
            DW_TRY(mcap_catalog_take(&self->catalog, found.record, found.place, 0, error));
        if (found.end)
            continue;
        DW_TRY(find_next_chunk(self, &found.end, error));
        if (!found.end) {
            note_cut(self, &found);
            break;
        }
        note_damage(self, found.place, "a record's header is wrong");
    }
    return DW_OK;
}

static dw_status take_file(scan *self, dw_error *error) {
    struct stat file;
    if (self->descriptor < 0 || fstat(self->descriptor, &file) != 0)
        return dw_fail_errno(error, errno, "open", self->path);
    if (!S_ISREG(file.st_mode))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "it is not a plain file; save it as one");
    mcap_fields magic;
    DW_TRY(peek(self, 0, MCAP_MAGIC_SIZE, &magic, error));
    /* A recorder that is killed may leave its last file empty. */
    if (!mcap_text_is(magic.rest, MCAP_MAGIC) && (file.st_size || self->catalog.file == 0))
        return dw_fail(error, DW_ERROR_DATA, "it does not start as an MCAP file does");
    self->data_end = DW_MAX((uint64_t)file.st_size, MCAP_MAGIC_SIZE);
    DW_TRY(find_summary(self, file.st_size, error));
    DW_TRY(take_from_summary(self, MCAP_SCHEMA, error));
    DW_TRY(take_from_summary(self, MCAP_CHANNEL, error));
    return take_data(self, error);
}

dw_status mcap_bag_scan(mcap_bag *bag, unsigned file, dw_error *error) {
    scan *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->catalog.bag = bag;
    self->catalog.file = file;
    self->path = bag->paths[file];
    self->descriptor = open(self->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bag->cut = false;
    dw_status status = take_file(self, error);
    if (status == DW_ERROR_DATA || status == DW_ERROR_LIMIT || status == DW_ERROR_UNSUPPORTED)
        dw_error_prefix(error, "%s", self->path);
    if (self->descriptor >= 0)
        close(self->descriptor);
    mcap_records_free(&self->records);
    free(self);
    return status;
}

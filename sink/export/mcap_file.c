#include "sink/export/mcap_file.h"

#include "common/base/util.h"
#include "proto/message.h"
#include "sink/export/bytes.h"

#define MAGIC "\x89MCAP0\r\n"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define QOS_KEY "offered_qos_profiles"

typedef enum opcode {
    HEADER = 0x01,
    FOOTER = 0x02,
    SCHEMA = 0x03,
    CHANNEL = 0x04,
    MESSAGE = 0x05,
    CHUNK = 0x06,
    MESSAGE_INDEX = 0x07,
    CHUNK_INDEX = 0x08,
    STATISTICS = 0x0b,
    SUMMARY_OFFSET = 0x0e,
    DATA_END = 0x0f
} opcode;

#define ROOM 8192 /* more than any run of records that is laid out at once */

/* ---- Records. The ids of channels and schemas count from 1. ---- */

static uint8_t *begin_record(byte_writer *out, opcode type) {
    put8(out, type);
    put64(out, 0);
    return out->end;
}

/* `later` bytes of the record are written apart, after these. */
static void end_record(const byte_writer *out, uint8_t *content, uint64_t later) {
    dw_store64(content - sizeof(uint64_t), out->end - content + later);
}

static void put_text(byte_writer *out, const char *text) {
    put32(out, strlen(text));
    put_bytes(out, text, strlen(text));
}

static void put_span(byte_writer *out, mcap_span times) {
    put64(out, times.first_ns);
    put64(out, times.last_ns);
}

static mcap_span widen(mcap_span times, mcap_span more) {
    return (mcap_span){DW_MIN(times.first_ns, more.first_ns), DW_MAX(times.last_ns, more.last_ns)};
}

/* It leaves out channels whose value is 0. */
static void put_channel_map(byte_writer *out, const uint64_t values[MCAP_MAX_CHANNELS]) {
    uint8_t *size = out->end;
    put32(out, 0);
    for (unsigned channel = 0; channel < MCAP_MAX_CHANNELS; channel++) {
        if (values[channel]) {
            put16(out, channel + 1);
            put64(out, values[channel]);
        }
    }
    dw_store32(size, out->end - size - sizeof(uint32_t));
}

/* The types that an export has come first. */
#define SCHEMA_COUNT (ROS_TRANSFORMS + 1)

static void put_schemas(byte_writer *out) {
    for (ros_type type = 0; type < SCHEMA_COUNT; type++) {
        uint8_t *record = begin_record(out, SCHEMA);
        put16(out, type + 1);
        put_text(out, ros_schemas[type].name);
        put_text(out, "ros2msg");
        put_text(out, ros_schemas[type].definition);
        end_record(out, record, 0);
    }
}

static void put_channel(byte_writer *out, unsigned number, const mcap_channel *channel) {
    uint8_t *record = begin_record(out, CHANNEL);
    put16(out, number + 1);
    put16(out, channel->type + 1);
    put_text(out, channel->topic);
    put_text(out, "cdr");
    put32(out, 2 * sizeof(uint32_t) + strlen(QOS_KEY) + strlen(channel->qos));
    put_text(out, QOS_KEY);
    put_text(out, channel->qos);
    end_record(out, record, 0);
}

static void put_channels(byte_writer *out, const mcap_file *file) {
    for (unsigned i = 0; i < MCAP_MAX_CHANNELS; i++)
        if (file->channels[i].topic)
            put_channel(out, i, &file->channels[i]);
}

static void emit(mcap_file *file, const void *bytes, size_t size) {
    if (size)
        fwrite(bytes, 1, size, file->stream);
    file->offset += size;
}

/* Writes what was laid out, and empties the writer. */
static void drain(mcap_file *file, byte_writer *out) {
    emit(file, out->start, bytes_written(out));
    out->end = out->start;
}

void mcap_file_start(mcap_file *file) {
    uint8_t bytes[ROOM];
    byte_writer out = {bytes, bytes};
    put_bytes(&out, MAGIC, MAGIC_SIZE);
    uint8_t *record = begin_record(&out, HEADER);
    put_text(&out, "ros2");
    put_text(&out, "depthwire");
    end_record(&out, record, 0);
    put_schemas(&out);
    put_channels(&out, file);
    drain(file, &out);
}

void mcap_file_add_channel(mcap_file *file, unsigned number, const mcap_channel *channel) {
    if (file->channels[number].topic)
        return;
    uint8_t bytes[ROOM];
    byte_writer out = {bytes, bytes};
    file->channels[number] = *channel;
    put_channel(&out, number, channel);
    drain(file, &out);
}

/* ---- Chunks ---- */

static uint64_t record_size(const mcap_entry *entry) {
    return sizeof entry->head + entry->message.size + entry->message.pixels_size;
}

void mcap_chunk_add(mcap_chunk *chunk, unsigned channel, uint32_t sequence, uint64_t time_ns,
                    const ros_message *message) {
    mcap_span instant = {time_ns, time_ns};
    chunk->times = chunk->count ? widen(chunk->times, instant) : instant;
    mcap_entry *entry = &chunk->entries[chunk->count++];
    *entry = (mcap_entry){channel, time_ns, .message = *message};

    byte_writer out = {entry->head, entry->head};
    uint8_t *record = begin_record(&out, MESSAGE);
    put16(&out, channel + 1);
    put32(&out, sequence);
    put64(&out, time_ns); /* logged */
    put64(&out, time_ns); /* published */
    end_record(&out, record, message->size + message->pixels_size);

    chunk->size += record_size(entry);
    chunk->checksum = dw_crc32(chunk->checksum, entry->head, sizeof entry->head);
    chunk->checksum = dw_crc32(chunk->checksum, message->bytes, message->size);
    chunk->checksum = dw_crc32(chunk->checksum, message->pixels, message->pixels_size);
}

static void write_chunk(mcap_file *file, const mcap_chunk *chunk, byte_writer *out) {
    uint8_t *record = begin_record(out, CHUNK);
    put_span(out, chunk->times);
    put64(out, chunk->size);
    put32(out, chunk->checksum);
    put_text(out, ""); /* no compression */
    put64(out, chunk->size);
    end_record(out, record, chunk->size);
    drain(file, out);
    for (const mcap_entry *entry = chunk->entries; entry < chunk->entries + chunk->count; entry++) {
        emit(file, entry->head, sizeof entry->head);
        emit(file, entry->message.bytes, entry->message.size);
        emit(file, entry->message.pixels, entry->message.pixels_size);
        file->message_counts[entry->channel]++;
    }
}

/* `starts` gets the place of each channel's index in the file. */
static void write_message_indexes(mcap_file *file, const mcap_chunk *chunk, byte_writer *out,
                                  uint64_t starts[MCAP_MAX_CHANNELS]) {
    uint64_t offset = 0;
    for (const mcap_entry *entry = chunk->entries; entry < chunk->entries + chunk->count; entry++) {
        starts[entry->channel] = file->offset;
        uint8_t *record = begin_record(out, MESSAGE_INDEX);
        put16(out, entry->channel + 1);
        put32(out, 2 * sizeof(uint64_t));
        put64(out, entry->time_ns);
        put64(out, offset);
        end_record(out, record, 0);
        drain(file, out);
        offset += record_size(entry);
    }
}

void mcap_file_add(mcap_file *file, const mcap_chunk *chunk) {
    uint8_t bytes[ROOM];
    byte_writer out = {bytes, bytes};
    uint64_t start = file->offset, index_starts[MCAP_MAX_CHANNELS] = {0};
    write_chunk(file, chunk, &out);
    uint64_t end = file->offset;
    write_message_indexes(file, chunk, &out, index_starts);
    file->times = file->chunk_count++ ? widen(file->times, chunk->times) : chunk->times;

    uint8_t *record = begin_record(&out, CHUNK_INDEX);
    put_span(&out, chunk->times);
    put64(&out, start);
    put64(&out, end - start);
    put_channel_map(&out, index_starts);
    put64(&out, file->offset - end);
    put_text(&out, ""); /* no compression, so both sizes are the same */
    put64(&out, chunk->size);
    put64(&out, chunk->size);
    end_record(&out, record, 0);
    fwrite(bytes, 1, bytes_written(&out), file->chunk_indexes);
}

/* ---- The summary ---- */

static void put_statistics(byte_writer *out, const mcap_file *file) {
    uint64_t messages = 0;
    uint32_t channels = 0;
    for (unsigned i = 0; i < MCAP_MAX_CHANNELS; i++) {
        messages += file->message_counts[i];
        channels += file->channels[i].topic != NULL;
    }
    uint8_t *record = begin_record(out, STATISTICS);
    put64(out, messages);
    put16(out, SCHEMA_COUNT);
    put32(out, channels);
    put32(out, 0); /* attachments */
    put32(out, 0); /* metadata */
    put32(out, file->chunk_count);
    put_span(out, file->times);
    put_channel_map(out, file->message_counts);
    end_record(out, record, 0);
}

static void drain_summary(mcap_file *file, byte_writer *out) {
    file->checksum = dw_crc32(file->checksum, out->start, bytes_written(out));
    drain(file, out);
}

static void write_group(mcap_file *file, opcode type, byte_writer *out) {
    if (type == SCHEMA) {
        put_schemas(out);
    } else if (type == CHANNEL) {
        put_channels(out, file);
    } else if (type == STATISTICS) {
        put_statistics(out, file);
    } else {
        rewind(file->chunk_indexes);
        while ((out->end += fread(out->start, 1, ROOM, file->chunk_indexes)) > out->start)
            drain_summary(file, out);
    }
    drain_summary(file, out);
}

void mcap_file_finish(mcap_file *file) {
    /* The specification puts the channels before the statistics. */
    static const opcode groups[] = {SCHEMA, CHANNEL, STATISTICS, CHUNK_INDEX};
    uint8_t bytes[ROOM];
    byte_writer out = {bytes, bytes};
    uint8_t *record = begin_record(&out, DATA_END);
    put32(&out, 0); /* no checksum: each chunk has its own */
    end_record(&out, record, 0);
    drain(file, &out);

    uint64_t starts[DW_COUNT(groups) + 1] = {file->offset};
    for (size_t i = 0; i < DW_COUNT(groups); i++) {
        write_group(file, groups[i], &out);
        starts[i + 1] = file->offset;
    }
    for (size_t i = 0; i < DW_COUNT(groups); i++) {
        record = begin_record(&out, SUMMARY_OFFSET);
        put8(&out, groups[i]);
        put64(&out, starts[i]);
        put64(&out, starts[i + 1] - starts[i]);
        end_record(&out, record, 0);
    }

    /* The checksum covers the footer up to itself. */
    record = begin_record(&out, FOOTER);
    put64(&out, starts[0]);
    put64(&out, starts[DW_COUNT(groups)]);
    end_record(&out, record, sizeof file->checksum);
    drain_summary(file, &out);
    emit(file, &file->checksum, sizeof file->checksum);
    emit(file, MAGIC, MAGIC_SIZE);
}

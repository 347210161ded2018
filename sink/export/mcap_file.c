#include "sink/export/mcap_file.h"

#include <zstd.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "io/mcap.h"
#include "proto/message.h"
#include "sink/export/bytes.h"

#define QOS_KEY "offered_qos_profiles"
#define COMPRESSION "zstd"
#define COMPRESSION_LEVEL 1

#define ROOM 8192 /* more than any run of records that is laid out at once */

/* ---- Records. The ids of channels and schemas count from 1. ---- */

static uint8_t *begin_record(byte_writer *out, mcap_opcode type) {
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
        uint8_t *record = begin_record(out, MCAP_SCHEMA);
        put16(out, type + 1);
        put_text(out, ros_schemas[type].name);
        put_text(out, "ros2msg");
        put_text(out, ros_schemas[type].definition);
        end_record(out, record, 0);
    }
}

static void put_channel(byte_writer *out, unsigned number, const mcap_channel *channel) {
    uint8_t *record = begin_record(out, MCAP_CHANNEL);
    put16(out, number + 1);
    put16(out, channel->type + 1);
    put_text(out, channel->topic);
    put_text(out, "cdr");
    put32(out, 2 * sizeof(uint32_t) + strlen(QOS_KEY) + strlen(channel->qos));
    put_text(out, QOS_KEY);
    put_text(out, channel->qos);
    end_record(out, record, 0);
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
    put_bytes(&out, MCAP_MAGIC, MCAP_MAGIC_SIZE);
    uint8_t *record = begin_record(&out, MCAP_HEADER);
    put_text(&out, "ros2");
    put_text(&out, MCAP_OUR_NAME);
    end_record(&out, record, 0);
    put_schemas(&out);
    drain(file, &out);
}

void mcap_file_add_channel(mcap_file *file, unsigned number, const mcap_channel *channel) {
    if (*file->channels[number].topic)
        return;
    uint8_t bytes[ROOM];
    byte_writer out = {bytes, bytes};
    file->channels[number] = *channel;
    put_channel(&out, number, channel);
    drain(file, &out);
}

void mcap_file_add_metadata(mcap_file *file, const char *key, const char *value) {
    uint8_t bytes[ROOM];
    byte_writer out = {bytes, bytes};
    uint64_t start = file->offset;
    uint8_t *record = begin_record(&out, MCAP_METADATA);
    put_text(&out, MCAP_OUR_NAME);
    put32(&out, 2 * sizeof(uint32_t) + strlen(key) + strlen(value));
    put_text(&out, key);
    put32(&out, strlen(value));
    end_record(&out, record, strlen(value));
    drain(file, &out);
    emit(file, value, strlen(value));
    file->metadata_count++;

    record = begin_record(&out, MCAP_METADATA_INDEX);
    put64(&out, start);
    put64(&out, file->offset - start);
    put_text(&out, MCAP_OUR_NAME);
    end_record(&out, record, 0);
    fwrite(bytes, 1, bytes_written(&out), file->metadata_indexes);
}

/* ---- Chunks ---- */

static size_t records_bound(size_t pixels_size) {
    return pixels_size + MCAP_CAMERA_CHANNELS * (MCAP_MESSAGE_HEAD_SIZE + sizeof(ros_message));
}

size_t mcap_chunk_room(size_t pixels_size) {
    size_t size = records_bound(pixels_size);
    return sizeof(mcap_chunk) + size + ZSTD_compressBound(size);
}

void mcap_chunk_add(mcap_chunk *chunk, unsigned channel, uint32_t sequence, uint64_t time_ns,
                    const ros_message *message) {
    mcap_span instant = {time_ns, time_ns};
    chunk->times = chunk->count ? widen(chunk->times, instant) : instant;
    chunk->entries[chunk->count++] = (mcap_entry){channel, time_ns, chunk->size};

    byte_writer out = {chunk->bytes, chunk->bytes + chunk->size};
    uint8_t *record = begin_record(&out, MCAP_MESSAGE);
    put16(&out, channel + 1);
    put32(&out, sequence);
    put64(&out, time_ns); /* logged */
    put64(&out, time_ns); /* published */
    put_bytes(&out, message->bytes, message->size);
    if (message->pixels)
        put_bytes(&out, message->pixels, message->pixels_size);
    end_record(&out, record, 0);
    chunk->size = bytes_written(&out);
}

dw_status mcap_chunk_compress(mcap_chunk *chunk, dw_error *error) {
    chunk->checksum = dw_crc32(0, chunk->bytes, chunk->size);
    chunk->compressed_size =
        ZSTD_compress(chunk->bytes + chunk->size, ZSTD_compressBound(chunk->size), chunk->bytes,
                      chunk->size, COMPRESSION_LEVEL);
    return ZSTD_isError(chunk->compressed_size) ? dw_fail_memory(error) : DW_OK;
}

static void write_chunk(mcap_file *file, const mcap_chunk *chunk, byte_writer *out) {
    uint8_t *record = begin_record(out, MCAP_CHUNK);
    put_span(out, chunk->times);
    put64(out, chunk->size);
    put32(out, chunk->checksum);
    put_text(out, COMPRESSION);
    put64(out, chunk->compressed_size);
    end_record(out, record, chunk->compressed_size);
    drain(file, out);
    emit(file, chunk->bytes + chunk->size, chunk->compressed_size);
}

/* `starts` gets the place of each channel's index in the file. */
static void write_message_indexes(mcap_file *file, const mcap_chunk *chunk, byte_writer *out,
                                  uint64_t starts[MCAP_MAX_CHANNELS]) {
    for (const mcap_entry *entry = chunk->entries; entry < chunk->entries + chunk->count; entry++) {
        starts[entry->channel] = file->offset;
        uint8_t *record = begin_record(out, MCAP_MESSAGE_INDEX);
        put16(out, entry->channel + 1);
        put32(out, 2 * sizeof(uint64_t));
        put64(out, entry->time_ns);
        put64(out, entry->offset);
        end_record(out, record, 0);
        drain(file, out);
        file->message_counts[entry->channel]++;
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

    uint8_t *record = begin_record(&out, MCAP_CHUNK_INDEX);
    put_span(&out, chunk->times);
    put64(&out, start);
    put64(&out, end - start);
    put_channel_map(&out, index_starts);
    put64(&out, file->offset - end);
    put_text(&out, COMPRESSION);
    put64(&out, chunk->compressed_size);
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
        channels += file->channels[i].topic[0] != '\0';
    }
    uint8_t *record = begin_record(out, MCAP_STATISTICS);
    put64(out, messages);
    put16(out, SCHEMA_COUNT);
    put32(out, channels);
    put32(out, 0); /* attachments */
    put32(out, file->metadata_count);
    put32(out, file->chunk_count);
    put_span(out, file->times);
    put_channel_map(out, file->message_counts);
    end_record(out, record, 0);
}

static void drain_summary(mcap_file *file, byte_writer *out) {
    file->checksum = dw_crc32(file->checksum, out->start, bytes_written(out));
    drain(file, out);
}

static void write_channels(mcap_file *file, byte_writer *out) {
    for (unsigned i = 0; i < MCAP_MAX_CHANNELS; i++) {
        if (*file->channels[i].topic)
            put_channel(out, i, &file->channels[i]);
        drain_summary(file, out);
    }
}

static void write_group(mcap_file *file, mcap_opcode type, byte_writer *out) {
    if (type == MCAP_SCHEMA) {
        put_schemas(out);
    } else if (type == MCAP_CHANNEL) {
        write_channels(file, out);
    } else if (type == MCAP_STATISTICS) {
        put_statistics(out, file);
    } else {
        FILE *indexes = type == MCAP_CHUNK_INDEX ? file->chunk_indexes : file->metadata_indexes;
        rewind(indexes);
        while ((out->end += fread(out->start, 1, ROOM, indexes)) > out->start)
            drain_summary(file, out);
    }
    drain_summary(file, out);
}

void mcap_file_finish(mcap_file *file) {
    /* The specification puts the channels before the statistics. */
    static const mcap_opcode groups[] = {MCAP_SCHEMA, MCAP_CHANNEL, MCAP_STATISTICS,
                                         MCAP_CHUNK_INDEX, MCAP_METADATA_INDEX};
    uint8_t bytes[ROOM];
    byte_writer out = {bytes, bytes};
    uint8_t *record = begin_record(&out, MCAP_DATA_END);
    put32(&out, 0); /* no checksum: each chunk has its own */
    end_record(&out, record, 0);
    drain(file, &out);

    uint64_t starts[DW_COUNT(groups) + 1] = {file->offset};
    for (size_t i = 0; i < DW_COUNT(groups); i++) {
        write_group(file, groups[i], &out);
        starts[i + 1] = file->offset;
    }
    for (size_t i = 0; i < DW_COUNT(groups); i++) {
        record = begin_record(&out, MCAP_SUMMARY_OFFSET);
        put8(&out, groups[i]);
        put64(&out, starts[i]);
        put64(&out, starts[i + 1] - starts[i]);
        end_record(&out, record, 0);
    }

    /* The checksum covers the footer up to itself. */
    record = begin_record(&out, MCAP_FOOTER);
    put64(&out, starts[0]);
    put64(&out, starts[DW_COUNT(groups)]);
    end_record(&out, record, sizeof file->checksum);
    drain_summary(file, &out);
    emit(file, &file->checksum, sizeof file->checksum);
    emit(file, MCAP_MAGIC, MCAP_MAGIC_SIZE);
}

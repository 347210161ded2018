/* An MCAP file (mcap.dev/spec) with the ROS 2 profile: a chunk for each frame, and an index.
 * Nothing is written out of order, so it can go to a pipe. */
#include "common/error.h"
#include "common/util.h"
#include "proto/message.h"
#include "tools/export/files.h"
#include "tools/export/ros_messages.h"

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

#define RECORD_HEAD_SIZE 9 /* opcode and length */
#define CHUNK_HEAD_SIZE (RECORD_HEAD_SIZE + 40)
#define SMALL_RECORDS_SIZE 4096 /* more than any run of records but pixels and chunk indexes */

/* Each stream has a channel of each kind. */
enum { INFO, IMAGE, KIND_COUNT, CHANNEL_COUNT = DW_STREAM_COUNT * KIND_COUNT };
static const ros_type *const schemas[KIND_COUNT] = {&ros_camera_info_type, &ros_image_type};
static const char *const topics[CHANNEL_COUNT] = {
    "/camera/depth/camera_info", "/camera/depth/image_raw", "/camera/color/camera_info",
    "/camera/color/image_raw"};

typedef struct span {
    uint64_t first_ns, last_ns;
} span;

/* A job's scratch memory. Offsets count from the start of `bytes`. */
typedef struct chunk {
    span times;
    size_t records_size, size;
    size_t index_offsets[CHANNEL_COUNT]; /* 0 for a channel with no message */
    uint8_t bytes[];                     /* the chunk, then its message indexes */
} chunk;

typedef struct mcap_state {
    FILE *file;
    uint64_t offset;
    uint32_t checksum; /* of the summary */
    span times;
    uint32_t chunk_count;
    uint64_t message_counts[CHANNEL_COUNT];
    FILE *chunk_indexes; /* a temporary file, so that memory does not grow */
} mcap_state;

/* ---- Records ---- */

static uint8_t *begin_record(byte_writer *out, opcode type) {
    put8(out, type);
    put64(out, 0);
    return out->end;
}

static void end_record(const byte_writer *out, uint8_t *content) {
    dw_store64(content - sizeof(uint64_t), out->end - content);
}

static void put_text(byte_writer *out, const char *text) {
    put32(out, strlen(text));
    put_bytes(out, text, strlen(text));
}

static void put_span(byte_writer *out, span times) {
    put64(out, times.first_ns);
    put64(out, times.last_ns);
}

static span widen(span times, span more) {
    return (span){DW_MIN(times.first_ns, more.first_ns), DW_MAX(times.last_ns, more.last_ns)};
}

/* Ids count from 1. The map leaves out channels whose value is 0. */
static void put_channel_map(byte_writer *out, const uint64_t values[CHANNEL_COUNT]) {
    uint8_t *size = out->end;
    put32(out, 0);
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (values[channel]) {
            put16(out, channel + 1);
            put64(out, values[channel]);
        }
    }
    dw_store32(size, out->end - size - sizeof(uint32_t));
}

static void put_schemas(byte_writer *out) {
    for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
        uint8_t *record = begin_record(out, SCHEMA);
        put16(out, kind + 1);
        put_text(out, schemas[kind]->name);
        put_text(out, "ros2msg");
        put_text(out, schemas[kind]->definition);
        end_record(out, record);
    }
}

static void put_channels(byte_writer *out, const exporter *export) {
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (!export_has(export, channel / KIND_COUNT))
            continue;
        uint8_t *record = begin_record(out, CHANNEL);
        put16(out, channel + 1);
        put16(out, channel % KIND_COUNT + 1);
        put_text(out, topics[channel]);
        put_text(out, "cdr");
        /* The profile asks for this entry; empty, it leaves the player its defaults. */
        put32(out, 2 * sizeof(uint32_t) + strlen(QOS_KEY));
        put_text(out, QOS_KEY);
        put_text(out, "");
        end_record(out, record);
    }
}

static void emit(mcap_state *state, const void *bytes, size_t size) {
    fwrite(bytes, 1, size, state->file);
    state->offset += size;
}

/* ---- The start ---- */

static dw_status plan(exporter *export, dw_error *error) {
    (void)error;
    export->units_per_metre = EXPORT_MILLIMETRES;
    return DW_OK;
}

static dw_status start(exporter *export, dw_error *error) {
    mcap_state *state = export->state;
    DW_TRY(export_open(export, NULL, &state->file, error));
    DW_TRY(export_open_temporary(export, &state->chunk_indexes, error));

    uint8_t bytes[SMALL_RECORDS_SIZE];
    byte_writer out = {bytes, bytes};
    put_bytes(&out, MAGIC, MAGIC_SIZE);
    uint8_t *record = begin_record(&out, HEADER);
    put_text(&out, "ros2");
    put_text(&out, "depthwire");
    end_record(&out, record);
    put_schemas(&out);
    put_channels(&out, export);
    emit(state, bytes, bytes_written(&out));
    return DW_OK;
}

/* ---- Frames ---- */

static size_t scratch_size(const exporter *export) {
    return sizeof(chunk) + SMALL_RECORDS_SIZE + CHANNEL_COUNT * ROS_MESSAGE_OVERHEAD +
           dw_format_size(&export->written.streams[DW_DEPTH].format) +
           dw_format_size(&export->written.streams[DW_COLOR].format);
}

static void put_message(byte_writer *out, const exporter *export, export_job *job,
                        unsigned channel) {
    dw_stream stream = channel / KIND_COUNT;
    const dw_format *format = &export->written.streams[stream].format;
    const dw_calibration *calibration = &export->written.calibration;
    bool depth_view = stream == DW_DEPTH && !calibration->registered;
    ros_header header = {job->stamps_ns[stream],
                         depth_view ? "camera_depth_optical_frame" : "camera_color_optical_frame"};

    uint8_t *record = begin_record(out, MESSAGE);
    put16(out, channel + 1);
    put32(out, job->frame.sequence);
    put64(out, header.stamp_ns); /* logged */
    put64(out, header.stamp_ns); /* published */
    if (channel % KIND_COUNT == IMAGE)
        ros_put_image(out, header, format, export_pixels(export, job, stream));
    else
        ros_put_camera_info(out, header, format, &calibration->intrinsics[stream]);
    end_record(out, record);
}

static void put_message_index(byte_writer *out, unsigned channel, uint64_t time_ns, size_t offset) {
    uint8_t *record = begin_record(out, MESSAGE_INDEX);
    put16(out, channel + 1);
    put32(out, 2 * sizeof(uint64_t));
    put64(out, time_ns);
    put64(out, offset);
    end_record(out, record);
}

/* Goes before the records, which are there already. */
static void put_chunk_head(chunk *made) {
    byte_writer out = {made->bytes, made->bytes};
    put8(&out, CHUNK);
    put64(&out, CHUNK_HEAD_SIZE - RECORD_HEAD_SIZE + made->records_size);
    put_span(&out, made->times);
    put64(&out, made->records_size);
    put32(&out, dw_crc32(0, made->bytes + CHUNK_HEAD_SIZE, made->records_size));
    put_text(&out, ""); /* no compression */
    put64(&out, made->records_size);
}

static dw_status convert(const exporter *export, export_job *job, dw_error *error) {
    (void)error;
    chunk *made = (chunk *)job->scratch;
    *made = (chunk){.times.first_ns = UINT64_MAX};
    byte_writer records = {made->bytes + CHUNK_HEAD_SIZE, made->bytes + CHUNK_HEAD_SIZE};
    size_t offsets[CHANNEL_COUNT];
    for (unsigned i = 0; i < CHANNEL_COUNT; i++) {
        dw_stream stream = export_nth_stream(job, i / KIND_COUNT);
        unsigned channel = stream * KIND_COUNT + i % KIND_COUNT;
        offsets[channel] = bytes_written(&records);
        if (job->frame.images[stream].pixels)
            put_message(&records, export, job, channel);
    }
    made->records_size = bytes_written(&records);

    byte_writer out = {made->bytes, records.end};
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        uint64_t time_ns = job->stamps_ns[channel / KIND_COUNT];
        if (!job->frame.images[channel / KIND_COUNT].pixels)
            continue;
        made->times = widen(made->times, (span){time_ns, time_ns});
        made->index_offsets[channel] = bytes_written(&out);
        put_message_index(&out, channel, time_ns, offsets[channel]);
    }
    made->size = bytes_written(&out);
    put_chunk_head(made);
    return DW_OK;
}

static void index_chunk(mcap_state *state, const chunk *made) {
    uint64_t index_offsets[CHANNEL_COUNT] = {0};
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        if (made->index_offsets[channel])
            index_offsets[channel] = state->offset + made->index_offsets[channel];

    uint8_t bytes[SMALL_RECORDS_SIZE];
    byte_writer out = {bytes, bytes};
    size_t chunk_size = CHUNK_HEAD_SIZE + made->records_size;
    uint8_t *record = begin_record(&out, CHUNK_INDEX);
    put_span(&out, made->times);
    put64(&out, state->offset);
    put64(&out, chunk_size);
    put_channel_map(&out, index_offsets);
    put64(&out, made->size - chunk_size);
    put_text(&out, ""); /* no compression, so both sizes are the same */
    put64(&out, made->records_size);
    put64(&out, made->records_size);
    end_record(&out, record);
    fwrite(bytes, 1, bytes_written(&out), state->chunk_indexes);
}

static void commit(exporter *export, export_job *job) {
    mcap_state *state = export->state;
    const chunk *made = (const chunk *)job->scratch;
    state->times = state->chunk_count++ ? widen(state->times, made->times) : made->times;
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        state->message_counts[channel] += made->index_offsets[channel] > 0;
    index_chunk(state, made);
    emit(state, made->bytes, made->size);
}

/* ---- The summary ---- */

static void put_statistics(byte_writer *out, const exporter *export) {
    const mcap_state *state = export->state;
    uint64_t messages = 0;
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        messages += state->message_counts[channel];
    uint8_t *record = begin_record(out, STATISTICS);
    put64(out, messages);
    put16(out, KIND_COUNT);
    put32(out, KIND_COUNT * (export_has(export, DW_DEPTH) + export_has(export, DW_COLOR)));
    put32(out, 0); /* attachments */
    put32(out, 0); /* metadata */
    put32(out, state->chunk_count);
    put_span(out, state->times);
    put_channel_map(out, state->message_counts);
    end_record(out, record);
}

/* Writes the bytes as part of the summary, and empties the writer. */
static void summarise(mcap_state *state, byte_writer *out) {
    state->checksum = dw_crc32(state->checksum, out->start, bytes_written(out));
    emit(state, out->start, bytes_written(out));
    out->end = out->start;
}

static void summarise_group(const exporter *export, opcode type, byte_writer *out) {
    mcap_state *state = export->state;
    if (type == SCHEMA) {
        put_schemas(out);
    } else if (type == CHANNEL) {
        put_channels(out, export);
    } else if (type == STATISTICS) {
        put_statistics(out, export);
    } else {
        rewind(state->chunk_indexes);
        for (size_t size;
             (size = fread(out->start, 1, SMALL_RECORDS_SIZE, state->chunk_indexes));) {
            out->end += size;
            summarise(state, out);
        }
    }
    summarise(state, out);
}

static void finish(exporter *export) {
    static const opcode groups[] = {SCHEMA, CHANNEL, STATISTICS, CHUNK_INDEX};
    mcap_state *state = export->state;
    uint8_t bytes[SMALL_RECORDS_SIZE];
    byte_writer out = {bytes, bytes};
    uint8_t *record = begin_record(&out, DATA_END);
    put32(&out, 0); /* no checksum: each chunk has its own */
    end_record(&out, record);
    emit(state, bytes, bytes_written(&out));
    out.end = bytes;

    uint64_t starts[DW_COUNT(groups) + 1] = {state->offset};
    for (size_t i = 0; i < DW_COUNT(groups); i++) {
        summarise_group(export, groups[i], &out);
        starts[i + 1] = state->offset;
    }
    for (size_t i = 0; i < DW_COUNT(groups); i++) {
        record = begin_record(&out, SUMMARY_OFFSET);
        put8(&out, groups[i]);
        put64(&out, starts[i]);
        put64(&out, starts[i + 1] - starts[i]);
        end_record(&out, record);
    }

    /* The checksum covers the footer up to itself. */
    put8(&out, FOOTER);
    put64(&out, 2 * sizeof(uint64_t) + sizeof state->checksum);
    put64(&out, starts[0]);
    put64(&out, starts[DW_COUNT(groups)]);
    summarise(state, &out);
    emit(state, &state->checksum, sizeof state->checksum);
    emit(state, MAGIC, MAGIC_SIZE);
}

const export_format export_mcap = {
    .name = "mcap",
    .streams = true,
    .suffix = ".mcap",
    .state_size = sizeof(mcap_state),
    .plan = plan,
    .scratch_size = scratch_size,
    .start = start,
    .convert = convert,
    .commit = commit,
    .finish = finish,
};

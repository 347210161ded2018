/* The input picks a form of a small export, and lists changes to it and seeks to try on the result.
 * A fuzzer cannot find checksums, so the forms other than our own have none. */
#include <fcntl.h>
#include <lz4frame.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/geometry/pose.h"
#include "sink/export/bytes.h"
#include "sink/sink.h"
#include "source/mcap/chunk.h"
#include "tests/fuzz/fuzz.h"

#define FRAME_COUNT 8
#define STEP_SIZE 3
#define ROOM (1 << 16)

enum { AS_EXPORTED, NO_CHUNKS, PLAIN_CHUNKS, LZ4_CHUNKS, FORM_COUNT };

static char path[] = "/tmp/depthwire-fuzz-XXXXXX.mcap";
static int descriptor;
static uint8_t forms[FORM_COUNT][ROOM];
static size_t sizes[FORM_COUNT];

/* Three frames a second, whose bytes are their index. Every fifth has no depth. */
static void export_frames(void) {
    dw_description description = {
        .streams = {{{DW_PIXEL_METRIC, 2, 2, 1000}}, {{DW_PIXEL_RGB, 2, 2}}}, .frame_rate = 3};
    dw_pool *pool = dw_pool_create();
    dw_sink *sink;
    require(dw_sink_open_with(NULL, path, &(dw_sink_options){.force = true}, &sink, NULL) == DW_OK);
    for (unsigned i = 0; i < FRAME_COUNT; i++) {
        dw_frame frame = {.sequence = i, .pose = DW_POSE_IDENTITY};
        for (dw_stream stream = i % 5 == 4; stream <= DW_COLOR; stream++) {
            const dw_format *format = &description.streams[stream].format;
            memset(dw_image_take(&frame.images[stream], pool, format), i, dw_format_size(format));
            frame.images[stream].device_time_ns = i * DW_NS_PER_SECOND / 3;
        }
        require(dw_sink_put(sink, (dw_sink_input){&frame, &description}, NULL) == DW_OK);
        dw_frame_release(&frame);
    }
    dw_sink_close(sink, NULL);
    dw_pool_destroy(pool);
}

static void put_chunk(byte_writer *out, const mcap_records *records, bool compressed) {
    static uint8_t packed[ROOM];
    const char *name = compressed ? "lz4" : "";
    size_t size = compressed ? LZ4F_compressFrame(packed, ROOM, records->bytes, records->size, NULL)
                             : records->size;
    put8(out, MCAP_CHUNK);
    put64(out, 40 + strlen(name) + size);
    put64(out, 0);
    put64(out, records->last_time_ns);
    put64(out, records->size);
    put32(out, 0);
    put32(out, strlen(name));
    put_bytes(out, name, strlen(name));
    put64(out, size);
    put_bytes(out, compressed ? packed : records->bytes, size);
}

static void make_form(unsigned form) {
    const uint8_t *exported = forms[AS_EXPORTED];
    byte_writer out = {forms[form], forms[form]};
    mcap_fields from = {{exported, sizes[AS_EXPORTED]}};
    mcap_records records = {0};
    put_bytes(&out, mcap_take(&from, MCAP_MAGIC_SIZE).data, MCAP_MAGIC_SIZE);
    for (unsigned opcode = 0; opcode != MCAP_DATA_END;) {
        const uint8_t *start = from.rest.data;
        opcode = mcap_take_record(&from).opcode;
        if (opcode != MCAP_CHUNK)
            put_bytes(&out, start, from.rest.data - start);
        else if (mcap_records_load(&records, path, start - exported, NULL) != DW_OK)
            abort();
        else if (form == NO_CHUNKS)
            put_bytes(&out, records.bytes, records.size);
        else
            put_chunk(&out, &records, form == LZ4_CHUNKS);
    }
    mcap_records_free(&records);
    sizes[form] = bytes_written(&out);
}

static void remove_file(void) {
    unlink(path);
}

static void set_up(void) {
    close(mkstemps(path, strlen(".mcap")));
    atexit(remove_file);
    export_frames();
    descriptor = open(path, O_RDWR | O_CLOEXEC);
    sizes[AS_EXPORTED] = pread(descriptor, forms[AS_EXPORTED], ROOM, 0);
    for (unsigned form = NO_CHUNKS; form < FORM_COUNT; form++)
        make_form(form);
}

/* A step is a place and its new byte. A place with its top bit set cuts the file instead. */
static void change(unsigned form, bool foreign, const uint8_t *data, size_t size) {
    static uint8_t changed[ROOM];
    size_t kept = sizes[form];
    memcpy(changed, forms[form], kept);
    *(uint8_t *)memmem(changed, kept, MCAP_OUR_NAME, strlen(MCAP_OUR_NAME)) ^= foreign;
    for (; size >= STEP_SIZE; data += STEP_SIZE, size -= STEP_SIZE) {
        size_t at = dw_load16(data) % sizes[form];
        changed[at] = data[2];
        kept = dw_load16(data) & 0x8000 ? at : kept;
    }
    if (pwrite(descriptor, changed, kept, 0) != (ssize_t)kept || ftruncate(descriptor, kept) != 0)
        abort();
}

/* Each form, as ours and as another program's, looped or not. Whole, and cut short. */
void make_seeds(void) {
    for (uint8_t choices = 0; choices < 16; choices++) {
        SEED_BYTES(choices, 200, 3);
        SEED_BYTES(choices | 64, 0, 0x80 + 24, 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!descriptor)
        set_up();
    if (size == 0)
        return 0;
    change(data[0] % FORM_COUNT, data[0] & 4, data + 1, size - 1);
    dw_source *source;
    dw_source_options options = {.streams = data[0] >> 6, .threads = 1, .loop = data[0] & 8};
    dw_status status = dw_source_open(path, &options, &source, NULL);
    if (status != DW_OK && size <= STEP_SIZE)
        abort(); /* nothing was changed */
    if (status != DW_OK)
        return 0;
    read_and_seek(source, FRAME_COUNT + 2, data, size);
    require(dw_source_tell(source) <= dw_source_describe(source)->frame_count);
    dw_source_close(source);
    return 0;
}

#include "source/mcap/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <lz4frame.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "common/base/error.h"
#include "proto/message.h"

#define MAX_CHUNK_SIZE ((uint64_t)MCAP_MAX_CHUNK_MIB << 20)
#define HEAD_ROOM 128 /* for a chunk's fields, with the name of any compression */

/* Both leave in `size` what they have made, and say whether all was valid so far. */
typedef bool decompressor(ros_bytes from, uint8_t *to, size_t *size);

static bool decompress_zstd(ros_bytes from, uint8_t *to, size_t *size) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ZSTD_inBuffer in = {from.data, from.size};
    ZSTD_outBuffer out = {NULL, *size};
    out.dst = to;
    bool valid = context != NULL;
    while (valid && in.pos < in.size && out.pos < out.size)
        valid = !ZSTD_isError(ZSTD_decompressStream(context, &out, &in));
    ZSTD_freeDCtx(context);
    *size = out.pos;
    return valid;
}

static bool decompress_lz4(ros_bytes from, uint8_t *to, size_t *size) {
    LZ4F_dctx *context = NULL;
    bool valid = !LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION));
    size_t made = 0;
    while (valid && from.size && made < *size) {
        size_t in = from.size, out = *size - made;
        valid = !LZ4F_isError(LZ4F_decompress(context, to + made, &out, from.data, &in,
                                              &(LZ4F_decompressOptions_t){.stableDst = 1}));
        from = (ros_bytes){from.data + in, from.size - in};
        made += out;
    }
    LZ4F_freeDecompressionContext(context);
    *size = made;
    return valid;
}

dw_status mcap_read_at(int descriptor, const char *path, uint64_t place, void *bytes, size_t *size,
                       dw_error *error) {
    size_t done = 0;
    for (ssize_t got = 1; got && done < *size;) {
        got = pread(descriptor, (uint8_t *)bytes + done, *size - done, (off_t)(place + done));
        if (got < 0 && errno != EINTR)
            return dw_fail_errno(error, errno, "read", path);
        done += DW_MAX(got, 0);
    }
    *size = done;
    return DW_OK;
}

typedef struct stored_chunk {
    int descriptor;
    const char *path;
    uint64_t place, stored_size, size; /* of the records */
    uint32_t checksum;                 /* 0 if there is none */
    decompressor *decompress;          /* NULL if they are plain */
} stored_chunk;

static dw_status read_head(stored_chunk *chunk, uint64_t *last_time_ns, dw_error *error) {
    uint8_t head[HEAD_ROOM];
    size_t size = sizeof head;
    DW_TRY(mcap_read_at(chunk->descriptor, chunk->path, chunk->place, head, &size, error));
    mcap_fields from = {{head, size}};
    unsigned opcode = mcap_number(&from, 1);
    uint64_t length = mcap_number(&from, 8);
    if (opcode == MCAP_MESSAGE) {
        chunk->size = chunk->stored_size = MCAP_RECORD_HEAD_SIZE + DW_MIN(length, MAX_CHUNK_SIZE);
        return DW_OK;
    }
    mcap_take(&from, 8);
    *last_time_ns = mcap_number(&from, 8);
    chunk->size = mcap_number(&from, 8);
    chunk->checksum = mcap_number(&from, 4);
    ros_bytes name = mcap_sized(&from);
    chunk->stored_size = mcap_number(&from, 8);
    chunk->place += from.rest.data - head;
    chunk->decompress = mcap_text_is(name, "zstd")  ? decompress_zstd
                        : mcap_text_is(name, "lz4") ? decompress_lz4
                                                    : NULL;
    if (from.failed || opcode != MCAP_CHUNK || (!name.size && chunk->size != chunk->stored_size))
        return dw_fail(error, DW_ERROR_DATA, "a chunk's header is damaged");
    if (name.size && !chunk->decompress)
        return dw_fail(error, DW_ERROR_DATA, "a chunk's compression is '%.*s', not lz4 or zstd",
                       (int)name.size, (const char *)name.data);
    return DW_OK;
}

static dw_status make_room(mcap_records *records, size_t size, dw_error *error) {
    if (records->bytes && size <= records->capacity && size >= records->capacity / 4)
        return DW_OK;
    free(records->bytes);
    records->capacity = size + size / 8 + 1; /* the next chunk is likely to be about as large */
    records->bytes = malloc(records->capacity);
    return records->bytes ? DW_OK : dw_fail_memory(error);
}

static dw_status read_compressed(const stored_chunk *chunk, uint8_t *bytes, size_t *size,
                                 dw_error *error) {
    size_t stored_size = chunk->stored_size;
    uint8_t *stored = malloc(stored_size + 1);
    if (!stored)
        return dw_fail_memory(error);
    dw_status status =
        mcap_read_at(chunk->descriptor, chunk->path, chunk->place, stored, &stored_size, error);
    bool cut = stored_size < chunk->stored_size;
    if (status == DW_OK && (!chunk->decompress((ros_bytes){stored, stored_size}, bytes, size) ||
                            (*size < chunk->size && !cut)))
        status = dw_fail(error, DW_ERROR_DATA, "a chunk cannot be decompressed");
    free(stored);
    return status;
}

static dw_status load(mcap_records *records, stored_chunk *chunk, dw_error *error) {
    DW_TRY(read_head(chunk, &records->last_time_ns, error));
    if (DW_MAX(chunk->size, chunk->stored_size) > MAX_CHUNK_SIZE)
        return dw_fail(error, DW_ERROR_DATA, "a chunk or a message is past the limit of %d MiB",
                       MCAP_MAX_CHUNK_MIB);
    size_t size = chunk->size;
    DW_TRY(make_room(records, size, error));
    DW_TRY(chunk->decompress ? read_compressed(chunk, records->bytes, &size, error)
                             : mcap_read_at(chunk->descriptor, chunk->path, chunk->place,
                                            records->bytes, &size, error));
    if (chunk->checksum && size == chunk->size &&
        dw_crc32(0, records->bytes, size) != chunk->checksum)
        return dw_fail(error, DW_ERROR_DATA, "a chunk's checksum is wrong");
    records->size = size;
    records->end = size == chunk->size ? chunk->place + chunk->stored_size : 0;
    return DW_OK;
}

/* A bag may have more files than a process can keep open. */
dw_status mcap_records_load(mcap_records *records, const char *path, uint64_t place,
                            dw_error *error) {
    records->size = records->end = records->last_time_ns = 0;
    stored_chunk chunk = {open(path, O_RDONLY | O_CLOEXEC), path, place};
    if (chunk.descriptor < 0)
        return dw_fail_errno(error, errno, "open", path);
    dw_status status = load(records, &chunk, error);
    close(chunk.descriptor);
    return status;
}

void mcap_records_free(mcap_records *records) {
    free(records->bytes);
    *records = (mcap_records){0};
}

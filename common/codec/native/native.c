/* The native codec as a dw_codec_type: a packet is its bands, each after its size, and threads take
 * a band each. */
#include <stdlib.h>

#include "common/base/error.h"
#include "common/codec/codec.h"
#include "common/codec/native/bands.h"
#include "common/filter/stage.h"

enum {
    SIZE_FIELD = sizeof(uint32_t),
    SIZE_BITS = 24, /* above them, the first field says how many extra bands there are */
    MAX_BANDS = DW_DIVIDE_UP(DW_MAX_CARRIED_SIDE, DW_BAND_ROWS) + 1,
};

typedef struct codec {
    dw_codec_setup setup;
    dw_bands bands;
    dw_bands spare; /* encodes for `rekey`, and is made on its first call */
} codec;

/* One image on its way, for the threads. */
typedef struct image_job {
    const dw_bands *bands;
    const uint8_t *previous, *input;
    uint8_t *output;
    bool steady;
    uint32_t sparse_rows;
    union {
        dw_byte_writer writers[MAX_BANDS];
        dw_byte_reader readers[MAX_BANDS];
    };
} image_job;

static size_t bound(const dw_format *format) {
    size_t size = 0;
    for (unsigned i = 0; i < dw_most_bands(format); i++) {
        dw_band band = dw_band_outline(format, dw_most_bands(format), i);
        size += SIZE_FIELD + dw_band_bound(&band) + dw_band_state_bound(&band);
    }
    return size;
}

/* Makes the bands anew unless they are so many already. With as many threads as bands, scratch
 * memory goes by band, so that spare threads cost none. */
static dw_status need_bands(const codec *native, dw_bands *bands, unsigned count, bool encoding,
                            dw_error *error) {
    if (bands->allocations && bands->count == count)
        return DW_OK;
    dw_bands_destroy(bands);
    unsigned threads = DW_MIN(dw_workers_count(native->setup.workers), count);
    if (dw_bands_init(bands, &native->setup.format, count, encoding, threads))
        return DW_OK;
    dw_bands_destroy(bands);
    return dw_fail_memory(error);
}

static dw_band_job job_for(const image_job *image, unsigned index, unsigned thread) {
    const dw_bands *bands = image->bands;
    const dw_band_scratch *scratch =
        &bands->scratch[bands->threads == bands->count ? index : thread];
    return (dw_band_job){&bands->bands[index], scratch, image->previous, image->sparse_rows};
}

static dw_status create(const dw_codec_setup *setup, void **state, dw_error *error) {
    codec *native = *state = calloc(1, sizeof *native);
    if (!native)
        return dw_fail_memory(error);
    native->setup = *setup;
    return need_bands(native, &native->bands, dw_band_count(&setup->format), !setup->decoding,
                      error);
}

static void destroy(void *state) {
    codec *native = state;
    dw_bands_destroy(&native->bands);
    dw_bands_destroy(&native->spare);
    free(native);
}

static void encode_band(void *context, unsigned index, unsigned thread) {
    image_job *image = context;
    dw_byte_writer writer = image->writers[index];
    dw_band_encode(job_for(image, index, thread), image->input, image->steady, &writer);
    image->writers[index].end = writer.at;
}

/* Each band is written to a part of the packet that is enough for it, and then they close up. */
static dw_byte_writer encode_bands(const codec *native, const dw_bands *bands, const void *pixels,
                                   const void *previous, uint8_t *packet) {
    image_job image = {bands, previous, pixels, .steady = native->setup.steady,
                       .sparse_rows = native->setup.sparse_rows};
    uint8_t *at = packet;
    for (unsigned i = 0; i < bands->count; i++) {
        at += SIZE_FIELD;
        image.writers[i] = (dw_byte_writer){at, at + dw_band_bound(&bands->bands[i])};
        at = image.writers[i].end;
    }
    dw_workers_run(native->setup.workers, bands->count, encode_band, &image);

    dw_byte_writer writer = {packet, packet + bound(&native->setup.format)};
    for (unsigned i = 0; i < bands->count; i++) {
        uint32_t size = image.writers[i].end - image.writers[i].at;
        uint32_t extra_bands = i == 0 ? bands->count - dw_fewest_bands(&native->setup.format) : 0;
        dw_put_bytes(&writer, &(uint32_t){size | extra_bands << SIZE_BITS}, SIZE_FIELD);
        dw_put_bytes(&writer, image.writers[i].at, size);
    }
    return writer;
}

static dw_status encode(void *state, const void *pixels, const void *previous, uint8_t *packet,
                        size_t *size, dw_error *error) {
    (void)error;
    codec *native = state;
    *size = encode_bands(native, &native->bands, pixels, previous, packet).at - packet;
    return DW_OK;
}

static dw_status rekey(void *state, const void *pixels, uint8_t *packet, size_t *size,
                       dw_error *error) {
    codec *native = state;
    dw_status status = need_bands(native, &native->spare, native->bands.count, true, error);
    if (status != DW_OK)
        return status;
    /* So that the spare bands find the same YUV, and the state need not hold it. */
    for (unsigned i = 0; i < native->bands.count; i++)
        native->spare.bands[i].conversion = native->bands.bands[i].conversion;
    dw_byte_writer writer = encode_bands(native, &native->spare, pixels, NULL, packet);
    for (unsigned i = 0; i < native->bands.count; i++)
        dw_band_put_state(&native->bands.bands[i], job_for(&(image_job){&native->spare}, i, 0),
                          &writer);
    *size = writer.at - packet;
    return DW_OK;
}

static void decode_band(void *context, unsigned index, unsigned thread) {
    image_job *image = context;
    dw_byte_reader reader = image->readers[index];
    dw_band_decode(job_for(image, index, thread), &reader, image->output);
    image->readers[index].failed = reader.failed;
}

static bool find_bands(image_job *image, unsigned count, dw_byte_reader *reader) {
    for (unsigned i = 0; i < count; i++) {
        const uint8_t *field = dw_take_bytes(reader, SIZE_FIELD);
        if (!field)
            return false;
        uint32_t size = i == 0 ? dw_load32(field) % (1U << SIZE_BITS) : dw_load32(field);
        const uint8_t *start = dw_take_bytes(reader, size);
        if (!start || size == 0)
            return false;
        image->readers[i] = (dw_byte_reader){start, reader->at};
    }
    return true;
}

static dw_status fail_damaged(dw_error *error) {
    return dw_fail(error, DW_ERROR_DATA, "a packet of the native codec is damaged");
}

static dw_status check_layouts(const image_job *image, unsigned count, dw_error *error) {
    for (unsigned i = 0; i < count; i++) {
        unsigned layout = *image->readers[i].at % DW_VARIANTS;
        if (layout >= DW_LAYOUTS)
            return dw_fail(
                error, DW_ERROR_UNSUPPORTED,
                "the native codec's layout %u is newer than this build; upgrade depthwire", layout);
    }
    return DW_OK;
}

static dw_status decode(void *state, const uint8_t *packet, size_t size, const void *previous,
                        void *pixels, dw_error *error) {
    codec *native = state;
    const dw_format *format = &native->setup.format;
    dw_bands *bands = &native->bands;
    image_job image = {bands, previous, .output = pixels};
    dw_byte_reader reader = {packet, packet + size};
    const unsigned count =
        dw_fewest_bands(format) + (size >= SIZE_FIELD ? dw_load32(packet) >> SIZE_BITS : 0);
    if (count > dw_most_bands(format) || (previous && count != bands->count) ||
        !find_bands(&image, count, &reader))
        return fail_damaged(error);
    dw_status status = check_layouts(&image, count, error);
    if (status == DW_OK)
        status = need_bands(native, bands, count, false, error);
    if (status != DW_OK)
        return status;

    dw_workers_run(native->setup.workers, count, decode_band, &image);
    const bool has_state = !previous && reader.at < reader.end;
    image.previous = pixels; /* for the states */
    for (unsigned i = 0; i < count; i++) {
        reader.failed |= image.readers[i].failed;
        if (has_state)
            dw_band_take_state(job_for(&image, i, 0), &reader);
    }
    return reader.failed || reader.at != reader.end ? fail_damaged(error) : DW_OK;
}

const dw_codec_type dw_codec_native = {
    .syntax = {"native", "exact and smallest: made for depth and for a camera's colour"},
    .bound = bound,
    .create = create,
    .destroy = destroy,
    .encode = DW_IF_ENCODING(encode),
    .decode = decode,
    .rekey = DW_IF_ENCODING(rekey),
};

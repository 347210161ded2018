/* The codecs by themselves. pack.md specifies the bytes. */
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "common/pipeline/encoder.h"
#include "common/pipeline/profile.h"
#include "common/simd/cpu.h"
#include "proto/stream_messages.h"

#define MAGIC 0x7064 /* "dp" */
#define VERSION 2
#define CHECKSUM_SIZE 4

typedef struct pack_head {
    uint16_t magic;
    uint8_t version;
    bool key;
    dw_stream_info info; /* of a key */
    uint32_t follows;    /* of any other pack: the checksum of the one before */
} pack_head;

static void head_layout(dw_fields *fields, pack_head *head) {
    DW_FIELD(fields, head->magic);
    DW_FIELD(fields, head->version);
    fields->version1 = head->version == 1;
    dw_field_bool(fields, &head->key);
    if (head->key)
        dw_stream_info_layout(fields, &head->info);
    else
        DW_FIELD(fields, head->follows);
}

/* ---- Packing ---- */

struct dw_packer {
    dw_format format;
    dw_workers *workers;
    dw_encoder *encoder;
    dw_pool *images, *packs;
    dw_buffer *last_pack; /* NULL after a failure too: the next pack must then be a key */
    uint32_t last_checksum;
};

static dw_status set_up_packer(dw_packer *packer, const char *filter, const char *codec,
                               unsigned threads, dw_error *error) {
    DW_TRY(dw_cpu_check_environment(error));
    DW_TRY(dw_format_check(&packer->format, error));
    dw_pipeline pipeline;
    DW_TRY(dw_pipeline_make(dw_pixel_stream(packer->format.pixel),
                            dw_text_is_empty(filter) ? "none" : filter,
                            dw_text_is_empty(codec) ? "native" : codec, &pipeline, error));
    if (!(packer->images = dw_pool_create()) || !(packer->packs = dw_pool_create()))
        return dw_fail_memory(error);
    DW_TRY(dw_workers_create(threads, &packer->workers, error));
    return dw_encoder_create(&(dw_stream_info){.format = packer->format}, &pipeline,
                             DW_KINECT_FRAME_RATE, packer->workers, &packer->encoder, error);
}

dw_status dw_packer_create(const dw_format *format, const char *filter, const char *codec,
                           unsigned threads, dw_packer **packer, dw_error *error) {
    if (!(*packer = calloc(1, sizeof **packer)))
        return dw_fail_memory(error);
    (*packer)->format = *format;
    dw_status status = set_up_packer(*packer, filter, codec, threads, error);
    if (status != DW_OK) {
        dw_packer_destroy(*packer);
        *packer = NULL;
    }
    return status;
}

void dw_packer_destroy(dw_packer *packer) {
    if (!packer)
        return;
    dw_encoder_destroy(packer->encoder);
    dw_workers_destroy(packer->workers);
    dw_buffer_release(packer->last_pack);
    dw_pool_destroy(packer->images);
    dw_pool_destroy(packer->packs);
    free(packer);
}

/* The encoder keeps each image to predict the next, so it cannot borrow the caller's. */
static dw_status encode_copy(dw_packer *packer, const void *pixels, bool key, dw_packet *packet,
                             dw_error *error) {
    dw_image image;
    void *copy = dw_image_take(&image, packer->images, &packer->format);
    if (!copy)
        return dw_fail_memory(error);
    memcpy(copy, pixels, dw_format_size(&packer->format));
    dw_status status = dw_encoder_encode(packer->encoder, &image, key, packet, error);
    dw_image_release(&image);
    return status;
}

static dw_status wrap_packet(dw_packer *packer, const dw_packet *packet, const void **bytes,
                             size_t *size, dw_error *error) {
    pack_head head = {MAGIC, VERSION, packet->key, *dw_encoder_output(packer->encoder),
                      packer->last_checksum};
    dw_fields fields = {.size = sizeof head + packet->size + CHECKSUM_SIZE};
    if (!(packer->last_pack = dw_pool_take(packer->packs, fields.size)))
        return dw_fail_memory(error);
    fields.output = dw_buffer_data(packer->last_pack);
    head_layout(&fields, &head);
    dw_field_bytes(&fields, (void *)packet->data, packet->size);
    packer->last_checksum = dw_crc32(0, fields.output, fields.position);
    DW_FIELD(&fields, packer->last_checksum);
    *bytes = fields.output;
    *size = fields.position;
    return DW_OK;
}

dw_status dw_pack(dw_packer *packer, const void *pixels, bool key, const void **bytes, size_t *size,
                  dw_error *error) {
    key |= !packer->last_pack;
    dw_buffer_release(packer->last_pack);
    packer->last_pack = NULL;
    dw_packet packet;
    DW_TRY(encode_copy(packer, pixels, key, &packet, error));
    dw_status status = wrap_packet(packer, &packet, bytes, size, error);
    dw_packet_release(&packet);
    return status;
}

/* ---- Unpacking ---- */

struct dw_unpacker {
    dw_workers *workers;
    dw_pool *packets;
    dw_decoder *decoder;
    dw_stream_info info;
    uint32_t last_checksum, next_index;
};

dw_status dw_unpacker_create(unsigned threads, dw_unpacker **unpacker, dw_error *error) {
    *unpacker = NULL;
    DW_TRY(dw_cpu_check_environment(error));
    dw_unpacker *made = calloc(1, sizeof *made);
    dw_status status = made && (made->packets = dw_pool_create())
                           ? dw_workers_create(threads, &made->workers, error)
                           : dw_fail_memory(error);
    if (status == DW_OK)
        *unpacker = made;
    else
        dw_unpacker_destroy(made);
    return status;
}

void dw_unpacker_destroy(dw_unpacker *unpacker) {
    if (!unpacker)
        return;
    dw_decoder_destroy(unpacker->decoder);
    dw_workers_destroy(unpacker->workers);
    dw_pool_destroy(unpacker->packets);
    free(unpacker);
}

/* Leaves `fields` with just the packet to read. */
static dw_status read_head(dw_fields *fields, pack_head *head, dw_error *error) {
    if (fields->size < CHECKSUM_SIZE || dw_load16(fields->input) != MAGIC)
        return dw_fail(error, DW_ERROR_DATA, "these bytes are not an image that depthwire packed");
    fields->size -= CHECKSUM_SIZE;
    if (dw_crc32(0, fields->input, fields->size) != dw_load32(fields->input + fields->size))
        return dw_fail(error, DW_ERROR_DATA, "the packed image is damaged or cut short");
    head_layout(fields, head);
    if (head->version > VERSION)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the image was packed in version %d of the format; update depthwire",
                       head->version);
    if (fields->failed || head->version == 0 ||
        (head->key && dw_format_check(&head->info.format, NULL) != DW_OK))
        return dw_fail(error, DW_ERROR_DATA, "the packed image's head holds an impossible value");
    return DW_OK;
}

static dw_status prepare_decoder(dw_unpacker *unpacker, const pack_head *head, dw_error *error) {
    if (!head->key && !(unpacker->decoder && head->follows == unpacker->last_checksum))
        return dw_fail(error, DW_ERROR_DATA,
                       "this image needs the one packed before it; unpack in order, from a key");
    if (!head->key || (unpacker->decoder && dw_stream_info_equal(&head->info, &unpacker->info)))
        return DW_OK;
    dw_decoder_destroy(unpacker->decoder);
    unpacker->decoder = NULL;
    unpacker->info = head->info;
    return dw_decoder_create(&head->info, unpacker->workers, &unpacker->decoder, error);
}

dw_status dw_unpack(dw_unpacker *unpacker, const void *bytes, size_t size, dw_image *image,
                    dw_error *error) {
    *image = (dw_image){0};
    if (size > DW_MAX_IMAGE_PAYLOAD)
        return dw_fail(error, DW_ERROR_LIMIT, "a packed image has at most %zu bytes, not %zu",
                       DW_MAX_IMAGE_PAYLOAD, size);
    pack_head head = {0};
    dw_fields fields = {.input = bytes, .size = size};
    DW_TRY(read_head(&fields, &head, error));
    DW_TRY(prepare_decoder(unpacker, &head, error));

    /* A decoder may read past the ends of a packet, so it gets a copy with room around it. */
    dw_packet packet = {
        .size = fields.size - fields.position, .index = unpacker->next_index, .key = head.key};
    if (!(packet.buffer = dw_pool_take(unpacker->packets, packet.size)))
        return dw_fail_memory(error);
    packet.data =
        memcpy(dw_buffer_data(packet.buffer), fields.input + fields.position, packet.size);
    dw_status status = dw_decoder_decode(unpacker->decoder, &packet, image, error);
    dw_packet_release(&packet);
    DW_TRY(status);
    unpacker->last_checksum = dw_load32(fields.input + fields.size);
    unpacker->next_index++;
    image->wire_bytes = size;
    return DW_OK;
}

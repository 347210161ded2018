#include "common/pipeline/coder.h"

#include "common/base/error.h"
#include "common/filter/device.h"

dw_status dw_coder_open(dw_coder *coder, const dw_pipeline *pipeline, dw_codec_setup setup,
                        dw_error *error) {
    dw_setting setting;
    DW_TRY(dw_codec_parse(pipeline->codec, &coder->codec, &setting, error));
    dw_pixel pixel = setup.format.pixel;
    if (coder->codec->lossy && pixel != DW_PIXEL_RGB && pixel != DW_PIXEL_GRAY)
        return dw_fail(error, DW_ERROR_USAGE, "'%s' codes only RGB and grey; use native",
                       setting.syntax->name);

    DW_TRY(dw_chain_create(pipeline->filter, &setup.format, !coder->codec->lossy, setup.workers,
                           &coder->chain, error));
    const dw_codec_type *on_device =
        dw_device_place_codec(dw_device_in_use(), setting.syntax->name);
    if (on_device) {
        coder->codec = on_device;
        dw_chain_end_on_device(coder->chain);
    }
    const dw_stage_traits *traits = dw_chain_traits(coder->chain);
    coder->format = setup.format = traits->carried;
    setup.steady = traits->steady;
    setup.sparse_rows = traits->sparse_rows;
    setup.values = setting.values;
    coder->packet_pool = dw_pool_create();
    if (!coder->packet_pool)
        return dw_fail_memory(error);
    return coder->codec->create(&setup, &coder->state, error);
}

void dw_coder_close(dw_coder *coder) {
    dw_coder_forget(coder);
    if (coder->state)
        coder->codec->destroy(coder->state);
    dw_chain_destroy(coder->chain);
    dw_pool_destroy(coder->packet_pool);
    *coder = (dw_coder){0};
}

void dw_coder_remember(dw_coder *coder, dw_image picture, const dw_packet *packet) {
    dw_coder_forget(coder);
    coder->picture = picture;
    coder->packet = dw_packet_share(packet);
}

void dw_coder_forget(dw_coder *coder) {
    dw_image_release(&coder->picture);
    dw_packet_release(&coder->packet);
    dw_packet_release(&coder->key);
}

uint8_t *dw_coder_take_packet(dw_coder *coder, dw_packet *packet) {
    dw_buffer *buffer = dw_pool_take(coder->packet_pool, coder->codec->bound(&coder->format));
    uint8_t *room = buffer ? dw_buffer_data(buffer) : NULL;
    *packet = (dw_packet){.buffer = buffer, .data = room};
    return room;
}

static dw_status make_key(dw_coder *coder, dw_error *error) {
    if (!coder->picture.pixels || !coder->codec->rekey)
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "this stream cannot be entered here");
    dw_packet *key = &coder->key;
    uint8_t *room = dw_coder_take_packet(coder, key);
    if (!room)
        return dw_fail_memory(error);
    key->index = coder->packet.index;
    key->key = true;
    dw_status status =
        coder->codec->rekey(coder->state, coder->picture.pixels, room, &key->size, error);
    if (status != DW_OK)
        dw_packet_release(key);
    return status;
}

dw_status dw_coder_rekey(dw_coder *coder, dw_packet *packet, dw_error *error) {
    if (!coder->packet.key && !coder->key.buffer)
        DW_TRY(make_key(coder, error));
    *packet = dw_packet_share(coder->packet.key ? &coder->packet : &coder->key);
    return DW_OK;
}

/* Depth in OpenEXR files, through its C library, which is loaded at the first such file. */
#include "common/base/error.h"
#include "config.h"
#include "io/image_file/formats.h"

#define NEEDS_LIBRARY "EXR needs OpenEXR 3"

#if DW_HAVE_EXR

#include <openexr.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "io/library.h"

#define CALLS(X)                                                                                   \
    X(exr_decoding_choose_default_routines)                                                        \
    X(exr_decoding_destroy)                                                                        \
    X(exr_decoding_initialize)                                                                     \
    X(exr_decoding_run)                                                                            \
    X(exr_finish)                                                                                  \
    X(exr_get_channels)                                                                            \
    X(exr_get_data_window)                                                                         \
    X(exr_get_default_error_message)                                                               \
    X(exr_get_storage)                                                                             \
    X(exr_read_scanline_chunk_info)                                                                \
    X(exr_start_read)

DW_LIBRARY(DW_EXR_LIBRARY, CALLS)

typedef struct input {
    const uint8_t *bytes;
    size_t size;
} input;

static int64_t on_read(exr_const_context_t file, void *handle, void *to, uint64_t wanted,
                       uint64_t offset, exr_stream_error_func_ptr_t report) {
    (void)file, (void)report;
    const input *from = handle;
    offset = DW_MIN(offset, from->size);
    wanted = DW_MIN(wanted, from->size - offset);
    memcpy(to, from->bytes + offset, wanted);
    return (int64_t)wanted;
}

static int64_t on_size(exr_const_context_t file, void *handle) {
    (void)file;
    return (int64_t)((const input *)handle)->size;
}

/* Without a handler, the library prints. */
static void on_problem(exr_const_context_t file, exr_result_t code, const char *message) {
    (void)file, (void)code, (void)message;
}

/* Depth is a channel of its own, or is the red of an image whose green is the same or empty. */
typedef struct planes {
    size_t width, height;
    int depth_channel, green_channel; /* -1 for none */
    float *depth, *green;
    float *spare; /* OpenEXR 3.1 writes some channels even if they have no place to go */
} planes;

/* By the last letter of its name, as in "Z" and "ViewLayer.Depth.Z". */
static int find_channel(const exr_attr_chlist_t *channels, char letter) {
    for (int i = 0; i < channels->num_channels; i++) {
        const exr_attr_string_t *name = &channels->entries[i].name;
        if (name->length && name->str[name->length - 1] == letter &&
            (name->length == 1 || strcasestr(name->str, "depth")))
            return i;
    }
    return -1;
}

static bool choose_channels(const exr_attr_chlist_t *channels, planes *to) {
    to->depth_channel = channels->num_channels == 1 ? 0 : -1;
    to->green_channel = -1;
    for (const char *letter = "ZYVR"; to->depth_channel < 0 && *letter; letter++) {
        to->depth_channel = find_channel(channels, *letter);
        to->green_channel = *letter == 'R' ? find_channel(channels, 'G') : -1;
    }
    for (int i = 0; i < channels->num_channels; i++)
        if (channels->entries[i].x_sampling != 1 || channels->entries[i].y_sampling != 1)
            return false;
    return to->depth_channel >= 0 &&
           channels->entries[to->depth_channel].pixel_type != EXR_PIXEL_UINT;
}

static exr_result_t read_chunk(exr_context_t file, const exr_chunk_info_t *chunk, const planes *to,
                               size_t row) {
    exr_decode_pipeline_t decoder = EXR_DECODE_PIPELINE_INITIALIZER;
    exr_result_t result = library.exr_decoding_initialize(file, 0, chunk, &decoder);
    for (int i = 0; !result && i < decoder.channel_count; i++) {
        exr_coding_channel_info_t *channel = &decoder.channels[i];
        float *plane = i == to->green_channel ? to->green : to->spare;
        plane = i == to->depth_channel ? to->depth : plane;
        channel->decode_to_ptr = (uint8_t *)(plane + row * to->width);
        channel->user_data_type = EXR_PIXEL_FLOAT;
        channel->user_bytes_per_element = channel->user_pixel_stride = sizeof(float);
        channel->user_line_stride = (int32_t)(to->width * sizeof(float));
    }
    if (!result)
        result = library.exr_decoding_choose_default_routines(file, 0, &decoder);
    if (!result)
        result = library.exr_decoding_run(file, 0, &decoder);
    library.exr_decoding_destroy(file, &decoder);
    return result;
}

static dw_status read_planes(exr_context_t file, int top, const planes *to, dw_error *error) {
    exr_chunk_info_t chunk;
    for (size_t row = 0; row < to->height; row += chunk.height) {
        exr_result_t result = library.exr_read_scanline_chunk_info(file, 0, top + (int)row, &chunk);
        if (!result && (chunk.height < 1 || (size_t)chunk.height > to->height - row))
            result = EXR_ERR_BAD_CHUNK_LEADER;
        /* OpenEXR 3.1 decodes B44 wrongly, and DWA not at all. */
        if (!result && chunk.compression > EXR_COMPRESSION_PXR24)
            return dw_fail(error, DW_ERROR_DATA,
                           "this EXR image is compressed with loss; save it with ZIP or PIZ");
        if (!result)
            result = read_chunk(file, &chunk, to, row);
        if (result)
            return dw_fail(error, DW_ERROR_DATA, "cannot decode this EXR image (%s)",
                           library.exr_get_default_error_message(result));
    }
    for (size_t i = 0; to->green_channel >= 0 && i < to->width * to->height; i++)
        if (to->green[i] != 0 && (to->green[i] < to->depth[i] || to->green[i] > to->depth[i]))
            return dw_fail(error, DW_ERROR_DATA, "this EXR image holds colours, and not depth");
    return DW_OK;
}

static dw_status read_image(exr_context_t file, dw_pool *pool, dw_float_depth *floats,
                            dw_image *image, dw_error *error) {
    exr_storage_t storage;
    exr_attr_box2i_t box;
    const exr_attr_chlist_t *channels;
    if (library.exr_get_storage(file, 0, &storage) || library.exr_get_data_window(file, 0, &box) ||
        library.exr_get_channels(file, 0, &channels))
        return dw_fail_image(error, "EXR", "its header is wrong");
    planes to = {(uint32_t)box.max.x - (uint32_t)box.min.x + 1,
                 (uint32_t)box.max.y - (uint32_t)box.min.y + 1};
    if (storage != EXR_STORAGE_SCANLINE || !choose_channels(channels, &to))
        return dw_fail(error, DW_ERROR_DATA,
                       "this EXR image is tiled, or has no channel Z, Y, V or R of floats");
    DW_TRY(dw_image_file_take(image, pool, DW_PIXEL_METRIC, to.width, to.height, error));
    size_t count = to.width * to.height;
    if (!(to.depth = calloc(count, (channels->num_channels == 1 ? 1 : 3) * sizeof(float))))
        return dw_fail_memory(error);
    if (channels->num_channels > 1) {
        to.green = to.depth + count;
        to.spare = to.green + count;
    }
    dw_status status = read_planes(file, box.min.y, &to, error);
    if (status == DW_OK)
        dw_floats_to_depth(to.depth, count, dw_buffer_data(image->buffer), floats);
    free(to.depth);
    return status;
}

dw_status dw_exr_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_float_depth *floats,
                        dw_image *image, dw_error *error) {
    if (!load())
        return dw_fail(error, DW_ERROR_UNSUPPORTED, NEEDS_LIBRARY "; install " DW_EXR_LIBRARY);
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.user_data = &(input){bytes, size};
    setup.read_fn = on_read;
    setup.size_fn = on_size;
    setup.error_handler_fn = on_problem;
    setup.max_image_width = setup.max_image_height = DW_MAX_SIDE;
    exr_context_t file = NULL;
    exr_result_t result = library.exr_start_read(&file, "image", &setup);
    dw_status status =
        result ? dw_fail_image(error, "EXR", library.exr_get_default_error_message(result))
               : read_image(file, pool, floats, image, error);
    library.exr_finish(&file);
    return status;
}

#else

dw_status dw_exr_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_float_depth *floats,
                        dw_image *image, dw_error *error) {
    (void)bytes, (void)size, (void)pool, (void)floats, (void)image;
    return dw_fail(error, DW_ERROR_UNSUPPORTED, NEEDS_LIBRARY "; install it and build again");
}

#endif

#include "server/http/depth_painter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/geometry/geometry.h"
#include "common/pipeline/encoder.h"
#include "io/image_file.h"
#include "proto/receiver.h"

/* Depth has sharp edges, which ring at the usual quality. */
#define JPEG "jpeg:quality=90"
#define MILLIMETRES_PER_METRE 1000

struct dw_depth_painter {
    dw_web_query query;
    dw_format color;
    bool png;
    dw_receiver *receiver;
    dw_pool *pool;

    /* For the last description. */
    dw_geometry *geometry;
    dw_encoder *encoder;
    uint16_t *millimetres;

    dw_packet jpeg_file;
    uint8_t *png_file;

    uint8_t levels[UINT16_MAX + 1]; /* by millimetres: 255 at near, down to 0 at far */
    uint8_t colors[UINT8_MAX + 1][4];
};

/* ---- The maps ---- */

/* The viewers' path through the Oklab space, from yellow (0) to blue (1): see prelude.glsl. */
static void tint(double along, uint8_t rgb[3]) {
    static const double to_cones[3][2] = {{0.3963, 0.2158}, {-0.1056, -0.0639}, {-0.0895, -1.2915}};
    static const double to_light[3][3] = {
        {4.0767, -3.3077, 0.2310}, {-1.2684, 2.6098, -0.3413}, {-0.0042, -0.7034, 1.7076}};
    double hue = (105 - 205 * along) * M_PI / 180;
    double lightness = 0.95 - 0.51 * along, chroma = 0.15 + 0.02 * along;
    double light[3] = {0};
    for (int cone = 0; cone < 3; cone++) {
        double root =
            lightness + chroma * (to_cones[cone][0] * cos(hue) + to_cones[cone][1] * sin(hue));
        for (int channel = 0; channel < 3; channel++)
            light[channel] += to_light[channel][cone] * root * root * root;
    }
    for (int channel = 0; channel < 3; channel++)
        rgb[channel] = (uint8_t)lround(UINT8_MAX * pow(DW_CLAMP(light[channel], 0, 1), 1 / 2.2));
}

/* Level 0 is black in both maps. Holes have it, and so does all that is beyond `far`. */
static void fill_maps(dw_depth_painter *painter) {
    double near = painter->query.near * MILLIMETRES_PER_METRE;
    double far = painter->query.far * MILLIMETRES_PER_METRE;
    for (unsigned distance = 1; distance < far; distance++)
        painter->levels[distance] =
            (uint8_t)(UINT8_MAX * DW_MIN((far - distance) / (far - near), 1) + 0.5);
    for (unsigned level = 1; level <= UINT8_MAX; level++)
        tint(1 - (double)level / UINT8_MAX, painter->colors[level]);
}

/* A colour is stored as four bytes, of which the last falls on the next pixel or the slack. */
static void paint(const dw_depth_painter *painter, size_t count, uint8_t *restrict pixels) {
    const uint16_t *millimetres = painter->millimetres;
    if (painter->query.map == DW_MAP_GREY) {
        for (size_t i = 0; i < count; i++)
            pixels[i] = painter->levels[millimetres[i]];
        return;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(pixels + 3 * i, painter->colors[painter->levels[millimetres[i]]], 4);
}

/* ---- Descriptions ---- */

static dw_view view_of(const dw_depth_painter *painter) {
    return painter->query.registered ? DW_VIEW_COLOR : DW_VIEW_DEPTH;
}

static dw_format painted_format(const dw_depth_painter *painter, const dw_format *depth) {
    dw_pixel pixel = painter->query.map == DW_MAP_GREY ? DW_PIXEL_GRAY : DW_PIXEL_RGB;
    return (dw_format){pixel, depth->width, depth->height};
}

static void forget_description(dw_depth_painter *painter) {
    dw_geometry_destroy(painter->geometry);
    dw_encoder_destroy(painter->encoder);
    dw_scratch_destroy(painter->millimetres);
    painter->geometry = NULL;
    painter->encoder = NULL;
    painter->millimetres = NULL;
}

static dw_status adopt_description(dw_depth_painter *painter, dw_error *error) {
    dw_description description = *dw_receiver_description(painter->receiver);
    description.streams[DW_COLOR].format = painter->color;
    const dw_format *depth = &description.streams[DW_DEPTH].format;
    DW_TRY(dw_geometry_create(&description, &painter->geometry, error));
    DW_TRY(dw_geometry_prepare(painter->geometry, view_of(painter), error));
    if (!(painter->millimetres = dw_scratch_create(dw_format_size(depth))))
        return dw_fail_memory(error);
    if (painter->png)
        return DW_OK;
    dw_stream_info painted = {.format = painted_format(painter, depth)};
    return dw_encoder_create(&painted, &(dw_pipeline){"none", JPEG}, description.frame_rate, NULL,
                             &painter->encoder, error);
}

/* ---- Frames ---- */

static dw_status make_png(dw_depth_painter *painter, const dw_format *depth, dw_packet *file,
                          dw_error *error) {
    dw_format format = {DW_PIXEL_METRIC, depth->width, depth->height, MILLIMETRES_PER_METRE};
    free(painter->png_file);
    painter->png_file = NULL;
    DW_TRY(dw_image_file_encode(DW_IMAGE_FILE_PNG, &format, painter->millimetres,
                                &painter->png_file, &file->size, error));
    file->data = painter->png_file;
    return DW_OK;
}

static dw_status make_jpeg(dw_depth_painter *painter, const dw_format *depth, dw_packet *file,
                           dw_error *error) {
    dw_format format = painted_format(painter, depth);
    dw_image image;
    uint8_t *pixels = dw_image_take(&image, painter->pool, &format);
    if (!pixels)
        return dw_fail_memory(error);
    paint(painter, (size_t)format.width * format.height, pixels);
    dw_packet_release(&painter->jpeg_file);
    dw_status status =
        dw_encoder_encode(painter->encoder, &image, true, &painter->jpeg_file, error);
    dw_image_release(&image);
    *file = painter->jpeg_file;
    return status;
}

static dw_status make_file(dw_depth_painter *painter, const dw_image *depth, dw_packet *file,
                           dw_error *error) {
    if (!painter->geometry)
        DW_TRY(adopt_description(painter, error));
    dw_geometry_millimetres(painter->geometry, depth->pixels, view_of(painter),
                            painter->millimetres);
    return painter->png ? make_png(painter, &depth->format, file, error)
                        : make_jpeg(painter, &depth->format, file, error);
}

dw_status dw_depth_painter_take(dw_depth_painter *painter, const dw_message *message,
                                dw_packet *file, dw_error *error) {
    *file = (dw_packet){0};
    if (!painter->receiver) {
        DW_TRY(dw_receiver_create(DW_ALL_STREAMS, NULL, &painter->receiver, error));
        fill_maps(painter);
    }
    if (message->type == DW_MESSAGE_DESCRIPTION)
        forget_description(painter);
    dw_frame frame;
    DW_TRY(dw_receiver_take(painter->receiver, message, &frame, error));
    const dw_image *depth = &frame.images[DW_DEPTH];
    dw_status status = depth->pixels ? make_file(painter, depth, file, error) : DW_OK;
    dw_frame_release(&frame);
    return status;
}

dw_depth_painter *dw_depth_painter_create(const dw_web_query *query, const dw_format *color,
                                          bool png) {
    dw_depth_painter *painter = calloc(1, sizeof *painter);
    if (!painter || !(painter->pool = dw_pool_create())) {
        free(painter);
        return NULL;
    }
    painter->query = *query;
    painter->color = *color;
    painter->png = png;
    return painter;
}

void dw_depth_painter_destroy(dw_depth_painter *painter) {
    if (!painter)
        return;
    forget_description(painter);
    dw_receiver_destroy(painter->receiver);
    dw_packet_release(&painter->jpeg_file);
    dw_pool_destroy(painter->pool);
    free(painter->png_file);
    free(painter);
}

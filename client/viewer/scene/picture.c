#include "client/viewer/scene/picture.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/geometry/geometry.h"
#include "proto/stream_messages.h"

#define SURVEY_SAMPLES 4096
#define SURVEY_STEP_MM 32
#define OUTERMOST_PERCENT 1

dw_picture dw_picture_share(const dw_picture *picture) {
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_image_share(&picture->images[stream]);
    return *picture;
}

void dw_picture_release(dw_picture *picture) {
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_image_release(&picture->images[stream]);
}

void dw_picture_maker_destroy(dw_picture_maker *maker) {
    dw_picture_release(&maker->latest);
    dw_geometry_destroy(maker->geometry);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_pool_destroy(maker->pools[stream]);
}

/* For a source that states none. The viewer says that it is assumed. */
static dw_lens typical_lens(const dw_format *format) {
    double focal = 0.9 * DW_MAX(format->width, format->height);
    return (dw_lens){{focal, focal, (format->width - 1) / 2.0, (format->height - 1) / 2.0}};
}

static dw_status adopt(dw_picture_maker *maker, const dw_description *description,
                       dw_error *error) {
    dw_small_message described;
    dw_description_write(description, &described);
    if (described.size == maker->described.size &&
        memcmp(described.bytes, maker->described.bytes, described.size) == 0)
        return DW_OK;

    dw_picture *picture = &maker->latest;
    dw_picture_release(picture);
    dw_geometry_destroy(maker->geometry);
    maker->geometry = NULL;
    maker->described.size = 0;
    picture->pose.known = picture->overlaid = false;
    if (description->streams[DW_DEPTH].format.pixel) {
        DW_TRY(dw_geometry_create(description, &maker->geometry, error));
        picture->overlaid = !maker->unregistered && description->streams[DW_COLOR].format.pixel &&
                            dw_geometry_can_register(description);
        maker->view = picture->overlaid ? DW_VIEW_COLOR : DW_VIEW_DEPTH;
        picture->lens = dw_view_lens(description, maker->view);
        if (!dw_intrinsics_are_plausible(&picture->lens.intrinsics))
            picture->lens = typical_lens(&description->streams[DW_DEPTH].format);
        dw_color_view_scale(description, picture->color_scale);
    }
    picture->description = *description;
    maker->described = described;
    return DW_OK;
}

static void *take_image(dw_picture_maker *maker, dw_stream stream, const dw_format *format) {
    dw_image *image = &maker->latest.images[stream];
    dw_image_release(image);
    if (!maker->pools[stream])
        maker->pools[stream] = dw_pool_create();
    return maker->pools[stream] ? dw_image_take(image, maker->pools[stream], format) : NULL;
}

/* The distance that `rank` of the counted readings are nearer than. */
static float metres_at(const uint16_t *counts, unsigned rank) {
    unsigned bin = 0;
    for (unsigned seen = counts[0]; seen <= rank; seen += counts[bin])
        bin++;
    return ((float)bin + 0.5F) * SURVEY_STEP_MM / 1000;
}

static void survey(dw_picture *picture, const uint16_t *millimetres, size_t count) {
    uint16_t counts[(UINT16_MAX + 1) / SURVEY_STEP_MM] = {0};
    unsigned total = 0;
    /* An odd step does not fall into the same few columns on every row. */
    for (size_t i = 0; i < count; i += count / SURVEY_SAMPLES | 1) {
        counts[millimetres[i] / SURVEY_STEP_MM] += millimetres[i] != 0;
        total += millimetres[i] != 0;
    }
    picture->middle = total ? metres_at(counts, total / 2) : 0;
    if (total) {
        unsigned outermost = total * OUTERMOST_PERCENT / 100;
        picture->bulk =
            (dw_span){metres_at(counts, outermost), metres_at(counts, total - 1 - outermost)};
    }
}

static dw_status make_depth(dw_picture_maker *maker, const dw_image *depth, const dw_pose *pose,
                            dw_error *error) {
    dw_format format = {DW_PIXEL_METRIC, depth->format.width, depth->format.height, 1000};
    uint16_t *millimetres = take_image(maker, DW_DEPTH, &format);
    if (!millimetres)
        return dw_fail_memory(error);
    DW_TRY(dw_geometry_prepare(maker->geometry, maker->view, error));
    dw_geometry_millimetres(maker->geometry, depth->pixels, maker->view, millimetres);
    maker->latest.on_device = dw_view_pose(&maker->latest.description, maker->view);
    if (pose->known)
        maker->latest.pose = *pose;
    survey(&maker->latest, millimetres, (size_t)format.width * format.height);
    return DW_OK;
}

static void share_image(dw_picture_maker *maker, dw_stream stream, const dw_image *image) {
    dw_image_release(&maker->latest.images[stream]);
    maker->latest.images[stream] = dw_image_share(image);
}

static dw_status make_color(dw_picture_maker *maker, const dw_image *color, dw_error *error) {
    if (color->format.pixel == DW_PIXEL_RGB) {
        share_image(maker, DW_COLOR, color);
        return DW_OK;
    }
    dw_format format = {DW_PIXEL_RGB, color->format.width, color->format.height};
    uint8_t *rgb = take_image(maker, DW_COLOR, &format);
    if (!rgb)
        return dw_fail_memory(error);
    dw_image_to_rgb(color, rgb);
    return DW_OK;
}

static void count(dw_picture_maker *maker, const dw_frame *frame) {
    dw_picture *picture = &maker->latest;
    bool follows =
        picture->progress.frames && !maker->jumped && frame->sequence > picture->sequence;
    picture->progress.frames += follows ? frame->sequence - picture->sequence : 1;
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        picture->progress.bytes[stream] += frame->images[stream].wire_bytes;
    picture->sequence = frame->sequence;
    picture->host_time_ns = dw_frame_lead(frame)->host_time_ns;
    picture->issued_time_ns = frame->issued_time_ns;
    maker->jumped = false;
}

dw_status dw_picture_make(dw_picture_maker *maker, const dw_description *description,
                          const dw_frame *frame, dw_error *error) {
    DW_TRY(adopt(maker, description, error));
    if (frame->images[DW_DEPTH].pixels)
        DW_TRY(make_depth(maker, &frame->images[DW_DEPTH], &frame->pose, error));
    if (frame->images[DW_COLOR].pixels)
        DW_TRY(make_color(maker, &frame->images[DW_COLOR], error));
    for (dw_stream stream = DW_COLOR + 1; stream < DW_STREAM_COUNT; stream++)
        if (frame->images[stream].pixels)
            share_image(maker, stream, &frame->images[stream]);
    count(maker, frame);
    return DW_OK;
}

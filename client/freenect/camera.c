#include "client/freenect/camera.h"

#include <string.h>

#include "client/freenect/pixels.h"
#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/geometry/geometry.h"
#include "common/image/demosaic.h"
#include "proto/stream_messages.h"
#include "source/handover.h"
#include "source/source.h"

/* Programs start their streams one after the other: give the second a moment before pausing it. */
#define FRAMES_BEFORE_PAUSE 5

dw_status dw_camera_open(dw_camera *camera, const dw_source_options *defaults, dw_error *error) {
    *camera = (dw_camera){0};
    DW_TRY(dw_handover_open(defaults, &camera->source, error));
    camera->description = *dw_source_describe(camera->source);
    camera->selected = dw_description_streams(&camera->description);
    return DW_OK;
}

void dw_camera_close(dw_camera *camera) {
    dw_geometry_destroy(camera->geometry);
    dw_source_close(camera->source);
    *camera = (dw_camera){0};
}

static void select_streams(dw_camera *camera, unsigned wanted) {
    if (wanted == camera->selected)
        camera->surplus_frames = 0;
    else if ((wanted & ~camera->selected || camera->surplus_frames >= FRAMES_BEFORE_PAUSE) &&
             dw_source_select(camera->source, wanted, NULL) == DW_OK)
        camera->selected = wanted;
}

/* A server that restarts may have another camera. A paused stream is absent, but not gone. */
static void follow_description(dw_camera *camera) {
    const dw_description *now = dw_source_describe(camera->source);
    dw_small_message described;
    dw_description_write(now, &described);
    if (described.size == camera->described.size &&
        memcmp(described.bytes, camera->described.bytes, described.size) == 0)
        return;
    camera->described = described;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (now->streams[stream].format.pixel != DW_PIXEL_NONE)
            camera->description.streams[stream] = now->streams[stream];
    if (now->streams[DW_DEPTH].format.pixel != DW_PIXEL_NONE)
        camera->description.calibration = now->calibration;
    dw_geometry_destroy(camera->geometry);
    camera->geometry = NULL;
}

dw_status dw_camera_read(dw_camera *camera, unsigned wanted, dw_frame *frame, int timeout_ms,
                         dw_error *error) {
    select_streams(camera, wanted);
    DW_TRY(dw_source_read(camera->source, frame, timeout_ms, error));
    camera->surplus_frames++;
    follow_description(camera);
    return DW_OK;
}

/* ---- Modes ---- */

/* Both return why not, or NULL. */

static const char *refuse_depth(const dw_description *description, freenect_depth_format wanted) {
    switch (wanted) {
    case FREENECT_DEPTH_11BIT:
    case FREENECT_DEPTH_11BIT_PACKED:
        return description->streams[DW_DEPTH].format.pixel == DW_PIXEL_DISPARITY
                   ? NULL
                   : "the source has distances, not raw 11-bit depth; use FREENECT_DEPTH_MM";
    case FREENECT_DEPTH_REGISTERED:
        return dw_geometry_can_register(description)
                   ? NULL
                   : "the source has no calibration to register depth with; use FREENECT_DEPTH_MM";
    case FREENECT_DEPTH_MM:
        return NULL;
    default:
        return "depthwire carries no 10-bit depth; use FREENECT_DEPTH_11BIT";
    }
}

static const char *refuse_video(dw_pixel pixel, freenect_video_format wanted) {
    switch (wanted) {
    case FREENECT_VIDEO_RGB:
    case FREENECT_VIDEO_BAYER:
    case FREENECT_VIDEO_YUV_RGB:
        return pixel != DW_PIXEL_GRAY ? NULL : "the source has infrared, not colour";
    case FREENECT_VIDEO_IR_8BIT:
        return pixel == DW_PIXEL_GRAY
                   ? NULL
                   : "the source has colour, not infrared; open the Kinect with --video infrared";
    default:
        return "depthwire carries neither raw YUV nor 10-bit infrared; use RGB, Bayer or IR_8BIT";
    }
}

dw_status dw_camera_check(const dw_camera *camera, dw_stream stream,
                          const freenect_frame_mode *mode, dw_error *error) {
    const char *name = stream == DW_DEPTH ? "depth" : "video";
    const dw_format *format = &camera->description.streams[stream].format;
    if (format->pixel == DW_PIXEL_NONE)
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "the source has no %s", name);
    const char *reason = stream == DW_DEPTH ? refuse_depth(&camera->description, mode->depth_format)
                                            : refuse_video(format->pixel, mode->video_format);
    if (reason)
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "%s", reason);
    if ((int)format->width != mode->width || (int)format->height != mode->height)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the source's %s is %ux%u, but the program asks for %dx%d", name,
                       format->width, format->height, mode->width, mode->height);
    return DW_OK;
}

/* Programs index tables by depth, so no value may pass the range that libfreenect promises. */
static dw_status convert_depth(dw_camera *camera, const uint16_t *depth,
                               freenect_depth_format wanted, void *pixels, dw_error *error) {
    const uint16_t farthest = FREENECT_DEPTH_MM_MAX_VALUE;
    if (wanted == FREENECT_DEPTH_11BIT) {
        dw_pixels_limit(depth, DW_DISPARITY_HOLE, DW_DISPARITY_HOLE, pixels);
    } else if (wanted == FREENECT_DEPTH_11BIT_PACKED) {
        dw_pixels_pack11(depth, pixels);
    } else {
        if (!camera->geometry)
            DW_TRY(dw_geometry_create(&camera->description, &camera->geometry, error));
        bool registered = wanted == FREENECT_DEPTH_REGISTERED;
        dw_geometry_millimetres(camera->geometry, depth, registered ? DW_VIEW_COLOR : DW_VIEW_DEPTH,
                                pixels);
        dw_pixels_limit(pixels, farthest, registered ? 0 : farthest, pixels);
    }
    return DW_OK;
}

static void mosaic_from_yuyv(const dw_image *image, uint8_t *bayer) {
    const size_t width = image->format.width;
    dw_image row = {.format = {DW_PIXEL_YUYV, width, 1}};
    uint8_t rgb[3 * DW_MAX_SIDE];
    for (size_t y = 0; y < image->format.height; y++) {
        row.pixels = (const uint8_t *)image->pixels + 2 * width * y;
        dw_image_to_rgb(&row, rgb);
        DW_KERNELS(dw_demosaic)->sample_row(rgb, width, y % 2, bayer + width * y);
    }
}

static void convert_video(const dw_image *image, freenect_video_format wanted, void *pixels) {
    if (wanted == FREENECT_VIDEO_RGB || wanted == FREENECT_VIDEO_YUV_RGB)
        dw_image_to_rgb(image, pixels);
    else if (image->format.pixel == DW_PIXEL_RGB)
        dw_mosaic_rows(image->pixels, image->format.width, 0, image->format.height, pixels);
    else if (image->format.pixel == DW_PIXEL_YUYV)
        mosaic_from_yuyv(image, pixels);
    else
        memcpy(pixels, image->pixels, dw_format_size(&image->format));
}

dw_status dw_camera_convert(dw_camera *camera, const dw_image *image,
                            const freenect_frame_mode *mode, void *pixels, dw_error *error) {
    dw_stream stream = dw_pixel_stream(image->format.pixel);
    DW_TRY(dw_camera_check(camera, stream, mode, error));
    if (stream == DW_DEPTH)
        return convert_depth(camera, image->pixels, mode->depth_format, pixels, error);
    convert_video(image, mode->video_format, pixels);
    return DW_OK;
}

uint32_t dw_camera_timestamp(const dw_image *image) {
    return (uint32_t)dw_ns_to_ticks(image->device_time_ns);
}

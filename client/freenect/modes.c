/* The modes that libfreenect knows, in its order, and choosing one. */
#include "client/freenect/context.h"
#include "common/base/error.h"
#include "common/base/util.h"

#define MODE_ID(resolution, format) ((uint32_t)(resolution) << 8 | (uint32_t)(format))
#define DEFAULT_MODE_ID MODE_ID(FREENECT_RESOLUTION_MEDIUM, 0) /* 11-bit depth, and RGB */
#define MODE(size, format, columns, rows, bits, padding, rate)                                     \
    {                                                                                              \
        .reserved = MODE_ID(FREENECT_RESOLUTION_##size, FREENECT_##format),                        \
        .resolution = FREENECT_RESOLUTION_##size, .dummy = FREENECT_##format,                      \
        .bytes = (columns) * (rows) * ((bits) + (padding)) / 8, .width = (columns),                \
        .height = (rows), .data_bits_per_pixel = (bits), .padding_bits_per_pixel = (padding),      \
        .framerate = (rate), .is_valid = true                                                      \
    }
#define DEPTH_MODE(format, bits, padding) MODE(MEDIUM, DEPTH_##format, 640, 480, bits, padding, 30)
#define VIDEO_MODES(format, medium_rows, bits, padding)                                            \
    MODE(HIGH, VIDEO_##format, 1280, 1024, bits, padding, 10),                                     \
        MODE(MEDIUM, VIDEO_##format, 640, medium_rows, bits, padding, 30)

static const freenect_frame_mode depth_modes[] = {
    DEPTH_MODE(11BIT, 11, 5),        DEPTH_MODE(10BIT, 10, 6),      DEPTH_MODE(11BIT_PACKED, 11, 0),
    DEPTH_MODE(10BIT_PACKED, 10, 0), DEPTH_MODE(REGISTERED, 16, 0), DEPTH_MODE(MM, 16, 0),
};

static const freenect_frame_mode video_modes[] = {
    VIDEO_MODES(RGB, 480, 24, 0),
    VIDEO_MODES(BAYER, 480, 8, 0),
    VIDEO_MODES(IR_8BIT, 488, 8, 0),
    VIDEO_MODES(IR_10BIT, 488, 10, 6),
    VIDEO_MODES(IR_10BIT_PACKED, 488, 10, 0),
    MODE(MEDIUM, VIDEO_YUV_RGB, 640, 480, 24, 0, 15),
    MODE(MEDIUM, VIDEO_YUV_RAW, 640, 480, 16, 0, 15),
};

static const freenect_frame_mode *mode_at(dw_stream stream, unsigned index) {
    if (stream == DW_DEPTH)
        return index < DW_COUNT(depth_modes) ? &depth_modes[index] : NULL;
    return index < DW_COUNT(video_modes) ? &video_modes[index] : NULL;
}

static const freenect_frame_mode *mode_with_id(dw_stream stream, uint32_t id) {
    const freenect_frame_mode *mode;
    for (unsigned index = 0; (mode = mode_at(stream, index)); index++)
        if (mode->reserved == id)
            break;
    return mode;
}

const freenect_frame_mode *dw_freenect_find_mode(dw_stream stream, freenect_resolution resolution,
                                                 int format) {
    return format >= 0 && format <= UINT8_MAX ? mode_with_id(stream, MODE_ID(resolution, format))
                                              : NULL;
}

static freenect_frame_mode or_invalid(const freenect_frame_mode *mode) {
    return mode ? *mode : (freenect_frame_mode){0};
}

/* A mode that the source cannot give is refused, but it still becomes the current one: a program
 * that ignores the result must not get the old mode's frames in a buffer sized for the new.
 * Restating the default always works: the C++ wrapper does so, whatever it goes on to use. */
static dw_status change_mode(freenect_device *device, dw_stream stream, uint32_t id,
                             dw_error *error) {
    const freenect_frame_mode *mode = mode_with_id(stream, id);
    dw_freenect_stream *state = &device->streams[stream];
    if (state->running)
        return dw_fail(error, DW_ERROR_USAGE, "a stream must be stopped before its mode is set");
    if (!mode)
        return dw_fail(error, DW_ERROR_USAGE, "libfreenect has no such mode");
    if (mode == state->mode && id == DEFAULT_MODE_ID)
        return DW_OK;
    state->mode = mode;
    return dw_camera_check(&device->camera, stream, mode, error);
}

static int set_mode(freenect_device *device, dw_stream stream, uint32_t id) {
    dw_error error;
    dw_fair_lock_take(&device->context->lock);
    dw_status status = change_mode(device, stream, id, &error);
    dw_fair_lock_leave(&device->context->lock);
    return dw_freenect_result(device, status, &error);
}

/* libfreenect declares the first of these without a prototype. */
#define MODE_FUNCTIONS(name, stream)                                                               \
    int freenect_get_##name##_mode_count(void);                                                    \
    int freenect_get_##name##_mode_count(void) {                                                   \
        return DW_COUNT(name##_modes);                                                             \
    }                                                                                              \
    freenect_frame_mode freenect_get_##name##_mode(int mode_num) {                                 \
        return or_invalid(mode_at(stream, (unsigned)mode_num));                                    \
    }                                                                                              \
    freenect_frame_mode freenect_find_##name##_mode(freenect_resolution res,                       \
                                                    freenect_##name##_format fmt) {                \
        return or_invalid(dw_freenect_find_mode(stream, res, fmt));                                \
    }                                                                                              \
    freenect_frame_mode freenect_get_current_##name##_mode(freenect_device *dev) {                 \
        return *dev->streams[stream].mode;                                                         \
    }                                                                                              \
    int freenect_set_##name##_mode(freenect_device *dev, freenect_frame_mode mode) {               \
        return set_mode(dev, stream, mode.reserved);                                               \
    }
MODE_FUNCTIONS(depth, DW_DEPTH)
MODE_FUNCTIONS(video, DW_COLOR)

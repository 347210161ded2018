/* The modes that a RealSense offers, which librealsense calls stream profiles, and choosing one for
 * each stream. */
#pragma once

#include "io/named_option.h"
#include "source/realsense/library.h"

/* How one of librealsense's pixel formats becomes ours. */
typedef struct dw_rs2_format {
    unsigned kind, format; /* librealsense's stream and format */
    dw_stream stream;
    dw_pixel pixel;
    int size;                  /* of a pixel, in bytes */
    int first, channel_stride; /* where our first channel lies in it, and the way to the next */
} dw_rs2_format;

typedef struct dw_rs2_profile {
    const rs2_stream_profile *handle; /* NULL for a stream that is off */
    const dw_rs2_format *format;      /* NULL if we do not carry it */
    unsigned kind, format_number;
    int sensor, index, width, height, fps;
    bool is_default;
} dw_rs2_profile;

/* 0 leaves a number to the camera. */
typedef struct dw_rs2_request {
    unsigned streams;
    dw_size size, color_size;
    uint32_t fps;
} dw_rs2_request;

dw_rs2_profile dw_rs2_profile_read(const rs2_stream_profile *handle, int sensor);

/* A stream that the camera lacks stays off. One that it has, but not as requested, gives
 * DW_ERROR_USAGE with what it offers. */
dw_status dw_rs2_choose(const dw_rs2_profile *offered, size_t count, const dw_rs2_request *request,
                        dw_rs2_profile chosen[DW_STREAM_COUNT], dw_error *error);

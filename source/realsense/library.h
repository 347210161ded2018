/* The part of librealsense's C interface that we use. It is declared here, and loaded when a source
 * needs it, so that a build made without librealsense works once that is installed. A test compares
 * every declaration with librealsense's own headers. */
#pragma once

#include "depthwire.h"

typedef struct rs2_context rs2_context;
typedef struct rs2_device_list rs2_device_list;
typedef struct rs2_device rs2_device;
typedef struct rs2_sensor_list rs2_sensor_list;
typedef struct rs2_sensor rs2_sensor;
typedef struct rs2_stream_profile_list rs2_stream_profile_list;
typedef struct rs2_stream_profile rs2_stream_profile;
typedef struct rs2_frame rs2_frame;
typedef struct rs2_error rs2_error;
typedef struct rs2_log_message rs2_log_message;

#ifndef RS2_API_VERSION
typedef struct rs2_intrinsics {
    int width, height;
    float ppx, ppy, fx, fy;
    unsigned model;
    float coeffs[5];
} rs2_intrinsics;

typedef struct rs2_extrinsics {
    float rotation[9]; /* by columns */
    float translation[3];
} rs2_extrinsics;
#endif

// clang-format off
#define DW_RS2_CONSTANTS(X)                                                                        \
    X(CAMERA_INFO_NAME, 0) X(CAMERA_INFO_SERIAL_NUMBER, 1)                                         \
    X(STREAM_DEPTH, 1) X(STREAM_COLOR, 2) X(STREAM_INFRARED, 3)                                    \
    X(FORMAT_Z16, 1) X(FORMAT_YUYV, 4) X(FORMAT_RGB8, 5) X(FORMAT_BGR8, 6) X(FORMAT_RGBA8, 7)      \
    X(FORMAT_BGRA8, 8) X(FORMAT_Y8, 9) X(FORMAT_UYVY, 14)                                          \
    X(DISTORTION_MODIFIED_BROWN_CONRADY, 1) X(DISTORTION_INVERSE_BROWN_CONRADY, 2)                 \
    X(DISTORTION_FTHETA, 3) X(DISTORTION_BROWN_CONRADY, 4) X(DISTORTION_KANNALA_BRANDT4, 5)        \
    X(TIMESTAMP_DOMAIN_HARDWARE_CLOCK, 0) X(PLAYBACK_STATUS_STOPPED, 3)                           \
    X(FRAME_METADATA_TIME_OF_ARRIVAL, 7) X(LOG_SEVERITY_ERROR, 3)

/* Each `unsigned` is one of its enumerations. */
#define DW_RS2_CALLS(X)                                                                            \
    X(int, get_api_version, rs2_error **)                                                          \
    X(const char *, get_error_message, const rs2_error *)                                          \
    X(void, free_error, rs2_error *)                                                               \
    X(void, log_to_callback, unsigned, void (*)(unsigned, const rs2_log_message *, void *),        \
      void *, rs2_error **)                                                                        \
    X(const char *, stream_to_string, unsigned)                                                    \
    X(const char *, format_to_string, unsigned)                                                    \
    X(rs2_context *, create_context, int, rs2_error **)                                            \
    X(void, context_remove_device, rs2_context *, const char *, rs2_error **)                      \
    X(rs2_device *, context_add_device, rs2_context *, const char *, rs2_error **)                 \
    X(rs2_device_list *, query_devices, const rs2_context *, rs2_error **)                         \
    X(int, get_device_count, const rs2_device_list *, rs2_error **)                                \
    X(void, delete_device_list, rs2_device_list *)                                                 \
    X(rs2_device *, create_device, const rs2_device_list *, int, rs2_error **)                     \
    X(void, delete_device, rs2_device *)                                                           \
    X(const char *, get_device_info, const rs2_device *, unsigned, rs2_error **)                   \
    X(rs2_sensor_list *, query_sensors, const rs2_device *, rs2_error **)                          \
    X(int, get_sensors_count, const rs2_sensor_list *, rs2_error **)                               \
    X(void, delete_sensor_list, rs2_sensor_list *)                                                 \
    X(rs2_sensor *, create_sensor, const rs2_sensor_list *, int, rs2_error **)                     \
    X(void, delete_sensor, rs2_sensor *)                                                           \
    X(float, get_depth_scale, rs2_sensor *, rs2_error **)                                          \
    X(void, open_multiple, rs2_sensor *, const rs2_stream_profile **, int, rs2_error **)           \
    X(void, close, const rs2_sensor *, rs2_error **)                                               \
    X(void, start, const rs2_sensor *, void (*)(rs2_frame *, void *), void *, rs2_error **)        \
    X(void, stop, const rs2_sensor *, rs2_error **)                                                \
    X(rs2_stream_profile_list *, get_stream_profiles, rs2_sensor *, rs2_error **)                  \
    X(int, get_stream_profiles_count, const rs2_stream_profile_list *, rs2_error **)               \
    X(void, delete_stream_profiles_list, rs2_stream_profile_list *)                                \
    X(const rs2_stream_profile *, get_stream_profile, const rs2_stream_profile_list *, int,        \
      rs2_error **)                                                                                \
    X(void, get_stream_profile_data, const rs2_stream_profile *, unsigned *, unsigned *, int *,    \
      int *, int *, rs2_error **)                                                                  \
    X(void, get_video_stream_resolution, const rs2_stream_profile *, int *, int *, rs2_error **)   \
    X(int, is_stream_profile_default, const rs2_stream_profile *, rs2_error **)                    \
    X(void, get_video_stream_intrinsics, const rs2_stream_profile *, rs2_intrinsics *,             \
      rs2_error **)                                                                                \
    X(void, get_extrinsics, const rs2_stream_profile *, const rs2_stream_profile *,                \
      rs2_extrinsics *, rs2_error **)                                                              \
    X(const rs2_stream_profile *, get_frame_stream_profile, const rs2_frame *, rs2_error **)       \
    X(const void *, get_frame_data, const rs2_frame *, rs2_error **)                               \
    X(int, get_frame_data_size, const rs2_frame *, rs2_error **)                                   \
    X(int, get_frame_width, const rs2_frame *, rs2_error **)                                       \
    X(int, get_frame_height, const rs2_frame *, rs2_error **)                                      \
    X(int, get_frame_stride_in_bytes, const rs2_frame *, rs2_error **)                             \
    X(unsigned long long, get_frame_number, const rs2_frame *, rs2_error **)                       \
    X(double, get_frame_timestamp, const rs2_frame *, rs2_error **)                                \
    X(unsigned, get_frame_timestamp_domain, const rs2_frame *, rs2_error **)                       \
    X(long long, get_frame_metadata, const rs2_frame *, unsigned, rs2_error **)                    \
    X(void, release_frame, rs2_frame *)                                                            \
    X(void, playback_device_set_real_time, const rs2_device *, int, rs2_error **)                  \
    X(void, playback_device_pause, const rs2_device *, rs2_error **)                               \
    X(void, playback_device_resume, const rs2_device *, rs2_error **)                              \
    X(unsigned, playback_device_get_current_status, const rs2_device *, rs2_error **)              \
    X(unsigned long long, playback_get_duration, const rs2_device *, rs2_error **)                 \
    X(unsigned long long, playback_get_position, const rs2_device *, rs2_error **)
// clang-format on

#define DW_RS2_CONSTANT(name, value) DW_RS2_##name = (value),
enum { DW_RS2_CONSTANTS(DW_RS2_CONSTANT) };

typedef struct dw_rs2_library {
#define DW_RS2_MEMBER(type, name, ...) type (*(name))(__VA_ARGS__);
    DW_RS2_CALLS(DW_RS2_MEMBER)
    int version; /* 25605 is 2.56.5 */
    /* They last as long as the process, since closing one takes up to 2 s. There are two because a
     * bag counts as a camera in its context. */
    rs2_context *cameras, *bags;
} dw_rs2_library;

/* Filled in once dw_rs2_load has succeeded. */
extern dw_rs2_library dw_rs2;

/* Loads the file that DEPTHWIRE_REALSENSE names, or else the one that the system finds. */
dw_status dw_rs2_load(dw_error *error);

/* Maps the file that DEPTHWIRE_REALSENSE names, if any. It may bring a newer C++ library than the
 * system's, and cannot once DDS or a graphics driver has loaded that one. */
void dw_rs2_preload(void);

/* How many errors librealsense has logged in this process; -1 if it was built with no log. */
int64_t dw_rs2_errors_logged(void);

/* DW_OK if `failure` is NULL. Otherwise frees it, and gives `status` with "cannot ACTION: WHY". */
dw_status dw_rs2_check(rs2_error *failure, dw_status status, const char *action, dw_error *error);

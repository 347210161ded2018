/* libfreenect, which is loaded when a Kinect is first opened. */
#pragma once

#include <libfreenect.h>
#include <libfreenect_registration.h>
#include <libusb.h>

#include "depthwire.h"

// clang-format off
#define DW_FREENECT_CALLS(X)                                                                       \
    X(init) X(shutdown) X(set_log_level) X(set_log_callback) X(select_subdevices) X(num_devices)   \
    X(open_device) X(close_device) X(set_user) X(get_user) X(process_events_timeout)               \
    X(find_depth_mode) X(set_depth_mode) X(set_depth_callback) X(set_depth_buffer)                 \
    X(find_video_mode) X(set_video_mode) X(set_video_callback) X(set_video_buffer)                 \
    X(start_depth) X(stop_depth) X(start_video) X(stop_video)                                      \
    X(update_tilt_state) X(get_tilt_state) X(set_tilt_degs) X(set_led)

/* Never call these if the library is fakenect. */
#define DW_FREENECT_HARDWARE_CALLS(X)                                                              \
    X(list_device_attributes) X(free_device_attributes) X(enabled_subdevices)                      \
    X(copy_registration) X(destroy_registration)

/* Those of the libusb that it uses; likewise not for fakenect. */
#define DW_LIBUSB_CALLS(X)                                                                         \
    X(init) X(exit) X(get_device_list) X(free_device_list) X(get_device_descriptor) X(open)        \
    X(close) X(kernel_driver_active) X(claim_interface) X(release_interface)                       \
    X(interrupt_event_handler)
// clang-format on

typedef struct dw_freenect_library {
#define DW_FREENECT_MEMBER(name) __typeof__(freenect_##name) *name;
    DW_FREENECT_CALLS(DW_FREENECT_MEMBER)
    DW_FREENECT_HARDWARE_CALLS(DW_FREENECT_MEMBER)
    struct {
#define DW_LIBUSB_MEMBER(name) __typeof__(libusb_##name) *name;
        DW_LIBUSB_CALLS(DW_LIBUSB_MEMBER)
    } usb;
    bool is_fake; /* it is fakenect, which plays a dump */
} dw_freenect_library;

/* Filled in once dw_freenect_load has succeeded. */
extern dw_freenect_library dw_freenect;

dw_status dw_freenect_load(dw_error *error);

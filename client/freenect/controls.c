/* Tilt and the LED, and the parts of a Kinect that no source carries. */
#include <libfreenect_audio.h>

#include "client/freenect/context.h"
#include "common/base/util.h"

#define STANDARD_GRAVITY 9.80665
#define TILT_STEPS_PER_DEGREE 2.0
#define LED_ALSO_BLINK_GREEN 5

/* libfreenect takes orders for a motor that was not selected, and drops them. */
static bool ignores_motor(const freenect_device *device) {
    return !(device->context->subdevices & FREENECT_DEVICE_MOTOR) || !device->camera.source;
}

/* Most programs set the motor at their start and go on regardless, so it is no error in the log. */
static int motor_result(freenect_device *device, dw_status status, const dw_error *error) {
    if (status != DW_ERROR_UNSUPPORTED)
        return dw_freenect_result(device, status, error);
    dw_freenect_log(device->context, FREENECT_LOG_NOTICE, error->message);
    return -1;
}

int freenect_set_tilt_degs(freenect_device *dev, double angle) {
    angle = DW_CLAMP(angle, -DW_MAX_TILT_DEGREES, DW_MAX_TILT_DEGREES);
    dw_error error;
    dw_status status = DW_OK;
    dw_fair_lock_take(&dev->context->lock);
    if (!ignores_motor(dev)) {
        status = dw_source_tilt(dev->camera.source, angle, &error);
        if (status == DW_OK)
            dev->tilt.tilt_angle = (int8_t)(angle * TILT_STEPS_PER_DEGREE);
    }
    dw_fair_lock_leave(&dev->context->lock);
    return motor_result(dev, status, &error);
}

int freenect_set_led(freenect_device *dev, freenect_led_options option) {
    dw_led led = (int)option == LED_ALSO_BLINK_GREEN ? DW_LED_BLINK_GREEN : (dw_led)option;
    dw_error error;
    dw_fair_lock_take(&dev->context->lock);
    dw_status status = ignores_motor(dev) ? DW_OK : dw_source_led(dev->camera.source, led, &error);
    dw_fair_lock_leave(&dev->context->lock);
    return motor_result(dev, status, &error);
}

/* The accelerometer is not carried. It reads zero, as libfreenect's does without the motor. */
int freenect_update_tilt_state(freenect_device *dev) {
    (void)dev;
    return 0;
}

freenect_raw_tilt_state *freenect_get_tilt_state(freenect_device *dev) {
    return &dev->tilt;
}

double freenect_get_tilt_degs(freenect_raw_tilt_state *state) {
    return state->tilt_angle / TILT_STEPS_PER_DEGREE;
}

freenect_tilt_status_code freenect_get_tilt_status(freenect_raw_tilt_state *state) {
    return state->tilt_status;
}

void freenect_get_mks_accel(freenect_raw_tilt_state *state, double *x, double *y, double *z) {
    const double per_count = STANDARD_GRAVITY / FREENECT_COUNTS_PER_G;
    *x = state->accelerometer_x * per_count;
    *y = state->accelerometer_y * per_count;
    *z = state->accelerometer_z * per_count;
}

/* ---- Not carried ---- */

int freenect_set_flag(freenect_device *dev, freenect_flag flag, freenect_flag_value value) {
    bool on_by_default = flag == FREENECT_AUTO_EXPOSURE || flag == FREENECT_AUTO_WHITE_BALANCE;
    if (on_by_default == (value == FREENECT_ON))
        return 0;
    return dw_freenect_fail(dev, "a camera that may be shared keeps its exposure, white balance, "
                                 "mirroring and near mode");
}

int freenect_get_ir_brightness(freenect_device *dev) {
    return dw_freenect_fail(dev, "the projector's brightness is not carried");
}

int freenect_set_ir_brightness(freenect_device *dev, uint16_t brightness) {
    (void)brightness;
    return freenect_get_ir_brightness(dev);
}

/* libfreenect has these two from version 0.7 on. */
int freenect_get_exposure(freenect_device *dev, int *time_us);
int freenect_set_exposure(freenect_device *dev, int time_us);

int freenect_get_exposure(freenect_device *dev, int *time_us) {
    (void)time_us;
    return dw_freenect_fail(dev, "the exposure time is not carried");
}

int freenect_set_exposure(freenect_device *dev, int time_us) {
    return freenect_get_exposure(dev, &time_us);
}

int freenect_start_audio(freenect_device *dev) {
    return dw_freenect_fail(dev, "audio is not carried");
}

int freenect_stop_audio(freenect_device *dev) {
    (void)dev;
    return -1;
}

void freenect_set_audio_in_callback(freenect_device *dev, freenect_audio_in_cb callback) {
    (void)dev, (void)callback;
}

void freenect_set_audio_out_callback(freenect_device *dev, freenect_audio_out_cb callback) {
    (void)dev, (void)callback;
}

void freenect_set_fw_address_nui(freenect_context *ctx, unsigned char *fw_ptr, unsigned num_bytes) {
    (void)ctx, (void)fw_ptr, (void)num_bytes;
}

void freenect_set_fw_address_k4w(freenect_context *ctx, unsigned char *fw_ptr, unsigned num_bytes) {
    (void)ctx, (void)fw_ptr, (void)num_bytes;
}

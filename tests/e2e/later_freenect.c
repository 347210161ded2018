/* Preloaded, it makes libfreenect 0.5 fail as later versions do: they refuse to open a camera whose
 * audio device is asked for and has no firmware, where 0.5 only logs that. */
#include <dlfcn.h>
#include <libfreenect.h>
#include <stdbool.h>
#include <string.h>

#define ORIGINAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static freenect_log_cb callers_log;
static bool lacks_firmware;

static void on_log(freenect_context *context, freenect_loglevel level, const char *message) {
    lacks_firmware |= strstr(message, "upload_firmware failed") != NULL;
    callers_log(context, level, message);
}

int freenect_init(freenect_context **ctx, freenect_usb_context *usb_ctx) {
    lacks_firmware = false;
    return ORIGINAL(freenect_init)(ctx, usb_ctx);
}

void freenect_set_log_callback(freenect_context *ctx, freenect_log_cb cb) {
    callers_log = cb;
    ORIGINAL(freenect_set_log_callback)(ctx, on_log);
}

int freenect_open_device(freenect_context *ctx, freenect_device **dev, int index) {
    int result = ORIGINAL(freenect_open_device)(ctx, dev, index);
    if (result < 0 || !lacks_firmware)
        return result;
    freenect_close_device(*dev);
    return -1;
}

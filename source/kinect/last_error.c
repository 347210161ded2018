#include "source/kinect/last_error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[160];

static void on_log(freenect_context *context, freenect_loglevel level, const char *message) {
    (void)context, (void)level;
    /* After the cause it says of each part that is not open that "it is not disabled". */
    if (!strstr(message, "not disabled") && !dw_kinect_stream_was_refused())
        snprintf(last_error, sizeof last_error, "%.*s", (int)strcspn(message, "\n"), message);
}

void dw_kinect_errors_watch(freenect_context *context) {
    dw_freenect.set_log_level(context, FREENECT_LOG_WARNING);
    dw_freenect.set_log_callback(context, on_log);
}

void dw_kinect_error_clear(void) {
    last_error[0] = '\0';
}

const char *dw_kinect_error_text(void) {
    return last_error;
}

bool dw_kinect_error_is(int code, const char *name) {
    const char *cause = strrchr(last_error, ':');
    return cause && (strtol(cause + 1, NULL, 10) == code || strstr(cause, name));
}

bool dw_kinect_stream_was_refused(void) {
    return strstr(last_error, "submit isochronous transfer 0:");
}

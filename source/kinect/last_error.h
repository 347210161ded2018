/* libfreenect 0.5 returns -1 for every failure to open and 0 for a failure to start, and gives the
 * cause only to its log. This keeps the last one for each thread, since the log's callback has no
 * pointer of ours. */
#pragma once

#include "source/kinect/library.h"

/* Takes over the context's log. */
void dw_kinect_errors_watch(freenect_context *context);

void dw_kinect_error_clear(void);
/* Empty if there has been none. */
const char *dw_kinect_error_text(void);

/* Whether it ends in this code of libusb's, as a number or by name. */
#define DW_KINECT_ERROR_IS(code) dw_kinect_error_is(code, #code)
bool dw_kinect_error_is(int code, const char *name);

/* Whether USB took none of a stream's transfers. */
bool dw_kinect_stream_was_refused(void);

#pragma once

#include "depthwire.h"

/* Fills `error`, if there is one, with a one-line message: the cause, then the remedy. Whatever
 * follows "token=" is hidden. */
void dw_error_set(dw_error *error, dw_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same as an expression whose value is `status`. A macro, so that analysers see that value. */
#define dw_fail(error, status, ...) (dw_error_set(error, status, __VA_ARGS__), (status))
#define dw_fail_memory(error) dw_fail(error, DW_ERROR_MEMORY, "out of memory")

/* "cannot ACTION PATH: REASON" for an errno value, with the status that fits it. */
dw_status dw_fail_errno(dw_error *error, int code, const char *action, const char *path);

/* Puts "PREFIX: " before the message. */
void dw_error_prefix(dw_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns from the calling function unless `call` gives DW_OK. */
#define DW_TRY(call)                                                                               \
    do {                                                                                           \
        dw_status tried_ = (call);                                                                 \
        if (tried_ != DW_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

#include "common/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"

/* A mistyped link passes for a path or an option, and errors end up in logs and bug reports. */
static void hide_tokens(char *text) {
    static const char key[] = "token=";
    for (; *text; text++) {
        if (strncasecmp(text, key, sizeof key - 1) != 0)
            continue;
        char *token = text + sizeof key - 1;
        memset(token, '*', strcspn(token, ",;:'\" "));
    }
}

void dw_error_set(dw_error *error, dw_status status, const char *format, ...) {
    if (!error)
        return;
    /* Formatted apart, so that the old message may be one of the arguments. */
    dw_error fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    dw_text_make_printable(fresh.message, strlen(fresh.message));
    hide_tokens(fresh.message);
    *error = fresh;
}

static dw_status status_of_errno(int code) {
    switch (code) {
    case ENOENT:
        return DW_ERROR_NOT_FOUND;
    case EACCES:
    case EPERM:
        return DW_ERROR_DENIED;
    case ENOMEM:
        return DW_ERROR_MEMORY;
    default:
        return DW_ERROR_IO;
    }
}

dw_status dw_fail_errno(dw_error *error, int code, const char *action, const char *path) {
    dw_status status = status_of_errno(code);
    const char *remedy = status == DW_ERROR_NOT_FOUND ? "; check the path"
                         : status == DW_ERROR_DENIED  ? "; check its owner and mode"
                         : code == ENOSPC             ? "; free some space"
                                                      : "";
    return dw_fail(error, status, "cannot %s %s: %s%s", action, path, strerror(code), remedy);
}

void dw_error_prefix(dw_error *error, const char *format, ...) {
    if (!error)
        return;
    char prefix[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    dw_error_set(error, error->status, "%s: %s", prefix, error->message);
}

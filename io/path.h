#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

/* In any letter case. The extension has its dot: ".dwr". */
static inline bool dw_path_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

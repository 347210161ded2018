/* The sites, beside the server's own, whose pages may use it. */
#pragma once

#include "depthwire.h"

#define DW_ORIGIN_CAPACITY 320

/* Each as a browser writes it in its Origin header, with a space before and after. All zero is
 * none. */
typedef struct dw_origins {
    char list[4096];
} dw_origins;

/* Adds to a dw_origins those of `text`, between commas or blanks. As in an address that was copied,
 * each may have any letter case, its default port and a last slash. */
dw_status dw_origins_add(const char *text, void *origins, dw_error *error);

bool dw_origins_include(const dw_origins *origins, const char *origin);

/* The files of the browser viewer, built into the server. */
#pragma once

#include <stddef.h>

typedef struct dw_web_body {
    const char *bytes;
    size_t size;
} dw_web_body;

typedef struct dw_web_asset {
    const char *path; /* as it is requested: "/", "/page.js" */
    const char *content_type;
    dw_web_body plain, gzipped;
} dw_web_asset;

/* Ends with a row that has no path. */
extern const dw_web_asset dw_web_assets[];

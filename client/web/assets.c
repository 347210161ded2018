#include "server/http/assets.h"

#include "client/web/files.h"

#define ASSET(path, content_type, array)                                                           \
    { path, content_type, (const unsigned char *)(array), sizeof(array) - 1 }
#define SCRIPT(name) ASSET("/" #name ".js", "text/javascript; charset=utf-8", name##_js)

const dw_web_asset dw_web_assets[] = {
    ASSET("/", "text/html; charset=utf-8", index_html),
    ASSET("/page.css", "text/css; charset=utf-8", page_css),
    ASSET("/icon.svg", "image/svg+xml", icon_svg),
    ASSET("/depthwire.wasm", "application/wasm", depthwire_wasm),
    SCRIPT(camera),
    SCRIPT(color),
    SCRIPT(connection),
    SCRIPT(depthwire),
    SCRIPT(frames),
    SCRIPT(gpu),
    SCRIPT(input),
    SCRIPT(labels),
    SCRIPT(link),
    SCRIPT(outbox),
    SCRIPT(page),
    SCRIPT(session),
    SCRIPT(thread),
    SCRIPT(wasm),
    SCRIPT(worker),
    {NULL},
};

/* No list of origins lets in a page that has none, and normalising never lengthens a list. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "server/http/origins.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[2 * sizeof(dw_origins)];
    dw_origins origins, again;
    snprintf(text, sizeof text, "http://%.*s", (int)size, data);
    if (dw_origins_parse(text, &origins, NULL) != DW_OK)
        return 0;
    assert(!dw_origins_include(&origins, "") && !dw_origins_include(&origins, "null"));
    if (dw_origins_parse(origins.list, &again, NULL) == DW_OK)
        assert(strlen(again.list) <= strlen(origins.list));
    return 0;
}

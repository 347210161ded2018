/* No list of origins lets in a page that has none, and normalising never lengthens a list. */
#include <stdio.h>

#include "server/http/origins.h"
#include "tests/fuzz/fuzz.h"

void make_seeds(void) {
    seed_text("https://Example.org:443/,http://localhost:8080, http://[::1]:80");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[2 * sizeof(dw_origins)];
    dw_origins origins = {0}, again = {0};
    snprintf(text, sizeof text, "%.*s", (int)size, data);
    if (dw_origins_add(text, &origins, NULL) != DW_OK)
        return 0;
    require(!dw_origins_include(&origins, "") && !dw_origins_include(&origins, "null"));
    if (dw_origins_add(origins.list, &again, NULL) == DW_OK)
        require(strlen(again.list) <= strlen(origins.list));
    return 0;
}

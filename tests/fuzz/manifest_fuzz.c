/* The list of files that an earlier export left. */
#include <stdlib.h>
#include <string.h>

#include "sink/export/manifest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dw_manifest manifest = {0};
    char *text = strndup((const char *)data, size);
    bool named = strstr(text, "a.png");
    if (dw_manifest_parse(&manifest, text, NULL) == DW_OK &&
        dw_manifest_lists(&manifest, "a.png", (dw_fingerprint){1, 2}) && !named)
        abort();
    dw_manifest_close(&manifest);
    return 0;
}

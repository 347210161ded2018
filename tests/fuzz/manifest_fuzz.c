/* The list of files that an earlier export left. */
#include "sink/export/manifest.h"
#include "tests/fuzz/fuzz.h"

void make_seeds(void) {
    seed_text("1 2 a.png\r\n- - depth.u16\n3 ffffffff a.png\n7 1a2b rgb/1.png\n9 cut");
}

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

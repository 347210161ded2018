/* Whatever parses as a chain or a codec must spell out to a text that parses to itself. */
#include <stdlib.h>
#include <string.h>

#include "common/pipeline/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const char *filter, const char *codec) {
    dw_pipeline first, second;
    dw_error error;
    if (dw_pipeline_make(DW_COLOR, filter, codec, &first, &error) != DW_OK)
        return;
    if (dw_pipeline_make(DW_COLOR, first.filter, first.codec, &second, &error) != DW_OK ||
        !dw_pipeline_equal(&first, &second))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    check(text, "none");
    check("none", text);
    free(text);
    return 0;
}

/* Whatever parses as a chain or a codec must spell out to a text that parses to itself. */
#include "common/codec/codec.h"
#include "common/filter/stage.h"
#include "common/pipeline/profile.h"
#include "tests/fuzz/fuzz.h"

static void seed_table(const dw_syntax *const *table) {
    for (; *table; table++) {
        char text[256] = "";
        dw_setting setting = {*table};
        for (unsigned i = 0; i < dw_syntax_option_count(*table); i++)
            setting.values[i] = (*table)->options[i].fallback;
        dw_setting_append(&setting, text, sizeof text);
        seed_text(text);
    }
}

void make_seeds(void) {
    seed_table(dw_stage_table);
    seed_table(dw_codec_table);
    seed_text(" Median : radius = 2 , within:percent=0.5,dwt:wavelet=haar");
}

static void check(dw_stream stream, const char *filter, const char *codec) {
    dw_pipeline first, second;
    dw_error error;
    if (dw_pipeline_make(stream, filter, codec, &first, &error) != DW_OK)
        return;
    require(dw_pipeline_make(stream, first.filter, first.codec, &second, &error) == DW_OK &&
            dw_pipeline_equal(&first, &second));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    for (dw_stream stream = DW_DEPTH; stream <= DW_COLOR; stream++) {
        check(stream, text, "none");
        check(stream, "none", text);
    }
    free(text);
    return 0;
}

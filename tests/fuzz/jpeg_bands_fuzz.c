/* Any bytes are surveyed as a JPEG file. Where they have bands, each cut has the bands asked for.
 */
#include "common/codec/jpeg_bands.h"
#include "tests/fuzz/fuzz.h"

void make_seeds(void) {
    seed_jpeg("jpeg");
    seed_jpeg("jpeg:chroma=444");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dw_jpeg_survey whole, part;
    dw_jpeg_survey_file((dw_jpeg_file){data, size}, &whole);
    for (unsigned first = 0; first < whole.bands; first++) {
        dw_jpeg_file cut = dw_jpeg_cut(&whole, first, whole.bands, 1);
        dw_jpeg_survey_file(cut, &part);
        if (part.bands != whole.bands - first)
            abort();
        free((void *)cut.bytes);
    }
    return 0;
}

/* Floating-point depth, as NumPy, TIFF and EXR files hold it, into 16 bits. */
#include "common/base/util.h"
#include "io/image_file/formats.h"

/* 65535 is a hole to some programs. */
#define FARTHEST (UINT16_MAX - 1)

void dw_floats_to_depth(const float *values, size_t count, uint16_t *depth,
                        dw_float_depth *floats) {
    float scale = (float)floats->scale;
    uint32_t readings = 0, too_far = 0;
    for (size_t i = 0; i < count; i++) {
        float units = values[i] * scale + 0.5F;
        /* Each comparison is false for NaN. */
        bool reading = (values[i] > 0) & (values[i] <= __FLT_MAX__), fits = units < FARTHEST + 1;
        readings += reading;
        too_far += reading & !fits;
        depth[i] = (uint16_t)(int32_t)((reading & fits) ? DW_MAX(units, 1.0F) : 0.0F);
    }
    floats->found = true;
    floats->readings += readings;
    floats->too_far += too_far;
}

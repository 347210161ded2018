#include "common/geometry/kinect_registration.h"

#include <math.h>

#include "common/geometry/geometry_kernels.h"

static void fill_readings(uint32_t *readings, const dw_kinect_parameters *kinect,
                          const uint16_t *units, uint32_t units_per_metre) {
    for (unsigned value = 0; value < DW_DEPTH_VALUES; value++) {
        unsigned millimetres = units[value] * 1000 / units_per_metre;
        if (millimetres == 0 || millimetres >= DW_KINECT_MAX_MILLIMETRES)
            continue;
        int32_t shift = dw_kinect_shift(kinect, millimetres);
        if (shift > INT16_MIN && shift <= INT16_MAX)
            readings[value] = (uint32_t)shift << DW_READING_VALUE_BITS | units[value];
    }
}

static void fill_places(uint32_t *place, const dw_kinect_parameters *kinect) {
    for (unsigned y = 0; y < DW_KINECT_HEIGHT; y++) {
        int32_t row[DW_KINECT_WIDTH][2];
        dw_kinect_warp_row(kinect, y, row);
        for (unsigned x = 0; x < DW_KINECT_WIDTH; x++) {
            uint32_t down = (uint32_t)row[x][1] - kinect->start_lines;
            *place++ = down < DW_KINECT_HEIGHT ? down << DW_PLACE_COLUMN_BITS | row[x][0]
                                               : DW_KINECT_OUTSIDE;
        }
    }
}

void dw_kinect_registration_init(dw_kinect_registration *tables, const dw_kinect_parameters *kinect,
                                 const uint16_t *units, uint32_t units_per_metre) {
    fill_readings(tables->readings, kinect, units, units_per_metre);
    fill_places(tables->places, kinect);
}

void dw_kinect_project(const dw_kinect_registration *tables, const uint16_t *depth, float scale,
                       float *pixels) {
    for (size_t i = 0; i < DW_KINECT_PIXELS; i++, pixels += 2) {
        int32_t reading = (int32_t)tables->readings[depth[i]], place = (int32_t)tables->places[i];
        int32_t column = place & DW_PLACE_COLUMN_MASK;
        float across = (float)(column + (reading >> DW_READING_VALUE_BITS)) / DW_KINECT_SUBPIXELS;
        float down = (float)(place >> DW_PLACE_COLUMN_BITS) + 0.5F;
        bool seen = reading && column != DW_KINECT_OUTSIDE;
        pixels[0] = seen ? across * scale - 0.5F : NAN;
        pixels[1] = seen ? down * scale - 0.5F : NAN;
    }
}

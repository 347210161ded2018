/* The calibration in libfreenect's form, and its two helpers that use it. */
#include <stdlib.h>
#include <string.h>

#include "client/freenect/context.h"
#include "common/base/util.h"
#include "common/geometry/kinect.h"

#define NOWHERE (-1)

_Static_assert(sizeof(freenect_reg_info) == sizeof dw_kinect_nominal.registration,
               "the terms are copied as they are");

int freenect_destroy_registration(freenect_registration *reg) {
    free(reg->raw_to_mm_shift);
    free(reg->depth_to_rgb_shift);
    free(reg->registration_table);
    reg->raw_to_mm_shift = NULL;
    reg->depth_to_rgb_shift = NULL;
    reg->registration_table = NULL;
    return 0;
}

freenect_registration freenect_copy_registration(freenect_device *dev) {
    const dw_kinect_parameters *kinect = &dev->kinect;
    freenect_registration copy = {
        .reg_pad_info = {kinect->start_lines, kinect->end_lines, kinect->cropping_lines},
        .zero_plane_info = {kinect->emitter_distance, kinect->color_distance,
                            kinect->reference_distance, kinect->reference_pixel_size},
        .const_shift = kinect->const_shift,
        .raw_to_mm_shift = calloc(FREENECT_DEPTH_RAW_MAX_VALUE, sizeof(uint16_t)),
        .depth_to_rgb_shift = calloc(FREENECT_DEPTH_MM_MAX_VALUE, sizeof(int32_t)),
        .registration_table = calloc(DW_KINECT_PIXELS, sizeof *copy.registration_table),
    };
    memcpy(&copy.reg_info, kinect->registration, sizeof copy.reg_info);
    if (!copy.raw_to_mm_shift || !copy.depth_to_rgb_shift || !copy.registration_table) {
        freenect_destroy_registration(&copy);
        return copy;
    }
    for (unsigned raw = 0; raw < FREENECT_DEPTH_RAW_MAX_VALUE; raw++)
        copy.raw_to_mm_shift[raw] = dw_kinect_millimetres(kinect, raw);
    for (unsigned mm = 0; mm < FREENECT_DEPTH_MM_MAX_VALUE; mm++)
        copy.depth_to_rgb_shift[mm] = dw_kinect_shift(kinect, mm);
    for (unsigned y = 0; y < DW_KINECT_HEIGHT; y++)
        dw_kinect_warp_row(kinect, y, copy.registration_table + y * DW_KINECT_WIDTH);
    return copy;
}

void freenect_camera_to_world(freenect_device *dev, int cx, int cy, int wz, double *wx,
                              double *wy) {
    *wx = (cx - dev->lens.cx) * wz / dev->lens.fx;
    *wy = (cy - dev->lens.cy) * wz / dev->lens.fy;
}

/* The colour pixel that shows a depth pixel. libfreenect, too, counts start_lines by the height. */
static int32_t place_of(const freenect_device *device, int32_t index, unsigned millimetres) {
    if (millimetres == FREENECT_DEPTH_MM_NO_VALUE || millimetres >= FREENECT_DEPTH_MM_MAX_VALUE)
        return NOWHERE;
    if (device->registered)
        return index;
    const freenect_registration *tables = &device->tables;
    int64_t x =
        ((int64_t)tables->registration_table[index][0] + tables->depth_to_rgb_shift[millimetres]) /
        DW_KINECT_SUBPIXELS;
    int64_t place = (int64_t)tables->registration_table[index][1] * DW_KINECT_WIDTH + x -
                    tables->reg_pad_info.start_lines * DW_KINECT_HEIGHT;
    return x >= 0 && x < DW_KINECT_WIDTH && place >= 0 && place < DW_KINECT_PIXELS ? (int32_t)place
                                                                                   : NOWHERE;
}

static bool build_tables(freenect_device *device) {
    static pthread_mutex_t building = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&building);
    if (!device->tables.registration_table)
        device->tables = freenect_copy_registration(device);
    pthread_mutex_unlock(&building);
    return device->tables.registration_table != NULL;
}

/* A depth pixel that the colour camera cannot see, for a nearer one in the way, is black. */
void freenect_map_rgb_to_depth(freenect_device *dev, uint16_t *depth_mm, uint8_t *rgb_raw,
                               uint8_t *rgb_registered) {
    memset(rgb_registered, 0, 3 * DW_KINECT_PIXELS);
    uint16_t *nearest = build_tables(dev) ? malloc(DW_KINECT_PIXELS * sizeof *nearest) : NULL;
    if (!nearest) {
        dw_freenect_fail(dev, "out of memory");
        return;
    }
    memset(nearest, UINT8_MAX, DW_KINECT_PIXELS * sizeof *nearest);
    for (int32_t i = 0, place; i < DW_KINECT_PIXELS; i++)
        if ((place = place_of(dev, i, depth_mm[i])) != NOWHERE)
            nearest[place] = DW_MIN(nearest[place], depth_mm[i]);
    for (int32_t i = 0, place; i < DW_KINECT_PIXELS; i++)
        if ((place = place_of(dev, i, depth_mm[i])) != NOWHERE && nearest[place] == depth_mm[i])
            memcpy(rgb_registered + 3 * i, rgb_raw + 3 * place, 3);
    free(nearest);
}

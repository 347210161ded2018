#include "common/image/yuyv.h"

#define ONE (1 << DW_YUV_FRACTION_BITS)

/* A library's own number, which has `bits` after the point, in our fixed point. */
#define FIXED(number, bits) ((number) * (ONE >> (bits)))

/* clang-format off */
const dw_yuv_formula dw_yuv_formulas[DW_YUV_RULE_COUNT] = {
    [DW_YUV_REALSENSE] = {
        0, FIXED(298, 8), FIXED(128 - 16 * 298, 8), 0, FIXED(1, 8),
        {409}, {-100}, {-208}, {516}},
    [DW_YUV_REALSENSE_X86] = {
        0, FIXED(298, 8), FIXED(-16 * 298, 8), 8, ONE,
        {409}, {-100, 255}, {-208, 255}, {516}},
    [DW_YUV_OPENCV] = {
        16, 1220542, ONE / 2 - 16 * 1220542, 0, 1,
        {1673527}, {-409993}, {-852492}, {2116026}},
    [DW_YUV_LIBYUV] = {
        0, 1220557, 64 - FIXED(1160, 6), 0, FIXED(1, 6),
        {102}, {-25}, {-52}, {128}},
    [DW_YUV_FFMPEG_PACKED] = {
        0, FIXED(76309, 16), FIXED(-1304898, 16), 16, FIXED(76309, 16),
        {89830, 29440}, {-22049, 61312}, {-45756, 41472}, {113537, 49280}},
    [DW_YUV_FFMPEG_PLANAR] = {
        0, FIXED(9539, 13), FIXED(-16 * 9539, 13), 13, ONE,
        {13075}, {-3209}, {-6660}, {16525}},
    [DW_YUV_LIBJPEG] = {
        0, ONE, ONE / 2, 0, FIXED(1, 16),
        {91881}, {-22554}, {-46802}, {116130}},
};
/* clang-format on */

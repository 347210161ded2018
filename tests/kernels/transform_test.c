/* The DCT and the wavelets against published numbers, their definitions and each other. */
#include <math.h>
#include <string.h>

#include "common/base/buffer.h"
#include "tests/kernels/check.h"
#include "tools/bench/transform/dct_double.h"
#include "tools/bench/transform/filter_bank.h"
#include "tools/bench/transform/wavelet_image.h"

/* The worked example of the TC-DCT project. */
static const double example[8][8] = {
    {49, 143, 154, 122, 195, 130, 148, 24}, {108, 107, 54, 64, 242, 246, 73, 167},
    {174, 207, 28, 120, 89, 87, 150, 205},  {104, 82, 77, 120, 200, 249, 96, 121},
    {9, 250, 243, 204, 253, 9, 100, 233},   {116, 155, 170, 230, 18, 243, 142, 64},
    {68, 42, 57, 29, 1, 207, 234, 106},     {34, 56, 98, 106, 177, 194, 227, 186},
};

static const double example_dct[8][8] = {
    {1049.500, -149.537, -67.955, 40.747, -65.000, -64.563, -21.642, -42.673},
    {10.651, 96.141, -33.225, 50.615, 81.797, -120.872, -29.143, 30.648},
    {-76.726, -99.670, -2.712, 103.694, -69.179, 56.328, 11.108, 52.924},
    {10.731, 114.142, -112.968, -93.274, -95.186, 45.639, 0.669, -4.690},
    {48.750, -10.624, -140.618, -89.078, 35.250, -74.794, -44.852, 116.873},
    {-105.789, -10.778, 50.536, 105.910, -81.370, 119.240, 19.944, -32.342},
    {43.417, 93.648, 20.358, -57.351, -15.452, 80.069, -55.038, -63.178},
    {-2.803, 29.420, 91.698, -163.144, 21.393, -35.917, -128.542, 70.893},
};

/* Two levels of its top left 7x6 from PyWavelets 1.1.1: haar in mode "symmetric", and bior2.2 and
 * bior4.4 in mode "reflect", without the coefficients that only mirror others. */
static const double example_wavelets[DW_WAVELET_FAMILY_COUNT][6][7] = {
    {{428.25, 593.00, 58.75, 126.00, -46.50, 11.00, 30.50},
     {688.50, 503.50, -158.50, 19.50, -5.50, -67.50, -23.50},
     {-27.75, 34.50, -52.25, 59.50, -140.00, -10.50, 9.50},
     {-11.50, 79.00, -81.50, 75.00, -47.50, 21.00, 34.50},
     {97.50, -24.50, -136.50, 54.00, -27.50, -24.50, 25.50},
     {-6.00, 23.50, 0.50, -42.00, -101.00, 49.50, 234.50}},
    {{280.91, 605.12, 231.53, 98.88, -17.62, 96.75, -21.25},
     {580.24, 585.15, -6.30, 98.79, -63.19, -32.56, -49.12},
     {-107.41, 168.50, -180.78, 112.12, -65.12, 5.81, 34.62},
     {27.38, 71.06, -109.25, 13.25, -23.88, -44.25, 62.75},
     {49.25, 96.19, -72.44, -71.50, -61.75, -13.62, 100.50},
     {-51.00, 56.00, 107.38, -207.25, -56.00, 90.00, 165.25}},
    {{373.39, 585.62, 168.58, 89.89, -47.39, 113.21, -22.15},
     {568.99, 576.91, 5.75, 84.32, -62.65, -20.10, -33.00},
     {2.34, 91.48, -138.66, 94.88, -72.82, 9.85, 16.26},
     {22.22, 59.49, -94.85, -1.45, -14.00, -58.36, 64.14},
     {72.22, 91.57, -77.84, -82.73, -67.40, -26.53, 104.93},
     {-32.90, 72.47, 103.08, -204.65, -79.22, 132.03, 180.38}},
};

static dw_workers *workers_of(unsigned threads) {
    dw_workers *workers;
    CHECK(dw_workers_create(threads, &workers, NULL) == DW_OK);
    return workers;
}

/* ---- DCT ---- */

KERNEL_TEST(dct_matches_the_worked_example) {
    double coefficients[8][8];
    dw_dct_forward((const double *)example, 8, 8, (double *)coefficients, NULL);
    for (int i = 0; i < 64; i++)
        CHECK(fabs(coefficients[i / 8][i % 8] - example_dct[i / 8][i % 8]) <= 0.0005);
}

static double basis(size_t frequency, size_t at) {
    return cos((2 * at + 1) * frequency * M_PI / 16) * (frequency ? 0.5 : sqrt(0.125));
}

static double dct_by_definition(const double *samples, size_t width, size_t height, size_t x,
                                size_t y) {
    double sum = 0;
    for (size_t i = 0; i < 64; i++) {
        size_t row = DW_MIN(y / 8 * 8 + i / 8, height - 1);
        size_t column = DW_MIN(x / 8 * 8 + i % 8, width - 1);
        sum += samples[row * width + column] * basis(y % 8, i / 8) * basis(x % 8, i % 8);
    }
    return sum;
}

static void check_dct(uint32_t width, uint32_t height, unsigned threads) {
    size_t count = (size_t)width * height, stride = DW_ROUND_UP(width, 8);
    size_t padded = stride * DW_ROUND_UP(height, 8);
    double *samples = dw_scratch_create(count * sizeof(double));
    double *coefficients = dw_scratch_create(padded * sizeof(double));
    double *copy = dw_scratch_create(count * sizeof(double));
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++)
        samples[i] = (dw_random(&seed) >> 11) * 0x1p-53 * 255;

    dw_workers *workers = workers_of(threads);
    dw_dct_forward(samples, width, height, coefficients, workers);
    dw_dct_inverse(coefficients, width, height, copy, workers);
    for (size_t i = 0; i < count; i++)
        CHECK(fabs(copy[i] - samples[i]) <= 1e-12);
    for (int trial = 0; trial < 300; trial++) {
        size_t at = dw_random(&seed) % padded;
        double wanted = dct_by_definition(samples, width, height, at % stride, at / stride);
        CHECK(fabs(coefficients[at] - wanted) < 1e-10);
        CHECK_SAME_AS_SCALAR(coefficients + at, sizeof(double));
    }
    dw_workers_destroy(workers);
    dw_scratch_destroy(samples);
    dw_scratch_destroy(coefficients);
    dw_scratch_destroy(copy);
}

KERNEL_TEST(dct_follows_its_definition_and_comes_back) {
    check_dct(1, 1, 1);
    check_dct(7, 30, 3);
    check_dct(131, 17, 1);
    check_dct(2560, 1440, 2);
}

/* ---- Wavelets ---- */

#define MAX_SAMPLES (140 * 140 + 16)

typedef struct wavelet_case {
    dw_wavelet_family family;
    unsigned levels;
    dw_planes size;
    float samples[MAX_SAMPLES], coefficients[MAX_SAMPLES], copy[MAX_SAMPLES];
} wavelet_case;

static void lift_both_ways(wavelet_case *test, bool scaled, unsigned threads) {
    dw_workers *workers = workers_of(threads);
    dw_wavelet *wavelet = dw_wavelet_create(test->family, test->levels, &test->size, workers);
    dw_wavelet_forward(wavelet, test->size.width, test->samples, test->coefficients, scaled);
    dw_wavelet_inverse(wavelet, test->size.width, test->coefficients, test->copy, scaled);
    dw_wavelet_destroy(wavelet);
    dw_workers_destroy(workers);
}

/* Samples are scaled up, so that 5/3's rounding is lost in the digits not compared. */
KERNEL_TEST(wavelets_match_pywavelets) {
    static wavelet_case test = {.levels = 2, .size = {7, 6, 1}};
    for (int i = 0; i < 42; i++)
        test.samples[i] = example[i / 7][i % 7] * 1024;
    for (test.family = 0; test.family < DW_WAVELET_FAMILY_COUNT; test.family++) {
        lift_both_ways(&test, true, 1);
        for (int i = 0; i < 42; i++)
            CHECK(fabs(test.coefficients[i] / 1024 - example_wavelets[test.family][i / 7][i % 7]) <
                  0.01);
    }
}

static size_t draw_case(wavelet_case *test, uint64_t *seed) {
    uint32_t most = dw_random(seed) % 2 ? 140 : 6;
    test->size = (dw_planes){1 + dw_random(seed) % most, 1 + dw_random(seed) % most, 1};
    test->levels = 1 + dw_random(seed) % 5;
    size_t count = (size_t)test->size.width * test->size.height;
    for (size_t i = 0; i < count; i++)
        test->samples[i] = dw_random(seed) % 65536;
    return count;
}

KERNEL_TEST(lifting_equals_the_filter_bank) {
    static wavelet_case test;
    static float convolved[MAX_SAMPLES], restored[MAX_SAMPLES];
    uint64_t seed = 1;
    for (unsigned trial = 0; trial < 60; trial++) {
        size_t count = draw_case(&test, &seed);
        test.family = trial % DW_WAVELET_FAMILY_COUNT;
        lift_both_ways(&test, true, 1 + trial % 4);
        CHECK_SAME_AS_SCALAR(test.coefficients, count * sizeof(float));

        dw_workers *workers = workers_of(1 + trial % 2);
        dw_filter_bank *bank = dw_filter_bank_create(test.family, test.levels, test.size.width,
                                                     test.size.height, workers);
        dw_filter_bank_forward(bank, test.samples, convolved);
        dw_filter_bank_inverse(bank, convolved, restored);
        dw_filter_bank_destroy(bank);
        dw_workers_destroy(workers);

        /* Rounding moves a sample by up to 1 in each level, and the gains double that. */
        bool rounded = test.family == DW_WAVELET_CDF53;
        float allowed = (rounded ? 1 + test.levels : 0.1F) * (1 << test.levels);
        for (size_t i = 0; i < count; i++) {
            CHECK(fabsf(test.coefficients[i] - convolved[i]) <= allowed);
            CHECK(fabsf(restored[i] - test.samples[i]) < 0.25F);
            CHECK(rounded || fabsf(test.copy[i] - test.samples[i]) < 0.25F);
        }
    }
}

/* The reversible transform of JPEG 2000, on one line. */
static void lift_integers(float *line, int stride, int length) {
    int x[140];
    for (int i = 0; i < length; i++)
        x[i] = (int)line[i * stride];
    for (int i = 1; i < length; i += 2)
        x[i] -= (x[i - 1] + x[i + 1 < length ? i + 1 : i - 1]) >> 1;
    for (int i = 0; length > 1 && i < length; i += 2)
        x[i] += (x[i > 0 ? i - 1 : 1] + x[i + 1 < length ? i + 1 : i - 1] + 2) >> 2;
    for (int i = 0; i < length; i++)
        line[(i / 2 + i % 2 * ((length + 1) / 2)) * stride] = x[i];
}

KERNEL_TEST(cdf53_is_the_integer_transform_and_comes_back_exactly) {
    static wavelet_case test = {DW_WAVELET_CDF53};
    uint64_t seed = 2;
    for (unsigned trial = 0; trial < 60; trial++) {
        size_t count = draw_case(&test, &seed), stride = test.size.width;
        lift_both_ways(&test, false, 1 + trial % 4);
        for (size_t i = 0; i < count; i++)
            CHECK(test.copy[i] == test.samples[i]);

        for (unsigned level = 0; level < test.levels; level++) {
            int width = dw_wavelet_side(test.size.width, level);
            int height = dw_wavelet_side(test.size.height, level);
            for (int x = 0; x < width; x++)
                lift_integers(test.samples + x, stride, height);
            for (int y = 0; y < height; y++)
                lift_integers(test.samples + y * stride, 1, width);
        }
        for (size_t i = 0; i < count; i++)
            CHECK(test.coefficients[i] == test.samples[i]);
    }
}

/* Runs pipelines on the CPU and on the GPU side by side, and fails at the first byte that differs.
 *
 *   gpu-equality median|dwt|rle|large TRIALS
 *
 * It needs no test framework, so that it can be carried to any machine with a GPU. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/gpu/gpu.h"
#include "common/image/image.h"
#include "common/pipeline/encoder.h"
#include "common/pipeline/profile.h"

enum { CPU, GPU, SIDES };

typedef struct trial {
    dw_format format;
    char filter[128];
    const char *codec;
    unsigned frames;
    unsigned damaged_copies; /* of each packet */

    unsigned frame;
    dw_encoder *encoders[SIDES];
    dw_decoder *decoders[SIDES];
} trial;

static dw_device *devices[SIDES];
static dw_pool *pool;
static dw_error error;
static uint64_t seed = 1;
static unsigned ran_on_gpu, frames_compared, refusals;

static void require(const trial *test, bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "%s: %s %ux%u, %s + %s, frame %u. %s\n", what,
            dw_pixel_name(test->format.pixel), test->format.width, test->format.height,
            test->filter, test->codec, test->frame, error.message);
    exit(1);
}

static unsigned below(unsigned limit) {
    return dw_random(&seed) % limit;
}

/* ---- Scenes ---- */

/* Slopes, a moving box, holes of both markers that come and go, and a little noise. Every fourth
 * frame has a band of pure noise, and every seventh is nothing else. */
static unsigned sample_at(const dw_format *format, size_t x, size_t y, unsigned frame) {
    if (frame % 7 == 5 || (frame % 4 == 2 && y % 16 < 3))
        return below(65536);
    bool box = (x + 2 * frame) % 40 < 13 && y % 30 > 9;
    unsigned level = 300 + (x + 2 * y) % 900 / 3 + (box ? 330 : 0) + (below(4) ? 0 : below(7));
    if (!dw_pixel_is_depth(format->pixel))
        return level;
    if (((x + frame / 2) / 11 + y / 9 * 3) % 7 == 0 || below(90) == 0)
        return format->pixel == DW_PIXEL_METRIC && y % 5 == 0 ? UINT16_MAX : format->hole;
    return format->pixel == DW_PIXEL_METRIC ? level * level / 40 : level;
}

static dw_image draw(const trial *test) {
    dw_image image;
    uint8_t *pixels = dw_image_take(&image, pool, &test->format);
    require(test, pixels, "no memory");
    bool depth = dw_pixel_is_depth(test->format.pixel);
    size_t across = dw_format_size(&test->format) / test->format.height / (depth ? 2 : 1);
    for (size_t i = 0; i < across * test->format.height; i++) {
        unsigned value = sample_at(&test->format, i % across, i / across, test->frame);
        if (depth)
            dw_store16(pixels + 2 * i, value);
        else
            pixels[i] = value;
    }
    image.device_time_ns = test->frame * DW_NS_PER_SECOND / 30;
    return image;
}

static dw_format format_of(unsigned kind, uint32_t width, uint32_t height) {
    static const dw_format kinds[] = {
        {DW_PIXEL_DISPARITY, .hole = DW_DISPARITY_HOLE},
        {DW_PIXEL_METRIC, .units_per_metre = 1000},
        {DW_PIXEL_RGB},
        {DW_PIXEL_METRIC, .units_per_metre = 5000, .hole = UINT16_MAX},
        {DW_PIXEL_GRAY},
        {DW_PIXEL_BAYER},
        {DW_PIXEL_YUYV},
    };
    dw_format format = kinds[kind % DW_COUNT(kinds)];
    format.width = format.pixel == DW_PIXEL_YUYV ? DW_ROUND_UP(width, 2) : width;
    format.height = height;
    return format;
}

/* Tiny, odd, or of whole vectors on several levels. */
static dw_format random_format(unsigned kind) {
    unsigned shape = below(4), unit = shape == 0 ? 8 : 1, most = shape == 1 ? 9 : 100 / unit;
    uint32_t width = unit * (1 + below(most));
    return format_of(kind, width, unit * (1 + below(most)));
}

/* ---- Comparing ---- */

static void require_same(const trial *test, dw_packet packets[SIDES], const char *what) {
    require(test,
            packets[CPU].size == packets[GPU].size &&
                memcmp(packets[CPU].data, packets[GPU].data, packets[CPU].size) == 0,
            what);
}

static dw_status decode_on_both(const trial *test, const dw_packet *packet) {
    dw_image images[SIDES];
    dw_status statuses[SIDES];
    for (int side = 0; side < SIDES; side++)
        statuses[side] = dw_decoder_decode(test->decoders[side], packet, &images[side], &error);
    require(test, statuses[CPU] == statuses[GPU], "only one side refused a packet");
    require(test,
            statuses[CPU] != DW_OK || memcmp(images[CPU].pixels, images[GPU].pixels,
                                             dw_format_size(&images[CPU].format)) == 0,
            "pictures differ");
    for (int side = 0; side < SIDES; side++)
        dw_image_release(&images[side]);
    return statuses[CPU];
}

/* Damage often leaves a valid packet, and then gives a stage's inverse values that no encoder does.
 */
static void decode_damaged(const trial *test, const dw_packet *key) {
    dw_packet copy = *key;
    copy.buffer = dw_pool_take(pool, key->size);
    uint8_t *bytes = memcpy(dw_buffer_data(copy.buffer), key->data, key->size);
    copy.data = bytes;
    for (unsigned changes = 1 + below(3); changes > 0; changes--) {
        size_t at = below(below(2) ? key->size : DW_MIN(key->size, 64));
        bytes[at] ^= below(2) ? 1U << below(8) : below(256);
    }
    refusals += decode_on_both(test, &copy) != DW_OK;
    dw_packet_release(&copy);
}

/* The decoders go on from the rekeyed packet, as those of a client that joins do. */
static void compare_keys(const trial *test, const dw_packet *packet) {
    static const dw_image_needs needs = {.packet = DW_ALL_STREAMS, .key = DW_ALL_STREAMS};
    dw_packet keys[SIDES], relayed[SIDES];
    for (int side = 0; side < SIDES; side++) {
        dw_image image = {0};
        require(test,
                dw_encoder_rekey(test->encoders[side], &keys[side], &error) == DW_OK &&
                    dw_decoder_take(test->decoders[side], packet, needs, DW_DEPTH, &image,
                                    &error) == DW_OK,
                "no key");
        relayed[side] = dw_packet_share(&image.coded->key);
        dw_image_release(&image);
    }
    require_same(test, keys, "key packets differ");
    require_same(test, relayed, "a decoder's key packets differ");
    for (unsigned i = 0; i < test->damaged_copies; i++)
        decode_damaged(test, &keys[CPU]);
    require(test, decode_on_both(test, &keys[CPU]) == DW_OK, "a key packet was refused");
    for (int side = 0; side < SIDES; side++) {
        dw_packet_release(&keys[side]);
        dw_packet_release(&relayed[side]);
    }
}

static void compare_frame(const trial *test) {
    dw_image image = draw(test);
    dw_packet packets[SIDES];
    for (int side = 0; side < SIDES; side++)
        require(test,
                dw_encoder_encode(test->encoders[side], &image, false, &packets[side], &error) ==
                    DW_OK,
                "cannot encode");
    require_same(test, packets, "packets differ");
    if (test->frame % 4 == 1)
        compare_keys(test, &packets[CPU]);
    else
        require(test, decode_on_both(test, &packets[CPU]) == DW_OK, "a packet was refused");
    for (int side = 0; side < SIDES; side++)
        dw_packet_release(&packets[side]);
    dw_image_release(&image);
    frames_compared++;
}

static void compare(trial *test) {
    dw_pipeline pipeline;
    ran_on_gpu = 0;
    require(test,
            dw_pipeline_make(dw_pixel_stream(test->format.pixel), test->filter, test->codec,
                             &pipeline, &error) == DW_OK,
            "no such pipeline");
    for (int side = 0; side < SIDES; side++) {
        dw_device_use(devices[side]);
        require(test,
                dw_encoder_create(&(dw_stream_info){test->format}, &pipeline, 30, NULL,
                                  &test->encoders[side], &error) == DW_OK &&
                    dw_decoder_create(dw_encoder_output(test->encoders[side]), NULL,
                                      &test->decoders[side], &error) == DW_OK,
                "cannot set up");
    }
    for (test->frame = 0; test->frame < test->frames; test->frame++)
        compare_frame(test);
    require(test, ran_on_gpu > 0, "nothing ran on the GPU");
    for (int side = 0; side < SIDES; side++) {
        dw_decoder_destroy(test->decoders[side]);
        dw_encoder_destroy(test->encoders[side]);
    }
}

/* ---- Suites: each makes its nth trial ---- */

static trial median_trial(unsigned n) {
    trial test = {random_format(n), .codec = n % 3 ? "rle" : "lz4", .frames = n < 2 ? 100 : 7};
    if (n % 8 == 7)
        test.format = format_of(n / 8, 517, 331);
    unsigned radius = n % 5 == 4 ? 255 : 1 + below(4);
    snprintf(test.filter, sizeof test.filter, "median:radius=%u:refresh=0.%u:noise=%u", radius,
             n % 4, n % 2 * 10);
    return test;
}

static trial dwt_trial(unsigned n) {
    static const char *const wavelets[] = {"haar", "cdf53", "cdf97"};
    static const char *const before[] = {"", "median,", "", "dct:quality=80,", ""};
    static const char *const after[] = {"", "", ",median", ",dither:bits=4"};
    trial test = {random_format(n), .codec = below(2) ? "rle" : "none", .frames = n < 2 ? 40 : 7,
                  .damaged_copies = 2};
    unsigned levels = 1 + below(8), quality = 1 + below(99), threshold = below(2) * 9;
    unsigned drop = below(3) ? 0 : below(levels + 1), tolerance = 1 + below(6);
    snprintf(test.filter, sizeof test.filter,
             "%sdwt:wavelet=%s:levels=%u:quality=%u:threshold=%u:drop=%u:tolerance=%u%s",
             before[n % 5], wavelets[n % 3], levels, quality, threshold, drop, tolerance,
             after[n % 4]);
    return test;
}

static trial rle_trial(unsigned n) {
    trial test = {random_format(n), "none", "rle", .frames = 7, .damaged_copies = 12};
    if (n % 8 == 7)
        test = (trial){format_of(n / 8, 643, 257), "none", "rle", .frames = 7, .damaged_copies = 2};
    return test;
}

/* From this size on, the GPU uses images in place. The later trials are for real GPUs. */
static trial large_trial(unsigned n) {
    static const uint32_t sizes[][2] = {{1031, 1021}, {4096, 4096}, {4095, 4093}, {1920, 1080}};
    static const char *const filters[] = {"median:radius=2", "dwt:wavelet=cdf97:quality=60",
                                          "dwt:quality=60"};
    const uint32_t *size = sizes[n % DW_COUNT(sizes)];
    trial test = {format_of(n, size[0], size[1]), .codec = "rle", .frames = 2};
    snprintf(test.filter, sizeof test.filter, "%s", filters[n % DW_COUNT(filters)]);
    return test;
}

static void count_placed(const char *name, bool on_gpu) {
    (void)name;
    ran_on_gpu += on_gpu;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        trial (*make)(unsigned n);
    } suites[] = {
        {"median", median_trial}, {"dwt", dwt_trial}, {"rle", rle_trial}, {"large", large_trial}};
    size_t suite = 0;
    while (argc == 3 && suite < DW_COUNT(suites) && strcmp(argv[1], suites[suite].name) != 0)
        suite++;
    dw_gpu *gpu;
    if (argc != 3 || suite == DW_COUNT(suites) || dw_gpu_open(&gpu, &error) != DW_OK) {
        fprintf(stderr, "usage: gpu-equality median|dwt|rle|large TRIALS\n%s\n", error.message);
        return 2;
    }
    devices[GPU] = dw_gpu_device(gpu);
    devices[GPU]->on_placed = count_placed;
    pool = dw_pool_create();
    for (unsigned n = 0; n < strtoul(argv[2], NULL, 10); n++) {
        trial test = suites[suite].make(n);
        compare(&test);
    }
    printf("%u frames are equal on %s, and both refused %u damaged packets\n", frames_compared,
           devices[GPU]->name, refusals);
    dw_pool_destroy(pool);
    dw_gpu_close(gpu);
    return 0;
}

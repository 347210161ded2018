/* Every codec but native, and the median filter, as a stream uses them. */
#include <criterion/criterion.h>
#include <math.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/codec/codec.h"
#include "common/codec/jpeg_bands.h"
#include "common/image/image.h"
#include "common/pipeline/encoder.h"
#include "common/pipeline/profile.h"
#include "config.h"
#include "tools/bench/fidelity.h"

#if DW_HAVE_JPEG
#include <turbojpeg.h>
#endif

static const char *const exact_codecs[] = {"none", "rle", "lz4", "zlib"};

static dw_pool *pool;
static dw_workers *workers;
static dw_error error;

static void set_up(void) {
    pool = dw_pool_create();
    cr_assert_eq(dw_workers_create(3, &workers, NULL), DW_OK);
}

static void tear_down(void) {
    dw_workers_destroy(workers);
    dw_pool_destroy(pool);
}

TestSuite(simple_codecs, .init = set_up, .fini = tear_down);

#define OK(call) cr_assert_eq(call, DW_OK, "%s", error.message)

typedef struct ends {
    dw_encoder *encoder;
    dw_decoder *decoder;
    dw_packet packet; /* the last one sent */
    dw_image image;   /* the last one received */
} ends;

static ends open_ends(const dw_format *format, const char *filter, const char *codec,
                      dw_workers *threads) {
    ends both = {0};
    dw_pipeline pipeline;
    OK(dw_pipeline_make(dw_pixel_stream(format->pixel), filter, codec, &pipeline, &error));
    OK(dw_encoder_create(&(dw_stream_info){*format}, &pipeline, 30, threads, &both.encoder,
                         &error));
    OK(dw_decoder_create(dw_encoder_output(both.encoder), threads, &both.decoder, &error));
    return both;
}

static void close_ends(ends *both) {
    dw_packet_release(&both->packet);
    dw_image_release(&both->image);
    dw_encoder_destroy(both->encoder);
    dw_decoder_destroy(both->decoder);
}

static void deliver(ends *both, const dw_image *image) {
    dw_packet_release(&both->packet);
    dw_image_release(&both->image);
    OK(dw_encoder_encode(both->encoder, image, false, &both->packet, &error));
    OK(dw_decoder_decode(both->decoder, &both->packet, &both->image, &error));
}

/* A slope that drifts from frame to frame, with up to `jitter` added and, in depth, some holes. */
static dw_image make_image(const dw_format *format, unsigned frame, unsigned jitter) {
    dw_image image;
    void *pixels = dw_image_take(&image, pool, format);
    image.device_time_ns = frame * DW_NS_PER_SECOND / 10;
    uint64_t random = frame;
    unsigned channels = dw_pixel_channels(format->pixel);
    for (size_t i = 0; i < (size_t)format->width * format->height * channels; i++) {
        size_t x = i / channels % format->width, y = i / channels / format->width;
        uint64_t draw = dw_random(&random);
        unsigned value = 20 + (x + y) / 16 + frame + i % channels * 30 + draw % (jitter + 1);
        if (dw_pixel_is_depth(format->pixel))
            ((uint16_t *)pixels)[i] = draw >> 58 ? 600 + value : format->hole;
        else
            ((uint8_t *)pixels)[i] = value;
    }
    return image;
}

static bool same_pixels(const dw_image *a, const dw_image *b) {
    return memcmp(a->pixels, b->pixels, dw_format_size(&a->format)) == 0;
}

static void check_threads_agree(const dw_format *format, const char *filter, const char *codec) {
    ends alone = open_ends(format, filter, codec, NULL);
    ends shared = open_ends(format, filter, codec, workers);
    int32_t max_error = dw_encoder_output(alone.encoder)->max_error;
    for (unsigned frame = 0; frame < 3; frame++) {
        dw_image image = make_image(format, frame, 2);
        deliver(&alone, &image);
        deliver(&shared, &image);
        cr_assert_eq(alone.packet.size, shared.packet.size);
        cr_assert(memcmp(alone.packet.data, shared.packet.data, alone.packet.size) == 0);
        cr_assert(same_pixels(&alone.image, &shared.image));
        cr_assert(max_error == DW_LOSSY ||
                      bench_is_within(dw_encoder_output(alone.encoder), image.pixels,
                                      shared.image.pixels, dw_format_size(format)),
                  "%s, %s, %ux%u", filter, codec, format->width, format->height);
        dw_image_release(&image);
    }
    close_ends(&alone);
    close_ends(&shared);
}

Test(simple_codecs, any_shape_comes_back_the_same_on_any_number_of_threads) {
    static const dw_format formats[] = {
        {DW_PIXEL_DISPARITY, 1, 1, 0, 2047},
        {DW_PIXEL_METRIC, 409, 211, 1000, 0},
        {DW_PIXEL_RGB, 1, 1},
        {DW_PIXEL_RGB, 331, 173},
        {DW_PIXEL_BAYER, 66, 34},
        {DW_PIXEL_YUYV, 330, 173},
        {DW_PIXEL_GRAY, 3, 4096},
    };
    for (size_t f = 0; f < DW_COUNT(formats); f++) {
        for (size_t c = 0; c < DW_COUNT(exact_codecs); c++) {
            check_threads_agree(&formats[f], "none", exact_codecs[c]);
            check_threads_agree(&formats[f], "median:radius=2:noise=3", exact_codecs[c]);
        }
    }
}

Test(simple_codecs, an_image_large_enough_for_every_thread_comes_back) {
    const dw_format format = {DW_PIXEL_METRIC, 1031, 517, 1000, 0};
    check_threads_agree(&format, "median:radius=2:noise=3", "rle");
    check_threads_agree(&format, "none", "none");
}

Test(simple_codecs, noise_is_sent_with_four_bytes_more_for_each_slice) {
    const dw_format format = {DW_PIXEL_RGB, 331, 173};
    for (size_t c = 0; c < DW_COUNT(exact_codecs); c++) {
        ends both = open_ends(&format, "none", exact_codecs[c], workers);
        for (unsigned frame = 0; frame < 2; frame++) {
            dw_image image = make_image(&format, frame, 255);
            deliver(&both, &image);
            cr_assert(same_pixels(&image, &both.image));
            cr_assert_leq(both.packet.size, dw_format_size(&format) + 2 * 4);
            dw_image_release(&image);
        }
        close_ends(&both);
    }
}

/* The example of proto/simple-codecs.md. Recordings hold such bytes, so they must never change. */
Test(simple_codecs, rle_packets_are_those_of_the_specification) {
    const dw_format format = {DW_PIXEL_METRIC, 5, 2, 1000, 0};
    const uint16_t frames[2][10] = {{7, 7, 7, 0, 0, 0, 0, 0, 0, 300},
                                    {7, 7, 7, 9, 9, 0, 0, 0, 0, 300}};
    const uint8_t packets[2][12] = {{8, 0, 0, 0, 0x09, 0x02, 7, 0, 0, 0, 0x2c, 1},
                                    {8, 0, 0, 0, 0x29, 0x00, 0xff, 0xff, 9, 0, 0xff, 0xff}};
    ends both = open_ends(&format, "none", "rle", NULL);
    for (size_t i = 0; i < 2; i++) {
        dw_image image;
        memcpy(dw_image_take(&image, pool, &format), frames[i], sizeof frames[i]);
        deliver(&both, &image);
        cr_assert_eq(both.packet.size, sizeof packets[i]);
        cr_assert_arr_eq(both.packet.data, packets[i], sizeof packets[i]);
        cr_assert(same_pixels(&image, &both.image));
        dw_image_release(&image);
    }
    close_ends(&both);
}

static void check_cuts_are_refused(const char *codec) {
    const dw_format format = {DW_PIXEL_RGB, 24, 10};
    ends both = open_ends(&format, "none", codec, NULL);
    dw_image image = make_image(&format, 0, 0), back;
    deliver(&both, &image);
    for (dw_packet cut = both.packet; cut.size-- > 0;)
        cr_assert_eq(dw_decoder_decode(both.decoder, &cut, &back, NULL), DW_ERROR_DATA,
                     "%s cut to %zu of %zu", codec, cut.size, both.packet.size);
    OK(dw_decoder_decode(both.decoder, &both.packet, &back, &error));
    cr_assert(same_pixels(&back, &both.image));
    dw_image_release(&back);
    dw_image_release(&image);
    close_ends(&both);
}

Test(simple_codecs, a_cut_packet_is_an_error_and_the_next_key_recovers) {
    for (size_t c = 0; c < DW_COUNT(exact_codecs); c++)
        check_cuts_are_refused(exact_codecs[c]);
}

/* The frames, of ten a second, that a filter wide enough to hold anything lets through. */
static unsigned refreshed_frames(const char *filter, const unsigned *frames, size_t count) {
    const dw_format format = {DW_PIXEL_GRAY, 16, 16};
    ends both = open_ends(&format, filter, "none", NULL);
    unsigned bits = 0;
    for (size_t i = 0; i < count; i++) {
        dw_image image = make_image(&format, frames[i], 0);
        deliver(&both, &image);
        bits |= same_pixels(&image, &both.image) << i;
        dw_image_release(&image);
    }
    close_ends(&both);
    return bits;
}

Test(simple_codecs, the_median_refreshes_by_device_time) {
    const unsigned frames[] = {3, 4, 12, 13, 14, 40, 41, 2};
    cr_assert_eq(refreshed_frames("median:radius=200", frames, 8), 1 | 1 << 3 | 1 << 5 | 1 << 7);
    cr_assert_eq(refreshed_frames("median:radius=200:refresh=0.5", frames, 5), 1 | 1 << 2);
    cr_assert_eq(refreshed_frames("median:radius=200:refresh=0", frames, 8), 1);
}

/* One step of raw disparity, in the whole millimetres that libfreenect would give. */
Test(simple_codecs, radius_1_holds_a_kinects_step_in_millimetres_and_not_three) {
    enum { FIRST = 400, COUNT = 585 }; /* up to 3.3 m; further on, the cap is below a step */
    const dw_format format = {DW_PIXEL_METRIC, COUNT, 1, 1000, 0};
    for (int steps = 1; steps <= 3; steps += 2) {
        ends both = open_ends(&format, "median:radius=1", "none", NULL);
        dw_image images[2];
        for (int frame = 0; frame < 2; frame++) {
            uint16_t *pixels = dw_image_take(&images[frame], pool, &format);
            for (int i = 0; i < COUNT; i++) {
                double shift = ((FIRST + i + frame * steps - 800) / 4.0 - 0.375) * 0.1042;
                pixels[i] = 10 * (120 + shift * 120 / (7.5 - shift));
            }
            deliver(&both, &images[frame]);
        }
        cr_assert(same_pixels(&both.image, &images[steps == 1 ? 0 : 1]));
        dw_image_release(&images[0]);
        dw_image_release(&images[1]);
        close_ends(&both);
    }
}

#if DW_HAVE_JPEG || DW_HAVE_VP8

typedef struct outcome {
    double kilobits_a_second, rms_error;
} outcome;

static outcome stream_lossy(const dw_format *format, const char *codec, unsigned frames,
                            unsigned jitter) {
    ends both = open_ends(format, "none", codec, workers);
    bench_fidelity fidelity = {0};
    size_t bytes = 0;
    for (unsigned frame = 0; frame < frames; frame++) {
        dw_image image = make_image(format, frame, jitter);
        deliver(&both, &image);
        bytes += both.packet.size;
        bench_fidelity_add(&fidelity, format, image.pixels, both.image.pixels);
        dw_image_release(&image);
    }
    close_ends(&both);
    return (outcome){bytes * 8 * 30.0 / frames / 1000,
                     sqrt(fidelity.squared_error / fidelity.samples)};
}

static void check_yuyv_comes_back_as_rgb(const dw_format *format, const char *filter,
                                         const char *codec) {
    check_threads_agree(format, filter, codec);
    ends both = open_ends(format, filter, codec, NULL);
    dw_image image = make_image(format, 60, 0);
    deliver(&both, &image);
    cr_assert_eq(both.image.format.pixel, DW_PIXEL_RGB);
    uint8_t *rgb = malloc(dw_format_size(&both.image.format));
    dw_image_to_rgb(&image, rgb);
    bench_fidelity fidelity = {0};
    bench_fidelity_add(&fidelity, &both.image.format, rgb, both.image.pixels);
    cr_assert_lt(sqrt(fidelity.squared_error / fidelity.samples), 3, "%s, %s", filter, codec);
    free(rgb);
    dw_image_release(&image);
    close_ends(&both);
}

static void check_lossy_shapes(const char *codec) {
    static const dw_format formats[] = {
        {DW_PIXEL_RGB, 1, 1}, {DW_PIXEL_RGB, 331, 173}, {DW_PIXEL_GRAY, 331, 173}};
    for (size_t f = 0; f < DW_COUNT(formats); f++) {
        check_threads_agree(&formats[f], "none", codec);
        double rms_error = stream_lossy(&formats[f], codec, 3, 0).rms_error;
        cr_assert_lt(rms_error, 3, "format %zu: %g", f, rms_error);
    }
    check_threads_agree(&(dw_format){DW_PIXEL_BAYER, 66, 34}, "none", codec);
    check_yuyv_comes_back_as_rgb(&(dw_format){DW_PIXEL_YUYV, 2, 1}, "none", codec);
    check_yuyv_comes_back_as_rgb(&(dw_format){DW_PIXEL_YUYV, 330, 173}, "none", codec);
    check_yuyv_comes_back_as_rgb(&(dw_format){DW_PIXEL_YUYV, 66, 34}, "median", codec);
}

static void check_another_size_is_refused(const char *codec) {
    const dw_format large = {DW_PIXEL_RGB, 64, 48}, small = {DW_PIXEL_RGB, 32, 48};
    ends sender = open_ends(&large, "none", codec, NULL);
    ends receiver = open_ends(&small, "none", codec, NULL);
    dw_image image = make_image(&large, 0, 0), back;
    deliver(&sender, &image);
    cr_assert_eq(dw_decoder_decode(receiver.decoder, &sender.packet, &back, NULL), DW_ERROR_DATA);
    dw_image_release(&image);
    close_ends(&sender);
    close_ends(&receiver);
}

/* NULL pixels if the packet is refused. */
static dw_image try_decoding(dw_decoder *decoder, const dw_packet *packet) {
    dw_image image;
    dw_status status = dw_decoder_decode(decoder, packet, &image, &error);
    cr_assert(status == DW_OK || status == DW_ERROR_DATA, "%s", error.message);
    return image;
}

/* Both libraries keep state through an error, so the same two decoders meet many. */
static void check_damage_after_damage(const dw_format *format, const char *codec) {
    ends alone = open_ends(format, "none", codec, NULL);
    ends shared = open_ends(format, "none", codec, workers);
    dw_image image = make_image(format, 0, 8);
    deliver(&alone, &image);
    uint64_t random = 1;
    unsigned refused = 0;
    for (unsigned round = 0; round < 200; round++) {
        size_t reach = round % 2 ? alone.packet.size : DW_MIN(alone.packet.size, 640U >> round % 8);
        uint8_t *place = (uint8_t *)alone.packet.data + dw_random(&random) % reach, sound = *place;
        *place = round % 3 ? dw_random(&random) : 0xff;
        dw_image one = try_decoding(alone.decoder, &alone.packet);
        dw_image many = try_decoding(shared.decoder, &alone.packet);
        *place = sound;
        cr_assert(one.pixels ? many.pixels && same_pixels(&one, &many) : !many.pixels, "%u", round);
        refused += !one.pixels;
        dw_image_release(&one);
        dw_image_release(&many);
    }
    cr_assert_gt(refused, 20);
    deliver(&shared, &image);
    cr_assert(same_pixels(&alone.image, &shared.image));
    dw_image_release(&image);
    close_ends(&alone);
    close_ends(&shared);
}

#endif

#if DW_HAVE_JPEG

Test(simple_codecs, jpeg_takes_any_shape_and_refuses_foreign_packets) {
    check_lossy_shapes("jpeg");
    check_yuyv_comes_back_as_rgb(&(dw_format){DW_PIXEL_YUYV, 330, 173}, "none", "jpeg:chroma=444");
    check_yuyv_comes_back_as_rgb(&(dw_format){DW_PIXEL_YUYV, 66, 34}, "dwt:quality=90", "rle");
    check_another_size_is_refused("jpeg");
    check_cuts_are_refused("jpeg");
    check_damage_after_damage(&(dw_format){DW_PIXEL_RGB, 331, 330}, "jpeg");
}

/* The last band may be a single row, and the narrowest images have chroma that is not blended. */
Test(simple_codecs, jpeg_parts_meet_without_a_seam) {
    static const unsigned sides[][2] = {{640, 481}, {640, 82}, {3201, 33}, {4096, 200}, {13, 4096}};
    for (size_t i = 0; i < DW_COUNT(sides); i++) {
        dw_format format = {DW_PIXEL_RGB, sides[i][0], sides[i][1]};
        check_threads_agree(&format, "none", "jpeg:quality=100");
        check_threads_agree(&format, "none", "jpeg:chroma=444");
    }
}

/* If the warning were worded otherwise, each image would be decoded a second time, on one thread.
 */
Test(simple_codecs, a_jpeg_part_that_stops_early_gives_the_expected_warning) {
    const dw_format format = {DW_PIXEL_RGB, 640, 480};
    ends both = open_ends(&format, "none", "jpeg", NULL);
    dw_image image = make_image(&format, 0, 40);
    deliver(&both, &image);
    dw_jpeg_survey survey;
    dw_jpeg_survey_file((dw_jpeg_file){both.packet.data, both.packet.size}, &survey);
    cr_assert(survey.bands == 6 && survey.scans == 1);

    dw_jpeg_file part = dw_jpeg_cut(&survey, 1, 3, 81);
    tjhandle unpacker = tjInitDecompress();
    cr_assert_neq(tjDecompress2(unpacker, part.bytes, part.size, (void *)image.pixels, 0, 0, 0,
                                TJPF_RGB, TJFLAG_STOPONWARNING),
                  0);
    cr_assert(strstr(tjGetErrorStr2(unpacker), DW_JPEG_LEFTOVER_WARNING));
    tjDestroy(unpacker);
    free((void *)part.bytes);
    dw_image_release(&image);
    close_ends(&both);
}

/* A sound progressive file of one grey block, with a scan for each of its first coefficients. */
static size_t write_scans(uint8_t *file, uint8_t count) {
    static const uint8_t start[] = {0xff, 0xd8, 0xff, 0xc2, 0, 11,   8,    0, 8,  0,
                                    8,    1,    1,    0x11, 0, 0xff, 0xdb, 0, 67, 0};
    uint8_t *next = (uint8_t *)memset(mempcpy(file, start, sizeof start), 1, 64) + 64;
    for (uint8_t table = 0; table <= 0x10; table += 0x10)
        next = mempcpy(next, (uint8_t[22]){0xff, 0xc4, 0, 20, table, 1}, 22);
    for (uint8_t i = 0; i < count; i++)
        next = mempcpy(next, (uint8_t[]){0xff, 0xda, 0, 8, 1, 1, 0, i, i, 0, 0x7f}, 11);
    return (uint8_t *)mempcpy(next, "\xff\xd9", 2) - file;
}

Test(simple_codecs, jpeg_refuses_a_packet_of_many_scans) {
    ends both = open_ends(&(dw_format){DW_PIXEL_GRAY, 8, 8}, "none", "jpeg", NULL);
    uint8_t file[512];
    dw_packet packet = {.data = file, .size = write_scans(file, 16), .key = true};
    OK(dw_decoder_decode(both.decoder, &packet, &both.image, &error));
    packet.size = write_scans(file, 17);
    cr_assert(!try_decoding(both.decoder, &packet).pixels && strstr(error.message, "17 scans"));
    close_ends(&both);
}

/* The pattern takes 136 bytes a block, and TurboJPEG allows for 128 and a header. */
Test(simple_codecs, jpeg_keeps_to_its_bound_on_the_hardest_image) {
    const dw_format format = {DW_PIXEL_GRAY, 640, 480};
    const dw_codec_type *type;
    dw_setting setting;
    OK(dw_codec_parse("jpeg", &type, &setting, &error));
    ends both = open_ends(&format, "none", "jpeg:quality=100", workers);
    dw_image image = make_image(&format, 0, 0);
    dw_status status = DW_OK;
    for (unsigned width = 560; status == DW_OK && width <= format.width; width += 8) {
        for (size_t y = 0; y < format.height; y++)
            for (size_t x = 0; x < width; x++)
                ((uint8_t *)image.pixels)[y * format.width + x] =
                    -(0xacd2a3b9e04d3300 >> (y % 8 * 8 + x % 8) & 1);
        status = dw_encoder_encode(both.encoder, &image, true, &both.packet, &error);
        cr_assert_leq(both.packet.size, type->bound(&format));
        dw_packet_release(&both.packet);
    }
    cr_assert(status == DW_ERROR_LIMIT && strstr(error.message, "quality"));
    dw_image_release(&image);
    close_ends(&both);
}

Test(simple_codecs, jpeg_quality_buys_a_closer_picture) {
    const dw_format format = {DW_PIXEL_RGB, 96, 64};
    outcome low = stream_lossy(&format, "jpeg:quality=30", 1, 255);
    outcome high = stream_lossy(&format, "jpeg:quality=100:chroma=444", 1, 255);
    cr_assert_gt(high.kilobits_a_second, 4 * low.kilobits_a_second);
    cr_assert(high.rms_error < 1 && low.rms_error > 10);
}

/* With ten bands, the restart markers' numbers wrap. */
Test(simple_codecs, joined_jpeg_bands_show_the_picture_of_one_plain_file) {
    const dw_format format = {DW_PIXEL_RGB, 1100, 450};
    ends both = open_ends(&format, "none", "jpeg", workers);
    dw_image image = make_image(&format, 0, 40), plain;
    deliver(&both, &image);

    tjhandle packer = tjInitCompress(), unpacker = tjInitDecompress();
    unsigned char *file = NULL;
    unsigned long size = 0;
    cr_assert_eq(tjCompress2(packer, image.pixels, format.width, 0, format.height, TJPF_RGB, &file,
                             &size, TJSAMP_420, 75, TJFLAG_ACCURATEDCT),
                 0);
    cr_assert_eq(tjDecompress2(unpacker, file, size, dw_image_take(&plain, pool, &format), 0, 0, 0,
                               TJPF_RGB, 0),
                 0);
    cr_assert(same_pixels(&plain, &both.image));
    cr_assert_lt(both.packet.size, size + 100);

    tjFree(file);
    tjDestroy(packer);
    tjDestroy(unpacker);
    dw_image_release(&plain);
    dw_image_release(&image);
    close_ends(&both);
}

Test(simple_codecs, jpeg_survives_turbojpegs_environment_variables) {
    setenv("TJ_PROGRESSIVE", "1", 1);
    cr_assert_lt(stream_lossy(&(dw_format){DW_PIXEL_RGB, 331, 173}, "jpeg", 1, 0).rms_error, 3);
}

#endif

#if DW_HAVE_VP8

Test(simple_codecs, vp8_takes_any_shape_and_refuses_foreign_packets) {
    check_lossy_shapes("vp8:bitrate=5000");
    check_another_size_is_refused("vp8");
    check_damage_after_damage(&(dw_format){DW_PIXEL_RGB, 64, 48}, "vp8");
}

Test(simple_codecs, vp8_keeps_to_its_bit_rate) {
    const dw_format format = {DW_PIXEL_RGB, 160, 120};
    cr_assert_float_eq(stream_lossy(&format, "vp8:bitrate=200", 90, 40).kilobits_a_second, 200, 50);
    cr_assert_float_eq(stream_lossy(&format, "vp8:bitrate=800", 90, 40).kilobits_a_second, 800,
                       200);
    cr_assert_lt(stream_lossy(&format, "vp8:bitrate=800:quality=1", 10, 40).kilobits_a_second, 200);
}

Test(simple_codecs, vp8_sends_every_frame_of_noise_at_any_rate) {
    const dw_format format = {DW_PIXEL_RGB, 160, 120};
    cr_assert_gt(stream_lossy(&format, "vp8:bitrate=1", 10, 255).kilobits_a_second, 1);
    outcome best = stream_lossy(&(dw_format){DW_PIXEL_GRAY, 160, 120},
                                "vp8:bitrate=1000000:quality=100", 4, 255);
    cr_assert_lt(best.rms_error, 20);
}

#endif

/* The native codec's layout for carried forms. Recordings hold packets like those in
 * tests/data/sparse.golden, each after its size as four bytes: never make that file again. */
#include "common/codec/native/bands.h"
#include "tests/kernels/check.h"
#include "tests/kernels/native_rig.h"

EMBED_FILE(sparse, "tests/data/sparse.golden");

enum { FIRST_MODE = 4 /* its place in a packet */ };

static native_end open_sender(uint32_t width, uint32_t height, uint32_t sparse_rows) {
    return native_open((dw_codec_setup){
        {DW_PIXEL_METRIC, width, height, 1000}, .steady = true, .sparse_rows = sparse_rows});
}

/* Changes about one word in `rarity` from word `first` on, in clumps, to words of every size. */
static void change(native_end *end, size_t first, unsigned rarity, uint64_t *seed) {
    uint16_t *words = (uint16_t *)native_next_image(end);
    memcpy(words, end->previous, end->image_size);
    size_t width = end->format.width, count = end->image_size / 2;
    for (size_t i = first; i < count; i++) {
        uint64_t random = dw_random(seed);
        if (random % (2 * rarity) > 0 && (words[i] == 0 || random % 4 > 0))
            continue;
        uint16_t word = words[i] && random >> 8 & 1 ? 0 : random >> 48 >> (random >> 12 & 15);
        words[i] = word;
        words[DW_MIN(i + (random >> 16 & 1 ? 1 : width), count - 1)] = word - (random >> 17 & 1);
    }
}

static uint8_t send(native_end *sender, native_end *receiver, bool key) {
    CHECK(native_encode(sender, key));
    CHECK_SAME_AS_SCALAR(sender->packet, sender->size);
    CHECK(native_pass(sender, receiver, key));
    return sender->packet[FIRST_MODE];
}

KERNEL_TEST(sparse_golden_packets_decode) {
    native_end file = open_sender(330, 240, 232), receiver = native_open_decoder(file.format);
    uint64_t seed = 1;
    unsigned frames = 0;
    for (const uint8_t *at = sparse_start; at < sparse_end; at += 4 + file.size) {
        change(&file, 330 * 220, 40, &seed);
        file.size = dw_load32(at);
        memcpy(file.packet, at + 4, file.size);
        CHECK(file.packet[FIRST_MODE] == DW_LAYOUT_SPARSE);
        CHECK(native_pass(&file, &receiver, frames++ == 0));
    }
    CHECK(frames == 3);
    native_close(&file);
    native_close(&receiver);
}

KERNEL_TEST(sparse_bands_come_back_at_any_size) {
    static const uint32_t shapes[][3] = {{1, 250, 200}, {3, 240, 1},     {64, 40, 40},
                                         {65, 30, 20},  {200, 510, 300}, {DW_MAX_SIDE, 3, 2}};
    uint64_t seed = 2;
    for (size_t i = 0; i < DW_COUNT(shapes); i++) {
        native_end sender = open_sender(shapes[i][0], shapes[i][1], shapes[i][2]);
        native_end receiver = native_open_decoder(sender.format);
        for (unsigned frame = 0; frame < 3; frame++) {
            change(&sender, 0, 50, &seed);
            CHECK(send(&sender, &receiver, frame == 0) == DW_LAYOUT_SPARSE);
        }
        native_close(&sender);
        native_close(&receiver);
    }
}

KERNEL_TEST(sparse_runs_may_have_any_length) {
    native_end sender = open_sender(600, 250, 250), receiver = native_open_decoder(sender.format);
    static const size_t places[] = {65534, 65535, 65536, 2 * 65535, 600 * 250 - 1};
    for (size_t i = 0; i < DW_COUNT(places); i++) {
        memset(sender.image, 0, sender.image_size);
        dw_store16(sender.image + 2 * places[i], 7);
        CHECK(send(&sender, &receiver, true) == DW_LAYOUT_SPARSE);
    }
    memcpy(sender.previous, sender.image, sender.image_size);
    send(&sender, &receiver, false);
    CHECK(sender.size < 32);
    native_close(&sender);
    native_close(&receiver);
}

/* The encoder surveys row 6, so it finds the second crowd only as it runs out of room. */
KERNEL_TEST(a_crowded_band_goes_to_skewed_planes_and_back_and_can_be_joined) {
    native_end sender = open_sender(100, 12, 12), early = native_open_decoder(sender.format);
    native_end late = native_open_decoder(sender.format);
    static const size_t crowded_rows[] = {0, 12, 0, 0, 6, 0};
    uint64_t seed = 3;
    for (unsigned frame = 0; frame < DW_COUNT(crowded_rows); frame++) {
        uint16_t *words = (uint16_t *)native_next_image(&sender);
        memcpy(words, sender.previous, sender.image_size);
        words[dw_random(&seed) % 1200] = frame + 1;
        for (size_t i = 0; i < 100 * crowded_rows[frame]; i++)
            words[i] += 1 + i / 50;
        CHECK((send(&sender, &early, frame == 0) == DW_LAYOUT_SPARSE) == !crowded_rows[frame]);
        CHECK(frame == 0 || native_pass(&sender, &late, false));
        CHECK(native_rekey(&sender) && native_pass(&sender, &late, true));
    }
    native_close(&sender);
    native_close(&early);
    native_close(&late);
}

KERNEL_TEST(sparse_damage_is_treated_alike_at_every_level) {
    native_end sender = open_sender(70, 30, 24), receiver = native_open_decoder(sender.format);
    uint64_t seed = 4;
    change(&sender, 0, 30, &seed);
    CHECK(send(&sender, &receiver, true) == DW_LAYOUT_SPARSE);
    for (size_t bit = 8 * FIRST_MODE; bit < 8 * sender.size; bit += bit < 256 ? 1 : 11) {
        sender.packet[bit / 8] ^= 1 << bit % 8;
        dw_status status = native_decode(&receiver, sender.packet, sender.size, true);
        sender.packet[bit / 8] ^= 1 << bit % 8;
        CHECK(status == DW_OK || status == DW_ERROR_DATA || status == DW_ERROR_UNSUPPORTED);
        CHECK_SAME_AS_SCALAR(&status, sizeof status);
        if (status == DW_OK)
            CHECK_SAME_AS_SCALAR(receiver.image, receiver.image_size);
    }
    native_close(&sender);
    native_close(&receiver);
}

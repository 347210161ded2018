/* Whatever the input makes of a scene, a decoder must give it back, and so must one that joins by a
 * rekey packet. */
#include "tests/fuzz/native_input.h"

/* Overwrites a run of the image with one pixel, or with the input itself. */
static void scribble(fuzz_input *input, native_end *sender) {
    size_t pixel = dw_pixel_size(sender->format.pixel);
    size_t at = take_word(input) * pixel % sender->image_size, count = take_byte(input) * pixel;
    bool flat = take_byte(input) % 2;
    for (size_t i = 0; i < count && at + i < sender->image_size; i++)
        sender->image[at + i] =
            flat && i >= pixel ? sender->image[at + i - pixel] : take_byte(input);
}

/* Three frames of each scene. The late decoder joins at the second. */
void make_seeds(void) {
    for (int kind = 0; kind < SCENE_COUNT; kind++) {
        uint8_t same = kind < SCENE_BAYER ? kind : kind - SCENE_BAYER;
        SEED_BYTES(dw_cpu_level(), kind, 0, 0, 0, 0, 0, same, 0, 128, same, 0, 0, same, 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = {data, size};
    scene kind;
    native_end sender = native_open(take_setup(&input, &kind));
    native_end early = native_open_decoder(sender.format),
               late = native_open_decoder(sender.format);
    for (unsigned frame = 0; frame < 4 && (frame == 0 || input.size > 0); frame++) {
        uint8_t plan = take_byte(&input);
        bool key = frame == 0 || plan % 8 == 7;
        kind = take_scene(&input, &sender.format);
        scene_draw(kind, &sender.format, frame + take_byte(&input) % 8, native_next_image(&sender));
        for (unsigned i = 0; i < plan / 8U % 8; i++)
            scribble(&input, &sender);
        if (!native_encode(&sender, key) || !native_pass(&sender, &early, key) ||
            !native_pass(&sender, &late, key))
            abort();
        native_end *giver = plan & 64 ? &sender : &early;
        if (plan & 128 && (!native_rekey(giver) || !native_pass(giver, &late, true)))
            abort();
    }
    native_close(&sender);
    native_close(&early);
    native_close(&late);
    return 0;
}

/* Valid packets, damaged as the input says, must give an error or an image. So must the input
 * itself as a packet. */
#include "tests/fuzz/native_input.h"

static void damage(fuzz_input *input, native_end *sender) {
    size_t at = take_word(input) % sender->size;
    uint8_t change = take_byte(input);
    sender->packet[at] ^= change;
    if (change != 0)
        return;
    /* Cuts the first band short, or the packet. */
    sender->size = DW_MAX(at, 1);
    if (at >= sizeof(uint32_t))
        dw_store32(sender->packet, DW_MIN(dw_load32(sender->packet), at - sizeof(uint32_t)));
}

/* Each scene, unharmed: three frames, of which the second is followed by a key. */
void make_seeds(void) {
    for (int kind = 0; kind < SCENE_COUNT; kind++)
        SEED_BYTES(dw_cpu_level(), kind, 0, 0, 0, 0, 0, 12, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = {data, size};
    scene kind;
    native_end sender = native_open(take_setup(&input, &kind));
    native_end receiver = native_open_decoder(sender.format);
    bool key = true;
    for (unsigned frame = 0; frame < 3 && input.size > 0; frame++) {
        uint8_t plan = take_byte(&input);
        scene_draw(kind, &sender.format, frame + plan / 32, native_next_image(&sender));
        if (!native_encode(&sender, frame == 0) || (key && frame > 0 && !native_rekey(&sender)))
            abort();
        for (unsigned i = 0; i < plan % 4U; i++)
            damage(&input, &sender);
        dw_status status = plan == 255 ? native_decode(&receiver, input.data, input.size, key)
                                       : native_decode(&receiver, sender.packet, sender.size, key);
        if (status != DW_OK && status != DW_ERROR_DATA && status != DW_ERROR_UNSUPPORTED)
            abort();
        if (status == DW_OK && plan & 4 && !native_rekey(&receiver))
            abort();
        key = status != DW_OK || plan & 8;
    }
    native_close(&sender);
    native_close(&receiver);
    return 0;
}

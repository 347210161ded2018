/* Packed layers and conversions, written plainly from proto/native-color.md. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PACKED_MOST_TAPS = 20, PACKED_GROUP = 64 };

typedef struct packed_layer {
    int columns, rows, components;
    int weights[4][PACKED_MOST_TAPS];
    const uint8_t *past; /* by rows, then columns, then components */
    const uint16_t *escapes;
    size_t escape_count;
    /* One step of the coder, with table 0. */
    void (*step)(void *coder, const uint8_t contexts[PACKED_GROUP], uint8_t symbols[PACKED_GROUP]);
    void *coder;
} packed_layer;

int packed_taps(int components, int component);

/* The samples are in the order of `past`. False unless exactly all the escapes were used. */
bool packed_decode(const packed_layer *layer, uint8_t *samples);

/* One pixel, by the variant of layout 9 or 10. */
void packed_convert(int variant, int y, int u, int v, uint8_t rgb[3]);

/* Between numbers and tokens, for kernels. Vectors do the plain tokens; the long ones are then
 * listed, and done one by one. Each `count` is of whole groups, and at most RUN. */
#pragma once

#include "common/codec/native/lanes.h"
#include "common/codec/native/masks.h"
#include "common/codec/native/tokens.h"

enum { RUN = DW_SKEWED_LANES };

typedef struct number_run {
    _Alignas(LANES) uint8_t low[RUN];
    uint8_t high[RUN];
} number_run;

DW_INLINE void store_numbers(number_run *run, unsigned at, pairs numbers) {
    vu8_store(run->low + at, numbers.low);
    vu8_store(run->high + at, numbers.high);
}

DW_INLINE pairs load_numbers(const number_run *run, unsigned at) {
    return (pairs){vu8_load(run->low + at), vu8_load(run->high + at)};
}

/* All long tokens come out as the first of them. */
DW_INLINE vu8 rough_tokens(pairs numbers) {
    vu8 first_long = vu8_splat(DW_PLAIN_TOKENS);
    return pick(equal_to(numbers.high, 0), vu8_min(numbers.low, first_long), first_long);
}

/* The tokens that have extra bits. */
DW_INLINE flags is_long(vu8 tokens) {
    return not_below(vu8_splat(DW_NUMBER_TOKENS - 1 - DW_PLAIN_TOKENS), tokens - DW_PLAIN_TOKENS);
}

/* Returns the end of the list, which must have room for a group more than `count`. */
DW_INLINE uint8_t *list_long_tokens(const uint8_t *tokens, unsigned count, uint8_t *list) {
#if defined(DW_ISA_AVX512)
    for (unsigned first = 0; first < count; first += DW_GROUP) {
        flags which = is_long(vu8_load(tokens + first));
        vu8 places = vu8_lane_numbers() + (uint8_t)first;
        vu8_store(list, (vu8)_mm512_maskz_compress_epi8(which, (__m512i)places));
        list += __builtin_popcountll(which);
    }
#else
    uint8_t bits[RUN / 8];
    for (unsigned first = 0; first < count; first += DW_GROUP) {
        flags which[PARTS];
        EACH (part, PARTS)
            which[part] = is_long(vu8_load(tokens + first + part * LANES));
        dw_store64(bits + first / 8, group_bits(which));
    }
    uint64_t eight_firsts = 0;
    for (const uint8_t *group = bits; group < bits + count / 8; group += 8)
        EACH (i, 8) {
            uint8_t eight = group[i];
            dw_store64(list, dw_masked_lanes[eight] + eight_firsts);
            list += dw_masked_counts[eight];
            eight_firsts += UINT64_MAX / UINT8_MAX * 8;
        }
#endif
    return list;
}

/* Writes the extra bits, and makes the rough tokens right. Inlined, these two run out of
 * registers. */
static __attribute__((noinline, unused)) void
put_long_numbers(const number_run *numbers, unsigned count, uint8_t *tokens, dw_bit_writer *saved) {
    uint8_t list[RUN + DW_GROUP];
    dw_bit_writer bits = *saved;
    for (const uint8_t *at = list, *end = list_long_tokens(tokens, count, list); at < end; at++) {
        size_t place = *at;
        tokens[place] = dw_put_long_number(&bits, numbers->low[place] | numbers->high[place] << 8);
    }
    *saved = bits;
}

static __attribute__((noinline, unused)) void
take_numbers(const uint8_t *tokens, unsigned count, dw_bit_reader *saved, number_run *numbers) {
    for (unsigned i = 0; i < count; i += LANES) {
        vu8 own = vu8_load(tokens + i);
        store_numbers(numbers, i,
                      (pairs){only_where(not_below(vu8_splat(DW_PLAIN_TOKENS), own), own)});
    }
    uint8_t list[RUN + DW_GROUP];
    dw_bit_reader bits = *saved;
    for (const uint8_t *at = list, *end = list_long_tokens(tokens, count, list); at < end; at++) {
        size_t place = *at;
        uint16_t number = dw_take_number(&bits, tokens[place]);
        numbers->low[place] = number;
        numbers->high[place] = number >> 8;
    }
    *saved = bits;
}

#include "common/codec/native/odds.h"

enum { ROOTS = DW_SYMBOLS - 1 };

void dw_odds_reset(dw_odds *odds) {
    static const uint8_t even[ROOTS] = {234, 209, 181, 148, 105};
    for (unsigned i = 0; i < ROOTS; i++)
        __builtin_memset(odds->roots[i], even[i], DW_CONTEXTS);
}

void dw_odds_put_patch(const dw_odds *from, const dw_odds *to, dw_byte_writer *writer) {
    uint8_t entries[DW_CONTEXTS][1 + ROOTS];
    unsigned count = 0;
    for (unsigned context = 0; context < DW_CONTEXTS; context++) {
        bool changed = false;
        entries[count][0] = context;
        for (unsigned i = 0; i < ROOTS; i++) {
            entries[count][1 + i] = to->roots[i][context];
            changed |= to->roots[i][context] != from->roots[i][context];
        }
        count += changed;
    }
    dw_put_count(writer, count);
    dw_put_bytes(writer, entries, count * sizeof entries[0]);
}

static bool are_valid(const uint8_t *roots) {
    for (unsigned i = 1; i < ROOTS; i++)
        if (roots[i] >= roots[i - 1])
            return false;
    return roots[ROOTS - 1] >= DW_LEAST_ROOT;
}

void dw_odds_take_patch(dw_odds *odds, dw_byte_reader *reader) {
    for (uint32_t count = dw_take_count(reader, DW_CONTEXTS); count > 0; count--) {
        const uint8_t *entry = dw_take_bytes(reader, 1 + ROOTS);
        if (!entry || entry[0] >= DW_CONTEXTS || !are_valid(entry + 1)) {
            reader->failed = true;
            return;
        }
        for (unsigned i = 0; i < ROOTS; i++)
            odds->roots[i][entry[0]] = entry[1 + i];
    }
}

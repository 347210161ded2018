#include "common/codec/native/cdfs.h"

enum { BOUNDS = DW_SYMBOLS - 1 };

void dw_cdfs_reset(dw_cdfs *cdfs) {
    static const uint8_t even[BOUNDS] = {234, 209, 181, 148, 105};
    for (unsigned i = 0; i < BOUNDS; i++)
        __builtin_memset(cdfs->bounds[i], even[i], DW_CONTEXTS);
}

void dw_cdfs_put_patch(const dw_cdfs *from, const dw_cdfs *to, dw_byte_writer *writer) {
    uint8_t entries[DW_CONTEXTS][1 + BOUNDS];
    unsigned count = 0;
    for (unsigned context = 0; context < DW_CONTEXTS; context++) {
        bool changed = false;
        entries[count][0] = context;
        for (unsigned i = 0; i < BOUNDS; i++) {
            entries[count][1 + i] = to->bounds[i][context];
            changed |= to->bounds[i][context] != from->bounds[i][context];
        }
        count += changed;
    }
    dw_put_count(writer, count);
    dw_put_bytes(writer, entries, count * sizeof entries[0]);
}

static bool are_valid(const uint8_t *bounds) {
    for (unsigned i = 1; i < BOUNDS; i++)
        if (bounds[i] >= bounds[i - 1])
            return false;
    return bounds[BOUNDS - 1] >= DW_LEAST_BOUND;
}

void dw_cdfs_take_patch(dw_cdfs *cdfs, dw_byte_reader *reader) {
    for (uint32_t count = dw_take_count(reader, DW_CONTEXTS); count > 0; count--) {
        const uint8_t *entry = dw_take_bytes(reader, 1 + BOUNDS);
        if (!entry || entry[0] >= DW_CONTEXTS || !are_valid(entry + 1)) {
            reader->failed = true;
            return;
        }
        for (unsigned i = 0; i < BOUNDS; i++)
            cdfs->bounds[i][entry[0]] = entry[1 + i];
    }
}

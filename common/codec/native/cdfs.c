#include "common/codec/native/cdfs.h"

enum { BOUNDS = DW_SYMBOLS - 1 };

void dw_cdfs_reset(dw_cdfs *cdfs) {
    static const uint8_t even[BOUNDS] = {234, 209, 181, 148, 105};
    for (unsigned i = 0; i < BOUNDS; i++)
        __builtin_memset(cdfs->bounds[i], even[i], DW_CONTEXTS);
}

/* A context's bounds as one number, the first in its lowest byte. */
static uint64_t cdf_of(const dw_cdfs *cdfs, unsigned context) {
    uint64_t cdf = 0;
    for (unsigned i = 0; i < BOUNDS; i++)
        cdf |= (uint64_t)cdfs->bounds[i][context] << 8 * i;
    return cdf;
}

bool dw_cdfs_share(const dw_cdfs *cdfs, dw_shared_cdfs *shared) {
    uint64_t distinct[DW_SHARED_CDFS + 1] = {0};
    *shared = (dw_shared_cdfs){0};
    for (unsigned context = 0; context < DW_CONTEXTS; context++) {
        const uint64_t cdf = distinct[shared->count] = cdf_of(cdfs, context);
        unsigned choice = 0;
        while (distinct[choice] != cdf)
            choice++;
        if (choice == DW_SHARED_CDFS)
            return false;
        shared->count = DW_MAX(shared->count, choice + 1);
        shared->choices[context] = choice;
        for (unsigned i = 0; i < BOUNDS; i++)
            shared->bounds[i][choice] = cdfs->bounds[i][context];
    }
    return true;
}

/* Added to the context of an entry that has the bounds of the entry before. */
enum { AS_BEFORE = DW_CONTEXTS };

void dw_cdfs_put_patch(const dw_cdfs *from, const dw_cdfs *to, dw_byte_writer *writer) {
    uint8_t contexts[DW_CONTEXTS];
    uint64_t cdfs[DW_CONTEXTS];
    unsigned count = 0;
    for (unsigned context = 0; context < DW_CONTEXTS; context++) {
        contexts[count] = context;
        cdfs[count] = cdf_of(to, context);
        count += cdfs[count] != cdf_of(from, context);
    }
    dw_put_count(writer, count);
    while (count > 0) {
        const uint64_t cdf = cdfs[0];
        dw_put_byte(writer, contexts[0]);
        dw_put_bytes(writer, &cdf, BOUNDS);
        unsigned left = 0;
        for (unsigned i = 1; i < count; i++) {
            if (cdfs[i] == cdf) {
                dw_put_byte(writer, AS_BEFORE + contexts[i]);
            } else {
                contexts[left] = contexts[i];
                cdfs[left++] = cdfs[i];
            }
        }
        count = left;
    }
}

static bool are_valid(const uint8_t *bounds) {
    for (unsigned i = 1; i < BOUNDS; i++)
        if (bounds[i] >= bounds[i - 1])
            return false;
    return bounds[BOUNDS - 1] >= DW_LEAST_BOUND;
}

void dw_cdfs_take_patch(dw_cdfs *cdfs, dw_byte_reader *reader) {
    const uint8_t *bounds = NULL;
    for (uint32_t count = dw_take_count(reader, DW_CONTEXTS); count > 0; count--) {
        const unsigned context = dw_take_byte(reader);
        if (context < AS_BEFORE)
            bounds = dw_take_bytes(reader, BOUNDS);
        if (!bounds || !are_valid(bounds)) {
            reader->failed = true;
            return;
        }
        for (unsigned i = 0; i < BOUNDS; i++)
            cdfs->bounds[i][context % AS_BEFORE] = bounds[i];
    }
}

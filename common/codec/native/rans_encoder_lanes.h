/* The entropy encoder's steps, and the tally of them. A step is the odd half of a group, and then
 * the even one. Steps are coded some time after they are given, and all by `close_encoder`. */
#pragma once

#include "common/codec/native/rans_push_lanes.h"

/* A context and a symbol for each lane of a group. */
typedef struct step {
    vu8 contexts[PARTS], symbols[PARTS];
} step;

/* A context's slots may be split into 2, 4 or 8 equal parts, each with all the symbols. What a step
 * then codes is a value: a symbol, followed by the plain bits that number its part. */
enum { MOST_PLAIN_BITS = 3 };

/* Takes the plain bits off values, and returns them as the highest of a byte. */
DW_INLINE vu8 take_plain_bits(vu8 *values, vu8 counts) {
    vu8 taken = {0};
    EACH (i, MOST_PLAIN_BITS) {
        flags more = not_below(counts, vu8_splat(i + 1));
        taken = pick(more, taken >> 1 | *values << 7, taken);
        *values = pick(more, *values >> 1, *values);
    }
    return taken;
}

/* A step's bins, in the order that takes the fewest shuffles. */
typedef struct step_bins {
    _Alignas(LANES) uint16_t each[DW_GROUP];
} step_bins;

DW_INLINE void find_bins(context_range range, const step *group, step_bins *bins) {
    _Static_assert(DW_CONTEXTS == 128, "so twice a context fills the low byte of a word");
    EACH (part, PARTS) {
        vu8 contexts = group->contexts[part] + (uint8_t)range.first;
        EACH (half, 2)
            vu16_store(bins->each + (2 * part + half) * LANES / 2,
                       (vu16)interleave(contexts + contexts, group->symbols[part], half) >> 1);
    }
}

DW_INLINE void tally_step(dw_tally *tally, context_range range, const step *group) {
    step_bins bins;
    find_bins(range, group, &bins);
    for (unsigned i = 0; i < DW_GROUP; i += DW_TALLY_WAYS)
        EACH (way, DW_TALLY_WAYS)
            tally->ways[way][bins.each[i + way]]++;
}

typedef struct encoder {
    encoder_states states;
    uint8_t *floor;
    size_t waiting; /* steps */
    struct backlog *backlog;
} encoder;

#if defined(DW_ISA_AVX512)

/* One instruction looks up a bound. A step is coded during the next, whose work fills the waits. */
typedef struct backlog {
    dw_cdfs cdfs;
    vu8 start, end; /* the symbols' bounds; the square of 0 also stands for 65536 */
    /* The high bytes of the first slot of a value's part, and for symbol 0 of the part's size. */
    vu8 offset, size;
} backlog;

DW_INLINE void open_backlog(const dw_cdfs *cdfs, backlog *opened) {
    *opened = (backlog){*cdfs};
}

DW_INLINE void encode_backlog(encoder *coder) {
    if (!coder->waiting)
        return;
    EACH_BACKWARDS (half, 2) {
        vu16 starts = squares_of(coder->backlog->start, half);
        vu16 ends =
            squares_of(coder->backlog->end, half) + (widen(coder->backlog->size, half) << 8);
        vu32 frequencies = (vu32)(ends - starts);
        starts += widen(coder->backlog->offset, half) << 8;
        intervals symbols[2];
        EACH (odd, 2) {
            vu32 frequency = odd ? frequencies >> 16 : frequencies & 0xffff;
            symbols[odd] = (intervals){(vu32)starts >> 16 * odd, frequency,
                                       SCALE_OF(__builtin_convertvector(frequency, vf32))};
        }
        pending_words left;
        push_part(&coder->states, 0, symbols, &left);
        spill(&coder->states, &left);
    }
    coder->states.at = DW_MAX(coder->states.at, coder->floor);
}

DW_INLINE void encode_step(encoder *coder, context_range range, const step *group) {
    encode_backlog(coder);
    backlog *next = coder->backlog;
    next->start = next->end = (vu8){0};
    EACH (symbol, DW_SYMBOLS - 1) {
        vu8 bounds = bounds_of(&next->cdfs, range, symbol, *group->contexts);
        next->start = pick(equal_to(*group->symbols, symbol), bounds, next->start);
        next->end = pick(equal_to(*group->symbols, symbol + 1), bounds, next->end);
    }
    coder->waiting = 1;
}

DW_INLINE void split_slots(backlog *opened, unsigned context, unsigned plain_bits) {
    (void)opened, (void)context, (void)plain_bits;
}

DW_INLINE void encode_values(encoder *coder, step group, const vu8 plain_bits[PARTS]) {
    static const uint8_t sizes[16] = {0, 128, 64, 32};
    const vu8 offset = take_plain_bits(group.symbols, *plain_bits);
    encode_step(coder, (context_range){0, DW_CONTEXTS}, &group);
    coder->backlog->offset = offset;
    coder->backlog->size = only_where(equal_to(*group.symbols, 0), look_up(sizes, 16, *plain_bits));
}

#else

/* Loading each lane's interval is quicker than looking up five bounds. Steps are coded in batches,
 * in a loop that has the registers to itself. */
typedef struct interval {
    uint16_t start, frequency;
    float scale;
} interval;

typedef struct backlog {
    step_bins steps[32];
    interval by_bin[DW_BINS << MOST_PLAIN_BITS];
} backlog;

static __attribute__((unused)) void open_backlog(const dw_cdfs *cdfs, backlog *opened) {
    uint16_t ends[DW_CONTEXTS] = {0}; /* modulo 65536 */
    for (size_t symbol = 0; symbol < DW_SYMBOLS; symbol++)
        for (size_t context = 0; context < DW_CONTEXTS; context++) {
            uint16_t bound = symbol < DW_SYMBOLS - 1 ? cdfs->bounds[symbol][context] : 0;
            uint16_t start = bound * bound, frequency = ends[context] - start;
            opened->by_bin[DW_CONTEXTS * symbol + context] =
                (interval){start, frequency, SCALE_OF(frequency)};
            ends[context] = start;
        }
}

/* The context's bounds must lie within the first part. */
static __attribute__((unused)) void split_slots(backlog *opened, unsigned context,
                                                unsigned plain_bits) {
    const unsigned size = 65536 >> plain_bits;
    interval *first = &opened->by_bin[context];
    first->frequency = size - first->start;
    first->scale = SCALE_OF(first->frequency);
    for (size_t value = DW_SYMBOLS << plain_bits; value-- > 0;) {
        interval own = first[DW_CONTEXTS * (value >> plain_bits)];
        own.start += value * size;
        first[DW_CONTEXTS * value] = own;
    }
}

DW_INLINE unsigned bin_of(const step_bins *bins, unsigned lane) {
    unsigned part = lane / LANES, half = lane / 8 % 2, piece = lane % LANES / 16;
    return bins->each[(2 * part + half) * LANES / 2 + piece * 8 + lane % 8];
}

#if defined(DW_ISA_AVX2)

/* The intervals of this lane and of the fourth after it. */
DW_INLINE __m128 two_intervals(const interval *by_bin, const step_bins *bins, unsigned lane) {
    __m128 first = _mm_castsi128_ps(_mm_loadu_si64(&by_bin[bin_of(bins, lane)]));
    return _mm_loadh_pi(first, (const __m64 *)&by_bin[bin_of(bins, lane + 4)]);
}

/* Those of every fourth lane from this one. */
DW_INLINE intervals intervals_from(const interval *by_bin, const step_bins *bins, unsigned lane) {
    __m256 fours[2];
    EACH (i, 2)
        fours[i] = _mm256_set_m128(two_intervals(by_bin, bins, lane + 8 * i + 16),
                                   two_intervals(by_bin, bins, lane + 8 * i));
    vu32 bounds = (vu32)_mm256_shuffle_ps(fours[0], fours[1], 0x88);
    return (intervals){bounds, bounds >> 16, _mm256_shuffle_ps(fours[0], fours[1], 0xdd)};
}

/* The words are written in a loop of their own, where they do not hold the states up. */
DW_INLINE void encode_steps(encoder_states *states, const encoder *coder) {
    const backlog *from = coder->backlog;
    const size_t count = coder->waiting;
    vu16 lows[DW_COUNT(from->steps)][2][PARTS];
    state_set gone[DW_COUNT(from->steps)][2];
    for (size_t i = 0; i < count; i++)
        EACH_BACKWARDS (half, 2) {
            pending_words left;
            EACH (part, PARTS) {
                const unsigned lane = part * LANES + half;
                const intervals symbols[] = {
                    intervals_from(from->by_bin, &from->steps[i], lane),
                    intervals_from(from->by_bin, &from->steps[i], lane + 2)};
                push_part(states, part, symbols, &left);
                lows[i][half][part] = left.lows[part];
            }
            gone[i][half] = state_set_of(left.stayed, true);
        }
    for (size_t i = 0; i < count; i++) {
        EACH_BACKWARDS (half, 2)
            spill_set(states, lows[i][half], gone[i][half]);
        states->at = DW_MAX(states->at, coder->floor);
    }
}

#else

/* The intervals of the even states and of the odd ones. */
typedef struct half_step {
    _Alignas(LANES) uint64_t each[2][DW_RANS_STATES / 2];
} half_step;

DW_INLINE void load_intervals(const interval *by_bin, const step_bins *bins, unsigned half,
                              half_step *found) {
    HIDE(found);
    EACH (odd, 2)
        EACH (i, DW_RANS_STATES / 2) {
            uint64_t whole = dw_load64(&by_bin[bin_of(bins, 4 * i + 2 * odd + half)]);
            HIDE(whole);
            found->each[odd][i] = whole;
        }
}

DW_INLINE intervals parted(const uint64_t *each) {
    vf32 first = vf32_load(each), second = vf32_load(each + LANES / 8);
    vu32 bounds = __builtin_shufflevector((vu32)first, (vu32)second, 0, 2, 4, 6);
    return (intervals){bounds, bounds >> 16, __builtin_shufflevector(first, second, 1, 3, 5, 7)};
}

DW_INLINE void encode_half(encoder_states *states, const half_step *found) {
    pending_words left;
    EACH (part, PARTS) {
        __asm__ volatile("" : "+r"(found)); /* a part at a time, or NEON's registers run out */
        const intervals symbols[] = {parted(found->each[0] + part * LANES / 4),
                                     parted(found->each[1] + part * LANES / 4)};
        push_part(states, part, symbols, &left);
    }
    spill(states, &left);
}

/* Intervals are loaded LEAD steps early: a vector must wait for the small stores that fill it to
 * reach the cache. */
DW_INLINE void encode_steps(encoder_states *states, const encoder *coder) {
    enum { LEAD = 2, RING = 4 };
    const backlog *from = coder->backlog;
    const size_t count = coder->waiting;
    half_step found[RING][2];
    for (size_t i = 0; i < count + LEAD; i++) {
        EACH_BACKWARDS (half, 2) {
            if (i >= LEAD)
                encode_half(states, &found[(i - LEAD) % RING][half]);
            if (i < count)
                load_intervals(from->by_bin, &from->steps[i], half, &found[i % RING][half]);
        }
        states->at = DW_MAX(states->at, coder->floor);
    }
}

#endif

static __attribute__((noinline, unused)) void encode_backlog(encoder *coder) {
    encoder_states states = {.at = coder->states.at}; /* a plain copy would stay in memory */
    EACH (i, 2 * PARTS)
        states.each[i % 2][i / 2] = OPAQUE(coder->states.each[i % 2][i / 2]);
    encode_steps(&states, coder);
    EACH (i, 2 * PARTS)
        coder->states.each[i % 2][i / 2] = OPAQUE(states.each[i % 2][i / 2]);
    coder->states.at = states.at;
    coder->waiting = 0;
}

DW_INLINE void encode_step(encoder *coder, context_range range, const step *group) {
    find_bins(range, group, &coder->backlog->steps[coder->waiting++]);
    if (__builtin_expect(coder->waiting == DW_COUNT(coder->backlog->steps), 0))
        encode_backlog(coder);
}

DW_INLINE void encode_values(encoder *coder, step group, const vu8 plain_bits[PARTS]) {
    (void)plain_bits;
    encode_step(coder, (context_range){0, DW_CONTEXTS}, &group);
}

#endif

/* False if the writer has no room. */
DW_INLINE bool open_encoder(dw_rans_encoder *saved, const dw_cdfs *cdfs, backlog *memory,
                            encoder *opened) {
    dw_byte_writer *writer = saved->writer;
    writer->full |= writer->end - writer->at <= DW_RANS_OVERRUN;
    if (writer->full)
        return false;
    *opened = (encoder){{.at = writer->end}, writer->at + DW_RANS_OVERRUN, .backlog = memory};
    EACH (odd, 2)
        EACH (part, PARTS)
            opened->states.each[odd][part] = vu32_load(saved->states[odd] + part * LANES / 4);
    open_backlog(cdfs, memory);
    return true;
}

DW_INLINE void close_encoder(encoder *opened, dw_rans_encoder *saved) {
    encode_backlog(opened);
    EACH (odd, 2)
        EACH (part, PARTS)
            vu32_store(saved->states[odd] + part * LANES / 4, opened->states.each[odd][part]);
    saved->writer->end = opened->states.at;
    saved->writer->full |= opened->states.at == opened->floor;
}

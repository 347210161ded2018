#include "common/codec/native/changes.h"
#include "common/filter/stage.h"
#include "common/transform/lanes.h"

#define WORDS DW_LANES(uint16_t)

enum {
    CHUNK = 64, /* words of a row that share a mask */
    MAX_CHUNKS = DW_DIVIDE_UP(DW_MAX_CARRIED_SIDE, CHUNK),
    LONG_RUN = UINT16_MAX, /* a number that is only a part of a run */
    LARGE = 32,            /* the least guess from which a word is sent as a difference */
    SURVEY_ROWS = 13,
};

/* The first class of each kind of number. Each kind has four. */
enum { RUN = 0, SMALL = 4, DIFFERENCE = 8, NIBBLE = 12, KINDS_OF_RUN = 4 };

/* ---- What finding and applying share ---- */

/* The rows of numbers, or the bit rows. The last bit row may be short. */
typedef struct part {
    size_t start, end, width;
    bool bits;
} part;

DW_INLINE part part_of(const dw_word_rows *band, bool bits) {
    size_t middle = (size_t)band->number_rows * band->width;
    if (!bits)
        return (part){0, middle, band->width};
    size_t bit_row = DW_DIVIDE_UP(band->width, 64) * 4;
    return (part){middle, (size_t)band->rows * band->width, DW_MIN(bit_row, band->width), true};
}

typedef struct row {
    const uint16_t *now, *past, *above;
    size_t width;
    bool bits;
} row;

DW_INLINE row row_at(const dw_word_rows *band, part within, const uint16_t *words, size_t at) {
    return (row){words + at, band->past ? band->past + at : band->zeros,
                 at > within.start ? words + at - within.width : band->zeros,
                 DW_MIN(within.width, within.end - at), within.bits};
}

/* A bit for each word of two vectors. */
DW_INLINE uint64_t equal_word_bits(const uint16_t *a, const uint16_t *b) {
#if defined(DW_ISA_AVX512)
    return _mm512_kunpackd(
        _mm512_cmpeq_epi16_mask((__m512i)vu16_load(a + WORDS), (__m512i)vu16_load(b + WORDS)),
        _mm512_cmpeq_epi16_mask((__m512i)vu16_load(a), (__m512i)vu16_load(b)));
#else
    return vu8_top_bits(
        mask_bytes(vu16_load(a) == vu16_load(b), vu16_load(a + WORDS) == vu16_load(b + WORDS)));
#endif
}

DW_INLINE uint64_t differences(const uint16_t *a, const uint16_t *b) {
    uint64_t same = 0;
    DW_UNROLLED
    for (size_t i = 0; i < CHUNK; i += 2 * WORDS)
        same |= equal_word_bits(a + i, b + i) << i;
    return ~same;
}

DW_INLINE vu16 union_of(const uint16_t *chunk) {
    vu16 bits = {0};
    DW_UNROLLED
    for (size_t i = 0; i < CHUNK; i += WORDS)
        bits |= vu16_load(chunk + i);
    return bits;
}

DW_INLINE uint64_t inside(row line, size_t x) {
    return line.width - x < CHUNK ? (UINT64_C(1) << (line.width - x)) - 1 : UINT64_MAX;
}

/* A word is likelier to change if it is not 0, or lies under one that changed. Each of the four
 * kinds of word has runs of its own. */
typedef struct kinds {
    uint64_t near, live;
    uint64_t words[KINDS_OF_RUN];
} kinds;

DW_INLINE kinds kinds_at(row line, size_t x, uint64_t changed_above) {
    static const uint16_t zeros[CHUNK];
    uint64_t all = inside(line, x), live = differences(line.past + x, zeros) & all;
    uint64_t near = (changed_above | changed_above << 1 | changed_above >> 1) & all;
    return (kinds){near, live, {all & ~live & ~near, ~live & near, live & ~near, live & near}};
}

typedef struct guess {
    uint16_t word;
    unsigned section;
} guess;

/* Written so that it does not become a branch, which would often be mispredicted. */
DW_INLINE unsigned either(bool condition, unsigned yes, unsigned no) {
    return no ^ ((yes ^ no) & -(unsigned)condition);
}

/* `last` is the latest word that changed to something other than 0. */
DW_INLINE guess guess_at(row line, size_t x, uint16_t last) {
    unsigned left = x ? line.now[x - 1] : 0, above = line.above[x], past = line.past[x];
    unsigned word = either(left, left, either(above, above, either(past, past, last)));
    unsigned small = either(past, past, left + above) > 2, large = (left > 0) & (above > 0);
    return (guess){word, 2 * (past > 0) + either(word < LARGE, SMALL + small, DIFFERENCE + large)};
}

DW_INLINE unsigned nibble_section(unsigned above, unsigned past) {
    return NIBBLE + 2 * ((above + 1) % 16 > 1) + ((above ^ past) % 16 == 0);
}

/* ---- Encoding ---- */

static unsigned survey(const dw_word_rows *band, const uint16_t *words) {
    size_t changed = 0, seen = 0;
    for (size_t y = band->rows / 2 % SURVEY_ROWS; y < band->rows; y += SURVEY_ROWS) {
        row line = row_at(band, (part){0, SIZE_MAX, band->width}, words, y * band->width);
        for (size_t x = 0; x < line.width; x += CHUNK)
            changed +=
                __builtin_popcountll(differences(line.now + x, line.past + x) & inside(line, x));
        seen += line.width;
    }
    return seen ? 256 * changed / seen : 0;
}

typedef struct finder {
    dw_sections *sections;
    /* Counts of the words of each kind: before this chunk, and up to the last that changed. */
    size_t seen[KINDS_OF_RUN], sent[KINDS_OF_RUN];
    uint16_t last;
} finder;

DW_INLINE void put(finder *state, unsigned section, uint16_t number) {
    *state->sections->end[section]++ = number;
}

DW_INLINE void put_run(finder *state, const kinds *chunk, unsigned lane) {
    unsigned kind = (chunk->near >> lane & 1) + 2 * (chunk->live >> lane & 1);
    size_t place =
        state->seen[kind] + __builtin_popcountll(chunk->words[kind] & ((UINT64_C(1) << lane) - 1));
    size_t run = place - state->sent[kind];
    state->sent[kind] = place + 1;
    for (; run >= LONG_RUN; run -= LONG_RUN)
        put(state, RUN + kind, LONG_RUN);
    put(state, RUN + kind, run);
}

/* A word of 0 is common whatever the guess, so it moves to the front of the differences. */
DW_INLINE void put_word(finder *state, row line, size_t x) {
    guess guessed = guess_at(line, x, state->last);
    uint16_t word = line.now[x], difference = dw_fold_sign(word - guessed.word);
    difference += difference < dw_fold_sign(-guessed.word);
    put(state, guessed.section, either((guessed.word >= LARGE) & (word > 0), difference, word));
    state->last = word ? word : state->last;
}

DW_INLINE void put_nibbles(finder *state, row line, size_t x) {
    unsigned word = line.now[x], above = line.above[x], past = line.past[x];
    DW_UNROLLED
    for (unsigned shift = 0; shift < 16; shift += 4)
        put(state, nibble_section(above >> shift, past >> shift), (word ^ above) >> shift & 15);
}

DW_INLINE size_t total_of(const dw_sections *sections) {
    size_t total = 0;
    for (unsigned i = 0; i < DW_TOKEN_CLASSES; i++)
        total += sections->end[i] - sections->start[i];
    return total;
}

/* Returns the words that changed. */
DW_INLINE uint64_t find_in_chunk(finder *state, row line, size_t x, uint64_t changed_above) {
    if (!changed_above && is_all_zero((vu8)(union_of(line.now + x) | union_of(line.past + x)))) {
        state->seen[0] += DW_MIN(line.width - x, CHUNK);
        return 0;
    }
    const kinds chunk = kinds_at(line, x, changed_above);
    uint64_t changed = differences(line.now + x, line.past + x) & inside(line, x);
    for (uint64_t rest = changed; rest; rest &= rest - 1) {
        unsigned lane = __builtin_ctzll(rest);
        put_run(state, &chunk, lane);
        if (line.bits)
            put_nibbles(state, line, x + lane);
        else
            put_word(state, line, x + lane);
    }
    DW_UNROLLED
    for (unsigned kind = 0; kind < KINDS_OF_RUN; kind++)
        state->seen[kind] += __builtin_popcountll(chunk.words[kind]);
    return changed;
}

DW_INLINE bool find_in(const dw_word_rows *band, part within, const uint16_t *words, size_t limit,
                       finder *state) {
    uint64_t changed[MAX_CHUNKS] = {0};
    for (size_t at = within.start; at < within.end; at += within.width) {
        const row line = row_at(band, within, words, at);
        for (size_t x = 0; x < line.width; x += CHUNK)
            changed[x / CHUNK] = find_in_chunk(state, line, x, changed[x / CHUNK]);
        if (total_of(state->sections) > limit)
            return false;
    }
    return true;
}

static bool find(const dw_word_rows *band, const uint16_t *words, size_t limit,
                 dw_sections *sections) {
    finder state = {sections};
    return find_in(band, part_of(band, false), words, limit, &state) &&
           find_in(band, part_of(band, true), words, limit, &state);
}

/* ---- Decoding ---- */

typedef struct change_reader {
    dw_sections sections; /* each starts at its next number */
    size_t runs[KINDS_OF_RUN];
    uint16_t last;
    bool failed;
} change_reader;

DW_INLINE bool is_used_up(const change_reader *state, unsigned section) {
    return state->sections.start[section] == state->sections.end[section];
}

DW_INLINE uint16_t take(change_reader *state, unsigned section) {
    if (!is_used_up(state, section))
        return *state->sections.start[section]++;
    state->failed = true;
    return 0;
}

/* The last run of a kind is not sent, and is longer than any band. */
#define ENDLESS ((size_t)1 << 30)

DW_INLINE size_t take_run(change_reader *state, unsigned kind) {
    for (size_t run = 0; !is_used_up(state, RUN + kind); run = DW_MIN(run + LONG_RUN, ENDLESS)) {
        uint16_t number = take(state, RUN + kind);
        if (number < LONG_RUN)
            return run + number;
    }
    return ENDLESS;
}

/* Moves the low bits to the set places. */
DW_INLINE uint64_t deposit(uint64_t bits, uint64_t places) {
#if defined(DW_X86)
    return _pdep_u64(bits, places);
#else
    uint64_t deposited = 0;
    for (; bits; bits >>= 1, places &= places - 1)
        deposited |= places & -places & -(bits & 1);
    return deposited;
#endif
}

/* Which of a chunk's words of one kind changed. */
DW_INLINE uint64_t take_changes(change_reader *state, unsigned kind, uint64_t words) {
    size_t next = state->runs[kind], count = __builtin_popcountll(words);
    uint64_t changed = 0;
    for (; next < count; next += 1 + take_run(state, kind))
        changed |= UINT64_C(1) << next;
    state->runs[kind] = next - count;
    return deposit(changed, words);
}

DW_INLINE uint16_t take_word(change_reader *state, row line, size_t x) {
    guess guessed = guess_at(line, x, state->last);
    uint16_t number = take(state, guessed.section);
    uint16_t moved =
        guessed.word + dw_unfold_sign(number - (number <= dw_fold_sign(-guessed.word)));
    uint16_t word = either((guessed.word >= LARGE) & (number > 0), moved, number);
    state->last = word ? word : state->last;
    return word;
}

DW_INLINE uint16_t take_nibbles(change_reader *state, row line, size_t x) {
    unsigned above = line.above[x], past = line.past[x], word = above;
    DW_UNROLLED
    for (unsigned shift = 0; shift < 16; shift += 4)
        word ^= take(state, nibble_section(above >> shift, past >> shift)) % 16 << shift;
    return word;
}

/* Writes the chunk, and returns the words that changed. */
DW_INLINE uint64_t apply_to_chunk(change_reader *state, row line, size_t x, uint64_t changed_above,
                                  uint16_t *words) {
    if (line.width - x >= CHUNK) {
        DW_UNROLLED
        for (size_t i = x; i < x + CHUNK; i += WORDS)
            vu16_store(words + i, vu16_load(line.past + i));
        if (!changed_above && state->runs[0] >= CHUNK &&
            is_all_zero((vu8)union_of(line.past + x))) {
            state->runs[0] -= CHUNK;
            return 0;
        }
    } else {
        __builtin_memcpy(words + x, line.past + x, (line.width - x) * sizeof *words);
    }
    const kinds chunk = kinds_at(line, x, changed_above);
    uint64_t changed = 0;
    DW_UNROLLED
    for (unsigned kind = 0; kind < KINDS_OF_RUN; kind++)
        changed |= take_changes(state, kind, chunk.words[kind]);
    for (uint64_t rest = changed; rest; rest &= rest - 1) {
        size_t at = x + __builtin_ctzll(rest);
        words[at] = line.bits ? take_nibbles(state, line, at) : take_word(state, line, at);
    }
    return changed;
}

DW_INLINE void apply_to(const dw_word_rows *band, part within, change_reader *state,
                        uint16_t *words) {
    uint64_t changed[MAX_CHUNKS] = {0};
    for (size_t at = within.start; at < within.end; at += within.width) {
        const row line = row_at(band, within, words, at);
        for (size_t x = 0; x < line.width; x += CHUNK)
            changed[x / CHUNK] = apply_to_chunk(state, line, x, changed[x / CHUNK], words + at);
    }
}

static bool apply(const dw_word_rows *band, dw_sections sections, uint16_t *words) {
    change_reader state = {sections};
    for (unsigned kind = 0; kind < KINDS_OF_RUN; kind++)
        state.runs[kind] = take_run(&state, kind);
    apply_to(band, part_of(band, false), &state, words);
    apply_to(band, part_of(band, true), &state, words);
    return !state.failed && total_of(&state.sections) == 0;
}

const dw_changes_kernels DW_KERNEL_TABLE(dw_changes) = {DW_IF_ENCODING(survey),
                                                        DW_IF_ENCODING(find), apply};

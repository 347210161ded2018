/* Bytes, extra bits, symbols, tokens and lists. */
#include "tests/reference/parts.h"

input take_bytes(input *in, size_t size) {
    MUST(size <= (size_t)(in->end - in->at));
    in->at += size;
    return (input){in->at - size, in->at};
}

int take_u8(input *in) {
    return *take_bytes(in, 1).at;
}

static uint32_t take_u16(input *in) {
    uint32_t low = take_u8(in);
    return low + 256 * take_u8(in);
}

uint32_t take_u32(input *in) {
    uint32_t low = take_u16(in);
    return low + 65536 * take_u16(in);
}

int take_count(input *in) {
    int count = 0;
    for (int i = 0; i < 4; i++) {
        int byte = take_u8(in);
        count += byte % 128 << 7 * i;
        if (byte < 128)
            return count;
    }
    reject_packet();
}

/* ---- Extra bits ---- */

extra_bits take_extra_bits(input *in) {
    return (extra_bits){take_bytes(in, take_u32(in))};
}

static int take_bits(extra_bits *bits, int count) {
    int number = 0;
    for (int i = 0; i < count; i++, bits->taken++) {
        MUST(bits->taken / 8 < (size_t)(bits->bytes.end - bits->bytes.at));
        number += (bits->bytes.at[bits->taken / 8] >> bits->taken % 8 & 1) << i;
    }
    return number;
}

int take_gamma(extra_bits *bits) {
    int zeros = 0;
    while (take_bits(bits, 1) == 0) {
        zeros++;
        MUST(zeros <= 16);
    }
    return (1 << zeros) + take_bits(bits, zeros);
}

void finish_extra_bits(const extra_bits *bits) {
    MUST((bits->taken + 7) / 8 == (size_t)(bits->bytes.end - bits->bytes.at));
}

/* ---- Symbols ---- */

void make_even(table *cdfs) {
    static const int even[5] = {234, 209, 181, 148, 105};
    for (int context = 0; context < CONTEXTS; context++)
        memcpy(cdfs->bounds[context], even, sizeof even);
}

void take_patch(input *in, table *cdfs) {
    int entries = take_count(in);
    MUST(entries <= CONTEXTS);
    int bounds[5];
    for (int i = 0; i < entries; i++) {
        int context = take_u8(in);
        MUST(context < CONTEXTS || i > 0);
        for (int symbol = 0; context < CONTEXTS && symbol < 5; symbol++) {
            bounds[symbol] = take_u8(in);
            MUST(bounds[symbol] >= 2 && (symbol == 0 || bounds[symbol] < bounds[symbol - 1]));
        }
        memcpy(cdfs->bounds[context % CONTEXTS], bounds, sizeof bounds);
    }
}

static coder take_terse_coder(input *in) {
    const uint32_t shorter = take_u32(in);
    coder rans = {.words = in};
    for (int i = 0; i < COUNT(rans.states); i++) {
        rans.states[i] = take_u16(in);
        rans.states[i] += 65536 * (shorter >> i & 1 ? (uint32_t)take_u8(in) : take_u16(in));
    }
    return rans;
}

coder take_coder(input *in) {
    coder rans = {.words = in};
    for (int i = 0; i < COUNT(rans.states); i++)
        rans.states[i] = take_u32(in);
    return rans;
}

int take_symbol(uint32_t *state, const int bounds[5], int parts, input *words) {
    const uint32_t size = 65536 / parts, slot = *state % size, part = *state % 65536 / size;
    uint32_t start = size, end = 0;
    int symbol = -1;
    while (slot < start) {
        symbol++;
        end = start;
        start = symbol < 5 ? bounds[symbol] * bounds[symbol] : 0;
    }
    *state = (end - start) * (*state / 65536) + slot - start;
    if (*state < 65536)
        *state = *state * 65536 + take_u16(words);
    return symbol * parts + (int)part;
}

void take_values(coder *rans, const table *cdfs, const int contexts[GROUP], const int *parts,
                 int values[GROUP]) {
    for (int odd = 0; odd < 2; odd++)
        for (int lane = odd; lane < GROUP; lane += 2)
            values[lane] = take_symbol(&rans->states[lane / 2], cdfs->bounds[contexts[lane]],
                                       parts ? parts[lane] : 1, rans->words);
}

void take_step(coder *rans, const table *cdfs, const int contexts[GROUP], int symbols[GROUP]) {
    take_values(rans, cdfs, contexts, NULL, symbols);
}

void finish_coder(const coder *rans) {
    for (int i = 0; i < COUNT(rans->states); i++)
        MUST(rans->states[i] == 65536);
}

/* ---- Tokens and lists ---- */

void take_tokens(coder *rans, const table *cdfs, const int classes[GROUP], int tokens[GROUP]) {
    int contexts[GROUP], sixes[GROUP];
    for (int lane = 0; lane < GROUP; lane++)
        contexts[lane] = 96 + classes[lane];
    take_step(rans, cdfs, contexts, sixes);
    for (int lane = 0; lane < GROUP; lane++)
        contexts[lane] = 16 * sixes[lane] + classes[lane];
    take_step(rans, cdfs, contexts, tokens);
    for (int lane = 0; lane < GROUP; lane++)
        tokens[lane] += 6 * sixes[lane];
}

int number_of(int token, extra_bits *bits) {
    static const int least[] = {18, 20, 24, 32, 48, 64, 96}, extra[] = {1, 2, 3, 4, 4, 5, 5};
    if (token < 18)
        return token;
    if (token < 25)
        return least[token - 18] + take_bits(bits, extra[token - 18]);
    return token < 34 ? (1 << (token - 18)) + take_bits(bits, token - 18) : 0;
}

int take_number(list *numbers) {
    MUST(numbers->next < numbers->end);
    return *numbers->next++;
}

/* What follows a list's length. `classes` is padded with zeros to whole groups. */
static list take_numbers(band *self, input *in, int table_number, int length, const int *classes,
                         coder *rans) {
    table *cdfs = &self->tables[table_number];
    extra_bits bits = take_extra_bits(in);
    take_patch(in, cdfs);
    *rans = self->layout == SURFACE || self->layout == WIDE_PALETTE ? take_terse_coder(in)
                                                                    : take_coder(in);
    int *numbers = temporary(length + GROUP, sizeof *numbers);
    for (int first = 0; first < length; first += GROUP)
        take_tokens(rans, cdfs, classes + first, numbers + first);
    for (int i = 0; i < length; i++)
        numbers[i] = number_of(numbers[i], &bits);
    finish_extra_bits(&bits);
    return (list){numbers, numbers + length};
}

list take_list(band *self, input *in, int table_number, int kinds, coder *rans) {
    int length = take_count(in);
    MUST(length <= self->rows * self->width);
    int *classes = temporary(length + GROUP, sizeof *classes);
    for (int i = 0; i < length; i++)
        classes[i] = 1 + i % kinds;
    return take_numbers(self, in, table_number, length, classes, rans);
}

int take_section_lengths(const band *self, input *in, int lengths[CLASSES]) {
    int total = 0;
    for (int i = 0; i < CLASSES; i++) {
        lengths[i] = take_count(in);
        total += lengths[i];
        MUST(total <= self->rows * self->width);
    }
    return total;
}

void take_sections(band *self, input *in, const int lengths[CLASSES], coder *rans,
                   list sections[CLASSES]) {
    int *classes = temporary(self->rows * self->width + GROUP, sizeof *classes), total = 0;
    for (int i = 0; i < CLASSES; i++)
        for (int j = 0; j < lengths[i]; j++)
            classes[total++] = i;
    MUST(take_count(in) == total);
    const int *next = take_numbers(self, in, 3, total, classes, rans).next;
    for (int i = 0; i < CLASSES; next += lengths[i++])
        sections[i] = (list){next, next + lengths[i]};
}

void finish_sections(const list sections[CLASSES]) {
    for (int i = 0; i < CLASSES; i++)
        MUST(sections[i].next == sections[i].end);
}

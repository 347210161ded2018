/* Sparse bands. */
#include <limits.h>

#include "tests/reference/parts.h"

typedef struct changes {
    list sections[CLASSES];
    long runs[4];
    int last_number;
    const int *past;
    int *words;
    bool *changed;
} changes;

/* The words from `first` to before `end`, in lines of `width`. */
typedef struct part {
    int first, end, width;
    bool numbers;
} part;

static void take_run(changes *self, int kind) {
    list *section = &self->sections[kind];
    self->runs[kind] = 0;
    while (section->next < section->end) {
        const int number = take_number(section);
        self->runs[kind] += number;
        if (number != 65535)
            return;
    }
    self->runs[kind] = LONG_MAX;
}

static int kind_of(const changes *self, part within, int at) {
    const int x = (at - within.first) % within.width;
    bool near = false;
    for (int other = max(x - 1, 0); other <= min(x + 1, within.width - 1); other++)
        if (at - within.width >= within.first && other / 64 == x / 64)
            near = near || self->changed[at - within.width + other - x];
    return 2 * (self->past[at] != 0) + near;
}

static int take_changed_number(changes *self, int past, int left, int above) {
    const int guess = left ? left : above ? above : past ? past : self->last_number;
    int word;
    if (guess < 32) {
        word =
            take_number(&self->sections[4 + 2 * (past != 0) + ((past ? past : left + above) > 2)]);
    } else {
        const int number = take_number(&self->sections[8 + 2 * (past != 0) + (left && above)]);
        word = number == 0 ? 0 : mod(guess + unfold(number - (number <= fold(s16(-guess)))), 65536);
    }
    if (word != 0)
        self->last_number = word;
    return word;
}

static int take_changed_nibbles(changes *self, int past, int above) {
    int word = 0;
    for (int shift = 0; shift < 16; shift += 4) {
        const int a = above >> shift & 15, p = past >> shift & 15;
        const int number = take_number(&self->sections[12 + 2 * (a != 0 && a != 15) + (a == p)]);
        word += (a ^ number % 16) << shift;
    }
    return word;
}

static void decode_part(changes *self, part within) {
    for (int at = within.first; at < within.end; at++) {
        const int kind = kind_of(self, within, at), past = self->past[at];
        if (self->runs[kind] > 0) {
            self->runs[kind]--;
            self->words[at] = past;
            continue;
        }
        const int left = (at - within.first) % within.width > 0 ? self->words[at - 1] : 0;
        const int above = at - within.width >= within.first ? self->words[at - within.width] : 0;
        self->words[at] = within.numbers ? take_changed_number(self, past, left, above)
                                         : take_changed_nibbles(self, past, above);
        self->changed[at] = true;
        take_run(self, kind);
    }
}

void decode_sparse(band *self, input *in) {
    const int width = self->width, count = width * self->rows, number_rows = take_count(in);
    MUST(number_rows <= self->rows);
    plane now = new_plane(width, self->rows);
    changes found = {.past = read_depth(self, self->previous).samples,
                     .words = now.samples,
                     .changed = temporary(count, sizeof(bool))};
    int lengths[CLASSES];
    if (take_section_lengths(self, in, lengths) > 0) {
        coder rans;
        take_sections(self, in, lengths, &rans, found.sections);
        finish_coder(&rans);
    }
    for (int kind = 0; kind < 4; kind++)
        take_run(&found, kind);
    decode_part(&found, (part){0, number_rows * width, width, true});
    decode_part(&found,
                (part){number_rows * width, count, min(4 * ((width + 63) / 64), width), false});
    finish_sections(found.sections);
    write_depth(self, now);
}

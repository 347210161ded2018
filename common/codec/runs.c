#include "common/codec/runs.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/buffer.h"
#include "common/base/util.h"
#include "common/codec/runs_format.h"
#include "common/codec/runs_kernels.h"

struct dw_runs {
    const dw_runs_kernels *kernels;
    dw_runs_layout layout;
    dw_runs_table element_table, mark_table;
    uint8_t *planes; /* NULL when the pixels are a plane already */
    size_t pitch;
    uint8_t *work; /* for each level of marks in turn: the marks, and when encoding the values */
};

typedef struct writer {
    uint8_t *next, *end;
} writer;

typedef struct reader {
    const uint8_t *next, *end;
} reader;

static size_t marks_size(size_t count) {
    return DW_DIVIDE_UP(count, 8);
}

static size_t plane_bound(size_t count, unsigned element_size) {
    size_t marks = marks_size(count);
    return count * element_size + (marks > DW_RUNS_PLAIN_MARKS ? plane_bound(marks, 1) : marks);
}

size_t dw_runs_bound(const dw_runs_layout *layout, size_t count) {
    return layout->channels * plane_bound(count, layout->element_size);
}

static size_t padded(size_t size) {
    return DW_ROUND_UP(size, DW_BUFFER_SLACK) + DW_BUFFER_SLACK;
}

static size_t work_size(size_t count, unsigned element_size) {
    size_t marks = marks_size(count);
    return padded(marks) + padded(count * element_size) +
           (marks > DW_RUNS_PLAIN_MARKS ? work_size(marks, 1) : 0);
}

static void make_table(dw_runs_table *table, unsigned size) {
    table->element_size = size;
    for (unsigned pattern = 0; pattern < 1U << DW_RUNS_GROUP(size); pattern++) {
        unsigned marked = 0;
        for (unsigned i = 0; i < DW_RUNS_GROUP(size); i++) {
            unsigned starts = pattern >> i & 1, run = marked + starts - (pattern & 1);
            for (unsigned byte = 0; byte < size; byte++) {
                table->gather[pattern][marked * size + byte] = i * size + byte;
                table->spread[pattern][i * size + byte] = run * size + byte;
            }
            marked += starts;
        }
        table->marked[pattern] = marked;
    }
}

dw_runs *dw_runs_create(const dw_runs_layout *layout, size_t count) {
    dw_runs *runs = calloc(1, sizeof *runs);
    if (!runs)
        return NULL;
    runs->kernels = DW_KERNELS(dw_runs);
    runs->layout = *layout;
    make_table(&runs->element_table, layout->element_size);
    make_table(&runs->mark_table, 1);
    runs->work = dw_scratch_create(work_size(count, layout->element_size));
    runs->pitch = padded(count * layout->element_size);
    if (layout->stride > 1)
        runs->planes = dw_scratch_create(runs->pitch * layout->channels);
    if (runs->work && (runs->planes || layout->stride == 1))
        return runs;
    dw_runs_destroy(runs);
    return NULL;
}

void dw_runs_destroy(dw_runs *runs) {
    if (!runs)
        return;
    dw_scratch_destroy(runs->planes);
    dw_scratch_destroy(runs->work);
    free(runs);
}

static bool put(writer *output, const uint8_t *bytes, size_t size) {
    if (size > (size_t)(output->end - output->next))
        return false;
    memcpy(output->next, bytes, size);
    output->next += size;
    return true;
}

static bool encode_plane(const dw_runs *runs, const dw_runs_table *table, const uint8_t *elements,
                         size_t count, uint8_t *work, writer *output) {
    size_t size = marks_size(count);
    uint8_t *marks = work, *values = marks + padded(size);
    size_t values_size =
        runs->kernels->find(table, elements, count, marks, values) * table->element_size;
    bool fits = size > DW_RUNS_PLAIN_MARKS ? encode_plane(runs, &runs->mark_table, marks, size,
                                                          values + padded(values_size), output)
                                           : put(output, marks, size);
    return fits && put(output, values, values_size);
}

size_t dw_runs_encode(dw_runs *runs, const void *pixels, size_t count, uint8_t *packed,
                      size_t capacity) {
    const uint8_t *planes = runs->planes ? runs->planes : pixels;
    if (runs->planes)
        runs->kernels->split(&runs->layout, pixels, count, runs->planes, runs->pitch);
    writer output = {packed, packed + capacity};
    for (unsigned i = 0; i < runs->layout.channels; i++)
        if (!encode_plane(runs, &runs->element_table, planes + i * runs->pitch, count, runs->work,
                          &output))
            return 0;
    return output.next - packed;
}

static const uint8_t *take(reader *input, size_t size) {
    if (size > (size_t)(input->end - input->next))
        return NULL;
    input->next += size;
    return input->next - size;
}

/* The first element starts a run, and nothing after the last does. */
static bool marks_are_sound(const uint8_t *marks, size_t count) {
    return (marks[0] & 1) && marks[(count - 1) / 8] >> ((count - 1) % 8 + 1) == 0;
}

static bool decode_plane(const dw_runs *runs, const dw_runs_table *table, reader *input,
                         uint8_t *work, uint8_t *elements, size_t count) {
    size_t size = marks_size(count);
    const uint8_t *marks = work;
    if (size <= DW_RUNS_PLAIN_MARKS)
        marks = take(input, size);
    else if (!decode_plane(runs, &runs->mark_table, input, work + padded(size), work, size))
        return false;
    if (!marks || !marks_are_sound(marks, count))
        return false;
    const uint8_t *values =
        take(input, runs->kernels->count_marks(marks, size) * table->element_size);
    if (values)
        runs->kernels->fill(table, marks, values, elements, count);
    return values;
}

bool dw_runs_decode(dw_runs *runs, const uint8_t *packed, size_t size, void *pixels, size_t count) {
    uint8_t *planes = runs->planes ? runs->planes : pixels;
    reader input = {packed, packed + size};
    for (unsigned i = 0; i < runs->layout.channels; i++)
        if (!decode_plane(runs, &runs->element_table, &input, runs->work, planes + i * runs->pitch,
                          count))
            return false;
    if (runs->planes)
        runs->kernels->join(&runs->layout, runs->planes, runs->pitch, pixels, count);
    return input.next == input.end;
}

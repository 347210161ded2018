#include "client/viewer/scene/sketch.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "client/viewer/scene/shell.h"
#include "common/base/util.h"

#define ELLIPSIS "…"

dw_shape dw_shape_of(dw_rect box, float radius, uint32_t color) {
    dw_shape shape = {.box = box, .radius = DW_MIN(radius, DW_MIN(box.width, box.height) / 2)};
    for (int channel = 0; channel < 4; channel++)
        shape.color[channel] = (float)(color >> (24 - 8 * channel) & 0xff) / 255;
    return shape;
}

dw_shape *dw_sketch_shape(dw_sketch *sketch, dw_rect box, float radius, uint32_t color) {
    dw_shape *shape = &sketch->shapes[sketch->shape_count];
    sketch->shape_count += sketch->shape_count < DW_MAX_SHAPES;
    *shape = dw_shape_of(box, radius, color);
    return shape;
}

void dw_sketch_cover(dw_sketch *sketch, dw_rect box) {
    unsigned kept = 0;
    for (unsigned i = 0; i < sketch->label_count; i++) {
        if (!dw_rect_meets(sketch->labels[i].box, box))
            sketch->labels[kept++] = sketch->labels[i];
    }
    sketch->label_count = kept;
}

float dw_sketch_width(const char *text, dw_style style) {
    return ceilf(dw_shell_text_width(text, style.size, style.bold));
}

/* Where the UTF-8 character before `end` starts. */
static size_t character_before(const char *text, size_t end) {
    do
        end--;
    while (end && (text[end] & 0xc0) == 0x80);
    return end;
}

dw_label *dw_sketch_text(dw_sketch *sketch, dw_rect box, dw_align align, dw_style style,
                         const char *format, ...) {
    dw_label *label = &sketch->labels[sketch->label_count];
    sketch->label_count += sketch->label_count < DW_MAX_LABELS;
    *label = (dw_label){.box = box, .style = style};

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label->text, sizeof label->text - strlen(ELLIPSIS), format, arguments);
    va_end(arguments);

    float width = dw_sketch_width(label->text, style);
    for (size_t end = strlen(label->text); width > box.width && end;) {
        end = character_before(label->text, end);
        memcpy(label->text + end, ELLIPSIS, sizeof ELLIPSIS);
        width = dw_sketch_width(label->text, style);
    }
    label->inset = roundf((box.width - width) * (float)align / 2);
    return label;
}

void dw_sketch_wrap(const char **text, dw_style style, float width, char *line, unsigned capacity) {
    const char *words = *text;
    size_t fitted = 0;
    while (words[fitted]) {
        size_t end = fitted + 1 + strcspn(words + fitted + 1, " ");
        snprintf(line, capacity, "%.*s", (int)end, words);
        if (fitted && (end >= capacity || dw_sketch_width(line, style) > width))
            break;
        fitted = end;
    }
    snprintf(line, capacity, "%.*s", (int)fitted, words);
    *text = words + fitted + strspn(words + fitted, " ");
}

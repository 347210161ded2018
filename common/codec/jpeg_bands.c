#include "common/codec/jpeg_bands.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"

enum {
    STUFFING = 0,
    BASELINE_FRAME = 0xc0,
    RESTART = 0xd0,
    END = 0xd9,
    SCAN = 0xda,
    INTERVAL = 0xdd,
};

#define MARKER_SIZE 2
#define HEIGHT_IN_FRAME 5
/* Each part gets a copy of the header. Ours takes 629 bytes. */
#define MAX_HEADER_SIZE 2048

static unsigned get16(const uint8_t *from) {
    return __builtin_bswap16(dw_load16(from));
}

static uint8_t *put16(uint8_t *to, unsigned value) {
    dw_store16(to, __builtin_bswap16(value));
    return to + 2;
}

static uint8_t *put_marker(uint8_t *to, unsigned marker) {
    return put16(to, 0xff00 | marker);
}

/* The marker that follows band `index` of `count`. */
static unsigned marker_after(unsigned index, unsigned count) {
    return index + 1 < count ? RESTART + index % 8 : END;
}

/* Places in a file, and 0 for what it lacks. */
typedef struct header {
    size_t frame, scan, data;
    unsigned interval;
} header;

static header read_header(dw_jpeg_file file) {
    header found = {0};
    size_t limit = DW_MIN(file.size, MAX_HEADER_SIZE);
    for (size_t at = MARKER_SIZE; at + 4 <= limit && file.bytes[at] == 0xff;) {
        const uint8_t *segment = file.bytes + at;
        size_t size = MARKER_SIZE + get16(segment + 2);
        if (size < 4 || at + size > limit)
            break;
        if (segment[1] == BASELINE_FRAME && size >= HEIGHT_IN_FRAME + 2)
            found.frame = at;
        if (segment[1] == INTERVAL && size == 6)
            found.interval = get16(segment + 4);
        if (segment[1] == SCAN)
            return (header){found.frame, at, at + size, found.interval};
        at += size;
    }
    return (header){0};
}

size_t dw_jpeg_join(const dw_jpeg_file *bands, unsigned count, unsigned interval, unsigned height,
                    uint8_t *joined) {
    if (count == 1) {
        memcpy(joined, bands->bytes, bands->size);
        return bands->size;
    }
    header head = read_header(bands[0]);
    uint8_t *next = mempcpy(joined, bands->bytes, head.scan);
    put16(joined + head.frame + HEIGHT_IN_FRAME, height);
    next = put16(put16(put_marker(next, INTERVAL), 4), interval);
    next = mempcpy(next, bands->bytes + head.scan, head.data - head.scan);
    for (unsigned i = 0; i < count; i++) {
        next = mempcpy(next, bands[i].bytes + head.data, bands[i].size - head.data - MARKER_SIZE);
        next = put_marker(next, marker_after(i, count));
    }
    return next - joined;
}

void dw_jpeg_survey_file(dw_jpeg_file file, dw_jpeg_survey *survey) {
    header head = read_header(file);
    *survey = (dw_jpeg_survey){file, .interval = head.interval, .frame = head.frame, {head.data}};
    bool banded = head.frame && head.interval;
    unsigned bands = 0;
    /* The header too, since libjpeg may part its segments otherwise. */
    const uint8_t *end = file.bytes + file.size;
    for (const uint8_t *at = file.bytes; (at = memchr(at, 0xff, end - at)) && ++at < end;) {
        size_t after = at + 1 - file.bytes;
        survey->scans += *at == SCAN;
        if (after < head.data + MARKER_SIZE || *at == STUFFING)
            continue;
        unsigned expected = after == file.size ? END : RESTART + bands % 8;
        banded &= *at == expected && bands < DW_JPEG_MAX_BANDS;
        if (banded)
            survey->starts[++bands] = after;
    }
    survey->bands = banded && survey->starts[bands] == file.size ? bands : 0;
}

dw_jpeg_file dw_jpeg_cut(const dw_jpeg_survey *survey, unsigned first, unsigned end,
                         unsigned height) {
    const size_t *starts = survey->starts;
    size_t size = starts[0] + starts[end] - starts[first];
    uint8_t *part = malloc(size);
    if (!part)
        return (dw_jpeg_file){0};
    uint8_t *next = mempcpy(part, survey->file.bytes, starts[0]);
    put16(part + survey->frame + HEIGHT_IN_FRAME, height);
    for (unsigned i = first; i < end; i++) {
        next =
            mempcpy(next, survey->file.bytes + starts[i], starts[i + 1] - starts[i] - MARKER_SIZE);
        next = put_marker(next, marker_after(i - first, end - first));
    }
    return (dw_jpeg_file){part, size};
}

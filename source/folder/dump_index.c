#include <string.h>

#include "common/base/error.h"
#include "source/folder/lines.h"
#include "source/folder/lists.h"
#include "source/pairing.h"

/* KIND-HOST_SECONDS-DEVICE_TICKS.EXTENSION. Returns the name's length, or 0. */
static size_t read_name(const char *name, int64_t *host_ns, int64_t *stamp) {
    const char *at = name[1] == '-' ? dw_decimal_read(name + 2, 9, host_ns) : NULL;
    at = at && *at == '-' ? dw_decimal_read(at + 1, 0, stamp) : NULL;
    size_t extension = at && *stamp <= UINT32_MAX ? dw_image_extension_length(at) : 0;
    return extension ? at + extension - name : 0;
}

dw_status dw_dump_index_parse(char *text, dw_listing *listing, dw_error *error) {
    dw_lines lines = {text};
    dw_tick_clock clock = {0};
    for (const char *line; (line = dw_lines_next(&lines));) {
        /* The accelerometer's readings. */
        if (line[0] == 'a' && line[1] == '-')
            continue;
        int64_t host_ns = 0, stamp = 0;
        size_t length = line[0] == 'd' || line[0] == 'r' ? read_name(line, &host_ns, &stamp) : 0;
        char next = line[length + strspn(line + length, " \t")];
        if (!length || (next != '\0' && next != '#'))
            return dw_fail(error, DW_ERROR_DATA,
                           "line %u, '%.60s', is not a name like d-SECONDS-TICKS.pgm; fix or "
                           "remove it",
                           lines.number, line);
        dw_stream stream = line[0] == 'd' ? DW_DEPTH : DW_COLOR;
        DW_TRY(dw_series_add(&listing->series[stream], line, length,
                             dw_tick_clock_time_ns(&clock, stream, stamp, host_ns), host_ns,
                             error));
    }
    return DW_OK;
}

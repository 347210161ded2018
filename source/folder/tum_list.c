#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "source/folder/lines.h"
#include "source/folder/lists.h"
#include "source/folder/names.h"

#define SEPARATORS " \t,;\""

typedef struct entry {
    int64_t time_ns;
    char *path;
    size_t length;
} entry;

/* A path may hold blanks and separators, so it is its extension that ends it. */
static size_t path_length(const char *path) {
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.'))
        if (dw_image_extension_length(dot))
            return dot + dw_image_extension_length(dot) - path;
    return 0;
}

/* In "12,5 a.png" the comma is a decimal point, and in "12,5.png" it is not. */
static void mend_decimal_comma(char *time) {
    char *comma = time + strspn(time, DW_DIGITS);
    size_t decimals = *comma == ',' ? strspn(comma + 1, DW_DIGITS) : 0;
    if (decimals && strspn(comma + 1 + decimals, " \t;\""))
        *comma = '.';
}

/* Returns what follows the entry, or NULL if there is none at `text`. */
static char *read_entry(char *text, entry *found) {
    text += strspn(text, SEPARATORS);
    mend_decimal_comma(text);
    char *end = (char *)dw_decimal_read(text, 9, &found->time_ns);
    if (!end || !strspn(end, SEPARATORS))
        return NULL;
    found->path = end + strspn(end, SEPARATORS);
    found->length = path_length(found->path);
    for (size_t i = 0; i < found->length; i++)
        found->path[i] = found->path[i] == '\\' ? '/' : found->path[i];
    end = found->path + found->length;
    return found->length ? end + strspn(end, SEPARATORS) : NULL;
}

static bool names_depth(entry *found) {
    found->path[found->length] = '\0';
    return strcasestr(found->path, "depth");
}

static dw_status add(dw_series *series, const entry *found, dw_error *error) {
    return dw_series_add(series, found->path, found->length, found->time_ns, found->time_ns, error);
}

static dw_status read_line(char *line, dw_stream stream, dw_listing *listing, dw_error *error) {
    bool both = stream == DW_STREAM_COUNT;
    entry first, second;
    char *rest = read_entry(line, &first);
    if (rest && both)
        rest = read_entry(rest, &second);
    if (!rest || (*rest != '\0' && *rest != '#'))
        return dw_fail(error, DW_ERROR_DATA,
                       "'%.80s' is not %sa time in seconds and an image's path; fix it, or put # "
                       "before it",
                       line, both ? "twice " : "");
    if (!both)
        return add(&listing->series[stream], &first, error);
    stream = names_depth(&first) && !names_depth(&second) ? DW_DEPTH : DW_COLOR;
    DW_TRY(add(&listing->series[stream], &first, error));
    return add(&listing->series[!stream], &second, error);
}

dw_status dw_tum_list_parse(char *text, dw_stream stream, dw_listing *listing, dw_error *error) {
    dw_lines lines = {text};
    char *line = dw_lines_next(&lines);
    /* A title, or the names of the columns. */
    while (line && !path_length(line) && !strspn(line, DW_DIGITS))
        line = dw_lines_next(&lines);
    listing->matched = stream == DW_STREAM_COUNT;
    for (; line; line = dw_lines_next(&lines)) {
        dw_status status = read_line(line, stream, listing, error);
        if (status != DW_OK) {
            dw_error_prefix(error, "line %u", lines.number);
            return status;
        }
    }
    return DW_OK;
}

static bool counts_frames(const dw_series *series) {
    for (size_t i = 0; i < series->count; i++)
        if (series->shots[i].device_time_ns !=
            series->shots[0].device_time_ns + (int64_t)i * DW_NS_PER_SECOND)
            return false;
    return series->count == 0 || series->shots[0].device_time_ns == 0 ||
           series->shots[0].device_time_ns == DW_NS_PER_SECOND;
}

void dw_tum_drop_false_times(dw_listing *listing) {
    if (!counts_frames(&listing->series[DW_DEPTH]) || !counts_frames(&listing->series[DW_COLOR]))
        return;
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        for (size_t i = 0; i < listing->series[stream].count; i++) {
            dw_shot *shot = &listing->series[stream].shots[i];
            shot->rank = shot->device_time_ns / DW_NS_PER_SECOND;
        }
    dw_listing_drop_times(listing);
}

static const dw_shot *find_step_back(const dw_series *series) {
    const dw_shot *found = NULL;
    for (size_t i = 1; i < series->count; i++) {
        const dw_shot *shot = &series->shots[i];
        if (dw_name_compare(shot[-1].name, shot->name) >= 0)
            return NULL;
        if (!found && shot->device_time_ns < shot[-1].device_time_ns)
            found = shot;
    }
    return found;
}

const dw_shot *dw_tum_find_step_back(const dw_listing *listing) {
    const dw_shot *found = find_step_back(&listing->series[DW_DEPTH]);
    return found ? found : find_step_back(&listing->series[DW_COLOR]);
}

#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "source/folder/lines.h"
#include "source/folder/lists.h"
#include "source/folder/names.h"

#define SEPARATORS " \t,;\""

typedef struct timed_path {
    int64_t time_ns;
    char *path;
    size_t length;
} timed_path;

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

/* Returns what follows the timed_path, or NULL if there is none at `text`. */
static char *read_timed_path(char *text, timed_path *found) {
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

static bool names_depth(timed_path *found) {
    found->path[found->length] = '\0';
    return strcasestr(found->path, "depth");
}

static dw_status add(dw_series *series, const timed_path *found, dw_error *error) {
    return dw_series_add(series, found->path, found->length, found->time_ns, found->time_ns, error);
}

static dw_status read_line(char *line, dw_stream stream, dw_listing *listing, dw_error *error) {
    bool both = stream == DW_STREAM_COUNT;
    timed_path first, second;
    char *rest = read_timed_path(line, &first);
    if (rest && both)
        rest = read_timed_path(rest, &second);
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
        if (series->entries[i].device_time_ns !=
            series->entries[0].device_time_ns + (int64_t)i * DW_NS_PER_SECOND)
            return false;
    return series->count == 0 || series->entries[0].device_time_ns == 0 ||
           series->entries[0].device_time_ns == DW_NS_PER_SECOND;
}

void dw_tum_drop_false_times(dw_listing *listing) {
    if (!counts_frames(&listing->series[DW_DEPTH]) || !counts_frames(&listing->series[DW_COLOR]))
        return;
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        for (size_t i = 0; i < listing->series[stream].count; i++) {
            dw_image_entry *entry = &listing->series[stream].entries[i];
            entry->rank = entry->device_time_ns / DW_NS_PER_SECOND;
        }
    dw_listing_drop_times(listing);
}

static const dw_image_entry *find_step_back(const dw_series *series) {
    const dw_image_entry *found = NULL;
    for (size_t i = 1; i < series->count; i++) {
        const dw_image_entry *entry = &series->entries[i];
        if (dw_name_compare(entry[-1].name, entry->name) >= 0)
            return NULL;
        if (!found && entry->device_time_ns < entry[-1].device_time_ns)
            found = entry;
    }
    return found;
}

const dw_image_entry *dw_tum_find_step_back(const dw_listing *listing) {
    const dw_image_entry *found = find_step_back(&listing->series[DW_DEPTH]);
    return found ? found : find_step_back(&listing->series[DW_COLOR]);
}

/* Reads the frames.csv that io/frame_table.h writes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "common/base/workers.h"
#include "common/geometry/pose.h"
#include "io/frame_table.h"
#include "io/named_option.h"
#include "source/folder/lines.h"
#include "source/folder/lists.h"

#define MAX_COLUMNS 64

#define NO_COLUMN MAX_COLUMNS
#define DEPTH_TIME_COLUMN "depth_device_ns"

enum { FILE_NAME, DEVICE_TIME, HOST_TIME, FIELD_COUNT };
static const char *const FIELDS[FIELD_COUNT] = {"file", "device_ns", "host_ns"};
static const char *const POSE_FIELDS[] = {DW_POSE_COLUMNS};

typedef struct table {
    dw_lines lines;
    char separator[2];
    size_t columns[DW_STREAM_COUNT][FIELD_COUNT];
    bool has_sequence, has_missing;
    size_t sequence_column, missing_column;
    uint64_t row_count, first_sequence, last_sequence, missing;
    size_t pose_columns[DW_POSE_COLUMN_COUNT];
    dw_pose *poses;
    size_t pose_capacity;
    char *cells[MAX_COLUMNS + 1]; /* of the current row; that of NO_COLUMN is empty */
    dw_series rows[DW_STREAM_COUNT];
} table;

static void split(table *self, char *line) {
    for (size_t i = 0; i < MAX_COLUMNS; i++) {
        char *cell = strsep(&line, self->separator);
        self->cells[i] = "";
        if (!cell)
            continue;
        cell += strspn(cell, " \"");
        for (char *end = strchr(cell, '\0'); end > cell && strchr(" \"", end[-1]);)
            *--end = '\0';
        self->cells[i] = cell;
    }
}

static bool find_column(const table *self, const char *name, size_t *column) {
    for (*column = 0; *column < MAX_COLUMNS; ++*column)
        if (dw_text_is_word(self->cells[*column], strlen(self->cells[*column]), name))
            return true;
    return false;
}

/* A group of columns is whole, or else absent if it may be. */
static dw_status find_columns(const table *self, const char *prefix, const char *const *names,
                              size_t count, bool required, size_t *columns, dw_error *error) {
    char name[64], missing[64] = "";
    for (size_t i = 0; i < count; i++) {
        snprintf(name, sizeof name, "%s%s%s", prefix, *prefix ? "_" : "", names[i]);
        if (find_column(self, name, &columns[i]))
            required = true;
        else if (!*missing)
            memcpy(missing, name, sizeof missing);
    }
    if (required && *missing)
        return dw_fail(error, DW_ERROR_DATA, "the column %s is missing; restore it", missing);
    return DW_OK;
}

static dw_status read_header(table *self, dw_error *error) {
    char *line = dw_lines_next(&self->lines);
    while (line && !strcasestr(line, DEPTH_TIME_COLUMN))
        line = dw_lines_next(&self->lines);
    if (!line)
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "it has no column " DEPTH_TIME_COLUMN);
    self->separator[0] = line[strcspn(line, ",;\t")];
    split(self, line);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        DW_TRY(find_columns(self, dw_stream_name(stream), FIELDS, FIELD_COUNT, stream <= DW_COLOR,
                            self->columns[stream], error));
    self->has_sequence = find_column(self, "sequence", &self->sequence_column);
    self->has_missing = find_column(self, "missing", &self->missing_column);
    return find_columns(self, "", POSE_FIELDS, DW_POSE_COLUMN_COUNT, false, self->pose_columns,
                        error);
}

/* A spreadsheet turns such long numbers into 1.5E+18, which is no longer the time. */
static dw_status read_time(const table *self, dw_stream stream, int field, int64_t *time_ns,
                           dw_error *error) {
    const char *cell = self->cells[self->columns[stream][field]];
    const char *digits = cell + (*cell == '-');
    if (digits[strspn(digits, DW_DIGITS)] || !dw_decimal_read(digits, 0, time_ns))
        return dw_fail(error, DW_ERROR_DATA,
                       "line %u: %s_%s is '%.40s', not a whole number; fix it, or remove the file",
                       self->lines.number, dw_stream_name(stream), FIELDS[field], cell);
    *time_ns = digits == cell ? *time_ns : -*time_ns;
    return DW_OK;
}

static dw_status read_pose(const table *self, dw_pose *pose, dw_error *error) {
    double numbers[DW_POSE_COLUMN_COUNT] = {0}, *turn = numbers + 3;
    unsigned filled = 0, read = 0;
    for (size_t i = 0; i < DW_POSE_COLUMN_COUNT; i++) {
        char *cell = self->cells[self->pose_columns[i]];
        char *decimal_comma = strchr(cell, ',');
        if (decimal_comma)
            *decimal_comma = '.';
        filled += *cell != '\0';
        read += *cell && dw_parse_number(cell, -1e9, 1e9, &numbers[i]);
    }
    double square = turn[0] * turn[0] + turn[1] * turn[1] + turn[2] * turn[2] + turn[3] * turn[3];
    if (filled && (read < DW_POSE_COLUMN_COUNT || fabs(square - 1) > 0.05))
        return dw_fail(error, DW_ERROR_DATA,
                       "line %u: tx to qw are not a translation and a unit quaternion",
                       self->lines.number);
    *pose = filled ? dw_pose_from_quaternion(numbers, turn) : (dw_pose){0};
    return DW_OK;
}

static bool read_count(const table *self, size_t column, uint64_t *count) {
    const char *cell = self->cells[column];
    int64_t value;
    if (cell[strspn(cell, DW_DIGITS)] || !dw_decimal_read(cell, 0, &value))
        return false;
    *count = value;
    return true;
}

/* A table whose numbers do not rise has been put together by hand, and they mean nothing. With no
 * column that says otherwise, every gap is loss. */
static void read_numbers(table *self) {
    uint64_t sequence = 0, missing;
    self->has_sequence = self->has_sequence && read_count(self, self->sequence_column, &sequence) &&
                         (self->row_count == 0 || sequence > self->last_sequence);
    if (self->row_count == 0)
        self->first_sequence = sequence;
    if (!self->has_missing || !read_count(self, self->missing_column, &missing))
        missing = sequence - self->first_sequence - self->row_count;
    self->missing = DW_MAX(self->missing, missing);
    self->last_sequence = sequence;
    self->row_count++;
}

static bool names_a_file(const table *self) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (*self->cells[self->columns[stream][FILE_NAME]])
            return true;
    return false;
}

/* Room is taken only once there is a pose to keep. */
static dw_status keep_pose(table *self, dw_error *error) {
    dw_pose pose;
    DW_TRY(read_pose(self, &pose, error));
    if (!pose.known && !self->poses)
        return DW_OK;
    if (self->row_count >= self->pose_capacity) {
        size_t capacity = 2 * self->row_count + 64;
        dw_pose *poses = realloc(self->poses, capacity * sizeof *poses);
        if (!poses)
            return dw_fail_memory(error);
        memset(poses + self->pose_capacity, 0, (capacity - self->pose_capacity) * sizeof *poses);
        self->poses = poses;
        self->pose_capacity = capacity;
    }
    self->poses[self->row_count] = pose;
    return DW_OK;
}

static dw_status read_entry(table *self, dw_stream stream, dw_error *error) {
    const char *name = self->cells[self->columns[stream][FILE_NAME]];
    dw_series *rows = &self->rows[stream];
    int64_t device_ns, host_ns;
    if (!*name)
        return DW_OK;
    DW_TRY(read_time(self, stream, DEVICE_TIME, &device_ns, error));
    DW_TRY(read_time(self, stream, HOST_TIME, &host_ns, error));
    DW_TRY(dw_series_add(rows, name, strlen(name), device_ns, host_ns, error));
    dw_image_entry *row = &rows->entries[rows->count - 1];
    row->rank = self->row_count - 1;
    row->sequence = self->last_sequence;
    row->missing = self->missing;
    return DW_OK;
}

static dw_status read_rows(table *self, dw_error *error) {
    for (char *line; (line = dw_lines_next(&self->lines));) {
        split(self, line);
        if (!names_a_file(self))
            continue;
        DW_TRY(keep_pose(self, error));
        read_numbers(self);
        for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
            DW_TRY(read_entry(self, stream, error));
    }
    return DW_OK;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const dw_image_entry *)left)->name, ((const dw_image_entry *)right)->name);
}

static const dw_image_entry *find_row(const dw_series *rows, const dw_image_entry *entry) {
    return rows->count ? bsearch(entry, rows->entries, rows->count, sizeof *entry, by_name) : NULL;
}

static bool comes_after(const dw_series *rows, const dw_image_entry *entry) {
    for (size_t i = 0; i < rows->count; i++)
        if (strverscmp(entry->name, rows->entries[i].name) <= 0)
            return false;
    return rows->count > 0;
}

/* An export that is stopped may have written the images of a few frames, but not their rows. */
static dw_status check_covers(dw_series *rows, const dw_series *series, dw_error *error) {
    if (rows->count)
        qsort(rows->entries, rows->count, sizeof(dw_image_entry), by_name);
    size_t unlisted = 0;
    for (size_t i = 0; i < series->count; i++) {
        const dw_image_entry *entry = &series->entries[i];
        if (!find_row(rows, entry) && (++unlisted > DW_MAX_THREADS || !comes_after(rows, entry)))
            return dw_fail(error, DW_ERROR_UNSUPPORTED, "it has no row for %s", entry->name);
    }
    return DW_OK;
}

static void take_rows(const dw_series *rows, dw_series *series, size_t *unlisted) {
    size_t kept = 0;
    for (size_t i = 0; i < series->count; i++) {
        char *name = series->entries[i].name;
        const dw_image_entry *row = find_row(rows, &series->entries[i]);
        if (row) {
            series->entries[kept] = *row;
            series->entries[kept++].name = name;
        } else {
            free(name);
        }
    }
    *unlisted += series->count - kept;
    series->count = kept;
}

static dw_status read_table(table *self, dw_listing *listing, dw_error *error) {
    DW_TRY(read_header(self, error));
    DW_TRY(read_rows(self, error));
    for (int stream = 0; stream <= DW_COLOR; stream++)
        DW_TRY(check_covers(&self->rows[stream], &listing->series[stream], error));
    for (int stream = 0; stream <= DW_COLOR; stream++)
        take_rows(&self->rows[stream], &listing->series[stream], &listing->unlisted);
    /* Nothing else lists the other streams. */
    for (dw_stream stream = DW_COLOR + 1; stream < DW_STREAM_COUNT; stream++) {
        dw_series_clear(&listing->series[stream]);
        listing->series[stream] = self->rows[stream];
        self->rows[stream] = (dw_series){0};
    }
    listing->poses = self->poses;
    self->poses = NULL;
    listing->numbered = self->has_sequence;
    listing->missing = self->has_sequence ? self->missing : 0;
    listing->matched = true;
    listing->undated = false;
    return DW_OK;
}

/* A full disk can cut the last row short. */
static void drop_cut_row(char *text) {
    char *last = strrchr(text, '\n');
    if (!last)
        return;
    size_t header_commas = 0, last_commas = 0;
    for (const char *at = text; *at != '\n'; at++)
        header_commas += *at == ',';
    for (const char *at = last; *at; at++)
        last_commas += *at == ',';
    if (last_commas < header_commas)
        *last = '\0';
}

dw_status dw_frame_table_parse(char *text, dw_listing *listing, dw_error *error) {
    drop_cut_row(text);
    table self = {{text}, .cells[NO_COLUMN] = ""};
    dw_status status = read_table(&self, listing, error);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_series_clear(&self.rows[stream]);
    free(self.poses);
    return status;
}

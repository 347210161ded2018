#include "tools/bench/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/error.h"
#include "common/filter/device.h"
#include "common/simd/cpu.h"
#include "tools/cli/console.h"

struct bench_report {
    json_t *rows; /* NULL when printing a table */
    const char *only;
    const char *section;
    const char *title; /* until the section's first row */
    size_t count;
};

dw_status bench_report_create(bool json, const char *only, bench_report **report, dw_error *error) {
    bench_report *made = *report = calloc(1, sizeof *made);
    if (!made || (json && !(made->rows = json_array())))
        return dw_fail_memory(error);
    made->only = only;
    return DW_OK;
}

void bench_report_destroy(bench_report *report) {
    if (report)
        json_decref(report->rows);
    free(report);
}

void bench_report_section(bench_report *report, const char *name, const char *title) {
    report->section = name;
    report->title = title;
}

bool bench_list_has(const char *list, const char *name) {
    for (const char *word = list; *word; word += strspn(word, ", ")) {
        size_t length = strcspn(word, ", ");
        if (length > 0 && strncasecmp(word, name, length) == 0 && strchr(":", name[length]))
            return true;
        word += length;
    }
    return false;
}

bool bench_report_wants(const bench_report *report, const char *codec) {
    return !report->only || bench_list_has(report->only, codec);
}

static double ratio_of(const bench_row *row) {
    return row->ratio > 0 ? row->ratio : 1;
}

static void print_number(double value, int width, int decimals) {
    if (value > 0)
        printf(" %*.*f", width, decimals, value);
    else
        printf(" %*s", width, "-");
}

static void print_extra(json_t *extra) {
    const char *name;
    json_t *value;
    json_object_foreach(extra, name, value) {
        if (json_is_string(value))
            printf("  %s %s", name, json_string_value(value));
        else
            printf(json_number_value(value) < 1000 ? "  %s %.4g" : "  %s %.0f", name,
                   json_number_value(value));
    }
}

static double megabytes_a_second(const bench_row *row) {
    return row->encode_ms > 0 ? row->input_bytes / row->encode_ms / 1000 : 0;
}

static void print_row(bench_report *report, const bench_row *row) {
    if (report->title) {
        const dw_device *device = dw_device_in_use();
        printf("%s%s (%s%s%s)\n%-6s %-29s %-16s %7s %8s %10s %10s %11s\n",
               report->count ? "\n" : "", report->title, dw_cpu_name(dw_cpu_level()),
               device ? ", with " : "", device ? device->name : "", "stream", "filter", "codec",
               "threads", "ratio", "encode ms", "decode ms", "encode MB/s");
        report->title = NULL;
    }
    printf("%-6s %-29s %-16s %7u", row->stream, row->filter, row->codec, row->threads);
    print_number(row->ratio, 8, 2);
    print_number(row->encode_ms, 10, 3);
    print_number(row->decode_ms, 10, 3);
    print_number(megabytes_a_second(row), 11, 0);
    print_extra(row->extra);
    putchar('\n');
    fflush(stdout);
}

static json_t *measured(double value) {
    return value > 0 ? json_real(value) : json_null();
}

static bool append_row(bench_report *report, const bench_row *row) {
    json_t *object = json_pack(
        "{ss ss ss ss si ss sf so so so}", "section", report->section, "stream", row->stream,
        "filter", row->filter, "codec", row->codec, "threads", row->threads, "cpu",
        dw_cpu_name(dw_cpu_level()), "ratio", ratio_of(row), "encode_ms", measured(row->encode_ms),
        "decode_ms", measured(row->decode_ms), "encode_mb_s", measured(megabytes_a_second(row)));
    if (dw_device_in_use())
        json_object_set_new(object, "device", json_string(dw_device_in_use()->name));
    return json_array_append_new(report->rows, object) == 0 &&
           (!row->extra || json_object_update(object, row->extra) == 0);
}

dw_status bench_report_add(bench_report *report, const bench_row *row, dw_error *error) {
    bool added = true;
    if (report->rows)
        added = append_row(report, row);
    else
        print_row(report, row);
    json_decref(row->extra);
    report->count++;
    return added ? DW_OK : dw_fail_memory(error);
}

dw_status bench_report_finish(bench_report *report, dw_error *error) {
    if (report->count == 0)
        return dw_fail(error, DW_ERROR_USAGE,
                       "no row fits these options; --only takes codecs and peers, as "
                       "native,peer:rvl");
    return report->rows ? cli_print_json(json_incref(report->rows), error) : DW_OK;
}

#include "sink/sink.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/geometry/calibration.h"
#include "common/pipeline/profile.h"
#include "common/simd/cpu.h"
#include "io/output_file.h"
#include "io/path.h"
#include "sink/backlog.h"
#include "sink/importer.h"
#include "sink/options.h"
#include "source/source.h"

/* ---- Opening and closing ---- */

bool dw_sink_name_has_suffix(const char *name, const dw_sink_type *type) {
    return type->suffix && dw_path_has_extension(name, type->suffix);
}

/* A folder's name says nothing, but an option such as "split" does. */
static bool has_own_option(const dw_sink_type *type, const char *const *named) {
    for (; named && *named; named++)
        if (dw_named_option_find(type->options, *named))
            return true;
    return false;
}

static const char *implied_format(const char *name, const char *const *named) {
    for (const dw_sink_type *const *type = dw_sink_types; *type; type++)
        if (dw_sink_name_has_suffix(name, *type))
            return (*type)->name;
    for (const dw_sink_type *const *type = dw_sink_types; *type; type++)
        if (has_own_option(*type, named))
            return (*type)->name;
    return "";
}

static dw_status find_type(const char *format, const dw_sink_type **found, dw_error *error) {
    char formats[256] = "";
    for (const dw_sink_type *const *type = dw_sink_types; (*found = *type); type++) {
        if (strcasecmp(format, (*type)->name) == 0)
            return DW_OK;
        dw_text_append(formats, sizeof formats, "%s%s", *formats ? "|" : "", (*type)->name);
    }
    if (dw_text_is_empty(format))
        return dw_fail(error, DW_ERROR_USAGE, "say what to write: --format %s",
                       dw_named_option_find(dw_sink_export_options, "format")->value);
    return dw_fail(error, DW_ERROR_USAGE, "there is no format '%s'; choose from %s", format,
                   formats);
}

bool dw_sink_takes_sets(const char *name, const char *format) {
    const dw_sink_type *type;
    return find_type(format ? format : implied_format(name, NULL), &type, NULL) == DW_OK &&
           type->takes_sets;
}

static dw_status set_up(dw_sink *sink, dw_sink_setup setup, dw_error *error) {
    dw_sink_options *options = &sink->options;
    DW_TRY(dw_cpu_check_environment(error));
    DW_TRY(dw_sink_options_resolve(options, error));
    if (dw_text_is_empty(options->format))
        options->format = implied_format(setup.name, options->named);
    DW_TRY(find_type(options->format, &setup.type, error));
    DW_TRY(dw_sink_options_check(options, setup.type, error));
    DW_TRY(dw_importer_create(options, &sink->importer, error));
    DW_TRY(dw_choice_check(NULL, &options->choice, error));
    DW_TRY(dw_workers_create(options->threads, &sink->workers, error));
    setup.options = options;
    setup.extent = &sink->extent;
    setup.workers = sink->workers;
    options->camera = dw_importer_description(sink->importer); /* checked and complete */
    dw_sink_driver *driver;
    DW_TRY(setup.type->open(&setup, &driver, error));
    sink->driver = driver;
    options->format = setup.type->name;
    options->choice = (dw_choice){0};
    options->camera = NULL;
    options->named = NULL;
    return DW_OK;
}

dw_status dw_sink_open_with(const void *extra, const char *name, const dw_sink_options *options,
                            dw_sink **sink, dw_error *error) {
    if (!(*sink = calloc(1, sizeof **sink)))
        return dw_fail_memory(error);
    if (options)
        (*sink)->options = *options;
    dw_status status =
        set_up(*sink, (dw_sink_setup){.name = name ? name : "", .extra = extra}, error);
    if (status != DW_OK) {
        dw_sink_close(*sink, NULL);
        *sink = NULL;
    }
    return status;
}

dw_status dw_sink_open(const char *name, const dw_sink_options *options, dw_sink **sink,
                       dw_error *error) {
    return dw_sink_open_with(NULL, name, options, sink, error);
}

const char *dw_sink_link(const dw_sink *sink) {
    return sink->driver->link;
}

const char *dw_sink_web_link(const dw_sink *sink) {
    return sink->driver->web_link;
}

dw_status dw_sink_work_in_background(dw_sink *sink, dw_error *error) {
    return dw_backlog_wrap(&sink->driver, error);
}

static dw_status report(const dw_error *failure, dw_error *error) {
    if (error && failure->status != DW_OK)
        *error = *failure;
    return failure->status;
}

dw_status dw_sink_finish(dw_sink *sink, dw_sink_totals *totals, dw_error *error) {
    dw_error closing = {DW_OK};
    if (sink->driver)
        closing.status = sink->driver->ops->close(sink->driver, sink->unreported, &closing);
    dw_status status = report(sink->failure.status != DW_OK ? &sink->failure : &closing, error);
    *totals = sink->totals;
    totals->bytes = sink->extent.bytes;
    totals->duration_ns = sink->extent.duration_ns;
    dw_importer_destroy(sink->importer);
    dw_workers_destroy(sink->workers);
    free(sink);
    return status;
}

dw_status dw_sink_close(dw_sink *sink, dw_error *error) {
    return sink ? dw_sink_finish(sink, &(dw_sink_totals){0}, error) : DW_OK;
}

/* ---- Writing ---- */

void dw_sink_count_missing(dw_sink *sink, uint64_t count) {
    sink->totals.gaps += count > 0 && sink->unreported == 0;
    sink->totals.missing += count;
    sink->unreported += count;
}

static void mention_assumptions(dw_sink *sink, const dw_sink_input *input) {
    const dw_sink_camera *camera = input->camera;
    uint64_t bit = UINT64_C(1) << (camera ? camera->index : 0);
    char assumed[320];
    if (!(sink->cameras_seen & bit) &&
        dw_describe_assumptions(input->description, assumed, sizeof assumed))
        dw_sink_remark(&sink->options, "%s%s%s", camera ? camera->name : "", camera ? ": " : "",
                       assumed);
    sink->cameras_seen |= bit;
}

dw_status dw_sink_put(dw_sink *sink, dw_sink_input input, dw_error *error) {
    dw_sink_driver *driver = sink->driver;
    DW_TRY(report(&sink->failure, error));
    input.missing = sink->unreported;
    dw_error fault = {DW_OK};
    fault.status = driver->ops->write(driver, &input, &fault);
    if (fault.status == DW_TIMEOUT) {
        sink->totals.dropped++;
        dw_sink_count_missing(sink, 1);
        return DW_OK;
    }
    if (fault.status != DW_OK) {
        sink->failure = fault;
        return report(&fault, error);
    }
    mention_assumptions(sink, &input);
    sink->unreported = 0;
    sink->totals.frames++;
    sink->totals.bytes = sink->extent.bytes;
    sink->totals.duration_ns = sink->extent.duration_ns;
    return DW_OK;
}

dw_status dw_sink_write(dw_sink *sink, const dw_input_frame *frame, dw_error *error) {
    dw_frame copy;
    DW_TRY(dw_importer_take(sink->importer, frame, &copy, error));
    dw_sink_count_missing(sink, copy.skipped);
    dw_sink_input input = {&copy, dw_importer_description(sink->importer), .may_wait = true};
    dw_status status = dw_sink_put(sink, input, error);
    dw_frame_release(&copy);
    return status;
}

/* ---- From a source ---- */

dw_status dw_sink_attach(dw_sink *sink, dw_source *source, dw_error *error) {
    sink->source_loss = dw_source_missing(source);
    return sink->driver->ops->attach ? sink->driver->ops->attach(sink->driver, source, error)
                                     : DW_OK;
}

void dw_sink_follow_loss(dw_sink *sink, const dw_source *source) {
    uint64_t total = dw_source_missing(source);
    if (total <= sink->source_loss)
        return;
    dw_sink_count_missing(sink, total - sink->source_loss);
    sink->source_loss = total;
}

dw_status dw_sink_put_from(dw_sink *sink, dw_source *source, const dw_frame *frame, bool may_wait,
                           dw_error *error) {
    dw_sink_follow_loss(sink, source);
    dw_sink_input input = {frame, dw_source_describe(source), source, .may_wait = may_wait};
    return dw_sink_put(sink, input, error);
}

static dw_status check_distinct(void *path, const char *read, dw_error *error) {
    return dw_output_check_distinct(path, read, error);
}

dw_status dw_sink_check_unread(const char *path, dw_source *source, dw_error *error) {
    const char *written = dw_output_is_stdout(path) ? "/dev/stdout" : path;
    struct stat facts;
    if (stat(written, &facts) != 0 ||
        !(S_ISDIR(facts.st_mode) || (S_ISREG(facts.st_mode) && facts.st_size > 0)))
        return DW_OK;
    return dw_source_visit_files(source, check_distinct, (void *)written, error);
}

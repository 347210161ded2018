#include "common/base/clock.h"
#include "common/base/error.h"
#include "source/source.h"
#include "tools/cli/console.h"
#include "tools/cli/file_limit.h"
#include "tools/cli/source_options.h"
#include "tools/measure/report.h"
#include "tools/measure/rig.h"

#define PROGRESS_INTERVAL_NS (100 * DW_NS_PER_MS)

static bool json;
static uint32_t clients = 1;
static double pause_ms;

static dw_status count_frames(dw_source *source, measurement *result, dw_error *error) {
    frame_tally *tally = &result->tally;
    dw_frame frame;
    dw_status status;
    for (int64_t shown_ns = 0; (status = cli_source_read(source, &frame, error)) == DW_OK;) {
        if (pause_ms > 0)
            dw_clock_sleep_until(dw_clock_monotonic_ns() + (int64_t)(pause_ms * DW_NS_PER_MS));
        tally_add(tally, &frame);
        dw_frame_release(&frame);
        if (tally->frames > 1 && tally->last_ns - shown_ns >= PROGRESS_INTERVAL_NS) {
            shown_ns = tally->last_ns;
            report_progress(tally);
        }
    }
    cli_progress_end();
    result->description = *dw_source_describe(source);
    if (status == DW_END && tally->frames == 0)
        return dw_fail(error, DW_ERROR_DATA, "no frame came from the source");
    return status == DW_END ? DW_OK : status;
}

static dw_status count_under_load(dw_source *source, const char *name, measurement *result,
                                  dw_error *error) {
    load_clients *others;
    DW_TRY(load_connect(name, &cli_source, clients - 1, &others, error));
    dw_status status = load_start(others, error);
    if (status == DW_OK)
        status = count_frames(source, result, error);
    dw_status stopped = load_stop(others, &result->others, status == DW_OK ? error : NULL);
    return status != DW_OK ? status : stopped;
}

static dw_status run(char **operands, dw_error *error) {
    const char *name = operands[0];
    if (clients > 1 && !dw_source_name_is_remote(name))
        return dw_fail(error, DW_ERROR_USAGE, "--clients needs a server: tcp://HOST[:PORT]");
    cli_raise_file_limit();
    cli_default_rate(DW_RATE_RECORDED);
    cli_source.default_profile = "live";

    dw_source *source;
    measurement result = {0};
    DW_TRY(cli_source_open(name, &source, error));
    cli_catch_interrupts();
    dw_status status = clients > 1 ? count_under_load(source, name, &result, error)
                                   : count_frames(source, &result, error);
    dw_source_close(source);
    DW_TRY(status);
    if (json)
        return cli_print_json(report_json(&result), error);
    report_text(&result);
    return DW_OK;
}

static dw_status run_rig(char **operands, dw_error *error) {
    if (clients > 1)
        return dw_fail(error, DW_ERROR_USAGE, "--clients needs one camera: tcp://HOST/NAME");
    cli_default_rate(DW_RATE_RECORDED);
    cli_source.default_profile = "live";
    return measure_rig(operands[0], pause_ms, json, error);
}

static const dw_named_option options[] = {
    {"json", NULL, "print the result as JSON", DW_OPTION_VARIABLE(json)},
    {"clients", "N", "load a server with N clients, of which the first decodes",
     DW_OPTION_VARIABLE(clients), .min = 1, .max = 2048},
    {"pause", "MS", "take this long over each frame, as a slow program would",
     DW_OPTION_VARIABLE(pause_ms), .max = 60000},
    {0},
};

const cli_command cli_command_measure = {
    .name = "measure",
    .operands = "SOURCE",
    .summary = "show a stream's bandwidth, frame rate, latency and skips",
    .details = "It runs until Ctrl-C, --frames, --seconds or the end of the source. The default\n"
               "profile is live. Latency is from capture to the rebuilt frame.",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .reads_source = true,
    .run = run,
    .run_rig = run_rig,
};

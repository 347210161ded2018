#include "common/base/error.h"
#include "io/output_file.h"
#include "tools/cli/command.h"
#include "tools/cli/transfer.h"

static dw_sink_options settings = {.format = "dwr"};

static dw_status run(char **operands, dw_error *error) {
    dw_sink *sink;
    DW_TRY(dw_output_check_distinct(operands[1], operands[0], error));
    DW_TRY(cli_sink_open(operands[1], settings, &sink, error));
    return cli_sink_close(sink, operands[1], cli_transfer(operands[0], sink, error), error);
}

static const cli_option options[] = {
    {"force", NULL, "replace FILE if it exists", .flag = &settings.force},
    {"key-every", "FRAMES", "frames between keys (default: a second's); 1 seeks fastest",
     .small_count = &settings.key_every, .min = 1, .max = DW_MAX_KEY_EVERY},
    {0},
};

const cli_command cli_command_record = {
    .name = "record",
    .operands = "SOURCE FILE.dwr",
    .summary = "save a source, with its calibration and times",
    .details =
        "Frames are kept exactly unless a profile, filter or codec says otherwise. Stop with\n"
        "Ctrl-C, --frames or --seconds. The file can be played however the recording ends.\n"
        "FILE may be - for the standard output.",
    .min_operands = 2,
    .max_operands = 2,
    .options = options,
    .reads_source = true,
    .run = run,
};

#include "common/base/error.h"
#include "io/output_file.h"
#include "tools/cli/command.h"
#include "tools/cli/transfer.h"

static dw_status run(char **operands, dw_error *error) {
    dw_sink *sink;
    DW_TRY(dw_output_check_distinct(operands[1], operands[0], error));
    DW_TRY(cli_sink_open(operands[1], (dw_sink_options){.format = "dwr"}, &sink, error));
    return cli_sink_close(sink, operands[1], cli_transfer(operands[0], sink, error), error);
}

const cli_command cli_command_record = {
    .name = "record",
    .operands = "SOURCE FILE.dwr",
    .summary = "save a source, with its calibration and times",
    .details =
        "Frames are kept exactly unless a profile, filter or codec says otherwise. Stop with\n"
        "Ctrl-C, --frames or --seconds. The file can be played however the recording ends.\n"
        "FILE may be - for the standard output. With --split it is a folder, which plays as one\n"
        "source, and in which a later run goes on.",
    .min_operands = 2,
    .max_operands = 2,
    .sink = CLI_SINK_RECORDING,
    .reads_source = true,
    .run = run,
};

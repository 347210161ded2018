#include <sys/stat.h>

#include "common/base/error.h"
#include "io/output_file.h"
#include "tools/cli/command.h"
#include "tools/cli/rig.h"
#include "tools/cli/sink_options.h"
#include "tools/cli/transfer.h"

static dw_status run(char **operands, dw_error *error) {
    dw_sink *sink;
    struct stat facts;
    /* A folder is no place for one camera's file, and the sink would say so before connecting. */
    if (stat(operands[1], &facts) == 0 && S_ISDIR(facts.st_mode) && !cli_sink_value("split") &&
        cli_is_served_rig(operands[0]))
        return DW_ERROR_RIG;
    DW_TRY(dw_output_check_distinct(operands[1], operands[0], error));
    DW_TRY(cli_sink_open(operands[1], (dw_sink_options){.format = "dwr"}, &sink, error));
    return cli_sink_close(sink, operands[1], cli_transfer(operands[0], sink, error), error);
}

static dw_status run_rig(char **operands, dw_error *error) {
    return cli_rig_save(operands[0], operands[1], "dwr", error);
}

const cli_command cli_command_record = {
    .name = "record",
    .operands = "SOURCE FILE.dwr",
    .summary = "save a source, with its calibration and times",
    .details =
        "Frames are kept exactly unless a profile, filter or codec says otherwise. Stop with\n"
        "Ctrl-C, --frames or --seconds. The file can be played however the recording ends.\n"
        "FILE may be - for the standard output. With --split it is a folder, which plays as one\n"
        "source, and in which a later run goes on. For a rig it is a folder too.",
    .min_operands = 2,
    .max_operands = 2,
    .sink = CLI_SINK_RECORDING,
    .reads_source = true,
    .run = run,
    .run_rig = run_rig,
};

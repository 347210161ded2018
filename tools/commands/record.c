#include <inttypes.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "io/output_file.h"
#include "sink/recorder/source_record.h"
#include "source/source.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"
#include "tools/cli/transfer.h"

static bool force;

typedef struct extent {
    char text[64];
} extent;

static extent extent_of(const dw_recorder_totals *totals) {
    extent made;
    snprintf(made.text, sizeof made.text, ", %.1f s, %.1f MB",
             (double)totals->duration_ns / DW_NS_PER_SECOND, (double)totals->bytes / 1e6);
    return made;
}

static dw_status copy_frames(cli_transfer *transfer, dw_recorder *recorder, dw_error *error) {
    for (;;) {
        dw_frame frame;
        dw_status status = cli_transfer_read(transfer, &frame, error);
        if (status == DW_OK)
            status = dw_source_record(transfer->source, &frame, recorder, error);
        dw_frame_release(&frame);
        if (status != DW_OK)
            return status == DW_END ? DW_OK : status;
        dw_recorder_totals totals = dw_recorder_get_totals(recorder);
        cli_transfer_show(transfer, extent_of(&totals).text);
    }
}

static dw_status record(cli_transfer *transfer, const char *name, const char *path,
                        dw_error *error) {
    dw_recorder *recorder;
    dw_recorder_options options = {path, name, force, !dw_source_is_live(transfer->source),
                                   dw_source_workers(transfer->source)};
    DW_TRY(dw_recorder_open(&options, &recorder, error));
    dw_source_defer(transfer->source, DW_ALL_STREAMS);
    dw_status copied = copy_frames(transfer, recorder, error);
    dw_recorder_totals totals = dw_recorder_get_totals(recorder);
    dw_status closed = dw_recorder_close(recorder, copied == DW_OK ? error : NULL);
    cli_transfer_end(transfer);
    if (totals.dropped)
        cli_say("the disk was too slow: %" PRIu64 " frame%s could not be written", totals.dropped,
                cli_plural(totals.dropped));

    if (copied != DW_OK || closed != DW_OK) {
        if (totals.frames)
            dw_error_prefix(error, "the recording ends early");
        return copied != DW_OK ? copied : closed;
    }
    if (!totals.frames)
        return dw_fail(error, DW_ERROR_DATA, "no frame came from the source; nothing was written");
    cli_say("recorded %" PRIu64 " frame%s%s", totals.frames, cli_plural(totals.frames),
            extent_of(&totals).text);
    return DW_OK;
}

static dw_status run(char **operands, dw_error *error) {
    /* Before the source is opened, which would use up a server's --once. */
    DW_TRY(dw_output_check(operands[1], operands[0], force, error));
    cli_transfer transfer;
    DW_TRY(cli_transfer_open(&transfer, operands[0], error));
    dw_status status = record(&transfer, operands[0], operands[1], error);
    dw_source_close(transfer.source);
    return status;
}

static const cli_option options[] = {
    {"force", NULL, "replace FILE if it exists", .flag = &force},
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

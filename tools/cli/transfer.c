#include "tools/cli/transfer.h"

#include <inttypes.h>
#include <math.h>

#include "common/error.h"
#include "common/util.h"
#include "tools/cli/console.h"
#include "tools/cli/source_options.h"

static uint64_t expected_frames(const dw_source *source) {
    const dw_description *description = dw_source_describe(source);
    double frames = INFINITY;
    if (description->frame_count && description->seekable && !cli_source.loop)
        frames = (double)(description->frame_count - dw_source_tell(source));
    if (cli_source.frames)
        frames = fmin(frames, (double)cli_source.frames);
    if (cli_source.seconds > 0)
        frames = fmin(frames, ceil(cli_source.seconds * description->frame_rate));
    return frames < 1e18 ? (uint64_t)frames : 0;
}

dw_status cli_transfer_open(cli_transfer *transfer, const char *name, dw_error *error) {
    *transfer = (cli_transfer){0};
    cli_source.complete = true;
    DW_TRY(cli_source_open(name, &transfer->source, error));
    cli_catch_interrupts();
    cli_mention_loss(transfer->source);
    transfer->expected = expected_frames(transfer->source);
    return DW_OK;
}

dw_status cli_transfer_read(cli_transfer *transfer, dw_frame *frame, dw_error *error) {
    DW_TRY(cli_source_read(transfer->source, frame, error));
    transfer->frames++;
    transfer->missing += frame->skipped;
    transfer->gaps += frame->skipped > 0;
    return DW_OK;
}

void cli_transfer_show(const cli_transfer *transfer, const char *detail) {
    static const char bar[] = "####################";
    const int width = sizeof bar - 1;
    if (!transfer->expected) {
        cli_progress("%" PRIu64 " frames, %" PRIu64 " missing%s", transfer->frames,
                     transfer->missing, detail);
        return;
    }
    double done = fmin((double)transfer->frames / (double)transfer->expected, 1);
    cli_progress("[%-*.*s] %3.0f%%  %" PRIu64 " frames, %" PRIu64 " missing%s", width,
                 (int)(done * width), bar, 100 * done, transfer->frames, transfer->missing, detail);
}

void cli_transfer_end(const cli_transfer *transfer) {
    cli_progress_end();
    if (cli_interrupted() && transfer->frames < transfer->expected)
        cli_say("interrupted after %" PRIu64 " of %" PRIu64 " frames", transfer->frames,
                transfer->expected);
    if (transfer->missing)
        cli_say("%" PRIu64 " frame%s of the source went missing, in %" PRIu64 " gap%s",
                transfer->missing, cli_plural(transfer->missing), transfer->gaps,
                cli_plural(transfer->gaps));
}

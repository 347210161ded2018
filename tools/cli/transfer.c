#include "tools/cli/transfer.h"

#include <inttypes.h>
#include <math.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "tools/cli/console.h"
#include "tools/cli/source_options.h"

#define NOTABLE_SECONDS_BEHIND 1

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
    transfer->seconds_behind =
        ((double)dw_clock_unix_ns() - (double)frame->issued_time_ns) / DW_NS_PER_SECOND;
    transfer->missing += frame->skipped;
    transfer->gaps += frame->skipped > 0;
    return DW_OK;
}

void cli_transfer_show(const cli_transfer *transfer, const char *detail) {
    static const char bar[] = "####################";
    const int width = sizeof bar - 1;
    char share[40] = "", lag[40] = "";
    if (transfer->expected) {
        double done = fmin((double)transfer->frames / (double)transfer->expected, 1);
        snprintf(share, sizeof share, "[%-*.*s] %3.0f%%  ", width, (int)(done * width), bar,
                 100 * done);
    }
    if (transfer->seconds_behind >= NOTABLE_SECONDS_BEHIND)
        snprintf(lag, sizeof lag, ", %.0f s behind", transfer->seconds_behind);
    cli_progress("%s%" PRIu64 " frames, %" PRIu64 " missing%s%s", share, transfer->frames,
                 transfer->missing, detail, lag);
}

void cli_transfer_end(const cli_transfer *transfer) {
    cli_progress_end();
    if (cli_interrupted() && transfer->frames < transfer->expected)
        cli_say("interrupted after %" PRIu64 " of %" PRIu64 " frames", transfer->frames,
                transfer->expected);
    if (cli_interrupted() && transfer->seconds_behind >= NOTABLE_SECONDS_BEHIND)
        cli_say("the last %.0f s had not arrived and are not saved; use a smaller --profile, or "
                "'serve --record' beside the camera",
                transfer->seconds_behind);
    if (transfer->missing)
        cli_say("%" PRIu64 " frame%s of the source went missing, in %" PRIu64 " gap%s",
                transfer->missing, cli_plural(transfer->missing), transfer->gaps,
                cli_plural(transfer->gaps));
}

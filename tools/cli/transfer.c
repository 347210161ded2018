#include "tools/cli/transfer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/image/image.h"
#include "io/output_file.h"
#include "sink/transfer.h"
#include "source/source.h"
#include "tools/cli/console.h"
#include "tools/cli/sink_options.h"

#define NOTABLE_SECONDS_BEHIND 1

typedef struct progress {
    dw_source *source;
    const dw_sink *sink;
    uint64_t expected;     /* frames in all; 0 when that is not known */
    double seconds_behind; /* how long the last frame waited on its way here */
    bool stopping;
} progress;

dw_status cli_sink_open(const char *name, dw_sink_options options, dw_sink **sink,
                        dw_error *error) {
    options.threads = cli_source.threads;
    options.named = options.named ? options.named : (const char *const *)cli_sink_values.items;
    options.on_notice = options.on_notice ? options.on_notice : cli_say_notice;
    return dw_sink_open_with(NULL, name, &options, sink, error);
}

/* ---- On the way ---- */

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

typedef struct extent {
    char text[64];
} extent;

static extent extent_of(const dw_sink_totals *totals) {
    extent made = {""};
    if (totals->bytes)
        snprintf(made.text, sizeof made.text, ", %.1f s, %.1f MB",
                 (double)totals->duration_ns / DW_NS_PER_SECOND, (double)totals->bytes / 1e6);
    return made;
}

static void show(const progress *state) {
    static const char bar[] = "####################";
    const int width = sizeof bar - 1;
    const dw_sink_totals *totals = &state->sink->totals;
    char share[40] = "", lag[40] = "";
    if (state->expected) {
        double done = fmin((double)totals->frames / (double)state->expected, 1);
        snprintf(share, sizeof share, "[%-*.*s] %3.0f%%  ", width, (int)(done * width), bar,
                 100 * done);
    }
    if (state->seconds_behind >= NOTABLE_SECONDS_BEHIND)
        snprintf(lag, sizeof lag, ", %.0f s behind", state->seconds_behind);
    cli_progress("%s%" PRIu64 " frames, %" PRIu64 " missing%s%s", share, totals->frames,
                 totals->missing, extent_of(totals).text, lag);
}

/* The frames up to the interrupt belong to the output, though they may still be on their way. */
static void begin_stopping(progress *state) {
    state->stopping = true;
    dw_source_watch(state->source, -1);
    dw_source_end_now(state->source);
    if (state->seconds_behind >= NOTABLE_SECONDS_BEHIND)
        cli_say("waiting for the last %.0f s to arrive; interrupt again to do without them",
                state->seconds_behind);
}

static bool on_read(void *user, const dw_frame *frame) {
    progress *state = user;
    if (frame) {
        state->seconds_behind =
            ((double)dw_clock_unix_ns() - (double)frame->issued_time_ns) / DW_NS_PER_SECOND;
        show(state);
    }
    if (cli_interrupted() && !state->stopping)
        begin_stopping(state);
    return !state->stopping || state->sink->totals.frames > 0;
}

dw_status cli_transfer(const char *source_name, dw_sink *sink, dw_error *error) {
    progress state = {.sink = sink};
    cli_source.complete |= !sink->driver->prefers_fresh;
    /* A server or a camera can take long to answer, and dying then would leave an empty output.
     * Opening a path may block, as for a named pipe, where only dying helps. */
    if (!dw_source_name_is_path(source_name))
        cli_catch_interrupts();
    DW_TRY(cli_source_open(source_name, &state.source, error));
    cli_catch_interrupts();
    dw_source_watch(state.source, cli_interrupt_descriptor());
    state.expected = sink->driver->frame_limit ? 0 : expected_frames(state.source);
    dw_transfer transfer = {state.source, sink, .on_read = on_read, .user = &state};
    dw_status status = dw_transfer_run(&transfer, error);
    dw_source_close(state.source);
    cli_progress_end();
    if (state.stopping && sink->totals.frames < state.expected)
        cli_say("interrupted after %" PRIu64 " of %" PRIu64 " frames", sink->totals.frames,
                state.expected);
    return status;
}

/* ---- At the end ---- */

static void mention_missing(const dw_sink_totals *totals) {
    if (totals->dropped)
        cli_say("the disk or the processor was too slow: %" PRIu64 " frame%s could not be recorded",
                totals->dropped, cli_plural(totals->dropped));
    if (!totals->missing)
        return;
    cli_say("%" PRIu64 " frame%s went missing, in %" PRIu64 " gap%s", totals->missing,
            cli_plural(totals->missing), totals->gaps, cli_plural(totals->gaps));
    cli_finished_status = CLI_EXIT_MISSING;
}

dw_status cli_sink_close(dw_sink *sink, const char *name, dw_status status, dw_error *error) {
    bool recording = strcmp(sink->options.format, "dwr") == 0;
    dw_sink_totals totals;
    dw_status closed = dw_sink_finish(sink, &totals, status == DW_OK ? error : NULL);
    mention_missing(&totals);
    status = status != DW_OK ? status : closed;
    if (status != DW_OK && recording && totals.frames)
        dw_error_prefix(error, "the recording ends early");
    DW_TRY(status);
    if (!totals.frames)
        return dw_fail(error, DW_ERROR_DATA, "no frame came from the source; nothing was written");
    if (recording)
        cli_say("recorded %" PRIu64 " frame%s%s", totals.frames, cli_plural(totals.frames),
                extent_of(&totals).text);
    else if (!dw_output_is_stdout(name))
        cli_say("wrote %" PRIu64 " frame%s to %s", totals.frames, cli_plural(totals.frames), name);
    return DW_OK;
}

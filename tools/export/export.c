/* Every thread takes a frame, converts it, and waits for its turn to commit it. So reading,
 * converting and writing overlap, and no more frames are in memory than there are threads. */
#include "tools/export/export.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/base/workers.h"
#include "io/output_file.h"
#include "tools/cli/console.h"
#include "tools/cli/source_options.h"
#include "tools/export/files.h"
#include "tools/export/session.h"

/* File names count microseconds, and must differ. */
#define LEAST_STAMP_STEP_NS 1000
/* The year 2067. Sums of three such times do not overflow. */
#define MAX_STAMP_NS (INT64_MAX / 3 - DW_NS_PER_SECOND * 86400)

const export_format *const export_formats[] = {
    &export_raw, &export_png, &export_tum, &export_fakenect, &export_ply, &export_mcap, NULL};

/* One stream's last stamp, and the times that it came from. */
typedef struct stamper {
    bool running;
    int64_t stamp_ns, time_ns, device_time_ns;
    int64_t shift_ns; /* makes up for a clock that was set back */
} stamper;

typedef struct flow {
    exporter export;

    pthread_mutex_t reading; /* guards this group */
    cli_transfer transfer;
    bool begun, drained;
    uint64_t taken;
    stamper stampers[DW_STREAM_COUNT];

    pthread_mutex_t writing; /* guards this group */
    pthread_cond_t turn_ended;
    uint64_t turn, committed;
    dw_error failure; /* that of the earliest frame */
} flow;

/* ---- Reading ---- */

/* Where the host's clock goes back, the stamps carry on by the device's. */
static int64_t next_stamp(stamper *last, const dw_image *image) {
    int64_t device_time_ns = DW_CLAMP(image->device_time_ns, 0, MAX_STAMP_NS);
    int64_t time_ns =
        image->host_time_ns ? DW_CLAMP(image->host_time_ns, 0, MAX_STAMP_NS) : device_time_ns;
    int64_t shift_ns = last->shift_ns;
    if (time_ns < last->time_ns)
        shift_ns = last->stamp_ns + DW_MAX(device_time_ns - last->device_time_ns, 0) - time_ns;
    int64_t least_ns = last->running ? last->stamp_ns + LEAST_STAMP_STEP_NS : 0;
    int64_t stamp_ns = DW_MAX(DW_MIN(time_ns + shift_ns, MAX_STAMP_NS), least_ns);
    *last = (stamper){true, stamp_ns, time_ns, device_time_ns, shift_ns};
    return stamp_ns;
}

/* The --start that gives the frame last read. It loses the source's place. */
static double start_of_last_frame(dw_source *source) {
    uint64_t index = dw_source_tell(source) - 1;
    int64_t low_ms = 0, high_ms = dw_source_describe(source)->duration_ns / DW_NS_PER_MS;
    while (low_ms < high_ms) {
        int64_t middle_ms = (low_ms + high_ms) / 2;
        if (dw_source_seek_time(source, (double)middle_ms / 1000, NULL) == DW_OK &&
            dw_source_tell(source) < index)
            low_ms = middle_ms + 1;
        else
            high_ms = middle_ms;
    }
    return (double)low_ms / 1000;
}

/* Each format describes its camera once. */
static dw_status fail_changed(dw_source *source, uint64_t written, dw_error *error) {
    char remedy[64] = "use 'record', which follows such changes";
    if (dw_source_describe(source)->seekable)
        snprintf(remedy, sizeof remedy, "export the rest with --start %.3f",
                 start_of_last_frame(source));
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "the camera or its format changes after the %" PRIu64 " frame%s written; %s",
                   written, cli_plural(written), remedy);
}

/* The description is taken with the first frame: a server knows its camera only by then. */
static dw_status read_frame(flow *self, export_job *job, dw_error *error) {
    dw_status status = cli_transfer_read(&self->transfer, &job->frame, error);
    const dw_description *source = dw_source_describe(self->transfer.source);
    if (!self->begun && (status == DW_OK || status == DW_END)) {
        DW_TRY(export_begin(&self->export, source, error));
        self->begun = true;
    }
    DW_TRY(status);
    if (!export_follow(&self->export, source))
        return fail_changed(self->transfer.source, job->index, error);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (job->frame.images[stream].pixels)
            job->stamps_ns[stream] =
                next_stamp(&self->stampers[stream], &job->frame.images[stream]);
    cli_transfer_show(&self->transfer, "");
    return DW_OK;
}

/* False if no frame is left to try. Otherwise the job has a turn, whatever its status. */
static bool take(flow *self, export_job *job, dw_status *status, dw_error *error) {
    pthread_mutex_lock(&self->reading);
    bool taken = !self->drained;
    if (taken) {
        job->index = self->taken++;
        *status = read_frame(self, job, error);
        self->drained = *status != DW_OK;
    }
    pthread_mutex_unlock(&self->reading);
    return taken;
}

/* ---- Writing ---- */

static dw_status convert(const exporter *export, export_job *job, dw_error *error) {
    if (!job->scratch)
        DW_TRY(export_job_equip(export, job, error));
    const export_format *format = export->request.format;
    return format->convert ? format->convert(export, job, error) : DW_OK;
}

/* False once the export has ended or failed. */
static bool commit_in_turn(flow *self, export_job *job, dw_status status, dw_error *error) {
    pthread_mutex_lock(&self->writing);
    while (self->turn != job->index)
        pthread_cond_wait(&self->turn_ended, &self->writing);
    if (self->failure.status == DW_OK) {
        if (status == DW_OK)
            status = export_commit(&self->export, job, error);
        if (status == DW_OK)
            self->committed++;
        else if (status != DW_END)
            self->failure = *error;
    }
    bool going = status == DW_OK && self->failure.status == DW_OK;
    self->turn++;
    pthread_cond_broadcast(&self->turn_ended);
    pthread_mutex_unlock(&self->writing);
    return going;
}

static void work(void *context, unsigned index, unsigned thread) {
    (void)index, (void)thread;
    flow *self = context;
    export_job job = {0};
    dw_status status;
    dw_error error;
    for (bool going = true; going && take(self, &job, &status, &error);) {
        if (status == DW_OK)
            status = convert(&self->export, &job, &error);
        going = commit_in_turn(self, &job, status, &error);
        dw_frame_release(&job.frame);
    }
    export_job_release(&job);

    pthread_mutex_lock(&self->reading);
    self->drained = true;
    pthread_mutex_unlock(&self->reading);
}

static dw_status run_threads(flow *self, dw_error *error) {
    unsigned threads = cli_source.threads ? cli_source.threads : dw_core_count();
    dw_workers *workers;
    DW_TRY(dw_workers_create(DW_MIN(threads, DW_MAX_THREADS), &workers, error));
    dw_workers_run(workers, dw_workers_count(workers), work, self);
    dw_workers_destroy(workers);
    cli_transfer_end(&self->transfer);

    if (self->failure.status == DW_OK)
        return export_end(&self->export, error);
    if (self->begun)
        export_end(&self->export, NULL);
    *error = self->failure;
    return error->status;
}

/* ---- The request ---- */

static bool has_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(path, '.');
    return dot && suffix && strcasecmp(dot, suffix) == 0;
}

static dw_status choose_output(exporter *export, dw_error *error) {
    export_request *request = &export->request;
    for (size_t i = 0; !request->format && export_formats[i]; i++)
        if (has_suffix(request->out, export_formats[i]->suffix))
            request->format = export_formats[i];
    const export_format *format = request->format;
    if (!format)
        return dw_fail(error, DW_ERROR_USAGE, "say what to write: --format " EXPORT_FORMAT_NAMES);
    if (!*request->out)
        return dw_fail(error, DW_ERROR_USAGE, "OUT is empty; name a folder or a file");

    bool piped = dw_output_is_stdout(request->out);
    if (piped && !format->streams)
        return dw_fail(error, DW_ERROR_USAGE, "%s is a folder of files; name one in place of -",
                       format->name);
    export->to_folder = format->patterns && !piped && !has_suffix(request->out, format->suffix);
    return export_check_output(export, error);
}

dw_status export_run(const export_request *request, dw_error *error) {
    flow self = {.export.request = *request,
                 .reading = PTHREAD_MUTEX_INITIALIZER,
                 .writing = PTHREAD_MUTEX_INITIALIZER,
                 .turn_ended = PTHREAD_COND_INITIALIZER};
    DW_TRY(choose_output(&self.export, error));
    if (self.export.request.format->one_frame_a_file && !self.export.to_folder) {
        if (cli_source.frames > 1 || cli_source.seconds > 0)
            return dw_fail(error, DW_ERROR_USAGE, "one file holds one frame; make OUT a folder");
        cli_source.frames = 1;
    }
    DW_TRY(cli_transfer_open(&self.transfer, request->source, error));
    dw_status status = run_threads(&self, error);
    dw_source_close(self.transfer.source);
    if (status == DW_OK && !dw_output_is_stdout(request->out))
        cli_say("wrote %" PRIu64 " frame%s to %s", self.committed, cli_plural(self.committed),
                request->out);
    return status;
}

/* The driver of every export format. Threads convert frames side by side, and each waits for its
 * turn to write. So reading, converting and writing overlap, with a frame in memory for each. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/queue.h"
#include "common/base/thread.h"
#include "common/base/util.h"
#include "sink/export/fidelity.h"
#include "sink/export/files.h"
#include "sink/export/folder.h"
#include "sink/export/session.h"
#include "sink/sink.h"

/* File names count microseconds, and must differ. */
#define LEAST_STAMP_STEP_NS 1000
/* The year 2067. Sums of three such times do not overflow. */
#define MAX_STAMP_NS (INT64_MAX / 3 - DW_NS_PER_SECOND * 86400)

/* One stream's last stamp, and the times that it came from. */
typedef struct stamper {
    bool running;
    int64_t stamp_ns, time_ns, device_time_ns;
    int64_t shift_ns; /* makes up for a clock that was set back */
} stamper;

/* One camera. A job goes from `idle` to the caller, to `pending`, to a thread, and back. */
typedef struct feed {
    unsigned rig_index;
    uint64_t frames, missing;
    stamper stampers[DW_STREAM_COUNT];
    dw_export_job *jobs;
    unsigned job_count;
    dw_queue *idle;
} feed;

typedef struct exporter {
    dw_sink_driver base;
    dw_export export;

    /* The caller's. */
    bool begun;
    uint64_t frames, sets;
    feed feeds[DW_MAX_CAMERAS];
    pthread_t threads[DW_MAX_THREADS];
    unsigned thread_count, thread_limit;

    dw_queue *pending;

    pthread_mutex_t writing; /* guards this group, and the files */
    pthread_cond_t turn_ended;
    uint64_t turn;
    dw_error failure; /* that of the earliest frame; it closes `pending` */
} exporter;

/* ---- The threads ---- */

static dw_status convert(const dw_export *export, dw_export_job *job, dw_error *error) {
    if (!job->scratch)
        DW_TRY(dw_export_job_allocate(export, job, error));
    job->changes = dw_export_measure_changes(export, job->frame.images[DW_DEPTH].pixels);
    if (export->format->convert)
        DW_TRY(export->format->convert(export, job, error));
    dw_export_draft_contents(export, job);
    return DW_OK;
}

static void commit_in_turn(exporter *self, dw_export_job *job, dw_error *fault) {
    pthread_mutex_lock(&self->writing);
    while (self->turn != job->turn)
        pthread_cond_wait(&self->turn_ended, &self->writing);
    if (self->failure.status == DW_OK && fault->status == DW_OK)
        fault->status = dw_export_commit(&self->export, job, fault);
    if (self->failure.status == DW_OK && fault->status != DW_OK) {
        self->failure = *fault;
        dw_queue_close(self->pending);
    }
    self->turn++;
    pthread_cond_broadcast(&self->turn_ended);
    pthread_mutex_unlock(&self->writing);
}

static void empty_job(dw_export_job *job) {
    dw_frame_release(&job->frame);
    dw_export_drop_contents(job);
}

static void release_job(dw_export_job *job) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (job->contents[stream].memory)
            fclose(job->contents[stream].memory);
        free(job->contents[stream].encoded);
    }
    dw_export_job_release(job);
}

static void *work(void *argument) {
    exporter *self = argument;
    for (dw_export_job *job; dw_queue_pop(self->pending, &job, DW_FOREVER) == DW_OK;) {
        dw_error fault = {DW_OK};
        fault.status = convert(job->camera, job, &fault);
        commit_in_turn(self, job, &fault);
        empty_job(job);
        /* This cannot fail, since the queue has held every job before. */
        dw_queue_push(self->feeds[job->camera->number].idle, &job, 1, 0);
    }
    return NULL;
}

/* ---- Taking frames ---- */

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
static dw_status fail_changed(const dw_sink_input *input, uint64_t written, dw_error *error) {
    dw_source *source = input->source;
    char remedy[64] = "only a recording follows such changes";
    if (!source && !input->camera)
        snprintf(remedy, sizeof remedy, "state the size of each stream when opening the export");
    else if (source && dw_source_describe(source)->seekable)
        snprintf(remedy, sizeof remedy, "export the rest with --start %.3f",
                 start_of_last_frame(source));
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "the camera or its format changes after the %" PRIu64 " frame%s written; %s",
                   written, written == 1 ? "" : "s", remedy);
}

/* One job for each thread, and one for the frame that is being read. A rig's cameras take turns. */
static dw_status make_jobs(exporter *self, dw_export *camera, dw_error *error) {
    feed *fed = &self->feeds[camera->number];
    unsigned count = camera->of_rig ? DW_MAX(self->thread_limit / 2, 2) : self->thread_limit + 1;
    fed->jobs = calloc(count, sizeof *fed->jobs);
    fed->idle = dw_queue_create(sizeof(void *), count);
    if (!fed->jobs || !fed->idle)
        return dw_fail_memory(error);
    fed->job_count = count;
    for (dw_export_job *job = fed->jobs; job < fed->jobs + count; job++) {
        job->camera = camera;
        if (dw_queue_push(fed->idle, &job, 1, 0) != DW_OK)
            return dw_fail_memory(error);
    }
    return DW_OK;
}

/* A rig's camera that changes goes on as another, with its own lens, transforms and topics. Gives
 * the number of the one that fits the frame, or else the first that is free. */
static unsigned find_rig_camera(const exporter *self, const dw_sink_input *input,
                                unsigned *changes) {
    unsigned number = 0;
    for (; number < DW_MAX_CAMERAS && self->export.cameras[number]; number++) {
        if (self->feeds[number].rig_index != input->camera->index)
            continue;
        if (dw_export_can_follow(self->export.cameras[number], input->description))
            break;
        ++*changes;
    }
    return number;
}

static dw_export *make_rig_camera(const dw_export *export, const dw_sink_camera *given,
                                  unsigned changes) {
    dw_export *camera = calloc(1, sizeof *camera);
    if (!camera)
        return NULL;
    camera->type = export->type;
    camera->format = export->format;
    camera->options = export->options;
    camera->of_rig = true;
    camera->pose = given->pose;
    snprintf(camera->name, sizeof camera->name, changes ? "%s/change_%u" : "%s", given->name,
             changes);
    if (changes && !export->to_folder)
        dw_sink_remark(export->options, "%s: the camera or its format changes, and goes on as /%s",
                       given->name, camera->name);
    return camera;
}

/* The description is taken with the first frame: a server knows its camera only by then. */
static dw_status add_camera(exporter *self, const dw_sink_input *input, unsigned number,
                            unsigned changes, dw_error *error) {
    dw_export *export = &self->export;
    dw_export *camera = input->camera ? make_rig_camera(export, input->camera, changes) : export;
    if (!camera)
        return dw_fail_memory(error);
    camera->number = number;
    export->cameras[number] = camera;
    self->feeds[number].rig_index = input->camera ? input->camera->index : 0;
    DW_TRY(dw_export_plan(camera, input->description, error));
    DW_TRY(make_jobs(self, camera, error));
    if (self->begun)
        return DW_OK;
    export->of_rig = camera->of_rig;
    DW_TRY(dw_export_begin(export, error));
    self->begun = true;
    return DW_OK;
}

static dw_status follow(exporter *self, const dw_sink_input *input, unsigned *number,
                        dw_error *error) {
    unsigned changes = 0;
    *number = input->camera ? find_rig_camera(self, input, &changes) : 0;
    if (*number == DW_MAX_CAMERAS)
        return fail_changed(input, self->frames, error);
    if (!self->export.cameras[*number])
        DW_TRY(add_camera(self, input, *number, changes, error));
    if (self->base.frame_limit && self->sets == self->base.frame_limit)
        return dw_fail(error, DW_ERROR_USAGE, "one file holds one frame; make OUT a folder");
    if (!input->camera && !dw_export_can_follow(&self->export, input->description))
        return fail_changed(input, self->frames, error);
    if (self->thread_count == self->thread_limit)
        return DW_OK;
    DW_TRY(dw_thread_start(&self->threads[self->thread_count], "dw-export", work, self, error));
    self->thread_count++;
    return DW_OK;
}

static void fill_job(exporter *self, const dw_sink_input *input, dw_export_job *job) {
    feed *fed = &self->feeds[job->camera->number];
    job->frame = *input->frame;
    dw_frame_retain(&job->frame);
    job->index = fed->frames++;
    job->missing = fed->missing += input->missing;
    job->turn = self->frames++;
    job->set = self->sets;
    job->ends_set = !input->camera || input->camera->ends_set;
    self->sets += job->ends_set;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        job->infos[stream] = input->description->streams[stream];
        if (job->frame.images[stream].pixels)
            job->stamps_ns[stream] = next_stamp(&fed->stampers[stream], &job->frame.images[stream]);
    }
}

static dw_status write_frame(dw_sink_driver *driver, const dw_sink_input *input, dw_error *error) {
    exporter *self = (exporter *)driver;
    unsigned number;
    DW_TRY(follow(self, input, &number, error));
    dw_export_job *job;
    dw_queue_pop(self->feeds[number].idle, &job, DW_FOREVER);
    fill_job(self, input, job);
    dw_status status = dw_queue_push(self->pending, &job, 1, DW_FOREVER);
    if (status == DW_OK)
        return DW_OK;
    empty_job(job);
    return status == DW_END ? dw_fail(error, self->failure.status, "%s", self->failure.message)
                            : dw_fail_memory(error);
}

/* ---- Opening and closing ---- */

static dw_status attach(dw_sink_driver *driver, dw_source *source, dw_error *error) {
    dw_export *export = &((exporter *)driver)->export;
    return export->to_folder ? dw_export_check_source_kept(export, source, error)
                             : dw_sink_check_unread(export->path, source, error);
}

static dw_status finish(exporter *self, uint64_t missing, dw_error *error) {
    dw_queue_close(self->pending);
    for (unsigned i = 0; i < self->thread_count; i++)
        pthread_join(self->threads[i], NULL);
    /* A rig's sink is not told whose frames were lost at the end, so the first camera has them. */
    for (unsigned i = 0; i < DW_MAX_CAMERAS; i++) {
        if (self->export.cameras[i]) {
            self->export.cameras[i]->missing = self->feeds[i].missing + missing;
            missing = 0;
        }
    }
    dw_status ended = dw_export_end(&self->export, error);
    const dw_error *failure = &self->failure;
    return failure->status ? dw_fail(error, failure->status, "%s", failure->message) : ended;
}

static void release_camera(exporter *self, unsigned number) {
    feed *fed = &self->feeds[number];
    for (unsigned i = 0; i < fed->job_count; i++)
        release_job(&fed->jobs[i]);
    free(fed->jobs);
    dw_queue_destroy(fed->idle);
    if (self->export.cameras[number] != &self->export)
        free(self->export.cameras[number]);
}

static dw_status close_export(dw_sink_driver *driver, uint64_t missing, dw_error *error) {
    exporter *self = (exporter *)driver;
    dw_status status = self->begun ? finish(self, missing, error) : DW_OK;
    int code = dw_output_close(&self->export.output);
    if (code && status == DW_OK)
        status = dw_fail_errno(error, code, "write", self->export.path);
    dw_manifest_close(&self->export.manifest);
    for (unsigned i = 0; i < DW_MAX_CAMERAS; i++)
        release_camera(self, i);
    dw_queue_destroy(self->pending);
    free(self);
    return status;
}

static dw_status choose_output(dw_export *export, const char *name, dw_error *error) {
    const dw_export_format *format = export->format;
    if (!*name)
        return dw_fail(error, DW_ERROR_USAGE, "OUT is empty; name a folder or a file");
    if (snprintf(export->path, sizeof export->path, "%s", name) >= PATH_MAX)
        return dw_fail_errno(error, ENAMETOOLONG, "write", name);
    bool piped = dw_output_is_stdout(name);
    if (piped && !format->streams)
        return dw_fail(error, DW_ERROR_USAGE, "%s is a folder of files; name one in place of -",
                       export->type->name);
    export->to_folder = format->patterns && !piped && !dw_sink_name_has_suffix(name, export->type);
    return export->to_folder ? dw_export_check_folder(export, error)
                             : dw_output_open(&export->output, name, export->options->force, error);
}

dw_status dw_export_open(const dw_sink_setup *setup, dw_sink_driver **driver, dw_error *error) {
    static const dw_sink_ops ops = {.write = write_frame, .close = close_export, .attach = attach};
    exporter *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->base.ops = &ops;
    pthread_mutex_init(&self->writing, NULL);
    pthread_cond_init(&self->turn_ended, NULL);
    dw_export *export = &self->export;
    export->type = setup->type;
    export->format = setup->type->variant;
    export->options = setup->options;
    unsigned threads = setup->options->threads;
    self->thread_limit = DW_MIN(threads ? threads : dw_core_count(), DW_MAX_THREADS);
    self->pending = dw_queue_create(sizeof(void *), SIZE_MAX); /* the jobs bound it */
    dw_status status = self->pending ? DW_OK : dw_fail_memory(error);
    if (status == DW_OK)
        status = dw_named_options_apply(setup->type->options, setup->options->named, export, error);
    if (status == DW_OK)
        status = choose_output(export, setup->name, error);
    if (status != DW_OK) {
        close_export(&self->base, 0, NULL);
        return status;
    }
    self->base.frame_limit = export->format->one_frame_a_file && !export->to_folder ? 1 : 0;
    *driver = &self->base;
    return DW_OK;
}

#include "server/archive.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/thread.h"
#include "sink/recorder/source_record.h"
#include "source/source.h"

struct dw_archive {
    dw_recorder *recorder;
    bool patient;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool closing;
    dw_error failure;
    uint64_t dropped;
    unsigned first, count; /* the first stays in the ring while it is encoded */
    struct entry {
        dw_frame frame;
        dw_description description;
    } ring[DW_ARCHIVE_FRAMES];
};

static void *encode_frames(void *argument) {
    dw_archive *archive = argument;
    dw_error failure = {DW_OK};
    pthread_mutex_lock(&archive->lock);
    while (archive->count || !archive->closing) {
        if (!archive->count) {
            pthread_cond_wait(&archive->changed, &archive->lock);
            continue;
        }
        struct entry *entry = &archive->ring[archive->first];
        pthread_mutex_unlock(&archive->lock);
        if (failure.status == DW_OK)
            failure.status = dw_recorder_write(archive->recorder, &entry->description,
                                               &entry->frame, NULL, &failure);
        dw_frame_release(&entry->frame);
        pthread_mutex_lock(&archive->lock);
        archive->failure = failure;
        archive->first = (archive->first + 1) % DW_ARCHIVE_FRAMES;
        archive->count--;
        pthread_cond_broadcast(&archive->changed);
    }
    pthread_mutex_unlock(&archive->lock);
    return NULL;
}

dw_status dw_archive_open(const dw_recorder_options *options, dw_archive **archive,
                          dw_error *error) {
    dw_archive *made = malloc(sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    *made = (dw_archive){.patient = options->patient,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER};
    dw_status status = dw_recorder_open(options, &made->recorder, error);
    if (status != DW_OK) {
        free(made);
        return status;
    }
    status = dw_thread_start(&made->thread, "dw-archive", encode_frames, made, error);
    if (status != DW_OK) {
        dw_recorder_close(made->recorder, NULL);
        free(made);
        return status;
    }
    *archive = made;
    return DW_OK;
}

static dw_status report(const dw_archive *archive, dw_error *error) {
    const dw_error *failure = &archive->failure;
    return failure->status ? dw_fail(error, failure->status, "%s", failure->message) : DW_OK;
}

dw_status dw_archive_add(dw_archive *archive, dw_source *source, const dw_frame *frame,
                         dw_error *error) {
    /* A source's frames are all coded or all not. Packets are passed on, which takes no time, and
     * needs decoders that the next read will move on. */
    if (dw_source_decoder(source, DW_DEPTH) || dw_source_decoder(source, DW_COLOR)) {
        dw_error *failure = &archive->failure;
        failure->status = dw_source_record(source, frame, archive->recorder, failure);
        return report(archive, error);
    }

    pthread_mutex_lock(&archive->lock);
    while (archive->patient && archive->count == DW_ARCHIVE_FRAMES)
        pthread_cond_wait(&archive->changed, &archive->lock);
    if (archive->count < DW_ARCHIVE_FRAMES) {
        dw_frame_retain(frame);
        archive->ring[(archive->first + archive->count++) % DW_ARCHIVE_FRAMES] =
            (struct entry){*frame, *dw_source_describe(source)};
        pthread_cond_broadcast(&archive->changed);
    } else {
        archive->dropped++;
    }
    dw_status status = report(archive, error);
    pthread_mutex_unlock(&archive->lock);
    return status;
}

dw_status dw_archive_close(dw_archive *archive, dw_recorder_totals *totals, dw_error *error) {
    pthread_mutex_lock(&archive->lock);
    archive->closing = true;
    pthread_cond_broadcast(&archive->changed);
    pthread_mutex_unlock(&archive->lock);
    pthread_join(archive->thread, NULL);

    *totals = dw_recorder_get_totals(archive->recorder);
    totals->dropped += archive->dropped;
    dw_status closed = dw_recorder_close(archive->recorder, error);
    dw_status written = report(archive, error);
    free(archive);
    return written != DW_OK ? written : closed;
}

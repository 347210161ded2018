/* A folder of recordings as one source. One of them is open at a time. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "source/folder/directory.h"
#include "source/parts/names.h"
#include "source/parts/playlist.h"
#include "source/recording/survey.h"

extern const dw_source_type dw_recording_source;

/* A folder of frames may be huge, and this many of its files show that it holds no parts. */
#define MAX_OTHER_FILES 256

typedef struct parts {
    dw_driver driver;
    const dw_source_options *options;
    dw_workers *workers;
    char *folder;
    dw_catalog catalog;
    dw_playlist playlist;

    const dw_playlist_part *part; /* in which the next frame is looked for */
    dw_driver *recording;         /* that part, once it is open */

    /* Sequence numbers show what was lost between two frames. This is for the two ends. */
    uint64_t lost; /* since the last frame */
    bool follows;  /* there has been a frame since the start or the last seek */
} parts;

static const dw_playlist_part *end_of(const parts *self) {
    return self->playlist.parts + self->playlist.count;
}

static dw_status open_part(const parts *self, const dw_playlist_part *part,
                           const dw_source_options *options, dw_driver **recording,
                           dw_error *error) {
    char path[PATH_MAX];
    DW_TRY(dw_path_join(path, self->folder, part->entry->name, error));
    return dw_driver_create(&dw_recording_source, &(dw_driver_setup){path, options, self->workers},
                            recording, error);
}

/* For a look into a part, of which nobody needs to hear. */
static dw_source_options quiet_options(const parts *self) {
    return (dw_source_options){.streams = self->options->streams};
}

static void move_to(parts *self, const dw_playlist_part *part) {
    if (self->recording)
        self->recording->ops->close(self->recording);
    self->recording = NULL;
    self->part = part;
}

static void describe(parts *self, const dw_driver *recording) {
    self->driver.description = recording->description;
    self->driver.description.frame_count = self->playlist.whole.frames;
    self->driver.description.duration_ns = self->playlist.whole.elapsed_ns;
}

/* ---- Reading ---- */

static bool is_gone(dw_status status) {
    return status == DW_ERROR_NOT_FOUND || status == DW_ERROR_DATA;
}

/* The index within the part of the next frame that is due. */
static uint64_t place_in_part(const parts *self) {
    uint64_t before = self->part->before.frames;
    return DW_MAX(self->driver.position, before) - before;
}

static dw_status seek_in_part(parts *self, dw_error *error) {
    dw_driver *recording = self->recording;
    uint64_t index = DW_MIN(place_in_part(self), recording->description.frame_count);
    return recording->ops->seek(recording, index, error);
}

/* Gives DW_END for a part that has been deleted or ruined since the folder was opened. */
static dw_status enter_part(parts *self, dw_error *error) {
    dw_error fault;
    dw_status status = open_part(self, self->part, self->options, &self->recording, &fault);
    if (status == DW_OK)
        return seek_in_part(self, error);
    if (!is_gone(status))
        return dw_fail(error, status, "%s", fault.message);
    dw_notify(self->options, DW_NOTICE_DAMAGE, "%s/%s has been %s; its frames are lost",
              self->folder, self->part->entry->name,
              status == DW_ERROR_NOT_FOUND ? "deleted" : "damaged");
    self->lost += self->part->frames - place_in_part(self) + self->part->entry->summary.missing;
    return DW_END;
}

static dw_status read_in_part(parts *self, dw_frame *frame, dw_error *error) {
    if (!self->recording)
        DW_TRY(enter_part(self, error));
    dw_driver *recording = self->recording;
    recording->needs = self->driver.needs;
    recording->unnumbered_loss = 0;
    dw_status status = recording->ops->read(recording, frame, DW_FOREVER, error);
    self->lost += recording->unnumbered_loss;
    uint64_t held = recording->description.frame_count;
    if (status == DW_END && held < self->part->frames)
        self->lost += self->part->frames - DW_MAX(held, place_in_part(self));
    DW_TRY(status);
    if (recording->position <= self->part->frames)
        return DW_OK;
    dw_frame_release(frame); /* recorded since the folder was opened */
    return DW_END;
}

static dw_status find_frame(parts *self, dw_frame *frame, dw_error *error) {
    while (self->part < end_of(self)) {
        dw_status status = read_in_part(self, frame, error);
        if (status != DW_END)
            return status;
        move_to(self, self->part + 1);
        if (self->part < end_of(self))
            self->lost += self->part->gap;
    }
    self->driver.unnumbered_loss += self->lost;
    self->lost = 0;
    return DW_END;
}

static dw_status read_frame(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)timeout_ms;
    parts *self = (parts *)driver;
    DW_TRY(find_frame(self, frame, error));
    uint64_t next = self->part->before.frames + self->recording->position;
    if (!self->follows)
        driver->unnumbered_loss += driver->position ? next - 1 - driver->position : self->lost;
    self->lost = 0;
    self->follows = true;
    driver->position = next;
    frame->sequence += self->part->sequence_offset;
    describe(self, self->recording);
    return DW_OK;
}

/* ---- Seeking ---- */

static dw_status seek(dw_driver *driver, uint64_t index, dw_error *error) {
    parts *self = (parts *)driver;
    const dw_playlist_part *part =
        dw_playlist_search(&self->playlist, (dw_extent){.frames = index, .elapsed_ns = INT64_MAX});
    driver->position = index;
    self->lost = 0;
    self->follows = false;
    if (part != self->part)
        move_to(self, part);
    return self->recording ? seek_in_part(self, error) : DW_OK;
}

static dw_status locate(dw_driver *driver, int64_t offset_ns, uint64_t *index, dw_error *error) {
    parts *self = (parts *)driver;
    const dw_playlist_part *part = dw_playlist_search(
        &self->playlist, (dw_extent){.frames = UINT64_MAX, .elapsed_ns = offset_ns});
    dw_source_options options = quiet_options(self);
    dw_driver *recording;
    uint64_t within = 0;
    dw_status status = open_part(self, part, &options, &recording, error);
    if (status == DW_OK) {
        status =
            recording->ops->locate(recording, offset_ns - part->before.elapsed_ns, &within, error);
        recording->ops->close(recording);
    }
    *index = part->before.frames + DW_MIN(within, part->frames);
    return is_gone(status) ? DW_OK : status; /* reading will tell */
}

/* ---- The whole folder ---- */

static dw_status visit_files(dw_driver *driver, dw_file_visitor *visit, void *context,
                             dw_error *error) {
    const parts *self = (parts *)driver;
    char path[PATH_MAX];
    for (size_t i = 0; i < self->catalog.count; i++) {
        DW_TRY(dw_path_join(path, self->folder, self->catalog.entries[i].name, error));
        DW_TRY(visit(context, path, error));
    }
    return visit(context, self->folder, error);
}

static void survey(dw_driver *driver, dw_survey *result) {
    const parts *self = (parts *)driver;
    dw_source_options options = quiet_options(self);
    uint32_t seen = 0;
    for (const dw_playlist_part *part = self->playlist.parts; part < end_of(self); part++) {
        uint32_t fidelity = part->entry->summary.fidelity;
        dw_driver *recording;
        if ((fidelity && fidelity == seen) ||
            open_part(self, part, &options, &recording, NULL) != DW_OK)
            continue;
        recording->ops->survey(recording, result);
        recording->ops->close(recording);
        seen = fidelity;
    }
    result->missing = self->playlist.whole.missing;
    result->first_time_ns = self->playlist.parts->entry->summary.first.date_ns;
    result->last_time_ns = end_of(self)[-1].entry->summary.last.date_ns;
    result->part_count = self->playlist.count;
}

/* ---- Opening ---- */

static void close_parts(dw_driver *driver) {
    parts *self = (parts *)driver;
    move_to(self, NULL);
    free(self->playlist.parts);
    dw_catalog_free(&self->catalog);
    free(self->folder);
    free(self);
}

/* The first part stays open from here on, so that no recorder deletes it before it is read. */
static dw_status set_up(parts *self, const char *folder, dw_error *error) {
    unsigned streams = self->options->streams & DW_ALL_STREAMS;
    if (!(self->folder = realpath(folder, NULL)))
        return dw_fail_errno(error, errno, "open", folder);
    dw_catalog_request request = {folder, streams, .options = self->options};
    DW_TRY(dw_catalog_load(&request, &self->catalog, error));
    DW_TRY(dw_playlist_make(&self->catalog, streams, &self->playlist, error));
    for (self->part = self->playlist.parts; self->part < end_of(self); self->part++) {
        dw_status status = enter_part(self, error);
        if (status == DW_OK)
            describe(self, self->recording);
        if (status != DW_END)
            return status;
    }
    return dw_fail(error, DW_ERROR_DATA, "%s holds no recorded frame%s", folder,
                   streams == DW_ALL_STREAMS ? "" : " of the streams asked for");
}

static dw_status parts_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_driver_ops ops = {
        read_frame, close_parts, seek, locate, .visit_files = visit_files, .survey = survey};
    parts *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    *self = (parts){{&ops}, setup->options, setup->workers};
    *driver = &self->driver;
    return set_up(self, setup->name, error);
}

/* One with a part in it, or with recordings and nothing else. */
static bool holds_parts(const char *name) {
    DIR *folder = opendir(name);
    if (!folder)
        return false;
    bool has_part = false, has_recording = false;
    unsigned others = 0;
    for (const struct dirent *entry;
         !has_part && others < MAX_OTHER_FILES && (entry = readdir(folder));) {
        const char *file = entry->d_name;
        has_part = dw_part_time_of(file) >= 0 || strcmp(file, DW_PARTS_ID_FILE) == 0;
        has_recording |= dw_is_recording_name(file);
        others += file[0] != '.' && !dw_is_recording_name(file);
    }
    closedir(folder);
    return has_part || (has_recording && others == 0);
}

const dw_source_type dw_parts_source = {
    .noun = "a folder of .dwr parts",
    .kind = DW_SOURCE_PATH,
    .claims = holds_parts,
    .open = parts_open,
};

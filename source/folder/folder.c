/* A folder of images as a source. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/filter/bound.h"
#include "io/camera_file.h"
#include "io/frame_table.h"
#include "source/folder/calibration.h"
#include "source/folder/images.h"
#include "source/folder/names.h"
#include "source/folder/read_ahead.h"

#define MAX_FPS 1e6

typedef struct folder_options {
    const char *series;
    double fps, round_to;
} folder_options;

static const dw_named_option OPTIONS[] = {
    {"series", "WORD", "of several series of images, read the one with WORD in its path",
     DW_OPTION_FIELD(folder_options, series)},
    {"fps", "N", "frames a second, if the folder states no times (default: 30)",
     DW_OPTION_FIELD(folder_options, fps), DW_MIN_RATE, MAX_FPS},
    {"round-to", "METRES", "the unit that floating-point depth gets (default: 0.001)",
     DW_OPTION_FIELD(folder_options, round_to), 1e-6, 1},
    {0},
};

typedef struct folder {
    dw_driver driver;
    char *path;
    dw_listing listing;
    dw_folder_images images;
    dw_metadata metadata;
    dw_calibration calibration;         /* as it was at the opening */
    dw_format formats[DW_STREAM_COUNT]; /* the description's, for the threads that read ahead */
    const dw_source_options *options;
    bool mentioned_too_far;
    dw_read_ahead *reader;
    int lock;         /* the folder, which `export --force` leaves alone while it is locked */
    uint64_t missing; /* the frames that an export says it lacks */
    uint64_t tail;    /* those of them after the last frame, once that has been read */
} folder;

/* ---- The driver ---- */

static dw_status load(void *context, uint64_t index, dw_stream stream, dw_image *image,
                      dw_error *error) {
    folder *self = context;
    const dw_image_entry *entry = self->listing.frames[index].entries[stream];
    return entry ? dw_folder_images_load(&self->images, stream, entry, &self->formats[stream],
                                         image, error)
                 : DW_OK;
}

static void mention_too_far(folder *self) {
    if (self->mentioned_too_far || !atomic_load(&self->images.lost_too_far))
        return;
    self->mentioned_too_far = true;
    dw_notify(self->options, DW_NOTICE_REMARK,
              "%s has readings beyond %.1f m, which do not fit 16 bits and become holes; a larger "
              "--round-to keeps them",
              self->path, UINT16_MAX * dw_format_unit(&self->formats[DW_DEPTH]));
}

static const dw_image_entry *lead_entry(const folder *self, uint64_t index) {
    return dw_listed_frame_lead(&self->listing.frames[index]);
}

/* An export keeps the numbers and the gaps of its source. */
static void number(folder *self, uint64_t index, dw_frame *frame) {
    frame->sequence = index;
    if (!self->listing.numbered)
        return;
    const dw_image_entry *entry = lead_entry(self, index);
    frame->sequence = entry->sequence;
    if (index == 0)
        self->driver.unnumbered_loss += entry->missing;
    else
        frame->skipped =
            entry->missing - DW_MIN(entry->missing, lead_entry(self, index - 1)->missing);
    self->tail = index + 1 == self->listing.frame_count ? self->missing - entry->missing : 0;
}

/* An image with no pixels has a size in the file, which need not be the true one here. */
static dw_status outline(const folder *self, uint64_t index, dw_frame *frame) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_image_entry *entry = self->listing.frames[index].entries[stream];
        if (entry)
            frame->images[stream] =
                (dw_image){.device_time_ns = entry->device_time_ns, .wire_bytes = 1};
    }
    return DW_OK;
}

static dw_pose pose_of(const folder *self, uint64_t index) {
    if (self->listing.poses)
        return self->listing.poses[lead_entry(self, index)->rank];
    return self->metadata.poses ? self->metadata.poses[index] : (dw_pose){0};
}

static dw_status folder_read(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)timeout_ms;
    folder *self = (folder *)driver;
    if (driver->position >= self->listing.frame_count) {
        driver->unnumbered_loss += self->tail;
        self->tail = 0;
        return DW_END;
    }
    uint64_t index = driver->position++;
    number(self, index, frame);
    if (driver->skimmed)
        return outline(self, index, frame);
    frame->pose = pose_of(self, index);
    if (self->metadata.intrinsics)
        dw_folder_follow_lens(&self->metadata, index, &self->calibration,
                              &driver->description.calibration);
    dw_status status = dw_read_ahead_take(self->reader, index, frame, error);
    mention_too_far(self);
    if (status != DW_OK)
        dw_frame_release(frame);
    return status;
}

static dw_status folder_seek(dw_driver *driver, uint64_t index, dw_error *error) {
    (void)error;
    driver->position = index;
    return DW_OK;
}

static int64_t offset_of(const folder *self, size_t index) {
    const dw_listed_frame *frames = self->listing.frames;
    return dw_listed_frame_time_ns(&frames[index]) - dw_listed_frame_time_ns(&frames[0]);
}

static dw_status folder_locate(dw_driver *driver, int64_t offset_ns, uint64_t *index,
                               dw_error *error) {
    (void)error;
    const folder *self = (folder *)driver;
    size_t low = 0, high = self->listing.frame_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (offset_of(self, middle) < offset_ns)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low;
    return DW_OK;
}

static dw_status visit_file(const folder *self, const char *name, dw_file_visitor *visit,
                            void *context, dw_error *error) {
    char path[PATH_MAX];
    DW_TRY(dw_path_join(path, self->path, name, error));
    return visit(context, path, error);
}

static dw_status folder_visit_files(dw_driver *driver, dw_file_visitor *visit, void *context,
                                    dw_error *error) {
    const folder *self = (folder *)driver;
    const dw_series *series = self->listing.series;
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        for (size_t i = 0; i < series[stream].count; i++)
            DW_TRY(visit_file(self, series[stream].entries[i].name, visit, context, error));
    dw_directory directory;
    dw_status status = dw_directory_open(&directory, self->path, error);
    for (int i = 0; status == DW_OK && i < directory.count; i++)
        if (dw_name_matches("*.@(txt|json|csv|y?(a)ml)", directory.entries[i]->d_name))
            status = visit_file(self, directory.entries[i]->d_name, visit, context, error);
    dw_directory_close(&directory);
    return status;
}

static void folder_survey(dw_driver *driver, dw_survey *survey) {
    const folder *self = (folder *)driver;
    survey->missing = self->missing;
    survey->counts_poses = true;
    for (size_t i = 0; i < self->listing.frame_count; i++)
        survey->posed += pose_of(self, i).known;
}

static void folder_close(dw_driver *driver) {
    folder *self = (folder *)driver;
    dw_read_ahead_destroy(self->reader);
    dw_folder_images_destroy(&self->images);
    dw_metadata_destroy(&self->metadata);
    dw_listing_destroy(&self->listing);
    if (self->lock >= 0)
        close(self->lock);
    free(self->path);
    free(self);
}

/* ---- Opening ---- */

static void mention_unpaired(const folder *self, const dw_source_options *options) {
    size_t depths = self->listing.series[DW_DEPTH].count,
           colors = self->listing.series[DW_COLOR].count;
    size_t pairs = 0;
    for (const dw_listed_frame *frame = self->listing.frames;
         frame < self->listing.frames + self->listing.frame_count; frame++)
        pairs += frame->entries[DW_DEPTH] && frame->entries[DW_COLOR];
    if (2 * pairs < DW_MIN(depths, colors))
        dw_notify(
            options, DW_NOTICE_REMARK,
            "%s: only %zu of the %zu depth images have a colour image of the same number or time",
            self->path, pairs, depths);
}

/* Before camera.json, which may state another. */
static void describe_rate(folder *self) {
    dw_description *description = &self->driver.description;
    bool untimed = self->listing.undated || self->listing.frame_count == 1;
    description->rate_assumed = untimed && !self->metadata.frame_rate;
    description->frame_rate = untimed && self->metadata.frame_rate
                                  ? self->metadata.frame_rate
                                  : dw_listing_frame_rate(&self->listing);
}

static dw_status describe_times(folder *self, double fps, dw_error *error) {
    dw_description *description = &self->driver.description;
    if (fps && !self->listing.undated && !description->rate_assumed)
        return dw_fail(error, DW_ERROR_USAGE,
                       "%s states its times; --rate plays it at another pace", self->path);
    if (fps) {
        description->frame_rate = fps;
        description->rate_assumed = false;
    }
    if (fps || self->listing.undated)
        dw_listing_date(&self->listing, description->frame_rate);
    description->seekable = true;
    description->frame_count = self->listing.frame_count;
    description->duration_ns = DW_MAX(offset_of(self, self->listing.frame_count - 1), 0);
    return DW_OK;
}

static dw_status parse_missing(char *text, void *missing, dw_error *error) {
    (void)error;
    uint64_t stated = dw_camera_missing_frames(text);
    *(uint64_t *)missing = DW_MAX(*(uint64_t *)missing, stated);
    return DW_OK;
}

static dw_status describe_loss(folder *self, const dw_folder_reader *reader, dw_error *error) {
    if (self->listing.unlisted)
        dw_notify(reader->options, DW_NOTICE_REMARK,
                  "%s was cut short; the %zu images after the last row of " DW_FRAME_TABLE_FILE
                  " are not used",
                  self->path, self->listing.unlisted);
    self->driver.counts_skips = self->listing.numbered;
    self->missing = self->listing.missing;
    return self->listing.numbered
               ? dw_folder_parse(reader, DW_CAMERA_FILE, parse_missing, &self->missing, error)
               : DW_OK;
}

/* Dumps and our own exports have files of their own that state all there is. */
static dw_status read_metadata(folder *self, const dw_folder_reader *reader,
                               dw_folder_layout layout, dw_error *error) {
    if (layout == DW_LAYOUT_DUMP || self->listing.numbered)
        return DW_OK;
    dw_stream first = dw_first_stream(dw_description_streams(&self->driver.description));
    DW_TRY(dw_metadata_init(&self->metadata, &self->listing, &self->images.formats[first], error));
    DW_TRY(dw_metadata_read(&self->metadata, reader, error));
    self->images.rotated = self->metadata.traits & DW_TRAIT_ROTATED_BITS;
    return DW_OK;
}

static void describe_rounding(folder *self) {
    dw_description *description = &self->driver.description;
    dw_stream_info *depth = &description->streams[DW_DEPTH];
    if (!self->images.floats.found)
        return;
    dw_format_set_unit(&depth->format, self->images.float_unit, NULL);
    description->calibration.scale_origin = DW_CALIBRATION_CONVENTION;
    dw_bound_set(depth, (dw_error_bound){.mm = 1000 * self->images.float_unit / 2});
}

/* `color` is the format of the folder's colour, even if that was not asked for. */
static dw_status describe(folder *self, const dw_folder_reader *reader, dw_folder_layout layout,
                          const dw_format *color, dw_error *error) {
    dw_description *description = &self->driver.description;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        description->streams[stream].format = self->images.formats[stream];
    DW_TRY(read_metadata(self, reader, layout, error));
    describe_rate(self);
    DW_TRY(dw_folder_calibrate(reader, layout, &self->metadata, color, description, error));
    describe_rounding(self);
    description->calibration.poses_assumed |= self->metadata.poses_assumed;
    self->calibration = description->calibration;
    mention_unpaired(self, reader->options);
    return describe_loss(self, reader, error);
}

static dw_status start_reading(folder *self, dw_workers *workers, dw_error *error) {
    size_t frame_size = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        self->formats[stream] = self->driver.description.streams[stream].format;
        frame_size += dw_format_size(&self->formats[stream]);
    }
    self->reader = dw_read_ahead_create(load, self, self->listing.frame_count, frame_size,
                                        dw_workers_count(workers));
    return self->reader ? DW_OK : dw_fail_memory(error);
}

static dw_status set_up(folder *self, dw_directory *directory, const dw_driver_setup *setup,
                        dw_error *error) {
    dw_listing *listing = &self->listing;
    folder_options own = {0};
    DW_TRY(dw_named_options_apply(OPTIONS, setup->options->named, &own, error));
    dw_folder_reader reader = {directory, setup->options, own.series};
    dw_folder_layout layout;
    DW_TRY(dw_layout_list(&reader, &layout, listing, error));
    if (!(self->images.path = self->path = strdup(directory->path)))
        return dw_fail_memory(error);
    self->lock = open(self->path, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    flock(self->lock, LOCK_SH | LOCK_NB);

    /* The shape of colour that is not wanted still tells whether depth is registered to it. */
    dw_format color = {0};
    if (!(setup->options->streams & DW_STREAM_BIT(DW_COLOR)))
        color = dw_folder_images_peek(self->path, &listing->series[DW_COLOR]);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (!(setup->options->streams & DW_STREAM_BIT(stream)))
            dw_series_clear(&listing->series[stream]);
    DW_TRY(dw_listing_pair(listing, error));
    /* With no stream in the description, the caller says which one is lacking. */
    if (listing->frame_count == 0)
        return DW_OK;

    self->images.float_unit = own.round_to;
    DW_TRY(dw_folder_images_open(&self->images, listing, layout, setup, error));
    if (!color.pixel)
        color = self->images.formats[DW_COLOR];
    DW_TRY(describe(self, &reader, layout, &color, error));
    DW_TRY(describe_times(self, own.fps, error));
    return start_reading(self, setup->workers, error);
}

static dw_status folder_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_driver_ops ops = {folder_read,
                                      folder_close,
                                      folder_seek,
                                      folder_locate,
                                      .visit_files = folder_visit_files,
                                      .survey = folder_survey};
    folder *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->driver.ops = &ops;
    self->options = setup->options;
    self->lock = -1;
    *driver = &self->driver;
    dw_directory directory;
    dw_status status = dw_directory_open(&directory, setup->name, error);
    if (status == DW_OK)
        status = set_up(self, &directory, setup, error);
    dw_directory_close(&directory);
    return status;
}

static bool is_folder(const char *name) {
    struct stat file;
    return stat(name, &file) == 0 && S_ISDIR(file.st_mode);
}

const dw_source_type dw_folder_source = {
    .usage = "FOLDER",
    .noun = "a folder",
    .detail = "of PNG, PGM, TIFF, EXR or NumPy frames, in the layout of most data sets",
    .kind = DW_SOURCE_PATH,
    .claims = is_folder,
    .options = OPTIONS,
    .open = folder_open,
};

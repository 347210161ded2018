/* A folder of images as a source. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "io/camera_file.h"
#include "io/frame_table.h"
#include "io/image_file.h"
#include "source/folder/layout.h"
#include "source/folder/read_ahead.h"

/* Opening reads the first image of each stream, and the middle and last of depth. */
enum { MIDDLE_DEPTH = DW_STREAM_COUNT, LAST_DEPTH, SAMPLE_COUNT };

typedef struct sample {
    const dw_shot *shot; /* NULL if there is none, or it is an earlier sample */
    dw_image image;      /* kept until its frame is read */
    dw_error fault;
} sample;

typedef struct folder {
    dw_driver driver;
    char *path;
    dw_listing listing;
    dw_pool *pools[DW_STREAM_COUNT];
    sample samples[SAMPLE_COUNT];
    dw_read_ahead *reader;
    int lock;         /* the folder, which `export --force` leaves alone while it is locked */
    uint64_t missing; /* the frames that an export says it lacks */
    uint64_t tail;    /* those of them after the last frame, once that has been read */
} folder;

/* ---- Images ---- */

static dw_status read_shot(const folder *self, dw_stream stream, const dw_shot *shot,
                           dw_image *image, dw_error *error) {
    char path[PATH_MAX];
    DW_TRY(dw_path_join(path, self->path, shot->name, error));
    DW_TRY(dw_image_file_read(path, self->pools[stream], image, error));
    if (dw_stream_takes(stream, image->format.pixel))
        return DW_OK;
    dw_image_release(image);
    if (stream > DW_COLOR)
        return dw_fail(error, DW_ERROR_DATA, "%s is not 8-bit grey, as %s must be", path,
                       dw_stream_word(stream));
    if (stream == DW_COLOR)
        return dw_fail(error, DW_ERROR_DATA,
                       "%s is 16-bit grey, not colour; convert it, or pass --streams depth", path);
    return dw_fail(error, DW_ERROR_DATA,
                   "%s is an 8-bit or colour picture, not depth; save depth as 16-bit grey PNG or "
                   "PGM",
                   path);
}

/* In columns, so that the vectors do not wait for one another. */
static uint16_t largest_value(const dw_image *depth) {
    enum { COLUMNS = 64 };
    const uint16_t *values = depth->pixels;
    uint16_t tops[COLUMNS] = {0}, largest = 0;
    size_t count = dw_format_size(&depth->format) / 2;
    for (; count >= COLUMNS; count -= COLUMNS, values += COLUMNS)
        for (size_t i = 0; i < COLUMNS; i++)
            tops[i] = DW_MAX(tops[i], values[i]);
    for (size_t i = 0; i < COLUMNS; i++)
        largest = DW_MAX(largest, DW_MAX(tops[i], i < count ? values[i] : 0));
    return largest;
}

static dw_status check_shot(const folder *self, const dw_shot *shot, const dw_image *image,
                            const dw_format *format, dw_error *error) {
    const dw_format *found = &image->format;
    if (found->width != format->width || found->height != format->height)
        return dw_fail(error, DW_ERROR_DATA,
                       "%s/%s is %ux%u, but the first image is %ux%u; keep one size in a folder",
                       self->path, shot->name, found->width, found->height, format->width,
                       format->height);
    if (dw_pixel_size(found->pixel) != dw_pixel_size(format->pixel))
        return dw_fail(error, DW_ERROR_DATA,
                       "%s/%s is %s, but the first image is not; keep one kind in a folder",
                       self->path, shot->name, found->pixel == DW_PIXEL_RGB ? "RGB" : "grey");
    if (format->pixel == DW_PIXEL_DISPARITY && largest_value(image) > DW_DISPARITY_HOLE)
        return dw_fail(error, DW_ERROR_DATA,
                       "%s/%s has values past 2047, so it is not a Kinect's raw depth; if it holds "
                       "millimetres, pass --depth-scale 1000",
                       self->path, shot->name);
    return DW_OK;
}

static bool take_sample(folder *self, const dw_shot *shot, dw_image *image) {
    for (sample *kept = self->samples; kept < self->samples + SAMPLE_COUNT; kept++)
        if (kept->shot == shot && kept->image.pixels) {
            *image = kept->image;
            kept->image = (dw_image){0};
            return true;
        }
    return false;
}

static dw_status load(void *context, uint64_t index, dw_stream stream, dw_image *image,
                      dw_error *error) {
    folder *self = context;
    const dw_shot *shot = self->listing.frames[index].shots[stream];
    const dw_format *format = &self->driver.description.streams[stream].format;
    if (!shot)
        return DW_OK;
    if (!take_sample(self, shot, image))
        DW_TRY(read_shot(self, stream, shot, image, error));
    dw_status status = check_shot(self, shot, image, format, error);
    if (status != DW_OK) {
        dw_image_release(image);
        return status;
    }
    image->format = *format;
    image->device_time_ns = shot->device_time_ns;
    image->host_time_ns = shot->host_time_ns;
    return DW_OK;
}

/* ---- The driver ---- */

static const dw_shot *lead_shot(const folder *self, uint64_t index) {
    return dw_shot_pair_lead(&self->listing.frames[index]);
}

/* An export keeps the numbers and the gaps of its source. */
static void number(folder *self, uint64_t index, dw_frame *frame) {
    frame->sequence = index;
    if (!self->listing.numbered)
        return;
    const dw_shot *shot = lead_shot(self, index);
    frame->sequence = shot->sequence;
    if (index == 0)
        self->driver.unnumbered_loss += shot->missing;
    else
        frame->skipped = shot->missing - DW_MIN(shot->missing, lead_shot(self, index - 1)->missing);
    self->tail = index + 1 == self->listing.frame_count ? self->missing - shot->missing : 0;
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
    if (self->listing.poses)
        frame->pose = self->listing.poses[lead_shot(self, index)->rank];
    dw_status status = dw_read_ahead_take(self->reader, index, frame, error);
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
    const dw_shot_pair *frames = self->listing.frames;
    return dw_shot_pair_time_ns(&frames[index]) - dw_shot_pair_time_ns(&frames[0]);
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

static bool may_describe_frames(const char *name) {
    static const char *const EXTENSIONS[] = {".txt", ".json", ".csv"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < DW_COUNT(EXTENSIONS); i++)
        if (strcasecmp(dot, EXTENSIONS[i]) == 0)
            return true;
    return false;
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
            DW_TRY(visit_file(self, series[stream].shots[i].name, visit, context, error));
    dw_directory directory;
    dw_status status = dw_directory_open(&directory, self->path, error);
    for (int i = 0; status == DW_OK && i < directory.count; i++)
        if (may_describe_frames(directory.entries[i]->d_name))
            status = visit_file(self, directory.entries[i]->d_name, visit, context, error);
    dw_directory_close(&directory);
    return status;
}

static void folder_survey(dw_driver *driver, dw_survey *survey) {
    survey->missing = ((folder *)driver)->missing;
}

static void folder_close(dw_driver *driver) {
    folder *self = (folder *)driver;
    dw_read_ahead_destroy(self->reader);
    for (int i = 0; i < SAMPLE_COUNT; i++)
        dw_image_release(&self->samples[i].image);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_pool_destroy(self->pools[stream]);
    dw_listing_destroy(&self->listing);
    if (self->lock >= 0)
        close(self->lock);
    free(self->path);
    free(self);
}

/* ---- Opening ---- */

/* Better now than an hour into an export. */
static dw_status check_present(const folder *self, const dw_series *series, dw_error *error) {
    for (size_t i = 0; i < series->count; i++) {
        char path[PATH_MAX];
        DW_TRY(dw_path_join(path, self->path, series->shots[i].name, error));
        if (access(path, F_OK) != 0 && errno == ENOENT)
            return dw_fail(error, DW_ERROR_NOT_FOUND,
                           "%s is listed but missing; restore it, or remove it from the list",
                           path);
    }
    return DW_OK;
}

static void read_sample(void *context, unsigned index, unsigned thread) {
    (void)thread;
    folder *self = context;
    sample *wanted = &self->samples[index];
    if (wanted->shot)
        read_shot(self, index < DW_STREAM_COUNT ? index : DW_DEPTH, wanted->shot, &wanted->image,
                  &wanted->fault);
}

static dw_status read_samples(folder *self, dw_folder_layout layout, dw_workers *workers,
                              dw_error *error) {
    const dw_series *series = self->listing.series, *depths = &series[DW_DEPTH];
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!(self->pools[stream] = dw_pool_create()))
            return dw_fail_memory(error);
        DW_TRY(check_present(self, &series[stream], error));
        self->samples[stream].shot = series[stream].shots;
    }
    if (layout != DW_LAYOUT_DUMP && depths->count > 2)
        self->samples[MIDDLE_DEPTH].shot = &depths->shots[depths->count / 2];
    if (layout != DW_LAYOUT_DUMP && depths->count > 1)
        self->samples[LAST_DEPTH].shot = &depths->shots[depths->count - 1];
    dw_workers_run(workers, SAMPLE_COUNT, read_sample, self);
    return DW_OK;
}

/* 7-Scenes marks holes with 65535, though not in every frame. */
static bool marks_holes_high(const folder *self) {
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        const dw_image *image = &self->samples[i].image;
        if (dw_pixel_is_depth(image->format.pixel) && largest_value(image) == UINT16_MAX)
            return true;
    }
    return false;
}

/* Some people change the recorder to save distances, and say so with a scale. */
static dw_status interpret_dump(const folder *self, const dw_image *first, bool scale_given,
                                dw_format *format, dw_error *error) {
    if (!scale_given)
        *format = (dw_format){DW_PIXEL_DISPARITY, format->width, format->height,
                              .hole = DW_DISPARITY_HOLE};
    else if (largest_value(first) == DW_DISPARITY_HOLE)
        return dw_fail(error, DW_ERROR_USAGE,
                       "%s holds a Kinect's raw depth, which has no scale; leave out --depth-scale",
                       self->path);
    return DW_OK;
}

static dw_status find_format(folder *self, dw_stream stream, dw_folder_layout layout,
                             bool scale_given, dw_error *error) {
    const sample *first = &self->samples[stream];
    dw_format *format = &self->driver.description.streams[stream].format;
    if (first->fault.status != DW_OK)
        return dw_fail(error, first->fault.status, "%s", first->fault.message);
    *format = first->image.format;
    if (!dw_pixel_is_depth(format->pixel))
        return DW_OK;
    if (layout == DW_LAYOUT_DUMP)
        return interpret_dump(self, &first->image, scale_given, format, error);
    format->hole = marks_holes_high(self) ? UINT16_MAX : 0;
    return DW_OK;
}

static void mention_unpaired(const folder *self, const dw_source_options *options) {
    size_t depths = self->listing.series[DW_DEPTH].count,
           colors = self->listing.series[DW_COLOR].count;
    size_t pairs = 0;
    for (const dw_shot_pair *frame = self->listing.frames;
         frame < self->listing.frames + self->listing.frame_count; frame++)
        pairs += frame->shots[DW_DEPTH] && frame->shots[DW_COLOR];
    if (2 * pairs < DW_MIN(depths, colors))
        dw_notify(
            options, DW_NOTICE_REMARK,
            "%s: only %zu of the %zu depth images have a colour image of the same number or time",
            self->path, pairs, depths);
}

static void describe_times(folder *self) {
    dw_description *description = &self->driver.description;
    if (self->listing.undated)
        dw_listing_date(&self->listing, description->frame_rate);
    description->seekable = true;
    description->frame_count = self->listing.frame_count;
    description->duration_ns = DW_MAX(offset_of(self, self->listing.frame_count - 1), 0);
}

static dw_status parse_missing(char *text, void *missing, dw_error *error) {
    (void)error;
    json_t *camera = json_loads(text, 0, NULL);
    json_int_t stated = json_integer_value(json_object_get(camera, DW_CAMERA_MISSING_FRAMES));
    *(uint64_t *)missing = DW_MAX(*(uint64_t *)missing, (uint64_t)DW_MAX(stated, 0));
    json_decref(camera);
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

/* The shape of colour that is not wanted still tells whether depth can be registered to it. */
static dw_format peek_at_color(const folder *self) {
    const dw_series *series = &self->listing.series[DW_COLOR];
    dw_format format = {series->count ? DW_PIXEL_RGB : DW_PIXEL_NONE};
    dw_pool *pool = series->count ? dw_pool_create() : NULL;
    dw_image image;
    char path[PATH_MAX];
    if (pool && dw_path_join(path, self->path, series->shots->name, NULL) == DW_OK &&
        dw_image_file_read(path, pool, &image, NULL) == DW_OK) {
        format = image.format;
        dw_image_release(&image);
    }
    dw_pool_destroy(pool);
    return format;
}

static dw_status set_up(folder *self, const dw_directory *directory, const dw_driver_setup *setup,
                        dw_error *error) {
    dw_listing *listing = &self->listing;
    dw_description *description = &self->driver.description;
    dw_folder_layout layout;
    if (!(self->path = strdup(directory->path)))
        return dw_fail_memory(error);
    DW_TRY(dw_layout_list(directory, setup->options, &layout, listing, error));
    bool wants_color = setup->options->streams & DW_STREAM_BIT(DW_COLOR);
    dw_format color = wants_color ? (dw_format){0} : peek_at_color(self);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (!(setup->options->streams & DW_STREAM_BIT(stream)))
            dw_series_clear(&listing->series[stream]);
    DW_TRY(dw_listing_pair(listing, error));
    /* With no stream in the description, the caller says which one is lacking. */
    if (listing->frame_count == 0)
        return DW_OK;

    DW_TRY(read_samples(self, layout, setup->workers, error));
    size_t frame_size = 0;
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        DW_TRY(find_format(self, stream, layout, setup->options->units_per_metre, error));
        frame_size += dw_format_size(&description->streams[stream].format);
    }
    description->frame_rate = dw_listing_frame_rate(listing);
    if (wants_color)
        color = description->streams[DW_COLOR].format;
    DW_TRY(dw_layout_describe(directory, setup->options, layout, &color, description, error));
    describe_times(self);
    mention_unpaired(self, setup->options);
    DW_TRY(describe_loss(self, &(dw_folder_reader){directory, setup->options}, error));
    self->reader = dw_read_ahead_create(load, self, listing->frame_count, frame_size,
                                        dw_workers_count(setup->workers));
    return self->reader ? DW_OK : dw_fail_memory(error);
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
    self->lock = open(setup->name, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    flock(self->lock, LOCK_SH | LOCK_NB);
    dw_directory directory;
    dw_status status = dw_directory_open(&directory, setup->name, error);
    if (status == DW_OK)
        status = set_up(self, &directory, setup, error);
    dw_directory_close(&directory);
    if (status == DW_OK)
        *driver = &self->driver;
    else
        folder_close(&self->driver);
    return status;
}

static bool is_folder(const char *name) {
    struct stat file;
    return stat(name, &file) == 0 && S_ISDIR(file.st_mode);
}

const dw_source_type dw_folder_source = {
    .usage = "FOLDER",
    .noun = "a folder",
    .detail = "in fakenect's or TUM's layout, or of 16-bit PNG or PGM",
    .kind = DW_SOURCE_PATH,
    .claims = is_folder,
    .open = folder_open,
};

#include "source/folder/images.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/util.h"

/* With this many units in a metre, floating-point depth is rounded to its own whole numbers. */
#define MIN_FLOAT_SCALE 100

/* ---- Reading ---- */

static dw_status read_entry(const dw_folder_images *self, dw_stream stream,
                            const dw_image_entry *entry, dw_float_depth *floats, dw_image *image,
                            dw_error *error) {
    char path[PATH_MAX];
    DW_TRY(dw_path_join(path, self->path, entry->name, error));
    DW_TRY(dw_image_file_read_with(path, self->pools[stream], floats, image, error));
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
                   "%s is an 8-bit or colour picture, not depth; save depth as 16-bit grey", path);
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

static dw_status check_image(const dw_folder_images *self, const dw_image_entry *entry,
                             const dw_image *image, const dw_format *format, dw_error *error) {
    const dw_format *found = &image->format;
    if (found->width != format->width || found->height != format->height)
        return dw_fail(error, DW_ERROR_DATA,
                       "%s/%s is %ux%u, but the first image is %ux%u; keep one size in a folder",
                       self->path, entry->name, found->width, found->height, format->width,
                       format->height);
    if (dw_pixel_size(found->pixel) != dw_pixel_size(format->pixel))
        return dw_fail(error, DW_ERROR_DATA,
                       "%s/%s is %s, but the first image is not; keep one kind in a folder",
                       self->path, entry->name, found->pixel == DW_PIXEL_RGB ? "RGB" : "grey");
    if (format->pixel == DW_PIXEL_DISPARITY && largest_value(image) > DW_DISPARITY_HOLE)
        return dw_fail(error, DW_ERROR_DATA,
                       "%s/%s has values past 2047, so it is not a Kinect's raw depth; if it holds "
                       "millimetres, pass --depth-scale 1000",
                       self->path, entry->name);
    return DW_OK;
}

/* SUN3D rotates each value by three bits, to make the picture brighter. */
static void undo_rotation(dw_image *depth) {
    uint16_t *values = dw_buffer_data(depth->buffer);
    for (size_t i = 0, count = dw_format_size(&depth->format) / 2; i < count; i++)
        values[i] = (uint16_t)(values[i] >> 3 | values[i] << 13);
}

static bool take_sample(dw_folder_images *self, const dw_image_entry *entry, dw_image *image,
                        dw_float_depth *floats) {
    for (dw_sample_image *kept = self->samples; kept < self->samples + DW_SAMPLE_COUNT; kept++)
        if (kept->entry == entry && kept->image.pixels) {
            *floats = kept->floats;
            *image = kept->image;
            kept->image = (dw_image){0};
            return true;
        }
    return false;
}

dw_status dw_folder_images_load(dw_folder_images *self, dw_stream stream,
                                const dw_image_entry *entry, const dw_format *format,
                                dw_image *image, dw_error *error) {
    dw_float_depth floats = {.scale = self->floats.scale};
    if (!take_sample(self, entry, image, &floats))
        DW_TRY(read_entry(self, stream, entry, &floats, image, error));
    dw_status status = check_image(self, entry, image, format, error);
    if (status != DW_OK) {
        dw_image_release(image);
        return status;
    }
    if (self->rotated && stream == DW_DEPTH)
        undo_rotation(image);
    if (floats.too_far)
        atomic_store(&self->lost_too_far, true);
    image->format = *format;
    image->device_time_ns = entry->device_time_ns;
    image->host_time_ns = entry->host_time_ns;
    return DW_OK;
}

/* ---- Finding the formats ---- */

/* Better now than an hour into an export. */
static dw_status check_present(const dw_folder_images *self, const dw_series *series,
                               dw_error *error) {
    for (size_t i = 0; i < series->count; i++) {
        char path[PATH_MAX];
        DW_TRY(dw_path_join(path, self->path, series->entries[i].name, error));
        if (access(path, F_OK) != 0 && errno == ENOENT)
            return dw_fail(error, DW_ERROR_NOT_FOUND,
                           "%s is listed but missing; restore it, or remove it from the list",
                           path);
    }
    return DW_OK;
}

static void read_sample(void *context, unsigned index, unsigned thread) {
    (void)thread;
    dw_folder_images *self = context;
    dw_sample_image *wanted = &self->samples[index];
    wanted->floats = self->floats;
    if (wanted->entry)
        read_entry(self, index < DW_STREAM_COUNT ? index : DW_DEPTH, wanted->entry, &wanted->floats,
                   &wanted->image, &wanted->fault);
}

static dw_status read_samples(dw_folder_images *self, const dw_listing *listing,
                              dw_folder_layout layout, dw_workers *workers, dw_error *error) {
    const dw_series *series = listing->series, *depths = &series[DW_DEPTH];
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!(self->pools[stream] = dw_pool_create()))
            return dw_fail_memory(error);
        /* Without a list, the names are those of files that were just seen. */
        if (layout != DW_LAYOUT_PLAIN || stream > DW_COLOR)
            DW_TRY(check_present(self, &series[stream], error));
        self->samples[stream].entry = series[stream].entries;
    }
    if (layout != DW_LAYOUT_DUMP && depths->count > 2)
        self->samples[DW_MIDDLE_SAMPLE].entry = &depths->entries[depths->count / 2];
    if (layout != DW_LAYOUT_DUMP && depths->count > 1)
        self->samples[DW_LAST_SAMPLE].entry = &depths->entries[depths->count - 1];
    dw_workers_run(workers, DW_SAMPLE_COUNT, read_sample, self);
    return DW_OK;
}

/* 7-Scenes marks holes with 65535, though not in every frame. A RealSense gives that value to a few
 * pixels that are out of range, and marks its holes with 0. */
static bool marks_holes_high(const dw_folder_images *self) {
    for (int i = 0; i < DW_SAMPLE_COUNT; i++) {
        const dw_image *image = &self->samples[i].image;
        if (!dw_pixel_is_depth(image->format.pixel) || largest_value(image) < UINT16_MAX)
            continue;
        const uint16_t *values = image->pixels;
        size_t count = dw_format_size(&image->format) / 2, zeros = 0, highest = 0;
        for (size_t n = 0; n < count; n++) {
            zeros += values[n] == 0;
            highest += values[n] == UINT16_MAX;
        }
        if (highest > zeros && highest > count / 1000)
            return true;
    }
    return false;
}

static dw_status check_floats(dw_folder_images *self, double units_per_metre, dw_error *error) {
    const dw_sample_image *first = &self->samples[DW_DEPTH];
    self->floats.found = first->floats.found;
    if (self->floats.found && units_per_metre > 0 && units_per_metre < MIN_FLOAT_SCALE)
        return dw_fail(error, DW_ERROR_USAGE,
                       "floating-point depth is in metres, or in units of a centimetre or less; "
                       "leave out --depth-scale, or give at least %d",
                       MIN_FLOAT_SCALE);
    if (first->floats.too_far * 10 > first->floats.readings * 9)
        return dw_fail(
            error, DW_ERROR_DATA,
            "nearly all of %s/%s is too far for 16 bits; if it holds millimetres and not "
            "metres, pass --depth-scale 1000, and otherwise --round-to 0.01",
            self->path, first->entry->name);
    return DW_OK;
}

/* Some people change the recorder to save distances, and say so with a scale. */
static dw_status interpret_dump(const dw_folder_images *self, const dw_image *first,
                                bool scale_given, dw_format *format, dw_error *error) {
    if (!scale_given)
        *format = (dw_format){DW_PIXEL_DISPARITY, format->width, format->height,
                              .hole = DW_DISPARITY_HOLE};
    else if (largest_value(first) == DW_DISPARITY_HOLE)
        return dw_fail(error, DW_ERROR_USAGE,
                       "%s holds a Kinect's raw depth, which has no scale; leave out --depth-scale",
                       self->path);
    return DW_OK;
}

static dw_status find_format(dw_folder_images *self, dw_stream stream, dw_folder_layout layout,
                             bool scale_given, dw_error *error) {
    const dw_sample_image *first = &self->samples[stream];
    dw_format *format = &self->formats[stream];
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

dw_status dw_folder_images_open(dw_folder_images *self, const dw_listing *listing,
                                dw_folder_layout layout, const dw_driver_setup *setup,
                                dw_error *error) {
    const dw_source_options *options = setup->options;
    double units_per_metre =
        options->metres_per_unit ? 1 / options->metres_per_unit : options->units_per_metre;
    if (self->float_unit && units_per_metre > 0)
        return dw_fail(error, DW_ERROR_USAGE,
                       "--round-to is for depth in metres; leave out --depth-scale");
    bool in_units = units_per_metre >= MIN_FLOAT_SCALE;
    if (!self->float_unit)
        self->float_unit = 1 / (in_units ? units_per_metre : 1000);
    self->floats = (dw_float_depth){.scale = in_units ? 1 : 1 / self->float_unit};
    DW_TRY(read_samples(self, listing, layout, setup->workers, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        DW_TRY(find_format(self, stream, layout, units_per_metre > 0, error));
    return check_floats(self, units_per_metre, error);
}

void dw_folder_images_destroy(dw_folder_images *self) {
    for (int i = 0; i < DW_SAMPLE_COUNT; i++)
        dw_image_release(&self->samples[i].image);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_pool_destroy(self->pools[stream]);
}

dw_format dw_folder_images_peek(const char *folder, const dw_series *series) {
    char path[PATH_MAX];
    dw_format format = {0};
    if (series->count && dw_path_join(path, folder, series->entries->name, NULL) == DW_OK)
        format = dw_image_file_format(path);
    if (series->count && !format.pixel)
        format.pixel = DW_PIXEL_RGB;
    return format;
}

/* Raw images on the standard input as a source: those of each frame back to back, with nothing
 * between them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/geometry/calibration.h"
#include "common/geometry/kinect.h"
#include "common/image/image.h"
#include "io/lens.h"
#include "source/driver.h"

#define MAX_FPS 1000
#define USUAL_UNITS_PER_METRE 1000

/* The images of a frame, in the order in which they come. */
typedef struct image_list {
    unsigned count;
    dw_stream streams[DW_STREAM_COUNT];
    dw_pixel pixels[DW_STREAM_COUNT];
} image_list;

typedef struct stdin_options {
    dw_size size, color_size;
    image_list images;
    double fps;
    bool registered;
} stdin_options;

typedef struct stdin_driver {
    dw_driver driver;
    const dw_source_options *options;
    dw_waiter *waiter;
    stdin_options own;
    dw_format formats[DW_STREAM_COUNT]; /* also of the streams that are read and dropped */
    dw_pool *pools[DW_STREAM_COUNT];
    int64_t first_arrival_ns;

    /* A read that times out leaves its frame here. */
    dw_frame partial;
    unsigned images_done;
    size_t bytes_done; /* of the next image */
} stdin_driver;

/* ---- Options ---- */

static dw_pixel find_pixel(const char *word, size_t length) {
    dw_pixel pixel = DW_LAST_PIXEL;
    while (pixel != DW_PIXEL_NONE && !dw_text_is_word(word, length, dw_pixel_name(pixel)))
        pixel--;
    return pixel;
}

/* Each image goes to the first stream that is free and takes its type. */
static bool add_image(image_list *images, dw_pixel pixel, unsigned *taken) {
    for (dw_stream stream = 0; pixel != DW_PIXEL_NONE && stream < DW_STREAM_COUNT; stream++) {
        if (*taken & DW_STREAM_BIT(stream) || !dw_stream_takes(stream, pixel))
            continue;
        *taken |= DW_STREAM_BIT(stream);
        images->streams[images->count] = stream;
        images->pixels[images->count++] = pixel;
        return true;
    }
    return false;
}

static dw_status parse_pixels(const char *text, void *field, dw_error *error) {
    image_list images = {0};
    unsigned taken = 0;
    const char *word = text + strspn(text, ", ");
    do {
        size_t length = strcspn(word, ", ");
        if (!add_image(&images, find_pixel(word, length), &taken))
            return dw_fail(error, DW_ERROR_USAGE,
                           "--pixel takes metric or disparity, and rgb, yuyv, bayer or gray, as in "
                           "metric,rgb; not '%s'",
                           text);
        word += length + strspn(word + length, ", ");
    } while (*word);
    *(image_list *)field = images;
    return DW_OK;
}

static const dw_named_option options[] = {
    {"resolution", "WIDTHxHEIGHT", "of each image",
     DW_OPTION_PARSED(stdin_options, size, dw_parse_size)},
    {"color-resolution", "WIDTHxHEIGHT", "of colour, if that differs",
     DW_OPTION_PARSED(stdin_options, color_size, dw_parse_size)},
    {"pixel", "metric|disparity|rgb|yuyv|bayer|gray",
     "the type of each image of a frame, as in metric,rgb (default: metric)",
     DW_OPTION_PARSED(stdin_options, images, parse_pixels)},
    {"fps", "N", "frames a second (default: each frame has the time at which it comes)",
     DW_OPTION_FIELD(stdin_options, fps), DW_MIN_RATE, MAX_FPS},
    {"depth-registered", NULL, "the depth is already in the colour camera's view",
     DW_OPTION_FIELD(stdin_options, registered)},
    {0},
};

/* ---- Reading ---- */

/* The descriptor is shared with other programs, so it stays blocking and is asked first. */
static bool await_input(dw_waiter *waiter, int64_t deadline_ns) {
    struct pollfd input = {STDIN_FILENO, POLLIN};
    while (poll(&input, 1, 0) != 1)
        if (!dw_waiter_wait(waiter, &input, deadline_ns))
            return false;
    return true;
}

static dw_status end_input(stdin_driver *self) {
    if (self->images_done || self->bytes_done) {
        self->driver.unnumbered_loss++;
        dw_notify(self->options, DW_NOTICE_DAMAGE,
                  "the input ends in the middle of a frame; check --resolution and --pixel");
    }
    self->images_done = self->bytes_done = 0;
    return DW_END;
}

static dw_status read_image(stdin_driver *self, dw_stream stream, int64_t deadline_ns,
                            dw_error *error) {
    dw_image *image = &self->partial.images[stream];
    if (!image->pixels && !dw_image_take(image, self->pools[stream], &self->formats[stream]))
        return dw_fail_memory(error);
    uint8_t *pixels = dw_buffer_data(image->buffer);
    for (size_t size = dw_format_size(&image->format); self->bytes_done < size;) {
        if (!await_input(self->waiter, deadline_ns))
            return DW_TIMEOUT;
        ssize_t count = read(STDIN_FILENO, pixels + self->bytes_done, size - self->bytes_done);
        if (count == 0)
            return end_input(self);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return dw_fail_errno(error, errno, "read", "the standard input");
        self->bytes_done += count > 0 ? count : 0;
    }
    self->bytes_done = 0;
    return DW_OK;
}

static int64_t frame_time_ns(stdin_driver *self, uint64_t index) {
    if (self->own.fps > 0)
        return (int64_t)((double)index * DW_NS_PER_SECOND / self->own.fps);
    int64_t now_ns = dw_clock_monotonic_ns();
    if (index == 0)
        self->first_arrival_ns = now_ns;
    return now_ns - self->first_arrival_ns;
}

static dw_status stdin_read(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    stdin_driver *self = (stdin_driver *)driver;
    const image_list *images = &self->own.images;
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    for (; self->images_done < images->count; self->images_done++)
        DW_TRY(read_image(self, images->streams[self->images_done], deadline_ns, error));
    *frame = self->partial;
    self->partial = (dw_frame){0};
    self->images_done = 0;
    frame->sequence = driver->position++;
    int64_t time_ns = frame_time_ns(self, frame->sequence);
    for (unsigned i = 0; i < images->count; i++) {
        dw_image *image = &frame->images[images->streams[i]];
        image->device_time_ns = time_ns;
        image->host_time_ns = self->own.fps > 0 ? 0 : dw_clock_unix_ns();
        if (!driver->description.streams[images->streams[i]].format.pixel)
            dw_image_release(image);
    }
    return DW_OK;
}

/* The shell may have opened a file. */
static dw_status stdin_visit_files(dw_driver *driver, dw_file_visitor *visit, void *context,
                                   dw_error *error) {
    (void)driver;
    return visit(context, "/dev/stdin", error);
}

static void stdin_close(dw_driver *driver) {
    stdin_driver *self = (stdin_driver *)driver;
    dw_frame_release(&self->partial);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_pool_destroy(self->pools[stream]);
    free(self);
}

/* ---- Opening ---- */

static dw_status add_stream(stdin_driver *self, dw_stream stream, dw_pixel pixel, dw_error *error) {
    const stdin_options *own = &self->own;
    dw_size size = stream == DW_COLOR && own->color_size.width ? own->color_size : own->size;
    if (!size.width)
        return dw_fail(error, DW_ERROR_USAGE,
                       "raw frames do not say their size; give it, as in --resolution 640x480");
    dw_format *format = &self->formats[stream];
    *format = (dw_format){pixel, size.width, size.height,
                          .units_per_metre = pixel == DW_PIXEL_METRIC ? USUAL_UNITS_PER_METRE : 0,
                          .hole = pixel == DW_PIXEL_DISPARITY ? DW_DISPARITY_HOLE : 0};
    if (dw_format_check(format, error) != DW_OK)
        return dw_fail(error, DW_ERROR_USAGE, "%s images cannot be %ux%u", dw_pixel_name(pixel),
                       size.width, size.height);
    dw_description *description = &self->driver.description;
    if (self->options->streams & DW_STREAM_BIT(stream))
        description->streams[stream].format = *format;
    description->calibration.intrinsics[stream] = dw_typical_intrinsics(format);
    return (self->pools[stream] = dw_pool_create()) ? DW_OK : dw_fail_memory(error);
}

static dw_status register_depth(stdin_driver *self, dw_error *error) {
    const dw_format *depth = &self->formats[DW_DEPTH], *color = &self->formats[DW_COLOR];
    dw_calibration *calibration = &self->driver.description.calibration;
    if (depth->pixel != DW_PIXEL_METRIC || !color->pixel)
        return dw_fail(
            error, DW_ERROR_USAGE,
            "--depth-registered needs metric depth and colour, as in --pixel metric,rgb");
    calibration->registered = true;
    calibration->pose_origin = DW_CALIBRATION_OPTIONS;
    calibration->intrinsics[DW_COLOR] =
        dw_intrinsics_scale(&calibration->intrinsics[DW_DEPTH], (double)color->width / depth->width,
                            (double)color->height / depth->height);
    return DW_OK;
}

static dw_status set_up(stdin_driver *self, dw_error *error) {
    stdin_options *own = &self->own;
    dw_description *description = &self->driver.description;
    own->images = (image_list){1, {DW_DEPTH}, {DW_PIXEL_METRIC}};
    DW_TRY(dw_named_options_apply(options, self->options->named, own, error));
    for (unsigned i = 0; i < own->images.count; i++)
        DW_TRY(add_stream(self, own->images.streams[i], own->images.pixels[i], error));
    if (isatty(STDIN_FILENO))
        return dw_fail(error, DW_ERROR_USAGE, "'-' reads raw frames; pipe them in from a program");
    dw_text_append(description->name, sizeof description->name, "standard input");
    description->frame_rate = own->fps > 0 ? own->fps : DW_KINECT_FRAME_RATE;
    description->rate_assumed = own->fps == 0;
    if (self->formats[DW_DEPTH].pixel == DW_PIXEL_DISPARITY)
        description->calibration.kinect = dw_kinect_nominal;
    return own->registered ? register_depth(self, error) : DW_OK;
}

static dw_status open_stdin(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_driver_ops ops = {stdin_read, stdin_close, .visit_files = stdin_visit_files};
    stdin_driver *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->driver.ops = &ops;
    self->options = setup->options;
    self->waiter = setup->waiter;
    *driver = &self->driver;
    return set_up(self, error);
}

static bool is_dash(const char *name) {
    return strcmp(name, "-") == 0;
}

const dw_source_type dw_stdin_source = {
    .usage = "-",
    .noun = "raw frames",
    .detail = "on the standard input",
    .kind = DW_SOURCE_OTHER,
    .claims = is_dash,
    .options = options,
    .open = open_stdin,
};

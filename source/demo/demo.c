/* The generated scene as a source. What stands still is rendered once; each frame adds what moves,
 * and then the sensor's faults. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/geometry/kinect.h"
#include "common/image/demosaic.h"
#include "source/demo/sensor.h"
#include "source/driver.h"

#define TICKS_PER_FRAME 2000000
#define BAND_ROWS 32

typedef struct view {
    bool wanted;
    dw_demo_camera camera;
    dw_pool *pool;
    int16_t *still_nearness;
    dw_sighting *still;
    dw_sighting moving[DW_SCENE_MOVING_COUNT];
} view;

typedef struct demo {
    dw_driver driver;
    dw_workers *workers;
    int width, height;
    view views[DW_STREAM_COUNT];
    bool warm; /* the sensor is set up and the still pictures are drawn */
    dw_demo_sensor sensor;
    uint8_t *still_mosaic, *mosaic;
    void *pixels[DW_STREAM_COUNT]; /* of the frame being made */
} demo;

static int band_end(const demo *self, unsigned band) {
    return DW_MIN((int)(band + 1) * BAND_ROWS, self->height);
}

static void run_bands(demo *self, dw_task *task) {
    dw_workers_run(self->workers, DW_DIVIDE_UP(self->height, BAND_ROWS), task, self);
}

static void draw_still_band(void *context, unsigned band, unsigned thread) {
    (void)thread;
    demo *self = context;
    for (view *seen = self->views; seen < self->views + DW_STREAM_COUNT; seen++)
        for (int y = band * BAND_ROWS; seen->wanted && y < band_end(self, band); y++) {
            size_t start = (size_t)y * self->width;
            dw_demo_row row = {y};
            dw_render_row(&seen->camera, seen->still, dw_scene_still_count, &row);
            memcpy(seen->still_nearness + start, row.nearness, self->width * sizeof *row.nearness);
            if (seen->camera.sees_color)
                memcpy(self->still_mosaic + start, row.mosaic, self->width);
        }
}

static void warm_up(demo *self) {
    const dw_description *description = &self->driver.description;
    dw_format format = description->streams[DW_DEPTH].format;
    format.width = self->width;
    dw_demo_sensor_init(&self->sensor, &format, description->calibration.intrinsics[DW_DEPTH].fx);
    run_bands(self, draw_still_band);
    self->warm = true;
}

static void draw_row(demo *self, const view *seen, dw_demo_row *row) {
    size_t start = (size_t)row->y * self->width;
    uint64_t frame = self->driver.position;
    memcpy(row->nearness, seen->still_nearness + start, self->width * sizeof *row->nearness);
    if (seen->camera.sees_color)
        memcpy(row->mosaic, self->still_mosaic + start, self->width);
    dw_render_row(&seen->camera, seen->moving, DW_SCENE_MOVING_COUNT, row);
    if (seen->camera.sees_color)
        dw_demo_sense_color(&self->sensor, frame, row, self->mosaic + start);
    else
        dw_demo_sense_depth(&self->sensor, frame, row, (uint16_t *)self->pixels[DW_DEPTH] + start);
}

static void draw_band(void *context, unsigned band, unsigned thread) {
    (void)thread;
    demo *self = context;
    dw_demo_row row = {0};
    for (view *seen = self->views; seen < self->views + DW_STREAM_COUNT; seen++)
        for (row.y = band * BAND_ROWS; seen->wanted && row.y < band_end(self, band); row.y++)
            draw_row(self, seen, &row);
}

static void demosaic_band(void *context, unsigned band, unsigned thread) {
    (void)thread;
    demo *self = context;
    int first = band * BAND_ROWS;
    dw_demosaic_rows(self->mosaic, self->width, self->height, first, band_end(self, band) - first,
                     (uint8_t *)self->pixels[DW_COLOR] + (size_t)first * self->width * 3);
}

static int64_t time_of(uint64_t index) {
    return dw_ticks_to_ns((int64_t)index * TICKS_PER_FRAME);
}

static dw_status demo_read(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)timeout_ms;
    demo *self = (demo *)driver;
    if (!self->warm)
        warm_up(self);
    dw_solid moving[DW_SCENE_MOVING_COUNT];
    dw_scene_moving((double)driver->position / DW_KINECT_FRAME_RATE, moving);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        view *seen = &self->views[stream];
        if (!seen->wanted)
            continue;
        dw_image *image = &frame->images[stream];
        self->pixels[stream] =
            dw_image_take(image, seen->pool, &driver->description.streams[stream].format);
        if (!self->pixels[stream]) {
            dw_frame_release(frame);
            return dw_fail_memory(error);
        }
        image->device_time_ns = time_of(driver->position);
        for (int i = 0; i < DW_SCENE_MOVING_COUNT; i++)
            seen->moving[i] = dw_sight(&seen->camera, &moving[i]);
    }
    run_bands(self, draw_band);
    if (self->views[DW_COLOR].wanted)
        run_bands(self, demosaic_band);
    frame->sequence = driver->position++;
    return DW_OK;
}

static dw_status demo_seek(dw_driver *driver, uint64_t index, dw_error *error) {
    if (index > UINT32_MAX)
        return dw_fail(error, DW_ERROR_LIMIT, "the demo can seek up to frame %u", UINT32_MAX);
    driver->position = index;
    return DW_OK;
}

static dw_status demo_locate(dw_driver *driver, int64_t offset_ns, uint64_t *index,
                             dw_error *error) {
    (void)driver, (void)error;
    *index = offset_ns > 0 ? DW_DIVIDE_UP(dw_ns_to_ticks(offset_ns), TICKS_PER_FRAME) : 0;
    return DW_OK;
}

static void demo_close(dw_driver *driver) {
    demo *self = (demo *)driver;
    for (view *seen = self->views; seen < self->views + DW_STREAM_COUNT; seen++) {
        dw_pool_destroy(seen->pool);
        dw_scratch_destroy(seen->still_nearness);
        free(seen->still);
    }
    dw_scratch_destroy(self->still_mosaic);
    dw_scratch_destroy(self->mosaic);
    free(self);
}

/* "demo" is a Kinect. Any given size is a camera that registers its own depth, in millimetres. */
static dw_status describe(const char *name, dw_description *description, dw_error *error) {
    dw_format *depth = &description->streams[DW_DEPTH].format;
    dw_format *color = &description->streams[DW_COLOR].format;
    dw_calibration *calibration = &description->calibration;
    *description =
        (dw_description){"demo scene", .frame_rate = DW_KINECT_FRAME_RATE, .seekable = true};
    *calibration = dw_kinect_calibration(&dw_kinect_nominal, NULL);
    *depth = (dw_format){DW_PIXEL_DISPARITY, DW_KINECT_WIDTH, DW_KINECT_HEIGHT,
                         .hole = DW_DISPARITY_HOLE};

    const char *size = strchr(name, ':');
    if (size) {
        char *end;
        long width = strtol(size + 1, &end, 10);
        long height = *end == 'x' || *end == 'X' ? strtol(end + 1, &end, 10) : 0;
        if (*end || DW_MIN(width, height) < 1 || DW_MAX(width, height) > DW_MAX_SIDE)
            return dw_fail(error, DW_ERROR_USAGE,
                           "'%s' gives no size; write demo:WIDTHxHEIGHT, each from 1 to %d", name,
                           DW_MAX_SIDE);
        *depth = (dw_format){DW_PIXEL_METRIC, width, height, 1000};
        double zoom = DW_MAX((double)width / DW_KINECT_WIDTH, (double)height / DW_KINECT_HEIGHT);
        double focal = calibration->intrinsics[DW_DEPTH].fx * zoom;
        dw_intrinsics lens = {focal, focal, (width - 1) / 2.0, (height - 1) / 2.0};
        *calibration = (dw_calibration){.intrinsics = {lens, lens}, .registered = true};
    }
    calibration->origins[DW_DEPTH] = calibration->origins[DW_COLOR] = DW_CALIBRATION_GENERATED;
    calibration->scale_origin = calibration->pose_origin = DW_CALIBRATION_GENERATED;
    *color = (dw_format){DW_PIXEL_RGB, depth->width, depth->height};
    return DW_OK;
}

static bool view_init(demo *self, dw_stream stream) {
    const dw_description *description = &self->driver.description;
    size_t count = (size_t)self->width * self->height;
    view *seen = &self->views[stream];
    seen->wanted = true;
    seen->camera =
        dw_demo_camera_make(&description->calibration, &description->streams[stream].format);
    seen->pool = dw_pool_create();
    seen->still_nearness = dw_scratch_create(count * sizeof *seen->still_nearness);
    seen->still = calloc(dw_scene_still_count, sizeof *seen->still);
    if (!seen->pool || !seen->still_nearness || !seen->still)
        return false;
    for (size_t i = 0; i < dw_scene_still_count; i++)
        seen->still[i] = dw_sight(&seen->camera, &dw_scene_still[i]);
    if (stream == DW_DEPTH)
        return true;
    self->still_mosaic = dw_scratch_create(count);
    self->mosaic = dw_scratch_create(count);
    return self->still_mosaic && self->mosaic;
}

static dw_status demo_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_driver_ops ops = {demo_read, demo_close, demo_seek, demo_locate};
    dw_description description;
    DW_TRY(describe(setup->name, &description, error));
    demo *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->driver = (dw_driver){&ops, description};
    self->workers = setup->workers;
    self->width = description.streams[DW_DEPTH].format.width;
    self->height = description.streams[DW_DEPTH].format.height;
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!(setup->options->streams & dw_description_streams(&description) &
              DW_STREAM_BIT(stream))) {
            self->driver.description.streams[stream] = (dw_stream_info){0};
        } else if (!view_init(self, stream)) {
            demo_close(&self->driver);
            return dw_fail_memory(error);
        }
    }
    *driver = &self->driver;
    return DW_OK;
}

const dw_source_type dw_demo_source = {
    .usage = "demo, demo:WIDTHxHEIGHT",
    .noun = "a generated scene",
    .kind = DW_SOURCE_OTHER,
    .scheme = "demo",
    .open = demo_open,
};

/* The generated scene as a source. What stands still is rendered once for each pose; each frame
 * adds what moves, and then the sensor's faults. */
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/demosaic.h"
#include "source/demo/models.h"
#include "source/demo/sensor.h"
#include "source/driver.h"

#define TICKS_PER_FRAME 2000000
#define BAND_ROWS 32
/* The depth camera takes every stream but colour. */
#define VIEW_COUNT (DW_COLOR + 1)

typedef struct view {
    bool wanted;
    dw_demo_camera camera;
    int16_t *still_nearness;
    dw_sighting *still;
    dw_sighting moving[DW_SCENE_MOVING_COUNT];
} view;

typedef struct demo {
    dw_driver driver;
    dw_workers *workers;
    int width, height;
    dw_format depth; /* wanted or not */
    const dw_demo_viewpoint *viewpoint;
    view views[VIEW_COUNT];
    dw_pool *pools[DW_STREAM_COUNT]; /* NULL for a stream that is not wanted */
    bool warm;                       /* the sensor is set up and the still pictures are drawn */
    dw_demo_sensor sensor;
    uint8_t *still_mosaic, *mosaic;
    void *pixels[DW_STREAM_COUNT]; /* of the frame being made */
} demo;

static size_t still_count(const demo *self) {
    return self->viewpoint->sees_tag ? dw_scene_still_count : dw_scene_still_count - 1;
}

static int band_end(const demo *self, unsigned band) {
    return DW_MIN((int)(band + 1) * BAND_ROWS, self->height);
}

static void run_bands(demo *self, dw_task *task) {
    dw_workers_run(self->workers, DW_DIVIDE_UP(self->height, BAND_ROWS), task, self);
}

static void draw_still_band(void *context, unsigned band, unsigned thread) {
    (void)thread;
    demo *self = context;
    for (view *seen = self->views; seen < self->views + VIEW_COUNT; seen++)
        for (int y = band * BAND_ROWS; seen->wanted && y < band_end(self, band); y++) {
            size_t start = (size_t)y * self->width;
            dw_demo_row row = {y};
            dw_render_row(&seen->camera, seen->still, still_count(self), &row);
            memcpy(seen->still_nearness + start, row.nearness, self->width * sizeof *row.nearness);
            if (seen->camera.sees_color)
                memcpy(self->still_mosaic + start, row.mosaic, self->width);
        }
}

static void place_cameras(demo *self, const dw_pose *pose) {
    for (view *seen = self->views; seen < self->views + VIEW_COUNT; seen++) {
        if (!seen->wanted)
            continue;
        dw_demo_camera_place(&seen->camera, pose);
        for (size_t i = 0; i < still_count(self); i++)
            seen->still[i] = dw_sight(&seen->camera, &dw_scene_still[i]);
    }
    run_bands(self, draw_still_band);
}

static void sense_depth(demo *self, const dw_demo_row *row) {
    size_t start = (size_t)row->y * self->width;
    uint16_t unwanted[DW_MAX_SIDE];
    uint16_t *depth =
        self->pixels[DW_DEPTH] ? (uint16_t *)self->pixels[DW_DEPTH] + start : unwanted;
    uint8_t *infrared = self->pixels[DW_INFRARED], *confidence = self->pixels[DW_CONFIDENCE];
    dw_demo_sense_depth(&self->sensor, self->driver.position, row, depth);
    if (infrared)
        dw_demo_sense_infrared(&self->sensor, row, infrared + start);
    if (confidence)
        dw_demo_sense_confidence(&self->sensor, row, depth, confidence + start);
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
        sense_depth(self, row);
}

static void draw_band(void *context, unsigned band, unsigned thread) {
    (void)thread;
    demo *self = context;
    dw_demo_row row = {0};
    for (view *seen = self->views; seen < self->views + VIEW_COUNT; seen++)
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

static dw_status take_images(demo *self, dw_frame *frame, dw_error *error) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!self->pools[stream])
            continue;
        dw_image *image = &frame->images[stream];
        const dw_format *format = &self->driver.description.streams[stream].format;
        if (!(self->pixels[stream] = dw_image_take(image, self->pools[stream], format))) {
            dw_frame_release(frame);
            return dw_fail_memory(error);
        }
        image->device_time_ns = time_of(self->driver.position);
    }
    return DW_OK;
}

static dw_status demo_read(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)timeout_ms;
    demo *self = (demo *)driver;
    double seconds = (double)driver->position / DW_KINECT_FRAME_RATE;
    dw_pose pose = dw_demo_pose(self->viewpoint, seconds);
    if (!self->warm)
        dw_demo_sensor_init(&self->sensor, &self->depth,
                            driver->description.calibration.intrinsics[DW_DEPTH].fx);
    if (!self->warm || self->viewpoint->moves)
        place_cameras(self, &pose);
    self->warm = true;
    DW_TRY(take_images(self, frame, error));
    if (self->viewpoint->moves)
        frame->pose = pose;

    dw_solid moving[DW_SCENE_MOVING_COUNT];
    dw_scene_moving(seconds, moving);
    for (view *seen = self->views; seen < self->views + VIEW_COUNT; seen++)
        for (int i = 0; seen->wanted && i < DW_SCENE_MOVING_COUNT; i++)
            seen->moving[i] = dw_sight(&seen->camera, &moving[i]);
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
    for (view *seen = self->views; seen < self->views + VIEW_COUNT; seen++) {
        dw_rays_destroy(&seen->camera.rays);
        dw_scratch_destroy(seen->still_nearness);
        free(seen->still);
    }
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_pool_destroy(self->pools[stream]);
    dw_scratch_destroy(self->still_mosaic);
    dw_scratch_destroy(self->mosaic);
    free(self);
}

static bool view_init(demo *self, dw_stream stream, const dw_description *description) {
    size_t count = (size_t)self->width * self->height;
    view *seen = &self->views[stream];
    seen->wanted = true;
    if (dw_demo_camera_create(&seen->camera, description, stream, NULL) != DW_OK)
        return false;
    seen->still_nearness = dw_scratch_create(count * sizeof *seen->still_nearness);
    seen->still = calloc(dw_scene_still_count, sizeof *seen->still);
    if (!seen->still_nearness || !seen->still)
        return false;
    if (stream == DW_DEPTH)
        return true;
    self->still_mosaic = dw_scratch_create(count);
    self->mosaic = dw_scratch_create(count);
    return self->still_mosaic && self->mosaic;
}

static bool set_up(demo *self, const dw_description *description, unsigned streams) {
    self->width = description->streams[DW_DEPTH].format.width;
    self->height = description->streams[DW_DEPTH].format.height;
    self->depth = description->streams[DW_DEPTH].format;
    streams &= dw_description_streams(description);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!(streams & DW_STREAM_BIT(stream)))
            self->driver.description.streams[stream] = (dw_stream_info){0};
        else if (!(self->pools[stream] = dw_pool_create()))
            return false;
    }
    bool wants_color = streams & DW_STREAM_BIT(DW_COLOR);
    bool wants_others = streams & ~DW_STREAM_BIT(DW_COLOR);
    return (!wants_color || view_init(self, DW_COLOR, description)) &&
           (!wants_others || view_init(self, DW_DEPTH, description));
}

static dw_status demo_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_driver_ops ops = {demo_read, demo_close, demo_seek, demo_locate};
    dw_description description;
    const dw_demo_viewpoint *viewpoint;
    DW_TRY(dw_demo_describe(setup->name, &description, &viewpoint, error));
    demo *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->driver = (dw_driver){&ops, description};
    self->workers = setup->workers;
    self->viewpoint = viewpoint;
    *driver = &self->driver;
    return set_up(self, &description, setup->options->streams) ? DW_OK : dw_fail_memory(error);
}

const dw_source_type dw_demo_source = {
    .usage = "demo[:VIEW][:WIDTHxHEIGHT]",
    .noun = "a generated scene",
    .detail = "(VIEW: handheld, left, middle or right)",
    .kind = DW_SOURCE_OTHER,
    .scheme = "demo",
    .open = demo_open,
};

/* A RealSense's recording as a source. librealsense seeks only roughly, so a seek reads on to the
 * frame, from the start if need be. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "io/path.h"
#include "source/realsense/camera.h"

typedef struct bag {
    dw_driver driver;
    dw_driver_setup setup;
    char *path; /* whole, since the program may change its folder */
    dw_driver *capture;
    dw_frame next;       /* read from the capture, but not yet taken */
    uint64_t next_index; /* of that frame, or of the one that the capture will give */
    int64_t first_time_ns, last_time_ns;
} bag;

static void close_capture(bag *self) {
    dw_frame_release(&self->next);
    if (self->capture)
        self->capture->ops->close(self->capture);
    self->capture = NULL;
}

static dw_status start_over(bag *self, dw_error *error) {
    dw_rs2_request request = {self->setup.options->streams};
    close_capture(self);
    self->next_index = 0;
    dw_status status =
        dw_rs2_capture_open(self->path, "", &request, &self->setup, &self->capture, error);
    if (status != DW_OK)
        dw_error_prefix(error, "%s", self->path);
    return status;
}

static void report_damage(bag *self, const dw_error *damage) {
    const dw_description *description = &self->driver.description;
    int64_t unread_ns = description->duration_ns - (self->last_time_ns - self->first_time_ns);
    double frames = (double)unread_ns / DW_NS_PER_SECOND * description->frame_rate;
    self->driver.unnumbered_loss += (uint64_t)fmax(round(frames), 1);
    dw_notify(self->setup.options, DW_NOTICE_DAMAGE, "%s is damaged: %s", self->path,
              damage->message);
}

static dw_status fetch(bag *self, int64_t deadline_ns, dw_error *error) {
    if (dw_frame_streams(&self->next))
        return DW_OK;
    if (!self->capture)
        return dw_fail(error, DW_ERROR_IO, "%s could not be opened again", self->path);
    dw_error failure;
    dw_status status = self->capture->ops->read(self->capture, &self->next,
                                                dw_clock_timeout_ms(deadline_ns), &failure);
    if (status == DW_ERROR_DATA) {
        report_damage(self, &failure);
        return DW_END;
    }
    if (status == DW_END || status == DW_TIMEOUT)
        return status;
    if (status != DW_OK)
        return dw_fail(error, status, "%s: %s", self->path, failure.message);
    self->last_time_ns = dw_frame_lead(&self->next)->device_time_ns;
    if (self->next_index == 0)
        self->first_time_ns = self->last_time_ns;
    return DW_OK;
}

static void pass_over(bag *self) {
    dw_frame_release(&self->next);
    self->next_index++;
}

static dw_status bag_read(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    bag *self = (bag *)driver;
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    if (!self->capture || driver->position < self->next_index)
        DW_TRY(start_over(self, error));
    for (;; pass_over(self)) {
        DW_TRY(fetch(self, deadline_ns, error));
        if (self->next_index == driver->position)
            break;
    }
    *frame = self->next;
    self->next = (dw_frame){0};
    driver->position = ++self->next_index;
    return DW_OK;
}

static dw_status bag_seek(dw_driver *driver, uint64_t index, dw_error *error) {
    (void)error;
    driver->position = index;
    return DW_OK;
}

static dw_status bag_locate(dw_driver *driver, int64_t offset_ns, uint64_t *index,
                            dw_error *error) {
    bag *self = (bag *)driver;
    if (!self->capture ||
        (self->next_index && self->last_time_ns - self->first_time_ns >= offset_ns))
        DW_TRY(start_over(self, error));
    dw_status status;
    while ((status = fetch(self, INT64_MAX, error)) == DW_OK &&
           self->last_time_ns - self->first_time_ns < offset_ns)
        pass_over(self);
    *index = self->next_index;
    if (status == DW_TIMEOUT)
        return dw_fail(error, DW_INTERRUPTED, "the seek was interrupted");
    if (status == DW_END)
        driver->description.frame_count = self->next_index;
    return status == DW_END ? DW_OK : status;
}

static void bag_close(dw_driver *driver) {
    bag *self = (bag *)driver;
    close_capture(self);
    free(self->path);
    free(self);
}

/* What newer releases of librealsense record, and also what Humble's rosbag2 does. */
static bool is_sqlite(const char *name) {
    return dw_path_has_extension(name, ".db3");
}

static dw_status open_bag(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_driver_ops ops = {bag_read, bag_close, bag_seek, bag_locate};
    bag *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->setup = *setup;
    self->path = realpath(setup->name, NULL);
    dw_status status =
        self->path ? start_over(self, error) : dw_fail_errno(error, errno, "open", setup->name);
    if (!self->capture) {
        bag_close(&self->driver);
        if (is_sqlite(setup->name))
            dw_error_prefix(error, "a .db3 is read only by a librealsense that records them; give "
                                   "a ROS 2 bag to 'ros2 bag convert', for MCAP");
        return status;
    }
    if (*dw_capture_remark(self->capture))
        dw_notify(setup->options, DW_NOTICE_REMARK, "%s", dw_capture_remark(self->capture));
    self->driver = (dw_driver){&ops, self->capture->description};
    *driver = &self->driver;
    return DW_OK;
}

const dw_source_type dw_bag_source = {
    .usage = "FILE.bag",
    .noun = "a RealSense's recording",
    .kind = DW_SOURCE_PATH,
    .extension = ".bag",
    .claims = is_sqlite,
    .open = open_bag,
};

/* An MCAP file, or a rosbag2 folder of them, as a source. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/image/image.h"
#include "source/driver.h"
#include "source/mcap/reader.h"

/* A chunk's stated time is not trusted for more lost frames than this. */
#define MOST_LOST_IN_CUT 10000

typedef struct mcap_options {
    const char *depth, *color, *infrared, *confidence;
} mcap_options;

static const dw_named_option options[] = {
    {"depth-topic", "TOPIC", "the depth, in a bag that has several",
     DW_OPTION_FIELD(mcap_options, depth)},
    {"color-topic", "TOPIC", "the colour", DW_OPTION_FIELD(mcap_options, color)},
    {"infrared-topic", "TOPIC", "the infrared", DW_OPTION_FIELD(mcap_options, infrared)},
    {"confidence-topic", "TOPIC", "the confidence", DW_OPTION_FIELD(mcap_options, confidence)},
    {0},
};

typedef struct mcap_source {
    dw_driver driver;
    mcap_bag bag;
    mcap_reader *reader;
    dw_frame first; /* read while opening, for its description */
    size_t first_index;
    int64_t first_stamp_ns;
    bool follows; /* a frame has been read since the last seek */
    bool lost_any;
} mcap_source;

static void describe(mcap_source *self) {
    dw_description *to = &self->driver.description;
    const dw_description *from = &self->reader->description;
    memcpy(to->streams, from->streams, sizeof to->streams);
    to->calibration = from->calibration;
    to->frame_rate = from->frame_rate;
    to->rate_assumed = from->rate_assumed;
}

static const mcap_entry *lead_entry(const mcap_source *self, size_t index) {
    return &self->bag.entries[self->reader->leads[index]];
}

/* ---- Reading ---- */

static uint64_t lost_in_cut(const mcap_source *self) {
    uint64_t last_ns = lead_entry(self, self->reader->frame_count - 1)->log_time_ns;
    double seconds =
        (double)(self->bag.cut_time_ns - DW_MIN(self->bag.cut_time_ns, last_ns)) / DW_NS_PER_SECOND;
    double frames = seconds * self->driver.description.frame_rate + 0.5;
    return self->bag.cut ? (uint64_t)DW_CLAMP(frames, 1, MOST_LOST_IN_CUT) : 0;
}

/* Damage that has left no gap still counts, since nobody knows what it held. */
static void count_end(mcap_source *self) {
    dw_driver *driver = &self->driver;
    bool damaged = self->bag.damage.status != DW_OK;
    uint64_t lost = self->reader->frame_count - driver->position;
    if (self->follows)
        lost += self->reader->tail + lost_in_cut(self);
    driver->unnumbered_loss += DW_MAX(lost, self->follows && damaged && !self->lost_any);
    driver->position = self->reader->frame_count;
    self->follows = false;
}

static dw_status read_frame(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    (void)timeout_ms;
    mcap_source *self = (mcap_source *)driver;
    size_t index = driver->position;
    dw_status status = DW_OK;
    if (index == 0 && dw_frame_streams(&self->first)) {
        *frame = self->first;
        index = self->first_index;
        self->first = (dw_frame){0};
    } else {
        dw_frame_release(&self->first);
        status = self->reader->ops->read(self->reader, &index, frame, error);
    }
    if (status == DW_END)
        count_end(self);
    DW_TRY(status);
    /* The first frame that is read shows no gap. */
    if (!self->follows)
        driver->unnumbered_loss += driver->position ? index - driver->position : frame->skipped;
    self->lost_any |= frame->skipped > 0;
    self->follows = true;
    driver->position = index + 1;
    describe(self);
    return DW_OK;
}

/* ---- Seeking ---- */

static dw_status seek(dw_driver *driver, uint64_t index, dw_error *error) {
    (void)error;
    driver->position = index;
    ((mcap_source *)driver)->follows = false;
    return DW_OK;
}

/* By the frame's stamp, or by the time of its logging if it is damaged. */
static int64_t offset_of(mcap_source *self, size_t index) {
    const mcap_entry *entry = lead_entry(self, index);
    mcap_message message;
    ros_image_fields image;
    if (mcap_bag_message(&self->bag, self->reader->leads[index], false, &message, NULL) == DW_OK &&
        ros_image_read(self->bag.topics[entry->topic].type, message.data, &image, NULL) == DW_OK)
        return image.header.stamp_ns - self->first_stamp_ns;
    return (int64_t)DW_MIN(entry->log_time_ns - lead_entry(self, 0)->log_time_ns, DW_MAX_TIME_NS);
}

static dw_status locate(dw_driver *driver, int64_t offset_ns, uint64_t *index, dw_error *error) {
    (void)error;
    mcap_source *self = (mcap_source *)driver;
    size_t high = self->reader->frame_count;
    for (*index = 0; *index < high;) {
        size_t middle = (*index + high) / 2;
        if (offset_of(self, middle) < offset_ns)
            *index = middle + 1;
        else
            high = middle;
    }
    return DW_OK;
}

/* ---- The whole bag ---- */

static dw_status visit_files(dw_driver *driver, dw_file_visitor *visit, void *context,
                             dw_error *error) {
    const mcap_bag *bag = &((mcap_source *)driver)->bag;
    for (unsigned i = 0; i < bag->file_count; i++)
        DW_TRY(visit(context, bag->paths[i], error));
    return DW_OK;
}

static void survey(dw_driver *driver, dw_survey *result) {
    result->missing = ((mcap_source *)driver)->reader->missing;
}

static void close_source(dw_driver *driver) {
    mcap_source *self = (mcap_source *)driver;
    dw_frame_release(&self->first);
    if (self->reader)
        self->reader->ops->close(self->reader);
    mcap_bag_close(&self->bag);
    free(self);
}

static dw_status open_reader(mcap_source *self, const mcap_options *named, dw_error *error) {
    const char *names[DW_STREAM_COUNT] = {named->depth, named->color, named->infrared,
                                          named->confidence};
    unsigned topics[DW_STREAM_COUNT];
    DW_TRY(mcap_choose_topics(&self->bag, self->bag.options->streams, names, topics, error));
    dw_status status = mcap_export_reader_open(&self->bag, topics, &self->reader, error);
    bool exported = status != DW_END;
    if (!exported) {
        self->reader->ops->close(self->reader);
        status = mcap_ros_reader_open(&self->bag, topics, &self->reader, error);
    }
    DW_TRY(status);
    snprintf(self->driver.description.name, sizeof self->driver.description.name, "%s",
             exported ? "MCAP export" : "ROS 2 bag");
    status = self->reader->ops->read(self->reader, &self->first_index, &self->first, error);
    return status == DW_END ? dw_fail(error, DW_ERROR_DATA, "no image can be read") : status;
}

static dw_status set_up(mcap_source *self, const dw_driver_setup *setup, dw_error *error) {
    mcap_options named = {0};
    DW_TRY(dw_named_options_apply(options, setup->options->named, &named, error));
    DW_TRY(mcap_bag_open(&self->bag, setup->name, error));
    dw_status status = open_reader(self, &named, error);
    if (status != DW_OK) {
        dw_error_prefix(error, "%s", setup->name);
        return status;
    }
    if (self->bag.damage.status != DW_OK)
        dw_notify(setup->options, DW_NOTICE_DAMAGE, "%s", self->bag.damage.message);
    dw_description *description = &self->driver.description;
    describe(self);
    self->first_stamp_ns = dw_frame_lead(&self->first)->device_time_ns;
    description->frame_count = self->reader->frame_count;
    int64_t duration_ns = offset_of(self, self->reader->frame_count - 1);
    description->duration_ns = DW_MAX(duration_ns, 0);
    description->seekable = true;
    return DW_OK;
}

static dw_status open_source(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    static const dw_driver_ops ops = {.read = read_frame,
                                      .close = close_source,
                                      .seek = seek,
                                      .locate = locate,
                                      .visit_files = visit_files,
                                      .survey = survey};
    mcap_source *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->driver = (dw_driver){&ops, .counts_skips = true};
    self->bag.options = setup->options;
    self->bag.workers = setup->workers;
    *driver = &self->driver;
    return set_up(self, setup, error);
}

const dw_source_type dw_mcap_source = {
    .usage = "FILE.mcap",
    .noun = "a ROS 2 bag",
    .detail = "or the folder that holds its files",
    .kind = DW_SOURCE_PATH,
    .extension = ".mcap",
    .claims = mcap_is_bag_folder,
    .options = options,
    .open = open_source,
};

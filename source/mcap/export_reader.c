/* Reads our own export: a chunk is a frame, and the metadata describes the camera. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/image/image.h"
#include "io/camera_file.h"
#include "io/ros/frames.h"
#include "io/ros/images.h"
#include "source/driver.h"
#include "source/mcap/reader.h"

/* A stamp is Unix time where the source had it, and otherwise device time. This is 1990. */
#define LEAST_UNIX_TIME_NS (631152000 * DW_NS_PER_SECOND)

typedef struct export_reader {
    mcap_reader reader;
    mcap_bag *bag;
    unsigned topics[DW_STREAM_COUNT]; /* all of the camera's, wanted or not */
    uint32_t *ranks;                  /* of each frame, among all of the camera's */
    dw_pose device_to_body;
    dw_pose placement; /* of a rig's camera, whose frames have no poses of their own */
    dw_pool *pools[DW_STREAM_COUNT];
    size_t next_index;
    uint64_t last_missing;
} export_reader;

static dw_stream stream_of(const export_reader *self, const mcap_entry *entry) {
    dw_stream stream = 0;
    while (stream < DW_STREAM_COUNT && self->topics[stream] != entry->topic)
        stream++;
    return stream;
}

static bool is_wanted(const export_reader *self, dw_stream stream) {
    return stream < DW_STREAM_COUNT && self->reader.description.streams[stream].format.pixel;
}

/* ---- Frames ---- */

static dw_status decode_image(export_reader *self, dw_stream stream, ros_bytes data,
                              dw_image *image, dw_error *error) {
    const dw_format *format = &self->reader.description.streams[stream].format;
    ros_image_decoder decoder = {stream, *format, self->pools[stream]};
    ros_image_fields fields;
    DW_TRY(ros_image_read(ROS_IMAGE, data, &fields, error));
    dw_image_release(image);
    DW_TRY(ros_image_decode(&decoder, ROS_IMAGE, &fields, image, error));
    if (!dw_format_equal(&image->format, format))
        return dw_fail(error, DW_ERROR_DATA, "an image is not of the stated format");
    image->device_time_ns = fields.header.stamp_ns;
    image->host_time_ns = fields.header.stamp_ns >= LEAST_UNIX_TIME_NS ? fields.header.stamp_ns : 0;
    image->wire_bytes = fields.data.size;
    return DW_OK;
}

static void keep_pose(void *pose, const ros_transform *transform) {
    *(dw_pose *)pose = transform->pose;
}

static dw_status take_entry(export_reader *self, size_t entry, dw_frame *frame, dw_error *error) {
    const mcap_topic *topic = &self->bag->topics[self->bag->entries[entry].topic];
    dw_stream stream = stream_of(self, &self->bag->entries[entry]);
    bool is_pose = topic->type == ROS_TRANSFORMS && strcmp(topic->name, "/tf") == 0;
    if (!is_pose && !is_wanted(self, stream))
        return DW_OK;
    mcap_message message;
    DW_TRY(mcap_bag_message(self->bag, entry, true, &message, error));
    frame->sequence = message.sequence;
    dw_pose body = {0};
    dw_status status =
        is_pose ? ros_transforms_read(message.data, keep_pose, &body, error)
                : decode_image(self, stream, message.data, &frame->images[stream], error);
    if (is_pose)
        frame->pose = dw_pose_compose(&body, &self->device_to_body);
    if (status == DW_OK || status == DW_ERROR_MEMORY)
        return status;
    dw_notify(self->bag->options, DW_NOTICE_DAMAGE, "%s: %s", topic->name, error->message);
    return DW_ERROR_DATA;
}

static dw_status take_chunk(export_reader *self, size_t lead, dw_frame *frame, dw_error *error) {
    const mcap_entry *entries = self->bag->entries;
    size_t entry = lead;
    frame->pose = self->placement;
    while (entry > 0 && mcap_same_chunk(&entries[entry - 1], &entries[lead]))
        entry--;
    for (; entry < self->bag->entry_count && mcap_same_chunk(&entries[entry], &entries[lead]);
         entry++)
        DW_TRY(take_entry(self, entry, frame, error));
    return DW_OK;
}

static void count_loss(export_reader *self, size_t asked, size_t index, dw_frame *frame) {
    uint64_t missing = frame->sequence - DW_MIN(frame->sequence, self->ranks[index]);
    uint64_t before = asked == 0 ? 0 : asked == self->next_index ? self->last_missing : missing;
    frame->skipped = missing - DW_MIN(missing, before) + index - asked;
    self->reader.tail = self->reader.missing - DW_MIN(self->reader.missing, missing);
    self->last_missing = missing;
    self->next_index = index + 1;
}

static dw_status read_frame(mcap_reader *reader, size_t *index, dw_frame *frame, dw_error *error) {
    export_reader *self = (export_reader *)reader;
    for (size_t asked = *index; *index < reader->frame_count; ++*index) {
        dw_error failure;
        dw_status status = take_chunk(self, reader->leads[*index], frame, &failure);
        if (status == DW_OK) {
            count_loss(self, asked, *index, frame);
            return DW_OK;
        }
        dw_frame_release(frame);
        *frame = (dw_frame){0};
        if (status != DW_ERROR_DATA)
            return dw_fail(error, status, "%s", failure.message);
    }
    return DW_END;
}

/* ---- Opening ---- */

static void close_reader(mcap_reader *reader) {
    export_reader *self = (export_reader *)reader;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_pool_destroy(self->pools[stream]);
    free(self->ranks);
    free(reader->leads);
    free(self);
}

/* Finds the topics of the camera whose names start so. False unless the chosen are among them. */
static bool find_topics(export_reader *self, const char *start, const unsigned *chosen) {
    bool fits = true;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        char name[2 * ROS_TOPIC_CAPACITY];
        snprintf(name, sizeof name, "%s/%s/image_raw", start, dw_stream_name(stream));
        self->topics[stream] = MCAP_NO_TOPIC;
        for (unsigned topic = 0; topic < self->bag->topic_count; topic++)
            if (strcmp(self->bag->topics[topic].name, name) == 0)
                self->topics[stream] = topic;
        fits &= chosen[stream] == MCAP_NO_TOPIC || chosen[stream] == self->topics[stream];
    }
    return fits;
}

static bool describe(export_reader *self, const char *text, const unsigned *chosen) {
    dw_description *description = &self->reader.description;
    if (dw_camera_parse(text, description, NULL) != DW_OK)
        return false;
    self->reader.missing = dw_camera_missing_frames(text);
    self->placement = dw_camera_placement(text);
    self->device_to_body = ros_frames_of(description, ROS_DEFAULT_NAME).device_to_body;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (chosen[stream] == MCAP_NO_TOPIC)
            description->streams[stream] = (dw_stream_info){0};
        else if (dw_format_check(&description->streams[stream].format, NULL) != DW_OK)
            return false;
    }
    return true;
}

static bool find_camera(export_reader *self, const unsigned *chosen) {
    const char *start;
    json_t *text;
    json_object_foreach(self->bag->cameras, start, text) {
        if (find_topics(self, start, chosen))
            return describe(self, json_string_value(text), chosen);
    }
    return false;
}

/* False if a chunk has two images of one stream, as when another program has joined chunks. */
static bool list_frames(export_reader *self) {
    const mcap_entry *entries = self->bag->entries;
    for (size_t entry = 0, rank = 0; entry < self->bag->entry_count;) {
        unsigned streams = 0;
        size_t lead = 0;
        dw_stream lead_stream = DW_STREAM_COUNT;
        for (size_t first = entry;
             entry < self->bag->entry_count && mcap_same_chunk(&entries[entry], &entries[first]);
             entry++) {
            dw_stream stream = stream_of(self, &entries[entry]);
            if (stream == DW_STREAM_COUNT)
                continue;
            if (streams & DW_STREAM_BIT(stream))
                return false;
            streams |= DW_STREAM_BIT(stream);
            if (is_wanted(self, stream) && stream < lead_stream) {
                lead_stream = stream;
                lead = entry;
            }
        }
        if (lead_stream != DW_STREAM_COUNT) {
            self->ranks[self->reader.frame_count] = rank;
            self->reader.leads[self->reader.frame_count++] = lead;
        }
        rank += streams != 0;
    }
    return true;
}

dw_status mcap_export_reader_open(mcap_bag *bag, const unsigned topics[DW_STREAM_COUNT],
                                  mcap_reader **reader, dw_error *error) {
    static const mcap_reader_ops ops = {read_frame, close_reader};
    export_reader *self = calloc(1, sizeof *self);
    *reader = (mcap_reader *)self;
    if (!self)
        return dw_fail_memory(error);
    *self = (export_reader){{&ops}, bag};
    if (!bag->exported || !find_camera(self, topics))
        return DW_END;
    self->reader.leads = calloc(bag->entry_count, sizeof *self->reader.leads);
    self->ranks = calloc(bag->entry_count, sizeof *self->ranks);
    if (!self->reader.leads || !self->ranks)
        return dw_fail_memory(error);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (!(self->pools[stream] = dw_pool_create()))
            return dw_fail_memory(error);
    return list_frames(self) ? DW_OK : DW_END;
}

/* Reads any ROS 2 bag, in the order of logging. There is a frame for each image of the first
 * stream, with those of the others that were taken at its time. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/image/image.h"
#include "io/ros/assembler.h"
#include "io/ros/transport.h"
#include "source/driver.h"
#include "source/mcap/reader.h"
#include "source/mcap/roles.h"

/* Nobody waits for a bag's frames, so an image may wait longer for its partner than a live one. */
#define EXTRA_PATIENCE_NS (750 * DW_NS_PER_MS)
#define REMEMBERED 128 /* more than the assembler queues */

/* What is looked at before the first frame, so that the description is whole from the start. */
#define FIRST_IMAGES 4
#define FIRST_TRANSFORMS 256

/* A seek starts this many frames early at most, unless it must find a key frame. */
#define LONGEST_RUN_UP 64

typedef struct ros_reader {
    mcap_reader reader;
    mcap_bag *bag;
    mcap_role roles[MCAP_MAX_TOPICS];
    ros_assembler *assembler;
    dw_stream lead;
    bool has_key_frames; /* some topic is in our own transport */

    size_t next_entry, next_lead;
    /* No two arrivals are equal, so the one at which a frame is issued tells its index. */
    int64_t now_ns, arrivals_ns[REMEMBERED];
    int64_t first_stamps_ns[DW_STREAM_COUNT]; /* since the last rewind; INT64_MAX if none */

    size_t next_index; /* SIZE_MAX if the assembler is elsewhere */
    uint64_t sequence, assembler_sequence;
    bool told_unpaired;
    dw_error told;
} ros_reader;

static mcap_role role_of(const ros_reader *self, size_t entry) {
    return self->roles[self->bag->entries[entry].topic];
}

/* ---- Feeding the assembler ---- */

static void note_image(ros_reader *self, dw_stream stream, ros_type type, ros_bytes data) {
    ros_image_fields image;
    if (ros_image_read(type, data, &image, NULL) != DW_OK)
        return;
    self->first_stamps_ns[stream] = DW_MIN(self->first_stamps_ns[stream], image.header.stamp_ns);
    self->has_key_frames |= ros_transport_has_format(image.encoding);
}

static dw_status give(ros_reader *self, const mcap_topic *topic, mcap_role role, ros_bytes data,
                      dw_error *error) {
    if (role.transforms)
        return ros_assembler_take_transforms(self->assembler, data, role.is_static, error);
    for (unsigned streams = role.lenses | role.images; streams; streams &= streams - 1) {
        dw_stream stream = dw_first_stream(streams);
        if (role.images)
            note_image(self, stream, topic->type, data);
        DW_TRY(ros_assembler_take(self->assembler, stream, topic->type, data, self->now_ns, error));
    }
    return DW_OK;
}

/* Passes over a message that is damaged or refused. Only `opening` refuses an unknown encoding. */
static dw_status feed(ros_reader *self, size_t entry, bool opening, dw_error *error) {
    const mcap_entry *where = &self->bag->entries[entry];
    const mcap_topic *topic = &self->bag->topics[where->topic];
    mcap_role role = role_of(self, entry);
    mcap_message message;
    dw_error failure;
    dw_status status = mcap_bag_message(self->bag, entry, !opening, &message, &failure);
    if (status != DW_OK)
        return status == DW_ERROR_DATA ? DW_OK : dw_fail(error, status, "%s", failure.message);
    status = give(self, topic, role, message.data, &failure);
    if (status == DW_OK)
        return DW_OK;
    dw_error_prefix(&failure, "%s", topic->name);
    if (status == DW_ERROR_MEMORY || (opening && role.images && status == DW_ERROR_UNSUPPORTED))
        return dw_fail(error, status, "%s", failure.message);
    if (strcmp(failure.message, self->told.message) != 0)
        dw_notify(self->bag->options, DW_NOTICE_DAMAGE, "%s", failure.message);
    self->told = failure;
    return DW_OK;
}

static dw_status feed_next(ros_reader *self, dw_error *error) {
    size_t entry = self->next_entry++;
    uint64_t logged_ns = DW_MIN(self->bag->entries[entry].log_time_ns, DW_MAX_TIME_NS / 2);
    self->now_ns = DW_MAX((int64_t)logged_ns, self->now_ns + 1);
    if (role_of(self, entry).images & DW_STREAM_BIT(self->lead))
        self->arrivals_ns[self->next_lead++ % REMEMBERED] = self->now_ns;
    return feed(self, entry, false, error);
}

static dw_status assemble(ros_reader *self, dw_frame *frame, dw_error *error) {
    for (;;) {
        bool ended = self->next_entry == self->bag->entry_count;
        int64_t now_ns = ended ? INT64_MAX : DW_MAX(self->now_ns - EXTRA_PATIENCE_NS, 0);
        if (ros_assembler_next(self->assembler, now_ns, frame, NULL))
            return DW_OK;
        if (ended)
            return DW_END;
        DW_TRY(feed_next(self, error));
    }
}

static bool find_index(const ros_reader *self, const dw_frame *frame, size_t *index) {
    for (size_t back = 1; back <= DW_MIN(self->next_lead, REMEMBERED); back++) {
        *index = self->next_lead - back;
        if (self->arrivals_ns[*index % REMEMBERED] == frame->issued_time_ns)
            return dw_image_is_there(&frame->images[self->lead]);
    }
    return false;
}

static void mention_unpaired(ros_reader *self, const dw_frame *frame) {
    dw_stream stream = dw_first_stream(dw_frame_streams(frame));
    if (!self->told_unpaired)
        dw_notify(self->bag->options, DW_NOTICE_REMARK,
                  "images of %s that have no %s of their time are left out; --streams %s reads all",
                  dw_stream_word(stream), dw_stream_word(self->lead), dw_stream_name(stream));
    self->told_unpaired = true;
}

/* Reads on to the first frame from `*index`. Its `skipped` is the gap that its stamp shows. */
static dw_status read_on(ros_reader *self, size_t *index, dw_frame *frame, dw_error *error) {
    for (uint64_t gap = 0;; dw_frame_release(frame)) {
        size_t found;
        DW_TRY(assemble(self, frame, error));
        gap += frame->sequence - self->assembler_sequence;
        self->assembler_sequence = frame->sequence + 1;
        if (!find_index(self, frame, &found)) {
            if (*index == self->next_index)
                mention_unpaired(self, frame);
        } else if (found >= *index) {
            frame->skipped = DW_MAX(gap, found - *index);
            *index = found;
            return DW_OK;
        } else {
            gap = 0;
        }
    }
}

/* ---- Seeking ---- */

/* Gives each stream the last lens before the entry, or else its first. */
static dw_status feed_lenses(ros_reader *self, size_t start, dw_error *error) {
    unsigned lacking = 0;
    for (unsigned topic = 0; topic < self->bag->topic_count; topic++)
        lacking |= self->roles[topic].lenses;
    for (size_t step = 0; lacking && step < self->bag->entry_count; step++) {
        size_t entry = step < start ? start - 1 - step : step;
        if (role_of(self, entry).lenses & lacking)
            DW_TRY(feed(self, entry, true, error));
        lacking &= ~role_of(self, entry).lenses;
    }
    return DW_OK;
}

static dw_status rewind_to(ros_reader *self, size_t index, dw_error *error) {
    ros_assembler_rewind(self->assembler, 0);
    self->assembler_sequence = 0;
    self->next_lead = index;
    self->next_entry = index ? self->reader.leads[index] : 0;
    self->now_ns = 0;
    memset(self->arrivals_ns, 0, sizeof self->arrivals_ns);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        self->first_stamps_ns[stream] = INT64_MAX;
    return feed_lenses(self, self->next_entry, error);
}

/* Whether the frame may lack something that was logged before the place where reading began. */
static bool began_too_late(const ros_reader *self, const dw_frame *frame, size_t run_up) {
    const dw_description *description = ros_assembler_description(self->assembler);
    unsigned lacking = dw_description_streams(description) & ~dw_frame_streams(frame);
    if (self->has_key_frames && lacking)
        return true;
    bool too_late = *description->calibration.world_frame_id && !frame->pose.known;
    for (; lacking; lacking &= lacking - 1)
        too_late |=
            self->first_stamps_ns[dw_first_stream(lacking)] > dw_frame_lead(frame)->device_time_ns;
    return too_late && run_up < LONGEST_RUN_UP;
}

/* Starts ever earlier, until the frame is as reading from the start would make it. */
static dw_status jump(ros_reader *self, size_t *index, dw_frame *frame, dw_error *error) {
    for (size_t wanted = *index, run_up = 1;; run_up *= 4, *index = wanted) {
        DW_TRY(rewind_to(self, wanted - DW_MIN(wanted, run_up), error));
        dw_status status = read_on(self, index, frame, error);
        if (run_up >= wanted || (status != DW_OK && status != DW_END))
            return status;
        bool found = status == DW_OK && *index == wanted;
        if (found ? !began_too_late(self, frame, run_up) : !self->has_key_frames)
            return status;
        dw_frame_release(frame);
    }
}

static dw_status read_frame(mcap_reader *reader, size_t *index, dw_frame *frame, dw_error *error) {
    ros_reader *self = (ros_reader *)reader;
    size_t asked = *index, reach = self->has_key_frames ? LONGEST_RUN_UP : 2;
    if (asked >= reader->frame_count)
        return DW_END;
    bool follows = asked == self->next_index;
    bool near = asked >= self->next_index && asked - self->next_index <= reach;
    dw_status status = near ? read_on(self, index, frame, error) : jump(self, index, frame, error);
    self->next_index = status == DW_OK ? *index + 1 : SIZE_MAX;
    DW_TRY(status);
    frame->sequence = follows ? self->sequence + 1 + frame->skipped : *index;
    self->sequence = frame->sequence;
    reader->description = *ros_assembler_description(self->assembler);
    return DW_OK;
}

/* ---- Opening ---- */

static void close_reader(mcap_reader *reader) {
    ros_assembler_destroy(((ros_reader *)reader)->assembler);
    free(reader->leads);
    free(reader);
}

static dw_status list_frames(ros_reader *self, dw_error *error) {
    mcap_reader *reader = &self->reader;
    if (!(reader->leads = calloc(self->bag->entry_count, sizeof *reader->leads)))
        return dw_fail_memory(error);
    for (size_t entry = 0; entry < self->bag->entry_count; entry++)
        if (role_of(self, entry).images & DW_STREAM_BIT(self->lead))
            reader->leads[reader->frame_count++] = entry;
    return DW_OK;
}

/* Shows the assembler the start of every topic, however late that is. */
static dw_status preview(ros_reader *self, dw_error *error) {
    const mcap_entry *entries = self->bag->entries;
    uint16_t counts[MCAP_MAX_TOPICS] = {0};
    uint64_t starts_ns[MCAP_MAX_TOPICS];
    DW_TRY(rewind_to(self, 0, error));
    for (size_t entry = 0; entry < self->bag->entry_count; entry++) {
        mcap_role role = role_of(self, entry);
        unsigned topic = entries[entry].topic;
        if (!counts[topic])
            starts_ns[topic] = entries[entry].log_time_ns;
        bool early = entries[entry].log_time_ns - starts_ns[topic] < DW_NS_PER_SECOND;
        bool frames = role.transforms && (early || role.is_static);
        if (counts[topic] >= (role.images ? FIRST_IMAGES : frames ? FIRST_TRANSFORMS : 0))
            continue;
        counts[topic]++;
        DW_TRY(feed(self, entry, true, error));
    }
    for (dw_frame frame; ros_assembler_next(self->assembler, INT64_MAX, &frame, NULL);)
        dw_frame_release(&frame);
    return DW_OK;
}

dw_status mcap_ros_reader_open(mcap_bag *bag, const unsigned topics[DW_STREAM_COUNT],
                               mcap_reader **reader, dw_error *error) {
    static const mcap_reader_ops ops = {read_frame, close_reader};
    ros_reader *self = calloc(1, sizeof *self);
    *reader = (mcap_reader *)self;
    if (!self)
        return dw_fail_memory(error);
    *self = (ros_reader){{&ops}, bag, .next_index = SIZE_MAX};
    ros_assembler_setup setup = {.options = bag->options, .workers = bag->workers};
    for (dw_stream stream = DW_STREAM_COUNT; stream-- > 0;) {
        if (topics[stream] != MCAP_NO_TOPIC) {
            setup.topics[stream] = bag->topics[topics[stream]].name;
            self->lead = stream;
        }
    }
    mcap_keep_camera(bag, topics, self->roles);
    DW_TRY(list_frames(self, error));
    DW_TRY(ros_assembler_create(&setup, &self->assembler, error));
    DW_TRY(preview(self, error));
    self->reader.description = *ros_assembler_description(self->assembler);
    return DW_OK;
}

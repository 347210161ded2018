#include "source/mcap/topics.h"

#include <zstd.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/image/image.h"
#include "io/ros/images.h"
#include "io/ros/transport.h"
#include "source/driver.h"

#define NO_STREAM DW_STREAM_COUNT
#define MOST_TRIES 16 /* at a valid message of a topic */

typedef struct topic_survey {
    mcap_bag *bag;
    struct image_topic {
        uint8_t tries;    /* 0 if it has no images */
        bool seen;        /* one of them was valid */
        dw_stream stream; /* that its encoding and its name suggest */
        uint8_t rank;     /* of the transports of one image, the lowest is taken */
    } topics[MCAP_MAX_TOPICS];
    dw_error failure;
} topic_survey;

/* ---- What each topic holds ---- */

static bool suggests_infrared(const char *name) {
    return strcasestr(name, "infra") || strcasestr(name, "/ir/") || strcasestr(name, "/ir_");
}

static dw_stream suggested_stream(const char *name, const char *encoding) {
    bool gray = strncmp(encoding, "mono8", 5) == 0 || strncmp(encoding, "8UC1", 4) == 0;
    if (strcasestr(name, "confidence"))
        return gray ? DW_CONFIDENCE : NO_STREAM;
    if (ros_encoding_is_depth(encoding) || strstr(encoding, "compressedDepth"))
        return ros_topic_suggests_depth(name) || !suggests_infrared(name) ? DW_DEPTH : NO_STREAM;
    if (suggests_infrared(name))
        return gray ? DW_INFRARED : NO_STREAM;
    return DW_COLOR;
}

/* Exact before what may not be, and last a transport that we do not know. */
static uint8_t rank_of(ros_type type, const char *encoding) {
    if (type == ROS_IMAGE)
        return 0;
    if (strcmp(encoding, "zstd") == 0)
        return 1;
    if (strstr(encoding, "compressedDepth"))
        return 2;
    if (ros_transport_has_format(encoding))
        return 3;
    return strstr(encoding, "jpeg") || strstr(encoding, "png") ? 4 : 5;
}

static dw_status look_at(topic_survey *self, size_t entry, dw_error *error) {
    unsigned number = self->bag->entries[entry].topic;
    const mcap_topic *topic = &self->bag->topics[number];
    mcap_message message;
    ros_image_fields image;
    DW_TRY(mcap_bag_message(self->bag, entry, false, &message, error));
    if (message.data.size >= 4 && dw_load32(message.data.data) == ZSTD_MAGICNUMBER)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "each message is compressed; undo that with 'ros2 bag convert'");
    DW_TRY(ros_image_read(topic->type, message.data, &image, error));
    ros_zstd_image inner;
    const char *encoding = ros_zstd_unwrap(&image, &inner) ? inner.encoding : image.encoding;
    self->topics[number] = (struct image_topic){1, true, suggested_stream(topic->name, encoding),
                                                rank_of(topic->type, image.encoding)};
    return DW_OK;
}

static void look_at_topics(topic_survey *self) {
    for (size_t i = 0; i < self->bag->entry_count; i++) {
        unsigned number = self->bag->entries[i].topic;
        ros_type type = self->bag->topics[number].type;
        struct image_topic *topic = &self->topics[number];
        if ((type != ROS_IMAGE && type != ROS_COMPRESSED_IMAGE) || topic->seen ||
            topic->tries == MOST_TRIES)
            continue;
        topic->tries++;
        topic->stream = NO_STREAM;
        look_at(self, i, &self->failure);
    }
}

/* ---- Choosing ---- */

static const char *name_of(const topic_survey *self, unsigned topic) {
    return self->bag->topics[topic].name;
}

static bool holds(const topic_survey *self, unsigned topic, dw_stream stream) {
    return self->topics[topic].seen && self->topics[topic].stream == stream;
}

/* The length of a name without its transport. */
static size_t base_length(const topic_survey *self, unsigned topic) {
    const char *name = name_of(self, topic), *slash = strrchr(name, '/');
    return self->topics[topic].rank && slash ? (size_t)(slash - name) : strlen(name);
}

static bool is_outranked(const topic_survey *self, unsigned topic, unsigned by) {
    size_t length = base_length(self, topic);
    bool comparable = self->topics[by].rank == 0 || holds(self, by, self->topics[topic].stream);
    return comparable && self->topics[by].rank < self->topics[topic].rank &&
           base_length(self, by) == length &&
           strncmp(name_of(self, topic), name_of(self, by), length) == 0;
}

static bool is_lesser_depth(const topic_survey *self, unsigned topic, unsigned than) {
    return holds(self, topic, DW_DEPTH) && holds(self, than, DW_DEPTH) &&
           !ros_topic_suggests_depth(name_of(self, topic)) &&
           ros_topic_suggests_depth(name_of(self, than));
}

/* Drops other transports of one image, and 16-bit images beside those that are called depth. */
static void drop_duplicates(topic_survey *self) {
    for (unsigned topic = 0; topic < self->bag->topic_count; topic++) {
        for (unsigned other = 0; other < self->bag->topic_count; other++) {
            if (self->topics[topic].seen && self->topics[other].seen &&
                (is_outranked(self, topic, other) || is_lesser_depth(self, topic, other)))
                self->topics[topic].stream = NO_STREAM;
        }
    }
}

/* How many parts the two names start with in common. */
static int common_parts(const char *a, const char *b) {
    int parts = 0;
    for (; *a && *a == *b; a++, b++)
        parts += *a == '/';
    return parts;
}

/* -1 for a topic that is nearer to another depth topic, and so is another camera's. */
static int nearness(const topic_survey *self, unsigned topic, unsigned lead) {
    if (lead == MCAP_NO_TOPIC)
        return 0;
    int near = common_parts(name_of(self, topic), name_of(self, lead));
    if (holds(self, topic, DW_DEPTH))
        return near;
    for (unsigned other = 0; other < self->bag->topic_count; other++)
        if (holds(self, other, DW_DEPTH) &&
            common_parts(name_of(self, topic), name_of(self, other)) > near)
            return -1;
    return near;
}

typedef struct topic_list {
    unsigned count, last;
    char text[sizeof(dw_error) - 160];
} topic_list;

static void list_add(topic_list *list, const topic_survey *self, unsigned topic) {
    if (!dw_text_append(list->text, sizeof list->text, "%s%s", list->count++ ? ", " : "",
                        name_of(self, topic)))
        memcpy(list->text + sizeof list->text - sizeof "...", "...", sizeof "...");
    list->last = topic;
}

static topic_list nearest(const topic_survey *self, dw_stream stream, unsigned lead) {
    topic_list list = {.last = MCAP_NO_TOPIC};
    int best = 0;
    for (unsigned topic = 0; topic < self->bag->topic_count; topic++) {
        int near = holds(self, topic, stream) ? nearness(self, topic, lead) : -1;
        if (near > best)
            list = (topic_list){0};
        if (near >= best)
            list_add(&list, self, topic);
        best = DW_MAX(best, near);
    }
    return list;
}

static topic_list all_images(const topic_survey *self) {
    topic_list list = {0};
    for (unsigned topic = 0; topic < self->bag->topic_count; topic++)
        if (self->topics[topic].tries)
            list_add(&list, self, topic);
    return list;
}

static const char *without_slash(const char *name) {
    return name + (*name == '/');
}

static dw_status find_named(const topic_survey *self, const char *name, unsigned *topic,
                            dw_error *error) {
    for (*topic = 0; *topic < self->bag->topic_count; ++*topic)
        if (self->topics[*topic].tries &&
            strcmp(without_slash(name), without_slash(name_of(self, *topic))) == 0)
            return DW_OK;
    return dw_fail(error, DW_ERROR_USAGE, "it has no images on %.80s, only on %s", name,
                   all_images(self).text);
}

/* Infrared and confidence are extras, whose lack stops nothing. */
static dw_status find_unnamed(const topic_survey *self, dw_stream stream, unsigned lead,
                              unsigned *topic, dw_error *error) {
    topic_list list = nearest(self, stream, lead);
    *topic = list.count == 1 ? list.last : MCAP_NO_TOPIC;
    if (list.count < 2)
        return DW_OK;
    dw_error_set(error, DW_ERROR_USAGE, "it has %u topics of %s; name one with --%s-topic: %s",
                 list.count, dw_stream_word(stream), dw_stream_name(stream), list.text);
    if (stream <= DW_COLOR || lead == MCAP_NO_TOPIC)
        return DW_ERROR_USAGE;
    dw_notify(self->bag->options, DW_NOTICE_REMARK, "the %s is left out, since %s",
              dw_stream_word(stream), error->message);
    return DW_OK;
}

static dw_status fail_none(const topic_survey *self, unsigned streams, dw_error *error) {
    const dw_error *fault = self->failure.status ? &self->failure : &self->bag->damage;
    dw_stream first = dw_first_stream(streams);
    topic_list list = all_images(self);
    if (fault->status)
        return dw_fail(error, fault->status, "no image can be read: %s", fault->message);
    if (!list.count)
        return dw_fail(
            error, DW_ERROR_UNSUPPORTED,
            "it has no ROS 2 images: no sensor_msgs/msg/Image or CompressedImage in CDR");
    return dw_fail(error, DW_ERROR_USAGE, "it seems to have no %s; name one with --%s-topic: %s",
                   dw_stream_word(first), dw_stream_name(first), list.text);
}

/* The others are looked for beside the depth, or beside whichever topic is named. */
static dw_status choose(const topic_survey *self, unsigned streams,
                        const char *const named[DW_STREAM_COUNT], unsigned chosen[DW_STREAM_COUNT],
                        dw_error *error) {
    unsigned lead = MCAP_NO_TOPIC, found = 0;
    for (dw_stream stream = DW_STREAM_COUNT; stream-- > 0;) {
        chosen[stream] = MCAP_NO_TOPIC;
        if (named[stream] && all_images(self).count) {
            DW_TRY(find_named(self, named[stream], &chosen[stream], error));
            lead = chosen[stream];
        }
    }
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!(streams & DW_STREAM_BIT(stream)))
            chosen[stream] = MCAP_NO_TOPIC;
        else if (!named[stream])
            DW_TRY(find_unnamed(self, stream, lead, &chosen[stream], error));
        lead = lead == MCAP_NO_TOPIC ? chosen[stream] : lead;
        found += chosen[stream] != MCAP_NO_TOPIC;
    }
    return found ? DW_OK : fail_none(self, streams, error);
}

dw_status mcap_choose_topics(mcap_bag *bag, unsigned streams,
                             const char *const named[DW_STREAM_COUNT],
                             unsigned chosen[DW_STREAM_COUNT], dw_error *error) {
    topic_survey self = {bag};
    look_at_topics(&self);
    for (unsigned topic = 0; topic < bag->topic_count; topic++)
        if (self.topics[topic].tries && !self.topics[topic].seen)
            dw_notify(bag->options, DW_NOTICE_DAMAGE, "%s cannot be read: %s",
                      name_of(&self, topic), self.failure.message);
    drop_duplicates(&self);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        unsigned topic;
        if (named[stream] && find_named(&self, named[stream], &topic, NULL) == DW_OK)
            self.topics[topic].stream = stream;
    }
    dw_error failure;
    dw_status status = choose(&self, streams, named, chosen, &failure);
    return status == DW_OK ? DW_OK : dw_fail(error, status, "%s", failure.message);
}

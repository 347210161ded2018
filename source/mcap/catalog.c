#include "source/mcap/catalog.h"

#include "common/base/error.h"
#include "common/base/text.h"
#include "io/array.h"

#define MAX_CAMERAS 256
#define MAX_CAMERA_TEXT 65536

/* False if it had to be cut. */
static bool copy_name(ros_bytes text, char name[ROS_TOPIC_CAPACITY]) {
    size_t length = DW_MIN(text.size, ROS_TOPIC_CAPACITY - 1);
    memcpy(name, text.data, length);
    name[length] = '\0';
    dw_text_make_printable(name, length);
    return length == text.size;
}

static void take_header(mcap_catalog *self, mcap_fields from) {
    mcap_sized(&from); /* the profile */
    self->bag->exported = self->file == 0 && mcap_text_is(mcap_sized(&from), MCAP_OUR_NAME);
}

static void take_metadata(mcap_catalog *self, mcap_fields from) {
    json_t *cameras = self->bag->cameras;
    bool ours = mcap_text_is(mcap_sized(&from), MCAP_OUR_NAME);
    mcap_fields pair = {mcap_sized(&from)};
    char key[ROS_TOPIC_CAPACITY];
    copy_name(mcap_sized(&pair), key);
    ros_bytes text = mcap_sized(&pair);
    if (ours && !pair.failed && text.size <= MAX_CAMERA_TEXT &&
        json_object_size(cameras) < MAX_CAMERAS)
        json_object_set_new(cameras, key, json_stringn((const char *)text.data, text.size));
}

static void take_schema(mcap_catalog *self, mcap_fields from) {
    char name[ROS_TOPIC_CAPACITY];
    uint16_t id = mcap_number(&from, 2);
    copy_name(mcap_sized(&from), name);
    if (!from.failed && id && !self->schemas[id])
        self->schemas[id] = ros_type_named(name) + 1;
}

static dw_status find_topic(mcap_bag *bag, const mcap_topic *topic, unsigned *number,
                            dw_error *error) {
    for (*number = 0; *number < bag->topic_count; ++*number)
        if (bag->topics[*number].type == topic->type &&
            strcmp(bag->topics[*number].name, topic->name) == 0)
            return DW_OK;
    if (bag->topic_count == MCAP_MAX_TOPICS)
        return dw_fail(error, DW_ERROR_LIMIT,
                       "it has more than %d topics of images, lenses and transforms",
                       MCAP_MAX_TOPICS);
    bag->topics[bag->topic_count++] = *topic;
    return DW_OK;
}

static dw_status take_channel(mcap_catalog *self, mcap_fields from, dw_error *error) {
    uint16_t id = mcap_number(&from, 2), schema = mcap_number(&from, 2);
    mcap_topic topic = {.type = schema ? self->schemas[schema] - 1 : ROS_TYPE_COUNT};
    bool whole = copy_name(mcap_sized(&from), topic.name);
    bool is_cdr = mcap_text_is(mcap_sized(&from), "cdr");
    self->lacks_names |= schema && !self->schemas[schema];
    if (from.failed || self->channels[id] || (schema && !self->schemas[schema]))
        return DW_OK;
    unsigned number = MCAP_MAX_TOPICS;
    if (is_cdr && topic.type != ROS_TYPE_COUNT && topic.type != ROS_POINT_CLOUD) {
        if (!whole)
            return dw_fail(error, DW_ERROR_LIMIT, "a topic's name is longer than %d bytes",
                           ROS_TOPIC_CAPACITY - 1);
        DW_TRY(find_topic(self->bag, &topic, &number, error));
    }
    self->channels[id] = number + 1;
    return DW_OK;
}

static dw_status add_entry(mcap_catalog *self, uint16_t channel, mcap_entry entry,
                           dw_error *error) {
    mcap_bag *bag = self->bag;
    entry.file = self->file;
    entry.topic = self->channels[channel] - 1;
    self->lacks_names |= !self->channels[channel];
    if (entry.topic >= MCAP_MAX_TOPICS)
        return DW_OK;
    if (bag->entry_count == MCAP_MAX_MESSAGES)
        return dw_fail(error, DW_ERROR_LIMIT,
                       "it has more than %u images, lenses and transforms; split it",
                       MCAP_MAX_MESSAGES);
    DW_TRY(DW_ARRAY_GROW(bag->entries, bag->entry_count, error));
    bag->entries[bag->entry_count++] = entry;
    return DW_OK;
}

dw_status mcap_catalog_take(mcap_catalog *self, mcap_record record, uint64_t place, uint32_t offset,
                            dw_error *error) {
    if (record.opcode == MCAP_HEADER)
        take_header(self, record.content);
    if (record.opcode == MCAP_METADATA)
        take_metadata(self, record.content);
    if (record.opcode == MCAP_SCHEMA)
        take_schema(self, record.content);
    if (record.opcode == MCAP_CHANNEL)
        return take_channel(self, record.content, error);
    if (record.opcode != MCAP_MESSAGE)
        return DW_OK;
    mcap_message message = mcap_take_message(&record.content);
    mcap_entry entry = {message.log_time_ns, place, offset};
    return record.content.failed ? DW_OK : add_entry(self, message.channel, entry, error);
}

dw_status mcap_catalog_take_index(mcap_catalog *self, mcap_fields index, uint64_t place,
                                  dw_error *error) {
    uint16_t channel = mcap_number(&index, 2);
    mcap_fields pairs = {mcap_sized(&index)};
    if (index.failed || !self->channels[channel])
        return DW_ERROR_DATA;
    while (pairs.rest.size) {
        uint64_t log_time_ns = mcap_number(&pairs, 8), offset = mcap_number(&pairs, 8);
        if (pairs.failed || offset > UINT32_MAX)
            return DW_ERROR_DATA;
        DW_TRY(add_entry(self, channel, (mcap_entry){log_time_ns, place, offset}, error));
    }
    return DW_OK;
}

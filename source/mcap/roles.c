#include "source/mcap/roles.h"

#include <stdlib.h>

#include "io/array.h"

static mcap_role find_role(const mcap_bag *bag, unsigned number, const unsigned *image_topics) {
    const mcap_topic *topic = &bag->topics[number];
    const char *last = basename(topic->name);
    mcap_role role = {.is_static = strcmp(last, "tf_static") == 0};
    role.transforms = topic->type == ROS_TRANSFORMS && (role.is_static || strcmp(last, "tf") == 0);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        char info[ROS_TOPIC_CAPACITY];
        if (image_topics[stream] == MCAP_NO_TOPIC)
            continue;
        ros_camera_info_topic(bag->topics[image_topics[stream]].name, info);
        if (number == image_topics[stream])
            role.images |= DW_STREAM_BIT(stream);
        if (topic->type == ROS_CAMERA_INFO && strcmp(topic->name, info) == 0)
            role.lenses |= DW_STREAM_BIT(stream);
    }
    return role;
}

static int compare_entries(const void *first, const void *second) {
    const mcap_entry *a = first, *b = second;
    if (a->log_time_ns != b->log_time_ns)
        return DW_COMPARE(a->log_time_ns, b->log_time_ns);
    if (a->file != b->file)
        return a->file - b->file;
    if (a->place != b->place)
        return DW_COMPARE(a->place, b->place);
    return DW_COMPARE(a->offset, b->offset);
}

void mcap_keep_camera(mcap_bag *bag, const unsigned image_topics[DW_STREAM_COUNT],
                      mcap_role roles[MCAP_MAX_TOPICS]) {
    for (unsigned topic = 0; topic < bag->topic_count; topic++)
        roles[topic] = find_role(bag, topic, image_topics);
    size_t kept = 0;
    for (size_t i = 0; i < bag->entry_count; i++) {
        mcap_role role = roles[bag->entries[i].topic];
        if (role.images || role.lenses || role.transforms)
            bag->entries[kept++] = bag->entries[i];
    }
    bag->entry_count = kept;
    qsort(bag->entries, kept, sizeof *bag->entries, compare_entries);
}

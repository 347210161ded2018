/* A type for Cyclone whose samples stay in CDR. What is written to it is a ros_message. */
#pragma once

#include "io/ros/dds/library.h"
#include "io/ros/node.h"

/* Returns the topic, or Cyclone's negative code. `type_used` may be NULL. */
dds_entity_t ros_topic_create(dds_entity_t participant, const char *topic, ros_type type,
                              const struct ddsi_sertype **type_used);

/* From DDS's name for a type. ROS_TYPE_COUNT for one that is not ours. */
ros_type ros_type_from_dds(const char *name);

/* Takes over the reference. */
ros_sample ros_sample_of(struct ddsi_serdata *data, uint64_t publisher);

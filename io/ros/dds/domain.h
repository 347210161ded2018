/* The one DDS domain of this process. */
#pragma once

#include "io/ros/dds/library.h"
#include "io/ros/dds/settings.h"

typedef struct ros_domain {
    ros_settings settings;
    size_t receive_buffer;
} ros_domain;

/* Makes a participant, and the domain if there is none. Both calls are safe on any thread. */
dw_status ros_domain_join(bool lan, dds_entity_t *participant, ros_domain *domain, dw_error *error);
void ros_domain_leave(dds_entity_t participant);

/* The one DDS domain of this process, and its configuration. */
#pragma once

#include "io/ros/dds/library.h"

typedef struct ros_domain {
    uint32_t id;
    bool lan;
    size_t receive_buffer;
    char reach[256];
} ros_domain;

/* Makes a participant, and the domain if there is none. Both calls are safe on any thread. */
dw_status ros_domain_join(bool lan, dds_entity_t *participant, ros_domain *domain, dw_error *error);
void ros_domain_leave(dds_entity_t participant);

/* What ROS's environment variables and the choice of `lan` mean for Cyclone DDS. */
#pragma once

#include "depthwire.h"

typedef struct ros_settings {
    uint32_t domain_id;
    bool lan;        /* other machines may be reached */
    char reach[384]; /* for people */
    char xml[4096];  /* goes before the user's own configuration, which may replace it */
} ros_settings;

/* Goes after the user's configuration, unless `lan`. */
extern const char ros_loopback_xml[];

dw_status ros_settings_read(bool lan, ros_settings *settings, dw_error *error);

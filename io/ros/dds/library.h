/* Cyclone DDS, which is loaded when it is first used. */
#pragma once

/* Its headers are GNU C. */
#define asm __asm__

#include <dds/dds.h>
#include <dds/ddsi/ddsi_serdata.h>

#include "config.h"
#include "depthwire.h"
#include "io/library.h"

#define ROS_OTHER_CYCLONE DW_CYCLONE_PATH " is not the Cyclone DDS of this build; build again"

// clang-format off
#define ROS_CYCLONE_CALLS(X)                                                                       \
    X(dds_create_domain) X(dds_create_participant) X(dds_create_topic_sertype) X(dds_delete)       \
    X(dds_create_writer) X(dds_write) X(dds_wait_for_acks) X(dds_get_publication_matched_status)   \
    X(dds_create_reader) X(dds_takecdr) X(dds_read_mask) X(dds_take_mask) X(dds_return_loan)       \
    X(dds_create_listener) X(dds_delete_listener) X(dds_lset_data_available)                       \
    X(dds_create_qos) X(dds_delete_qos) X(dds_qset_reliability) X(dds_qset_durability)             \
    X(dds_qset_history) X(dds_qset_userdata) X(dds_qset_data_representation)                       \
    X(dds_qget_reliability) X(dds_qget_durability) X(dds_strretcode) X(dds_set_log_sink)           \
    X(dds_get_matched_subscriptions) X(dds_get_matched_subscription_data) X(dds_qget_userdata)     \
    X(dds_builtintopic_free_endpoint) X(dds_free)                                                  \
    X(ddsi_sertype_init_flags) X(ddsi_sertype_fini) X(ddsi_sertype_v0) X(ddsi_serdata_init)
// clang-format on

typedef struct ros_cyclone_library {
    DW_LIBRARY_POINTERS(ROS_CYCLONE_CALLS)
} ros_cyclone_library;

/* Filled in once ros_cyclone_load has succeeded. */
extern ros_cyclone_library ros_cyclone;

/* For one thread at a time. */
dw_status ros_cyclone_load(dw_error *error);

/* "cannot ACTION: REASON" for a call's negative result, with what Cyclone logged on this thread. */
dw_status ros_cyclone_fail(dw_error *error, dds_return_t result, const char *action);

/* A place in ROS 2's graph, through Cyclone DDS, which is loaded when the first node opens.
 * Messages pass as CDR, so the library knows only the names of their types. */
#pragma once

#include "io/ros/messages.h"

/* None of these calls exists unless DW_HAVE_ROS2. */
#define ROS_NOT_BUILT "this build has no ROS 2; install cyclonedds-dev and build again"

typedef struct ros_node ros_node;

/* On the domain that ROS_DOMAIN_ID names, with the configuration in CYCLONEDDS_URI. Without `lan`
 * it reaches only this machine. The nodes of one process share that choice. */
dw_status ros_node_open(bool lan, ros_node **node, dw_error *error);
/* Closes its writers and readers too. Accepts NULL. */
void ros_node_close(ros_node *node);

/* For people: the domain, and who is let in. */
const char *ros_node_reach(const ros_node *node);

/* The most that the kernel holds for one of the node's sockets, in bytes. */
size_t ros_node_receive_buffer(const ros_node *node);

typedef struct ros_qos {
    bool reliable;
    bool latched; /* transient local: a reader that joins later gets the last messages */
    int depth;    /* how many are kept */
} ros_qos;

/* ---- Publishing ---- */

/* A writer or a reader. 0 is none. */
typedef int32_t ros_endpoint;

dw_status ros_node_add_writer(ros_node *node, const char *topic, ros_type type, ros_qos qos,
                              ros_endpoint *writer, dw_error *error);

typedef struct ros_subscribers {
    uint32_t present, ever;
} ros_subscribers;

ros_subscribers ros_writer_subscribers(ros_endpoint writer);

/* Whether some subscriber states no hash of its type, as every release after Humble does. */
bool ros_writer_may_reach_humble(ros_endpoint writer);

/* Copies the message. It paces a large one, and never waits for a subscriber. */
dw_status ros_writer_send(ros_endpoint writer, const ros_message *message, dw_error *error);

/* Waits until reliable subscribers have all that was sent, but not past the monotonic deadline. */
void ros_writer_flush(ros_endpoint writer, int64_t deadline_ns);

/* ---- Subscribing ---- */

typedef struct ros_publisher {
    const char *topic;
    ros_type type; /* ROS_TYPE_COUNT for one that is not ours */
    ros_qos qos;   /* without its depth */
} ros_publisher;

/* From now on the node learns of publishers. `wake`, which may be NULL, is called on any thread
 * when they change, and when a reader has a message. Due before the calls below. */
dw_status ros_node_watch(ros_node *node, void (*wake)(void *user), void *user, dw_error *error);

/* Whether publishers have come or gone since the last call. */
bool ros_node_graph_changed(ros_node *node);

typedef void ros_publisher_visitor(void *context, const ros_publisher *publisher);
void ros_node_visit_publishers(ros_node *node, ros_publisher_visitor *visit, void *context);

dw_status ros_node_add_reader(ros_node *node, const char *topic, ros_type type, ros_qos qos,
                              ros_endpoint *reader, dw_error *error);
void ros_reader_close(ros_endpoint reader);

typedef struct ros_sample {
    ros_bytes message;
    int64_t arrival_ns; /* Unix time */
    uint64_t publisher;
    void *owner; /* NULL for an empty sample */
} ros_sample;

/* The oldest message, which the caller releases; or an empty sample. */
ros_sample ros_reader_take(ros_endpoint reader);
void ros_sample_release(ros_sample *sample);

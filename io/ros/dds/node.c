#include "io/ros/node.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "io/ros/dds/domain.h"
#include "io/ros/dds/type.h"

#define FIRST_CAPACITY 64
#define MOST_INSPECTED 64

struct ros_node {
    ros_domain domain;
    dds_entity_t participant, publishers;
    dds_listener_t *listener;
    void (*wake)(void *user);
    void *user;
    atomic_bool graph_changed;

    /* Room to list the publishers. */
    int capacity;
    void **writers;
    dds_sample_info_t *infos;
};

/* The hashes by which ROS 2 has told types apart since Iron. */
static const char *const TYPE_HASHES[ROS_TYPE_COUNT] = {
    [ROS_CAMERA_INFO] = "b3dfd68ff46c9d56c80fd3bd4ed22c7a4ddce8c8348f2f59c299e73118e7e275",
    [ROS_IMAGE] = "d31d41a9a4c4bc8eae9be757b0beed306564f7526c88ea6a4588fb9582527d47",
    [ROS_TRANSFORMS] = "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
    [ROS_COMPRESSED_IMAGE] = "15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a",
    [ROS_POINT_CLOUD] = "9198cabf7da3796ae6fe19c4cb3bdd3525492988c70522628af5daa124bae2b5",
};

dw_status ros_node_open(bool lan, ros_node **node, dw_error *error) {
    ros_node *made = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    dw_status status = ros_domain_join(lan, &made->participant, &made->domain, error);
    if (status == DW_OK)
        *node = made;
    else
        free(made);
    return status;
}

void ros_node_close(ros_node *node) {
    if (!node)
        return;
    ros_domain_leave(node->participant);
    if (node->listener)
        ros_cyclone.dds_delete_listener(node->listener);
    free(node->writers);
    free(node->infos);
    free(node);
}

const char *ros_node_reach(const ros_node *node) {
    return node->domain.settings.reach;
}

size_t ros_node_receive_buffer(const ros_node *node) {
    return node->domain.receive_buffer;
}

static dds_qos_t *make_qos(ros_type type, ros_qos wanted) {
    char hash[96];
    snprintf(hash, sizeof hash, "typehash=RIHS01_%s;", TYPE_HASHES[type]);
    dds_qos_t *qos = ros_cyclone.dds_create_qos();
    ros_cyclone.dds_qset_userdata(qos, hash, strlen(hash));
    ros_cyclone.dds_qset_reliability(
        qos, wanted.reliable ? DDS_RELIABILITY_RELIABLE : DDS_RELIABILITY_BEST_EFFORT,
        DDS_MSECS(100));
    ros_cyclone.dds_qset_durability(qos, wanted.latched ? DDS_DURABILITY_TRANSIENT_LOCAL
                                                        : DDS_DURABILITY_VOLATILE);
    ros_cyclone.dds_qset_history(qos, DDS_HISTORY_KEEP_LAST, wanted.depth);
    ros_cyclone.dds_qset_data_representation(
        qos, 1, &(dds_data_representation_id_t){DDS_DATA_REPRESENTATION_XCDR1});
    return qos;
}

static dw_status add_endpoint(ros_node *node, __typeof__(dds_create_writer) *create,
                              const char *topic, ros_type type, ros_qos wanted,
                              ros_endpoint *endpoint, dw_error *error) {
    dds_entity_t made = ros_topic_create(node->participant, topic, type, NULL);
    if (made > 0) {
        dds_qos_t *qos = make_qos(type, wanted);
        made = create(node->participant, made, qos, node->listener);
        ros_cyclone.dds_delete_qos(qos);
    }
    *endpoint = DW_MAX(made, 0);
    if (made > 0)
        return DW_OK;
    dw_status status = ros_cyclone_fail(error, made, "make a DDS topic");
    dw_error_prefix(error, "%s", topic);
    return status;
}

/* ---- Publishing ---- */

dw_status ros_node_add_writer(ros_node *node, const char *topic, ros_type type, ros_qos qos,
                              ros_endpoint *writer, dw_error *error) {
    return add_endpoint(node, ros_cyclone.dds_create_writer, topic, type, qos, writer, error);
}

ros_subscribers ros_writer_subscribers(ros_endpoint writer) {
    dds_publication_matched_status_t matched = {0};
    if (writer)
        ros_cyclone.dds_get_publication_matched_status(writer, &matched);
    return (ros_subscribers){matched.current_count, matched.total_count};
}

static bool states_type_hash(ros_endpoint writer, dds_instance_handle_t reader) {
    dds_builtintopic_endpoint_t *endpoint =
        ros_cyclone.dds_get_matched_subscription_data(writer, reader);
    if (!endpoint)
        return false;
    void *data = NULL;
    size_t size = 0;
    ros_cyclone.dds_qget_userdata(endpoint->qos, &data, &size);
    bool stated = data && memmem(data, size, "typehash=", strlen("typehash="));
    ros_cyclone.dds_free(data);
    ros_cyclone.dds_builtintopic_free_endpoint(endpoint);
    return stated;
}

bool ros_writer_may_reach_humble(ros_endpoint writer) {
    dds_instance_handle_t readers[MOST_INSPECTED];
    int count = ros_cyclone.dds_get_matched_subscriptions(writer, readers, MOST_INSPECTED);
    bool may = count > MOST_INSPECTED;
    for (int i = 0; i < count && !may; i++)
        may = !states_type_hash(writer, readers[i]);
    return may;
}

dw_status ros_writer_send(ros_endpoint writer, const ros_message *message, dw_error *error) {
    dds_return_t result = ros_cyclone.dds_write(writer, message);
    return result < 0 ? ros_cyclone_fail(error, result, "publish") : DW_OK;
}

void ros_writer_flush(ros_endpoint writer, int64_t deadline_ns) {
    int64_t left_ns = deadline_ns - dw_clock_monotonic_ns();
    if (writer && left_ns > 0)
        ros_cyclone.dds_wait_for_acks(writer, left_ns);
}

/* ---- Subscribing ---- */

static void on_data(dds_entity_t reader, void *context) {
    ros_node *node = context;
    (void)reader;
    if (node->wake)
        node->wake(node->user);
}

static void on_publishers(dds_entity_t reader, void *context) {
    ros_node *node = context;
    atomic_store(&node->graph_changed, true);
    on_data(reader, node);
}

/* Cyclone fills in as many pointers as it has ever been asked for, so the capacity never shrinks.
 */
static bool grow_listing(ros_node *node) {
    int capacity = node->capacity ? 4 * node->capacity : FIRST_CAPACITY;
    void **writers = realloc(node->writers, capacity * sizeof *writers);
    if (!writers)
        return false;
    node->writers = writers;
    dds_sample_info_t *infos = realloc(node->infos, capacity * sizeof *infos);
    if (!infos)
        return false;
    node->infos = infos;
    node->capacity = capacity;
    return true;
}

dw_status ros_node_watch(ros_node *node, void (*wake)(void *user), void *user, dw_error *error) {
    if (!grow_listing(node))
        return dw_fail_memory(error);
    node->wake = wake;
    node->user = user;
    node->graph_changed = true;
    node->listener = ros_cyclone.dds_create_listener(node);
    ros_cyclone.dds_lset_data_available(node->listener, on_publishers);
    node->publishers = ros_cyclone.dds_create_reader(
        node->participant, DDS_BUILTIN_TOPIC_DCPSPUBLICATION, NULL, node->listener);
    ros_cyclone.dds_lset_data_available(node->listener, on_data);
    return node->publishers < 0 ? ros_cyclone_fail(error, node->publishers, "look for publishers")
                                : DW_OK;
}

bool ros_node_graph_changed(ros_node *node) {
    return atomic_exchange(&node->graph_changed, false);
}

static void visit_publisher(const dds_builtintopic_endpoint_t *writer, ros_publisher_visitor *visit,
                            void *context) {
    dds_reliability_kind_t reliability = DDS_RELIABILITY_RELIABLE;
    dds_durability_kind_t durability = DDS_DURABILITY_VOLATILE;
    if (strncmp(writer->topic_name, "rt/", strlen("rt/")) != 0)
        return;
    ros_cyclone.dds_qget_reliability(writer->qos, &reliability, NULL);
    ros_cyclone.dds_qget_durability(writer->qos, &durability);
    ros_qos qos = {reliability == DDS_RELIABILITY_RELIABLE, durability != DDS_DURABILITY_VOLATILE};
    visit(context, &(ros_publisher){writer->topic_name + strlen("rt"),
                                    ros_type_from_dds(writer->type_name), qos});
}

/* The caller returns the loan. */
static int list_writers(ros_node *node, __typeof__(dds_read_mask) *list, uint32_t states) {
    node->writers[0] = NULL;
    return list(node->publishers, node->writers, node->infos, node->capacity, node->capacity,
                states);
}

static void return_loan(ros_node *node, int count) {
    if (count > 0)
        ros_cyclone.dds_return_loan(node->publishers, node->writers, count);
}

void ros_node_visit_publishers(ros_node *node, ros_publisher_visitor *visit, void *context) {
    const uint32_t departed =
        DDS_NOT_ALIVE_DISPOSED_INSTANCE_STATE | DDS_NOT_ALIVE_NO_WRITERS_INSTANCE_STATE;
    return_loan(node, list_writers(node, ros_cyclone.dds_take_mask, departed));
    int count = list_writers(node, ros_cyclone.dds_read_mask, DDS_ALIVE_INSTANCE_STATE);
    while (count == node->capacity && grow_listing(node)) {
        return_loan(node, count);
        count = list_writers(node, ros_cyclone.dds_read_mask, DDS_ALIVE_INSTANCE_STATE);
    }
    for (int i = 0; i < count; i++)
        if (node->infos[i].valid_data)
            visit_publisher(node->writers[i], visit, context);
    return_loan(node, count);
}

dw_status ros_node_add_reader(ros_node *node, const char *topic, ros_type type, ros_qos qos,
                              ros_endpoint *reader, dw_error *error) {
    return add_endpoint(node, ros_cyclone.dds_create_reader, topic, type, qos, reader, error);
}

void ros_reader_close(ros_endpoint reader) {
    if (reader)
        ros_cyclone.dds_delete(reader);
}

ros_sample ros_reader_take(ros_endpoint reader) {
    struct ddsi_serdata *data;
    dds_sample_info_t info;
    while (reader && ros_cyclone.dds_takecdr(reader, &data, 1, &info, DDS_ANY_STATE) == 1) {
        ros_sample sample = ros_sample_of(data, info.publication_handle);
        if (info.valid_data)
            return sample;
        ros_sample_release(&sample);
    }
    return (ros_sample){0};
}

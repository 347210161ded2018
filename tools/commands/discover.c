#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "config.h"
#include "io/ros/node.h"
#include "io/ros/topics.h"
#include "server/discovery/discovery.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

static double seconds = 2;
static bool as_json, lan;

static dw_status list_servers(json_t *list, dw_error *error) {
    static dw_found_server servers[256];
    size_t count = 0;
    dw_status status = dw_discover(seconds, servers, DW_COUNT(servers), &count, error);
    /* Discovery is a convenience: without avahi nothing is found, and nothing is wrong. */
    if (status == DW_ERROR_UNSUPPORTED)
        cli_say("%s", error->message);
    else if (status != DW_OK)
        return status;
    else if (count == 0 && !as_json)
        cli_say("no server answered; one is announced when it runs with 'depthwire serve --lan'");
    for (const dw_found_server *server = servers; server < servers + count; server++) {
        char link[DW_LINK_CAPACITY];
        dw_link_format(&server->link, "tcp", link);
        if (!as_json)
            printf("%-28s %-24s %s\n", link, server->host, server->source);
        /* A name that is not UTF-8 becomes null. */
        json_array_append_new(
            list, json_pack("{ssso?so?sssiso?}", "link", link, "name", json_string(server->name),
                            "host", json_string(server->host), "address", server->link.host, "port",
                            server->link.port, "source", json_string(server->source)));
    }
    return DW_OK;
}

#if DW_HAVE_ROS2

/* `topics` is an object, so that a topic with several publishers is listed once. */
static void add_topic(void *topics, const ros_publisher *publisher) {
    const char *topic = publisher->topic;
    bool images = publisher->type == ROS_IMAGE || publisher->type == ROS_COMPRESSED_IMAGE;
    if (images && ros_name_is_valid(topic + 1) && ros_topic_suggests_depth(topic))
        json_object_set_new(topics, topic, json_string(ros_schemas[publisher->type].name));
}

static void list_topics(ros_node *node, json_t *list) {
    const char *topic;
    json_t *topics = json_object(), *type;
    ros_node_visit_publishers(node, add_topic, topics);
    json_object_foreach(topics, topic, type) {
        if (!as_json)
            printf("ros2:%-48s %s\n", topic, json_string_value(type));
        json_array_append_new(
            list, json_pack("{ss+sssO}", "link", "ros2:", topic, "topic", topic, "type", type));
    }
    json_decref(topics);
}

/* Publishers make themselves known while the servers are looked for. */
static dw_status list_all(json_t *list, dw_error *error) {
    int64_t deadline_ns = dw_clock_monotonic_ns() + (int64_t)(seconds * DW_NS_PER_SECOND);
    ros_node *node = NULL;
    dw_status joined = ros_node_open(lan, &node, error);
    if (joined == DW_OK)
        joined = ros_node_watch(node, NULL, NULL, error);
    if (joined != DW_OK && (joined != DW_ERROR_UNSUPPORTED || lan))
        cli_say("ROS 2 topics are left out: %s", error->message);
    dw_status status = list_servers(list, error);
    if (status == DW_OK && joined == DW_OK) {
        dw_clock_sleep_until(deadline_ns);
        list_topics(node, list);
    }
    ros_node_close(node);
    return status;
}

#else
#define list_all list_servers
#endif

static dw_status run(char **operands, dw_error *error) {
    (void)operands;
    json_t *list = json_array();
    dw_status status = list_all(list, error);
    if (status == DW_OK && as_json)
        return cli_print_json(list, error);
    json_decref(list);
    return status;
}

static const dw_named_option options[] = {
    {"seconds", "S", "how long to listen (default: 2)", DW_OPTION_VARIABLE(seconds), .min = 0.1,
     .max = 600},
    {"lan", NULL, "list the ROS 2 topics of other machines too", DW_OPTION_VARIABLE(lan)},
    {"json", NULL, "print a JSON array", DW_OPTION_VARIABLE(as_json)},
    {0},
};

const cli_command cli_command_discover = {
    .name = "discover",
    .operands = "",
    .summary = "list the servers on the local network, and ROS 2's depth topics",
    .details =
        "Servers are found by mDNS, through avahi-daemon. The token and the fingerprint are\n"
        "not announced: the first time, connect with the link that the server prints.\n"
        "An image topic is listed if it has 'depth' in its name.",
    .options = options,
    .run = run,
};

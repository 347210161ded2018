#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/geometry/pose.h"
#include "io/ros/frames.h"
#include "tools/cli/rig.h"
#include "tools/cli/source_options.h"
#include "tools/cli/transfer.h"

static dw_sink_options settings = {.format = "ros2"};
static const char *name = ROS_DEFAULT_NAME, *pose, *parent;

/* Whether the source is a topic that this would publish, and so read back for ever. */
static bool feeds_itself(const char *source) {
    const char *own = name + (*name == '/');
    if (strncmp(source, "ros2:", strlen("ros2:")) != 0)
        return false;
    for (const char *topic = source; (topic = strpbrk(topic, ":,"));) {
        topic += 1 + strspn(topic + 1, " /");
        if (strncmp(topic, own, strlen(own)) != 0)
            continue;
        const char *rest = topic + strlen(own);
        if (strstr(rest, "/depth/image_raw") == rest || strstr(rest, "/color/image_raw") == rest)
            return true;
    }
    return false;
}

static dw_status open_sink(const char *camera, const char *matrix, dw_sink **sink,
                           dw_error *error) {
    char texts[2][1024];
    const char *named[3] = {0};
    size_t count = 0;
    if (matrix && snprintf(texts[0], sizeof texts[0], "pose=%s", matrix) >= (int)sizeof texts[0])
        return dw_fail(error, DW_ERROR_USAGE, "--pose is too long for 16 numbers");
    if (matrix)
        named[count++] = texts[0];
    if (parent && snprintf(texts[1], sizeof texts[1], "parent=%s", parent) > 0)
        named[count++] = texts[1];
    dw_sink_options options = settings;
    options.named = named;
    return cli_sink_open(camera, options, sink, error);
}

static dw_status run(char **operands, dw_error *error) {
    dw_sink *sink;
    if (feeds_itself(operands[0]))
        return dw_fail(
            error, DW_ERROR_USAGE,
            "the source is a topic of /%s, which this would publish; give another --name", name);
    cli_default_rate(DW_RATE_RECORDED);
    DW_TRY(settings.lan ? cli_source_allow_lan(operands[0], error) : DW_OK);
    DW_TRY(open_sink(name, pose, &sink, error));
    return cli_sink_close(sink, "ROS 2", cli_transfer(operands[0], sink, error), error);
}

static dw_status open_camera_sink(const dw_rig_entry *camera, dw_sink **sink, dw_error *error) {
    char text[512] = "";
    double matrix[16];
    dw_pose_matrix(&camera->pose, matrix);
    for (int i = 0; i < 16; i++)
        dw_text_append(text, sizeof text, "%s%.17g", i ? "," : "", matrix[i]);
    return open_sink(cli_rig_ros_name(camera->name).text, camera->pose.known ? text : NULL, sink,
                     error);
}

static dw_status run_rig(char **operands, dw_error *error) {
    if (pose || strcmp(name, ROS_DEFAULT_NAME) != 0)
        return dw_fail(error, DW_ERROR_USAGE,
                       "a rig gives each camera its name and pose; leave out --name and --pose");
    cli_rig_sinks outputs = {0};
    cli_default_rate(DW_RATE_RECORDED);
    DW_TRY(cli_rig_open(operands[0], (dw_rig_setup){0}, &outputs.rig, error));
    dw_status status = DW_OK;
    for (unsigned i = 0; status == DW_OK && i < outputs.rig->count; i++)
        status = open_camera_sink(outputs.rig->cameras[i].entry, &outputs.sinks[i], error);
    if (status == DW_OK)
        status = cli_rig_transfer(&outputs, error);
    status = cli_rig_sinks_close(&outputs, status, error);
    dw_rig_cameras_close(outputs.rig);
    return status;
}

static const dw_named_option options[] = {
    {"name", "NAME", "the first part of the topics' names (default: camera)",
     DW_OPTION_VARIABLE(name)},
    {"lan", NULL, "let other machines subscribe; DDS has no token",
     DW_OPTION_VARIABLE(settings.lan)},
    {"pose", "MATRIX", "where the camera stands: 16 numbers by rows, in metres",
     DW_OPTION_VARIABLE(pose)},
    {"parent", "FRAME", "the frame that poses are given in (default: world)",
     DW_OPTION_VARIABLE(parent)},
    {0},
};

const cli_command cli_command_publish = {
    .name = "publish",
    .operands = "SOURCE",
    .summary = "put a source on ROS 2 topics",
    .details = "Topics, for depth and likewise for color:\n"
               "  /camera/depth/image_raw                  16UC1 in millimetres; colour is rgb8\n"
               "  /camera/depth/image_raw/compressedDepth  RVL or PNG; colour has /compressed\n"
               "  /camera/depth/image_raw/depthwire        depthwire's own packets\n"
               "  /camera/depth/camera_info                the lens\n"
               "  /camera/depth/points                     a coloured PointCloud2\n"
               "  /tf_static and /tf                       the poses\n"
               "A topic costs nothing until it has a subscriber. ROS_DOMAIN_ID and CYCLONEDDS_URI\n"
               "are honoured.",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .reads_source = true,
    .run = run,
    .run_rig = run_rig,
};

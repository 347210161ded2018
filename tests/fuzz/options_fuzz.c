/* The input is a named value for every table of options, and the name of a demo scene or topic. */
#include <stdio.h>

#include "io/ros/topics.h"
#include "sink/options.h"
#include "source/demo/models.h"
#include "source/options.h"
#include "source/source.h"
#include "tests/fuzz/fuzz.h"

typedef void table_visitor(const dw_named_option *table, const char *text);

static void visit_tables(table_visitor *visit, const char *text) {
    visit(dw_source_common_options, text);
    visit(dw_source_motor_options, text);
    visit(dw_sink_file_options, text);
    visit(dw_sink_export_options, text);
    for (const dw_source_type *const *type = dw_source_types; *type; type++)
        visit((*type)->options, text);
    for (const dw_sink_type *const *type = dw_sink_types; *type; type++)
        visit((*type)->options, text);
}

static void seed_table(const dw_named_option *table, const char *value) {
    for (char text[128]; table && table->name; table++) {
        snprintf(text, sizeof text, "%s=%s", table->name, value);
        if (table->type == DW_FIELD_PARSED || strcmp(value, "1") == 0)
            seed_text(text);
    }
}

void make_seeds(void) {
    static const char *const values[] = {"1",   "64x48",       "5,5,2.5,2", "1.5GB",
                                         "max", "depth,color", "blink-red", "metric,rgb"};
    for (size_t i = 0; i < DW_COUNT(values); i++)
        visit_tables(seed_table, values[i]);
    seed_text("demo:handheld:64x48");
    seed_text("/camera/depth/image_rect_raw/compressedDepth");
}

static void apply(const dw_named_option *table, const char *text) {
    _Alignas(max_align_t) char fields[16384] = {0}; /* more than any table fills */
    dw_error error;
    dw_named_options_apply(table, (const char *[]){text, NULL}, fields, &error);
}

static void check_topic(const char *topic) {
    char info_topic[ROS_TOPIC_CAPACITY];
    if (*topic != '/' || !ros_name_is_valid(topic + 1))
        return;
    ros_camera_info_topic(topic, info_topic);
    ros_topic_is_rectified(topic);
    ros_topic_suggests_depth(topic);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    dw_description description;
    const dw_demo_viewpoint *viewpoint;
    visit_tables(apply, text);
    check_topic(text);
    if (strncmp(text, "demo:", strlen("demo:")) == 0 &&
        dw_demo_describe(text, &description, &viewpoint, NULL) == DW_OK)
        require(dw_format_check(&description.streams[DW_DEPTH].format, NULL) == DW_OK);
    free(text);
    return 0;
}

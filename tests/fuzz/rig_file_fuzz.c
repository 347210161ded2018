/* RIG.json. What it accepts has names that are safe as file names, and rigid poses. */
#include "common/geometry/pose.h"
#include "source/rig/file.h"
#include "tests/fuzz/fuzz.h"

void make_seeds(void) {
    seed_file("examples/rig.json", SIZE_MAX);
    seed_text("{\"depthwire\": 1, \"cameras\": {\"a\": {\"source\": \"a.dwr\", \"pose\": "
              "[1,0,0,0, 0,1,0,0, 0,0,1,2.5, 0,0,0,1], "
              "\"options\": {\"loop\": true, \"fps\": 30, \"video\": \"bayer\"}}}}");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    dw_rig_file rig;
    dw_error error;
    bool accepted = dw_rig_file_parse(&rig, text, size, "folder/", &error) == DW_OK;
    for (dw_rig_entry *camera = rig.cameras; accepted && camera < rig.cameras + rig.count; camera++)
        if (!*camera->name || strpbrk(camera->name, "./") || (camera->source && !*camera->source) ||
            dw_pose_check(&camera->pose, NULL) != DW_OK)
            abort();
    dw_rig_file_destroy(&rig);
    return 0;
}

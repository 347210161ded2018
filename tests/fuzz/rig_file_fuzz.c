/* RIG.json. What it accepts has names that are safe as file names, and rigid poses. */
#include <stdlib.h>
#include <string.h>

#include "common/geometry/pose.h"
#include "source/rig/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse(const char *text, size_t size) {
    dw_rig_file rig;
    dw_error error;
    bool accepted = dw_rig_file_parse(&rig, text, size, "folder/", &error) == DW_OK;
    for (dw_rig_entry *camera = rig.cameras; accepted && camera < rig.cameras + rig.count; camera++)
        if (!*camera->name || strpbrk(camera->name, "./") || !*camera->source ||
            dw_pose_check(&camera->pose, NULL) != DW_OK)
            abort();
    dw_rig_file_destroy(&rig);
}

/* The bytes are also tried in each place of a good file, which chance would seldom reach. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const around[][2] = {
        {"", ""},
        {"{\"", "\": {\"source\": \"demo\"}}}"},
        {"{\"a\": {\"source\": \"", "\"}}}"},
        {"{\"a\": {\"source\": \"demo\", \"pose\": [1,0,0,0, 0,1,0,0, 0,0,1,", ",0,0,1]}}}"},
        {"{\"a\": {\"source\": \"demo\", \"options\": {\"b\": ", "}}}}"},
    };
    parse((const char *)data, size);
    for (size_t i = 0; i < sizeof around / sizeof *around; i++) {
        char *inner = strndup((const char *)data, size), *text;
        if (asprintf(&text, "{\"depthwire\": 1, \"cameras\": %s%s%s", around[i][0], inner,
                     around[i][1]) < 0)
            abort();
        parse(text, strlen(text));
        free(text);
        free(inner);
    }
    return 0;
}

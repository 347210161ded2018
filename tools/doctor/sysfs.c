#include "tools/doctor/sysfs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

void doctor_read_attribute(const char *folder, const char *name, char *value, size_t capacity) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(value, (int)capacity, file))
        value[0] = '\0';
    value[strcspn(value, "\n")] = '\0';
    dw_text_make_printable(value, strlen(value));
    if (file)
        fclose(file);
}

unsigned doctor_read_number(const char *folder, const char *name, int base) {
    char value[16];
    doctor_read_attribute(folder, name, value, sizeof value);
    return (unsigned)strtoul(value, NULL, base);
}

void doctor_find_paths(const doctor *self, const char *pattern, glob_t *paths) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", self->root, pattern);
    *paths = (glob_t){0};
    glob(path, GLOB_BRACE, NULL, paths);
}

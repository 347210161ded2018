/* The table of source drivers, and the way from a source's name to its row. */
#include <string.h>

#include "io/path.h"
#include "source/source.h"

/* The first that claims a name gets it. The last gets every name that is left. */
#define DRIVERS(X)                                                                                 \
    X(tcp)                                                                                         \
    X(kinect)                                                                                      \
    X(realsense)                                                                                   \
    X(ros2)                                                                                        \
    X(stdin)                                                                                       \
    X(demo)                                                                                        \
    X(rig)                                                                                         \
    X(parts)                                                                                       \
    X(mcap)                                                                                        \
    X(folder)                                                                                      \
    X(bag)                                                                                         \
    X(recording)

#define DECLARE(name) extern const dw_source_type dw_##name##_source;
#define LIST(name) &dw_##name##_source,

DRIVERS(DECLARE)

const dw_source_type *const dw_source_types[] = {DRIVERS(LIST) NULL};

static bool has_scheme(const char *name, const char *scheme) {
    size_t length = strlen(scheme);
    return strncmp(name, scheme, length) == 0 && (name[length] == '\0' || name[length] == ':');
}

static bool claims(const dw_source_type *type, const char *name) {
    return (type->scheme && has_scheme(name, type->scheme)) ||
           (type->extension && dw_path_has_extension(name, type->extension)) ||
           (type->claims && type->claims(name));
}

const dw_source_type *dw_source_type_of(const char *name) {
    const dw_source_type *const *type = dw_source_types;
    while (type[1] && !claims(*type, name))
        type++;
    return *type;
}

bool dw_source_name_is_remote(const char *name) {
    return dw_source_type_of(name)->kind == DW_SOURCE_SERVER;
}

bool dw_source_name_is_path(const char *name) {
    return dw_source_type_of(name)->kind == DW_SOURCE_PATH;
}

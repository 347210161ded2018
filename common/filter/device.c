#include "common/filter/device.h"

#include <stdatomic.h>
#include <string.h>

static _Atomic(dw_device *) in_use;

void dw_device_use(dw_device *device) {
    atomic_store(&in_use, device);
}

dw_device *dw_device_in_use(void) {
    return atomic_load(&in_use);
}

const dw_device_stage_type *dw_device_place_stage(const dw_device *device, const char *name) {
    if (!device)
        return NULL;
    const dw_device_stage_type *const *type = device->stages;
    while (*type && strcmp((*type)->name, name) != 0)
        type++;
    if (device->on_placed)
        device->on_placed(name, *type != NULL);
    return *type;
}

const dw_codec_type *dw_device_place_codec(const dw_device *device, const char *name) {
    if (!device)
        return NULL;
    const dw_codec_type *const *type = device->codecs;
    while (*type && strcmp((*type)->syntax.name, name) != 0)
        type++;
    if (device->on_placed)
        device->on_placed(name, *type != NULL);
    return *type;
}

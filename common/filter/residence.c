#include "common/filter/residence.h"

#include "common/base/error.h"
#include "common/image/image.h"

void dw_residence_close(dw_residence *residence) {
    if (residence->memory)
        residence->device->memory->destroy(residence->memory);
    dw_image_release(&residence->uploaded);
    dw_pool_destroy(residence->downloads);
    *residence = (dw_residence){residence->device};
}

static dw_status reach_device(dw_residence *residence, dw_error *error) {
    dw_device *device = residence->device;
    if (residence->memory)
        return DW_OK;
    residence->downloads = dw_pool_create();
    dw_status status = residence->downloads
                           ? device->memory->create(device, &residence->memory, error)
                           : dw_fail_memory(error);
    if (status != DW_OK)
        dw_residence_close(residence);
    return status;
}

dw_status dw_residence_take(dw_residence *residence, dw_pool *pool, const dw_format *format,
                            dw_image *image, dw_error *error) {
    *image = (dw_image){0};
    if (pool)
        return dw_image_take(image, pool, format) ? DW_OK : dw_fail_memory(error);
    DW_TRY(reach_device(residence, error));
    return residence->device->memory->take(residence->memory, format, image, error);
}

dw_status dw_residence_upload(dw_residence *residence, dw_image *image, bool read_once,
                              dw_error *error) {
    DW_TRY(reach_device(residence, error));
    dw_image_release(&residence->uploaded);
    residence->uploaded = *image;
    *image = (dw_image){0};
    return residence->device->memory->upload(residence->memory, &residence->uploaded, read_once,
                                             image, error);
}

dw_status dw_residence_download(dw_residence *residence, dw_image *image, dw_error *error) {
    DW_TRY(reach_device(residence, error));
    dw_image from = *image;
    dw_status status =
        dw_image_derive(image, residence->downloads, &from.format, &from)
            ? residence->device->memory->download(residence->memory, &from, image, error)
            : dw_fail_memory(error);
    dw_image_release(&from);
    return status;
}

/* Keeps a chain's images on the host or on the device, and moves them between the two. */
#pragma once

#include "common/base/buffer.h"
#include "common/filter/device.h"

/* Set `device`, which may be NULL, and zero the rest. That is made when it is first needed. */
typedef struct dw_residence {
    dw_device *device;
    void *memory;
    dw_pool *downloads;
    dw_image uploaded; /* held, since the device may still be reading it */
} dw_residence;

void dw_residence_close(dw_residence *residence);

/* A new image from a pool of the host's, or on the device if `pool` is NULL. */
dw_status dw_residence_take(dw_residence *residence, dw_pool *pool, const dw_format *format,
                            dw_image *image, dw_error *error);

/* Both replace the image with its copy on the other side. Release it even if they fail. */
dw_status dw_residence_upload(dw_residence *residence, dw_image *image, bool read_once,
                              dw_error *error);
dw_status dw_residence_download(dw_residence *residence, dw_image *image, dw_error *error);

/* A processor other than the CPU, as chains and coders see it. common/gpu is the only one.
 *
 * An image on the device is a dw_image like any other, but its `pixels` are a handle that only the
 * device's stages and codecs can use. Their work may still be running when they return; only a
 * download and a codec's calls wait for it. */
#pragma once

#include "common/codec/codec.h"
#include "common/filter/stage.h"

typedef struct dw_device dw_device;

/* The device's form of a stage. The calls are as in dw_stage_type, on images on the device. */
typedef struct dw_device_stage_type {
    const char *name;
    bool reads_once; /* `forward` reads each input sample once, so it can do so from the host */

    /* `stage` is the state of the CPU's stage, which has the settings and outlives this one. */
    dw_status (*create)(dw_device *device, void *stage, void **state, dw_error *error);
    void (*destroy)(void *state);
    dw_status (*forward)(void *state, const dw_image *input, const void *previous,
                         const void *output, dw_error *error);
    dw_status (*inverse)(void *state, const void *carried, const void *pixels, dw_error *error);
} dw_device_stage_type;

/* One thread's way to the device's memory. The caller releases each `image`, which is left empty
 * on failure. */
typedef struct dw_device_memory_type {
    /* On failure `destroy` is called if `*state` was set. */
    dw_status (*create)(dw_device *device, void **state, dw_error *error);
    void (*destroy)(void *state);

    /* A new image on the device, with stale content and no times. */
    dw_status (*take)(void *state, const dw_format *format, dw_image *image, dw_error *error);
    /* `from` must not change until something has waited for the device. */
    dw_status (*upload)(void *state, const dw_image *from, bool read_once, dw_image *image,
                        dw_error *error);
    /* Fills the buffer of `to`, a new image of the same format. */
    dw_status (*download)(void *state, const dw_image *from, const dw_image *to, dw_error *error);
} dw_device_memory_type;

struct dw_device {
    const char *name;

    /* Both lists end with NULL. What is not in them runs on the CPU. */
    const dw_device_stage_type *const *stages;
    const dw_codec_type *const *codecs;
    const dw_device_memory_type *memory;

    /* Optional: told where each stage and codec of a new pipeline runs, on that one's thread. */
    void (*on_placed)(const char *name, bool on_device);
};

/* Pipelines created from now on use this device, which must outlive them. NULL, the default, is
 * the CPU alone. */
void dw_device_use(dw_device *device);
dw_device *dw_device_in_use(void);

/* The device's form of a stage or a codec, or NULL if it has none or `device` is NULL. */
const dw_device_stage_type *dw_device_place_stage(const dw_device *device, const char *name);
const dw_codec_type *dw_device_place_codec(const dw_device *device, const char *name);

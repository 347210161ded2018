#include "common/filter/chain.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/filter/bound.h"
#include "common/filter/residence.h"
#include "common/image/image.h"

typedef struct step {
    const dw_stage_type *type;
    void *state;
    dw_format carried;
    dw_pool *carried_pool;
    dw_image previous;

    /* Found out on first use, since a decoder runs few of its stages. */
    bool placed;
    const dw_device_stage_type *on_device; /* NULL on the CPU */
    void *device_state;
} step;

struct dw_chain {
    dw_format format;
    dw_stage_traits traits;
    dw_pool *picture_pool;
    step *carrier; /* the last stage, if its inverse is left to the receiver */
    unsigned count;
    step stages[DW_MAX_STAGES];
    dw_residence residence;
    bool ends_on_device;
};

static dw_status parse(const char *text, dw_setting settings[DW_MAX_STAGES], unsigned *count,
                       dw_error *error) {
    *count = 0;
    if (strcasecmp(text, "none") == 0)
        return DW_OK;
    for (const char *item = text;; item++) {
        size_t length = strcspn(item, ",");
        if (length == 0)
            return dw_fail(error, DW_ERROR_USAGE,
                           "the chain '%s' has an empty stage; name one, or say none", text);
        if (*count == DW_MAX_STAGES)
            return dw_fail(error, DW_ERROR_USAGE, "a chain has at most %d stages", DW_MAX_STAGES);
        DW_TRY(
            dw_setting_parse(item, length, dw_stage_table, "stage", &settings[(*count)++], error));
        item += length;
        if (!*item)
            return DW_OK;
    }
}

dw_status dw_chain_spell(const char *text, char *spelt, size_t capacity, dw_error *error) {
    dw_setting settings[DW_MAX_STAGES];
    unsigned count;
    DW_TRY(parse(text, settings, &count, error));
    *spelt = '\0';
    bool whole = count > 0 || dw_text_append(spelt, capacity, "none");
    for (unsigned i = 0; whole && i < count; i++)
        whole = dw_text_append(spelt, capacity, "%s", i ? "," : "") &&
                dw_setting_append(&settings[i], spelt, capacity);
    return whole ? DW_OK : dw_fail(error, DW_ERROR_USAGE, "the chain is too long; drop a stage");
}

bool dw_chain_has_transform(const char *text) {
    dw_setting settings[DW_MAX_STAGES];
    unsigned count;
    if (parse(text, settings, &count, NULL) != DW_OK)
        return false;
    for (unsigned i = 0; i < count; i++)
        if (((const dw_stage_type *)settings[i].syntax)->inverse)
            return true;
    return false;
}

static void close_stage(step *stage) {
    if (stage->device_state)
        stage->on_device->destroy(stage->device_state);
    if (stage->state)
        stage->type->destroy(stage->state);
    dw_image_release(&stage->previous);
    dw_pool_destroy(stage->carried_pool);
    *stage = (step){0};
}

static dw_status add_stage(dw_chain *chain, const dw_setting *setting, dw_workers *workers,
                           dw_error *error) {
    step *stage = &chain->stages[chain->count];
    stage->type = (const dw_stage_type *)setting->syntax;
    dw_stage_setup setup = {chain->format, setting->values, workers};
    dw_stage_traits traits = {.carried = chain->format, .lossy = true};
    dw_status status = stage->type->create(&setup, &stage->state, &traits, error);
    if (status != DW_OK || traits.idle) {
        close_stage(stage);
        return status;
    }
    chain->count++;
    chain->traits.lossy |= traits.lossy;
    chain->traits.bound = dw_bound_sum(&chain->format, chain->traits.bound, traits.bound);
    chain->traits.steady |= traits.steady;
    chain->traits.idle = false;
    chain->traits.sparse_rows = traits.sparse_rows;
    stage->carried = traits.carried;
    stage->carried_pool = dw_pool_create();
    return stage->carried_pool ? DW_OK : dw_fail_memory(error);
}

dw_status dw_chain_error(const char *text, const dw_format *format, dw_stage_traits *sum,
                         dw_error *error) {
    dw_setting settings[DW_MAX_STAGES];
    unsigned count;
    DW_TRY(parse(text, settings, &count, error));
    /* The error does not depend on the size, but a stage's memory does. */
    dw_chain trial = {.format = *format};
    trial.format.width = trial.format.height = 2;
    dw_status status = DW_OK;
    for (unsigned i = 0; status == DW_OK && i < count; i++)
        status = add_stage(&trial, &settings[i], NULL, error);
    for (unsigned i = 0; i < trial.count; i++)
        close_stage(&trial.stages[i]);
    *sum = trial.traits;
    return status;
}

dw_status dw_chain_create(const char *text, const dw_format *format, bool carry,
                          dw_workers *workers, dw_chain **chain, dw_error *error) {
    dw_setting settings[DW_MAX_STAGES];
    unsigned count;
    DW_TRY(parse(text, settings, &count, error));
    if (format->pixel == DW_PIXEL_YUYV && dw_chain_has_transform(text))
        return dw_fail(error, DW_ERROR_USAGE, "the chain '%s' takes RGB, not YUYV", text);
    dw_chain *made = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->format = *format;
    made->residence.device = dw_device_in_use();
    made->traits = (dw_stage_traits){.carried = *format, .idle = true};
    made->picture_pool = dw_pool_create();

    dw_status status = made->picture_pool ? DW_OK : dw_fail_memory(error);
    for (unsigned i = 0; status == DW_OK && i < count; i++)
        status = add_stage(made, &settings[i], workers, error);
    if (status != DW_OK) {
        dw_chain_destroy(made);
        return status;
    }
    if (carry && made->count > 0 && made->stages[made->count - 1].type->inverse) {
        made->carrier = &made->stages[made->count - 1];
        made->traits.carried = made->carrier->carried;
    } else {
        made->traits.sparse_rows = 0;
    }
    *chain = made;
    return DW_OK;
}

void dw_chain_destroy(dw_chain *chain) {
    if (!chain)
        return;
    for (unsigned i = 0; i < chain->count; i++)
        close_stage(&chain->stages[i]);
    dw_residence_close(&chain->residence);
    dw_pool_destroy(chain->picture_pool);
    free(chain);
}

const dw_stage_traits *dw_chain_traits(const dw_chain *chain) {
    return &chain->traits;
}

void dw_chain_calibrate(dw_chain *chain, const dw_calibration *calibration) {
    for (step *stage = chain->stages; stage < chain->stages + chain->count; stage++)
        if (stage->type->calibrate)
            stage->type->calibrate(stage->state, calibration);
}

unsigned dw_chain_restarts(const dw_chain *chain) {
    unsigned restarts = 0;
    for (const step *stage = chain->stages; stage < chain->stages + chain->count; stage++)
        restarts += stage->type->restarts ? stage->type->restarts(stage->state) : 0;
    return restarts;
}

void dw_chain_end_on_device(dw_chain *chain) {
    chain->ends_on_device = true;
}

dw_status dw_chain_take_carried(dw_chain *chain, dw_pool *pool, dw_image *image, dw_error *error) {
    return dw_residence_take(&chain->residence, chain->ends_on_device ? NULL : pool,
                             &chain->traits.carried, image, error);
}

/* An image on its way through the chain. */
typedef struct image_in_flight {
    dw_image *image;
    bool on_device;
} image_in_flight;

static dw_status move(dw_chain *chain, image_in_flight *way, bool to_device, bool read_once,
                      dw_error *error) {
    if (way->on_device == to_device)
        return DW_OK;
    way->on_device = to_device;
    return to_device ? dw_residence_upload(&chain->residence, way->image, read_once, error)
                     : dw_residence_download(&chain->residence, way->image, error);
}

static dw_status place(const dw_chain *chain, step *stage, dw_error *error) {
    dw_device *device = chain->residence.device;
    if (stage->placed)
        return DW_OK;
    stage->on_device = dw_device_place_stage(device, stage->type->syntax.name);
    dw_status status = DW_OK;
    if (stage->on_device)
        status = stage->on_device->create(device, stage->state, &stage->device_state, error);
    stage->placed = status == DW_OK;
    if (!stage->placed && stage->device_state) {
        stage->on_device->destroy(stage->device_state);
        stage->device_state = NULL;
    }
    return status;
}

static dw_status forward(step *stage, const dw_image *input, const dw_image *output,
                         dw_error *error) {
    const void *previous = stage->previous.pixels;
    if (stage->on_device)
        DW_TRY(
            stage->on_device->forward(stage->device_state, input, previous, output->pixels, error));
    else
        stage->type->forward(stage->state, input, previous, dw_buffer_data(output->buffer));
    dw_image_release(&stage->previous);
    stage->previous = dw_image_share(output);
    return DW_OK;
}

static dw_status inverse(const step *stage, const dw_image *input, const dw_image *output,
                         dw_error *error) {
    if (stage->on_device)
        return stage->on_device->inverse(stage->device_state, input->pixels, output->pixels, error);
    stage->type->inverse(stage->state, input->pixels, dw_buffer_data(output->buffer));
    return DW_OK;
}

/* Replaces the image with the stage's result, which stays where the stage ran. */
static dw_status run_stage(dw_chain *chain, step *stage, bool inverting, image_in_flight *way,
                           dw_error *error) {
    DW_TRY(place(chain, stage, error));
    const dw_device_stage_type *on_device = stage->on_device;
    DW_TRY(move(chain, way, on_device, on_device && on_device->reads_once, error));
    dw_pool *pool = inverting ? chain->picture_pool : stage->carried_pool;
    dw_image input = *way->image;
    dw_status status =
        dw_residence_take(&chain->residence, on_device ? NULL : pool,
                          inverting ? &chain->format : &stage->carried, way->image, error);
    dw_image_copy_times(way->image, &input);
    if (status == DW_OK)
        status = inverting ? inverse(stage, &input, way->image, error)
                           : forward(stage, &input, way->image, error);
    dw_image_release(&input);
    return status;
}

static dw_status run_all(dw_chain *chain, image_in_flight *way, dw_error *error) {
    for (step *stage = chain->stages; stage < chain->stages + chain->count; stage++) {
        DW_TRY(run_stage(chain, stage, false, way, error));
        if (stage->type->inverse && stage != chain->carrier)
            DW_TRY(run_stage(chain, stage, true, way, error));
    }
    return move(chain, way, chain->ends_on_device, false, error);
}

dw_status dw_chain_run(dw_chain *chain, const dw_image *input, dw_image *output, dw_error *error) {
    *output = dw_image_share(input);
    dw_status status = run_all(chain, &(image_in_flight){output}, error);
    if (status != DW_OK)
        dw_image_release(output);
    return status;
}

dw_status dw_chain_invert(dw_chain *chain, const dw_image *carried, dw_image *output,
                          dw_error *error) {
    *output = dw_image_share(carried);
    image_in_flight way = {output, chain->ends_on_device};
    dw_status status = chain->carrier ? run_stage(chain, chain->carrier, true, &way, error) : DW_OK;
    if (status == DW_OK)
        status = move(chain, &way, false, false, error);
    if (status != DW_OK)
        dw_image_release(output);
    return status;
}

/* Stages joined by commas, or "none". */
#pragma once

#include "common/base/buffer.h"
#include "common/filter/stage.h"

#define DW_MAX_STAGES 8

typedef struct dw_chain dw_chain;

/* Checks `text` and writes it with every option spelt out, so that equal chains compare equal. */
dw_status dw_chain_spell(const char *text, char *spelt, size_t capacity, dw_error *error);

/* Whether a stage has a carried form. Such a chain does not take YUYV. */
bool dw_chain_has_transform(const char *text);

/* What the chain would do to exact images of this format, without making it: `lossy` and `bound`.
 */
dw_status dw_chain_error(const char *text, const dw_format *format, dw_stage_traits *sum,
                         dw_error *error);

/* With `carry`, a last stage that has an inverse leaves its carried form for dw_chain_invert. */
dw_status dw_chain_create(const char *text, const dw_format *format, bool carry,
                          dw_workers *workers, dw_chain **chain, dw_error *error);
void dw_chain_destroy(dw_chain *chain);

/* The whole chain's: `carried` is the format of dw_chain_run's output. */
const dw_stage_traits *dw_chain_traits(const dw_chain *chain);

/* For a codec on the device (device.h): from now on the images that dw_chain_run writes, and that
 * dw_chain_invert takes, are there. */
void dw_chain_end_on_device(dw_chain *chain);

/* A new image for a decoder to fill and dw_chain_invert to take. On the host it is from `pool`. */
dw_status dw_chain_take_carried(dw_chain *chain, dw_pool *pool, dw_image *image, dw_error *error);

/* Each writes an image, with the input's times, that the caller releases. With nothing to do, that
 * is the input's own pixels. */
dw_status dw_chain_run(dw_chain *chain, const dw_image *input, dw_image *output, dw_error *error);
dw_status dw_chain_invert(dw_chain *chain, const dw_image *carried, dw_image *output,
                          dw_error *error);

/* As in dw_stage_type, for all the stages. Raw disparity is taken to be a typical Kinect's until
 * the chain is calibrated. */
void dw_chain_calibrate(dw_chain *chain, const dw_calibration *calibration);
unsigned dw_chain_restarts(const dw_chain *chain);

/* Turns a program's own images into frames, and describes the camera that they come from. */
#pragma once

#include "depthwire.h"

typedef struct dw_importer dw_importer;

dw_status dw_importer_create(const dw_sink_options *options, dw_importer **importer,
                             dw_error *error);
void dw_importer_destroy(dw_importer *importer);

/* The caller releases the frame. A wrong input changes nothing. */
dw_status dw_importer_take(dw_importer *importer, const dw_input_frame *input, dw_frame *frame,
                           dw_error *error);

/* Holds for the last frame taken. */
const dw_description *dw_importer_description(const dw_importer *importer);

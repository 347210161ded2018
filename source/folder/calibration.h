/* The units and calibration of a folder's images. */
#pragma once

#include "source/folder/layout.h"
#include "source/folder/metadata.h"

/* Takes a description that has the formats of the images, and puts in their units and calibration:
 * from camera.json, else from the metadata, else by the layout's convention.
 * `color` is the format of the folder's colour, even if that was not asked for. */
dw_status dw_folder_calibrate(const dw_folder_reader *reader, dw_folder_layout layout,
                              const dw_metadata *metadata, const dw_format *color,
                              dw_description *description, dw_error *error);

/* Puts in the lenses of one frame, where each has its own. `opened` is the calibration from above.
 */
void dw_folder_follow_lens(const dw_metadata *metadata, size_t frame, const dw_calibration *opened,
                           dw_calibration *calibration);

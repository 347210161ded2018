/* Telling what kind of folder this is, and reading all in it that is not pixels. */
#pragma once

#include "source/driver.h"
#include "source/folder/directory.h"
#include "source/folder/listing.h"

typedef enum dw_folder_layout { DW_LAYOUT_PLAIN, DW_LAYOUT_TUM, DW_LAYOUT_DUMP } dw_folder_layout;

/* Lists the images of all streams, with their times. */
dw_status dw_layout_list(const dw_directory *folder, const dw_source_options *options,
                         dw_folder_layout *layout, dw_listing *listing, dw_error *error);

/* Takes a description that has the formats of the images, and puts in their units and calibration:
 * from the options, else from the folder's own files, else by the layout's convention. `color` is
 * the format of the folder's colour, even if that was not asked for. */
dw_status dw_layout_describe(const dw_directory *folder, const dw_source_options *options,
                             dw_folder_layout layout, const dw_format *color,
                             dw_description *description, dw_error *error);

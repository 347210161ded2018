/* Telling what kind of folder this is, and listing its images. */
#pragma once

#include "source/driver.h"
#include "source/folder/directory.h"
#include "source/folder/listing.h"

typedef enum dw_folder_layout { DW_LAYOUT_PLAIN, DW_LAYOUT_TUM, DW_LAYOUT_DUMP } dw_folder_layout;

/* Lists the images of all streams, with their times. If they lie in the one subfolder that has any,
 * the reader's folder is opened anew on that. */
dw_status dw_layout_list(const dw_folder_reader *reader, dw_folder_layout *layout,
                         dw_listing *listing, dw_error *error);

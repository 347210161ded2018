/* A folder of images with no list: their names say what they are, and in what order. */
#pragma once

#include "source/driver.h"
#include "source/folder/directory.h"
#include "source/folder/listing.h"

/* Lists the one series of depth images, and the one of each other stream, in the folder and its
 * subfolders with names like depth and rgb. Other images are left out, with a remark. */
dw_status dw_plain_folder_list(const dw_folder_reader *reader, dw_listing *listing,
                               dw_error *error);

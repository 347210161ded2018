/* The folder that an export goes into, and what may be removed from it: only files that the
 * manifest proves an earlier export of this format wrote, and none that anybody is reading. */
#pragma once

#include "sink/export/format.h"

/* Fails if a file is in the way that `force` does not, or may not, remove. Changes nothing. */
dw_status dw_export_check_folder(dw_export *export, dw_error *error);

/* Fails if the source reads a file that would be removed. */
dw_status dw_export_check_source_kept(const dw_export *export, dw_source *source, dw_error *error);

/* Makes the folder, and removes the files of an earlier export so that the two cannot mix. */
dw_status dw_export_prepare_folder(dw_export *export, dw_error *error);

/* The text that lists a folder's images. Each parser takes a whole file, with any line ends, and
 * adds to the listing; its errors name the line. */
#pragma once

#include "source/folder/listing.h"

/* fakenect's INDEX.txt. */
dw_status dw_dump_index_parse(char *text, dw_listing *listing, dw_error *error);

/* A TUM list, with a time and a path on each line. Where a line has two of each, as in
 * associations.txt, pass DW_STREAM_COUNT: the paths then tell the streams apart. */
dw_status dw_tum_list_parse(char *text, dw_stream stream, dw_listing *listing, dw_error *error);
/* Once all lists are read: ICL-NUIM's count 0, 1, 2 ... where the times belong. */
void dw_tum_drop_false_times(dw_listing *listing);
/* The first entry whose time goes back, in a list whose names are in order; otherwise NULL. */
const dw_image_entry *dw_tum_find_step_back(const dw_listing *listing);

/* frames.csv gives the entries that are already listed their times and their partners. Another
 * program's file, or one that lacks an entry, gives DW_ERROR_UNSUPPORTED and changes nothing. */
dw_status dw_frame_table_parse(char *text, dw_listing *listing, dw_error *error);

/* What an image's path says about it, in a folder that has no list. */
#pragma once

#include "common/image/image.h"

/* The stream that a word such as "depth" or "rgb" in the text names; DW_STREAM_COUNT for none. */
dw_stream dw_name_label(const char *text);

/* Whether the file's name ends in the extension of an image. */
bool dw_name_is_image(const char *name);
/* Whether it is one that cannot hold depth. */
bool dw_name_is_picture(const char *name);

/* These go by the name alone. */
bool dw_name_is_calibration(const char *path);
bool dw_name_is_unreadable_depth(const char *path);
bool dw_name_is_video(const char *path);

/* An extended fnmatch pattern, in any letter case. */
bool dw_name_matches(const char *pattern, const char *name);

/* The last number in the file's name, or -1. */
double dw_name_number(const char *path);

/* Each writes at most as many bytes as the path has. */

/* What the images of one series share: "depth/Frame-12.PNG" gives "depth/frame-#". */
void dw_name_pattern(const char *path, char *pattern);
/* What the two images of one frame share: the numbers in the file's name ("12"), or else its words
 * without the label. */
void dw_name_key(const char *path, char *key);

/* Orders runs of digits by their value, so that 9 comes before 10 and 007 equals 7. */
int dw_name_compare(const char *a, const char *b);

/* The Unix time that a key holds, in seconds or their thousandths, millionths or billionths; 0 if
 * it is just a number. */
int64_t dw_name_unix_time_ns(const char *key);

/* That, or the time since the start in a name like Redwood's and SUN3D's "0000002-000000033516": a
 * count and microseconds. -1 for neither. */
int64_t dw_name_time_ns(const char *key);

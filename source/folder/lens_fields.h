/* A lens as bare numbers, or as the members of a JSON object, under the names that programs use. */
#pragma once

#include <jansson.h>

#include "common/geometry/calibration.h"
#include "source/folder/numbers.h"

/* Every number becomes a real. The caller releases the document. */
dw_status dw_json_load(const char *text, json_t **document, dw_error *error);

/* The first of the `names`, which are parted by blanks, that the object has in any letter case. */
json_t *dw_json_member(const json_t *object, const char *names);
/* Its number: 0 if there is no such member, and NaN if that is something else. */
double dw_json_number(const json_t *object, const char *names);
/* All the numbers in a value, however its lists are nested. */
dw_number_row dw_json_numbers(const json_t *value);

/* Each is false if there is no such thing. */

/* A camera matrix, or fx, fy, cx, cy and any of OpenCV's coefficients. */
bool dw_lens_from_numbers(const dw_number_row *row, dw_lens *lens);
bool dw_pinhole_from_json(const json_t *object, dw_intrinsics *pinhole);

/* An object that states none has none. */
dw_status dw_distortion_from_json(const json_t *object, dw_distortion *distortion, dw_error *error);

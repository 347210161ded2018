/* Reading what the kernel says of devices. */
#pragma once

#include <glob.h>

#include "tools/doctor/checks.h"

/* The first line of a file in `folder`; empty, or 0, if there is none. */
void doctor_read_attribute(const char *folder, const char *name, char *value, size_t capacity);
unsigned doctor_read_number(const char *folder, const char *name, int base);

/* The paths under the doctor's root that match. The caller calls globfree. */
void doctor_find_paths(const doctor *self, const char *pattern, glob_t *paths);

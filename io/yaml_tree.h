/* YAML as a JSON tree, so that one reader serves files of both kinds. */
#pragma once

#include <jansson.h>

#include "depthwire.h"

/* Reads the first document. Numbers become reals, aliases null and other scalars strings; tags are
 * ignored. The caller releases the tree. */
dw_status dw_yaml_load(const char *text, json_t **tree, dw_error *error);

/* `measure` for a rig: each camera's figures, and how close together the frames of its sets were.
 */
#pragma once

#include "depthwire.h"

dw_status measure_rig(const char *name, double pause_ms, bool as_json, dw_error *error);

/* The step from a decoded frame to the js_ calls of bridge.h that describe it. */
#pragma once

#include "client/viewer/scene/picture.h"

bool handover_wants_registered(void);

/* `maker` has just been given the frame. */
dw_status handover_frame(const dw_picture_maker *maker, const dw_frame *frame, dw_error *error);

/* Real units: what the command and the viewers need beyond the public header. */
#pragma once

#include "common/geometry/views.h"

/* As dw_geometry_create, but dw_geometry_millimetres will count 1 / `units_per_metre`, which is at
 * most 30000. A distance that does not fit in 16 bits becomes a hole. */
dw_status dw_geometry_create_in(const dw_description *description, uint32_t units_per_metre,
                                dw_geometry **geometry, dw_error *error);

/* Builds what dw_geometry_millimetres needs for a view, after which that cannot fail. */
dw_status dw_geometry_prepare(dw_geometry *geometry, dw_view view, dw_error *error);

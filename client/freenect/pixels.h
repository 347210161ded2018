/* The layouts that only libfreenect's modes need. Depth images are 640x480. */
#pragma once

#include "depthwire.h"

/* Copies depth, with `beyond` for each value from `limit` on. `out` may be `depth`. */
void dw_pixels_limit(const uint16_t *depth, uint16_t limit, uint16_t beyond, uint16_t *out);

/* Eleven bits a pixel, highest bit first, as they come over USB. */
void dw_pixels_pack11(const uint16_t *depth, uint8_t *packed);

/* The layouts that only libfreenect's modes need. Depth images are 640x480. */
#pragma once

#include "depthwire.h"

/* Copies depth, with `beyond` for each value from `limit` on. `out` may be `depth`. */
void dw_pixels_limit(const uint16_t *depth, uint16_t limit, uint16_t beyond, uint16_t *out);

/* Eleven bits a pixel, highest bit first, as they come over USB. */
void dw_pixels_pack11(const uint16_t *depth, uint8_t *packed);

/* The GRBG samples of an RGB image. For a Kinect's, they are the sensor's own. */
void dw_pixels_mosaic(const dw_image *rgb, uint8_t *bayer);

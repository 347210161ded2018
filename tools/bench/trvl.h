#pragma once

#include <stddef.h>
#include <stdint.h>

/* Temporal RVL (Jun and Bailenson, 2020) codes the differences between held frames. A held pixel
 * follows a reading that is beyond the threshold, and a hole that lasts two frames. */
void trvl_hold(const uint16_t *pixels, size_t count, unsigned threshold, uint16_t *held,
               uint8_t *hole_ages, int16_t *differences);

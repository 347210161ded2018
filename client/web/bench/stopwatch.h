/* Times the decoders in the same way natively and as WebAssembly. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Milliseconds a frame, from packets to pixels on one thread, in the best of many passes over a
 * short recording. Negative if it cannot be decoded. */
double stopwatch_decode_ms(const uint8_t *recording, size_t size);

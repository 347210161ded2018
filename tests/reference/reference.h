/* A plain decoder for the native codec, written to read like its specification in proto/. It shares
 * no code with the product, is slow, and serves one thread. Tests hold the vector kernels to it. */
#pragma once

#include "depthwire.h"

typedef struct reference reference;

reference *reference_create(const dw_format *format);
void reference_destroy(reference *decoder);

/* The image, valid until the next call. NULL if the packet is damaged, or does something that no
 * encoder does and that leaves the image unspecified; the next packet must then be a key. */
const uint8_t *reference_decode(reference *decoder, const uint8_t *packet, size_t size, bool key);

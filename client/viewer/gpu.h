/* The dw_gpu_ calls of scene/shell.h, on OpenGL ES 3. Every call needs the current context. */
#pragma once

#include "client/viewer/scene/shell.h"

/* The unit after those of the scene. */
#define DW_GPU_SPARE_UNIT DW_TEXTURE_COUNT

void dw_gpu_init(void);

/* Makes a texture and leaves it bound to the active unit. */
unsigned dw_gpu_texture(bool smooth);

/* Fails if a shader has failed to compile or link. */
dw_status dw_gpu_check(dw_error *error);

/* The window's pixels as RGB, top row first; NULL when out of memory. The caller frees them. */
uint8_t *dw_gpu_read_window(unsigned width, unsigned height);

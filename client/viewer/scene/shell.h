/* What the scene needs from the program around it. The native viewer defines these in C, and the
 * page in JavaScript. */
#pragma once

#include "proto/control.h"

/* ---- Text ---- */

/* In window units, for a font of `size` units. */
float dw_shell_text_width(const char *text, float size, bool bold);

/* ---- The cameras' sources ---- */

void dw_shell_choose(unsigned camera, const dw_stored_choice *choice);
void dw_shell_tilt(unsigned camera, double degrees);
/* Only for a source that seeks. The frame that is sought comes even while paused. */
void dw_shell_pause(unsigned camera, bool paused);
void dw_shell_seek(unsigned camera, uint64_t index);

/* ---- Files ---- */

/* Saves what has just been drawn, under a name that starts with `stem`. */
void dw_shell_save_png(const char *stem);
void dw_shell_save_ply(const char *stem, const void *bytes, size_t size);

/* ---- The GPU ---- */

typedef enum dw_gpu_mode {
    DW_GPU_POINTS,  /* with a depth test */
    DW_GPU_SURFACE, /* triangles, with a depth test */
    DW_GPU_OVERLAY  /* triangles, blended by premultiplied alpha */
} dw_gpu_mode;

/* Each is on the texture unit of its number. */
typedef enum dw_texture {
    DW_TEXTURE_DEPTH, /* `depth_image`: one uint16_t a pixel */
    DW_TEXTURE_COLOR, /* `color_image`: RGB */
    DW_TEXTURE_GRAY,  /* `gray_image`: one byte, of the other stream that is on show */
    DW_TEXTURE_RAYS,  /* `ray_image`: the floats of a dw_rays */
    DW_TEXTURE_COUNT
} dw_texture;

/* A program of prelude + vertex and prelude + fragment. Its samplers read the textures, and its
 * only uniform block gets the `uniforms` of a draw. */
unsigned dw_gpu_program(const char *prelude, const char *vertex, const char *fragment);

/* Each camera has textures of its own. Uploads, downloads and draws use those last selected. */
void dw_gpu_select(unsigned camera);

void dw_gpu_upload(dw_texture texture, unsigned width, unsigned height, const void *pixels);
void dw_gpu_download_color(unsigned width, unsigned height, uint8_t *rgba);

void dw_gpu_clear(float red, float green, float blue);
/* There are no vertex attributes: shaders work from gl_VertexID. */
void dw_gpu_draw(unsigned program, dw_gpu_mode mode, unsigned vertices, const void *uniforms,
                 size_t size);

/* The options of jpeg and vp8, apart from their libraries: a browser decodes both by itself. */
#pragma once

#include "common/base/options.h"

enum { DW_JPEG_QUALITY, DW_JPEG_CHROMA };

#define DW_JPEG_SYNTAX                                                                             \
    {                                                                                              \
        "jpeg", "lossy colour, each image by itself", {                                            \
            {"quality", "higher is larger and better", 75, 1, 100},                                \
                {"chroma", "420 halves the colour's resolution; 444 keeps it",                     \
                 .choices = (const char *const[]){"420", "444", NULL}},                            \
        }                                                                                          \
    }

#define DW_VP8_DEFAULT_BITS_PER_PIXEL 0.17
#define DW_VP8_DEFAULT_SPEED 10

enum { DW_VP8_BITRATE, DW_VP8_QUALITY, DW_VP8_SPEED };

#define DW_VP8_SYNTAX                                                                              \
    {                                                                                              \
        "vp8", "lossy colour video, for slow links", {                                             \
            {"bitrate", "kbit/s to aim for; 0 is 0.17 bits a pixel", 0, 0, 1e6},                   \
                {"quality", "no bits are spent to do better than this", 95, 1, 100},               \
                {"speed", "higher is faster and worse", DW_VP8_DEFAULT_SPEED, 1, 16},              \
        }                                                                                          \
    }

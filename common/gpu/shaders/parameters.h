/* What the host tells each shader. This is both C and GLSL, which lay these out alike. */
#ifndef DW_SHADER_PARAMETERS_H
#define DW_SHADER_PARAMETERS_H

#ifdef VULKAN
#define DW_SHARED_STRUCT(name) struct name
#else
#define DW_SHARED_STRUCT(name)                                                                     \
    typedef struct name name;                                                                      \
    struct name
#endif

/* The invocations in a group: the most that a Raspberry Pi allows. Shaders with one invocation for
 * each pixel have groups of this width and height. */
#define DW_GPU_GROUP 256
#define DW_GPU_GROUP_WIDTH 64
#define DW_GPU_GROUP_HEIGHT 4

/* ---- Wavelets ---- */

#define DW_GPU_WAVELET_WEIGHTS 18

/* The strips of one group. */
#define DW_GPU_STRIPS_ACROSS 64
#define DW_GPU_STRIPS_DOWN 2

DW_SHARED_STRUCT(dw_wavelet_parameters) {
    int width, height;      /* of the level's samples */
    int stride, low_stride; /* of the details, and of the approximation */
    int rows;               /* of a strip: an even number */
    float gains[4];
    float weights[DW_GPU_WAVELET_WEIGHTS];
};

    /* ---- The dwt stage ---- */

#define DW_PASS_TO_PLANES 0
#define DW_PASS_FROM_PLANES 1
#define DW_PASS_FIND_SURFACES 2
#define DW_PASS_FILL_TILES 3
#define DW_PASS_PATCH 4
#define DW_PASS_MARK_HOLES 5

DW_SHARED_STRUCT(dw_color_parameters) {
    int width, height; /* of a plane */
};

DW_SHARED_STRUCT(dw_depth_parameters) {
    int width, height, hole;
    float knee, growth, tolerance; /* as in dw_depth_scale */
    int has_previous;
    int patches, holes, hole_stride, end; /* in the carried form, in words */
};

DW_SHARED_STRUCT(dw_quantiser_parameters) {
    int width, height, levels;
    int grid_width, grid_height, grid_start; /* in words */
    int has_previous;
    float thresholds[8]; /* of each level's details, in steps */
};

    /* ---- The median ---- */

#define DW_SAMPLES_BYTES 0
#define DW_SAMPLES_DISPARITY 1
#define DW_SAMPLES_METRIC 2

DW_SHARED_STRUCT(dw_median_parameters) {
    int size, slice_size; /* in bytes */
    int radius, hole;
    float growth, cap; /* as in dw_dead_band */
};

    /* ---- rle ---- */

#define DW_PASS_MARK 0
#define DW_PASS_COUNT 1
#define DW_PASS_WRITE_MARKS 2
#define DW_PASS_WRITE_VALUES 3
#define DW_PASS_SEND 4

#define DW_PASS_READ_MARKS 0
#define DW_PASS_READ_VALUES 1

/* A slice's marks have at most this many levels. */
#define DW_RLE_LEVELS 6

DW_SHARED_STRUCT(dw_rle_parameters) {
    int pixels, slice_pixels, slices;
    int mark_words; /* the room for every level of one plane's marks */
    int has_previous;
};

/* What one pass leaves for the next about one channel of one slice. */
DW_SHARED_STRUCT(dw_rle_plane) {
    int runs[DW_RLE_LEVELS];
    int size;   /* in bytes, when it is coded */
    int start;  /* of its values in the packet, or of the slice if that is stored; -1 if damaged */
    int stored; /* whether the slice is kept as it is */
};

#endif

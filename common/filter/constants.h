/* Numbers that the CPU's kernels and the GPU's shaders share. This is both C and GLSL. */
#ifndef DW_FILTER_CONSTANTS_H
#define DW_FILTER_CONSTANTS_H

/* Adding this to a float below 2^22 rounds it to the nearest integer, ties to even, and leaves that
 * integer in the low bits. */
#define DW_ROUNDER 12582912.0F

/* One step of a pixel is this much in floats, which keeps a reversible wavelet's rounding small. */
#define DW_SAMPLE_UNIT 16.0F

/* A coefficient keeps its last word while it stays within this many steps of it, so that noise
 * does not make a still scene's words flicker. */
#define DW_QUANTISER_HOLD 0.9F
#define DW_QUANTISER_MAX_STEPS 32767

/* A transform follows one surface in each tile of this side. Readings of a tile that are more than
 * so many steps apart are on different surfaces. */
#define DW_SURFACE_TILE 8
#define DW_SURFACE_STEPS 16

#define DW_MAX_DISPARITY 2047

/* Counted in steps, metric depth nears twice the knee. It is kept this far short of it. */
#define DW_HORIZON_MARGIN 0.0009765625F

/* The median's cap is in hundredths, and up to this band a float's error is less than half of one.
 */
#define DW_WIDEST_BAND 16383.0F
#define DW_HALF_A_HUNDREDTH 0.005F

/* The bytes that share one offset into the median's pattern of noise. */
#define DW_NOISE_BLOCK_BYTES 4096

#endif

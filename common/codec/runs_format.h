/* The shape of run-length coded data (runs.h). This is both C and GLSL. */
#ifndef DW_RUNS_FORMAT_H
#define DW_RUNS_FORMAT_H

/* Marks of up to this many bytes are written as they are. */
#define DW_RUNS_PLAIN_MARKS 8

#endif

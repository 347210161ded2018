/* depthwire._native: the public header as Python functions. Options, locks and NumPy are the
 * business of the Python layer, and depthwire/_native.pyi gives each signature. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "depthwire.h"

#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *saved_ = PyEval_SaveThread();                                               \
        statement;                                                                                 \
        PyEval_RestoreThread(saved_);                                                              \
    } while (0)

/* The fields of a dw_format, for Py_BuildValue. */
#define FORMAT_CODES "(iIIIHd)"
#define FORMAT_VALUES(f)                                                                           \
    (f).pixel, (f).width, (f).height, (f).units_per_metre, (f).hole, (f).metres_per_unit

extern PyMethodDef source_functions[], array_functions[];

/* Raises the exception for the error's status, and returns NULL. */
PyObject *raise_error(const dw_error *error);

/* Text from a file or a server, which need not be valid UTF-8. */
PyObject *untrusted_text(const char *text);

/* The twelve numbers of a pose, rotation first; None for one that is not known. */
PyObject *pose_numbers(const dw_pose *pose);

/* A Pixels object holds one reference to an image, and lends it out as a read-only buffer. */
extern PyTypeObject pixels_type;
/* Takes over the caller's reference, even when it fails. */
PyObject *pixels_adopt(dw_image *image);
const dw_image *pixels_image(PyObject *pixels);

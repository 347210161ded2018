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

extern PyMethodDef reader_functions[], source_functions[], sink_functions[], array_functions[];

/* An open source or rig. */
typedef struct reader {
    dw_source *source;
    dw_rig *rig;
    bool reports; /* a notice ends the read, since the next frame may be long in coming */
    pid_t owner;
    PyObject *notices;          /* a list that the Python layer empties */
    dw_description described[]; /* what that layer was last told of each camera */
} reader;

/* A converter from its capsule. */
int to_reader(PyObject *capsule, reader **self);

/* A tuple of what `make` gives for each index. */
PyObject *tuple_of(unsigned count, PyObject *(*make)(void *context, unsigned index), void *context);

/* Raises the exception for the error's status, and returns NULL. */
PyObject *raise_error(const dw_error *error);

/* Text from a file or a server, which need not be valid UTF-8. */
PyObject *untrusted_text(const char *text);

/* An on_notice that adds to the list `notices`, from any thread. It runs no Python code, which
 * could swallow a KeyboardInterrupt. */
void append_notice(void *notices, dw_notice notice, const char *message);

/* A converter from a list of "name=value". The strings are the list's own. */
#define MAX_NAMED 128
int to_named(PyObject *list, const char **named);

/* From a bytes object of just that size; None copies nothing. False with an exception raised. */
bool copy_bytes(PyObject *bytes, void *to, size_t size);

/* The twelve numbers of a pose, rotation first; None for one that is not known. */
PyObject *pose_numbers(const dw_pose *pose);

/* The tuples _Description and _Frame. The second takes over the frame's images, and says whether
 * `description` differs from the dw_description that Python was last told of. */
PyObject *description_fields(const dw_description *now);
PyObject *frame_fields(dw_frame *frame, const void *description, const void *described);

/* A Pixels object holds one reference to an image, and lends it out as a read-only buffer. */
extern PyTypeObject pixels_type;
/* Takes over the caller's reference and empties the image, even when it fails. */
PyObject *pixels_adopt(dw_image *image);
const dw_image *pixels_image(PyObject *pixels);

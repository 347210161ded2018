/* What only a single source can do: seeking, choosing a pipeline, and the motor. */
#include "client/python/native/module.h"

#include "source/place.h"
#include "source/source.h"

static int to_source(PyObject *capsule, reader **self) {
    return to_reader(capsule, self) &&
           ((*self)->source || PyErr_Format(PyExc_TypeError, "a rig is not a source"));
}

static int to_choice(PyObject *tuple, dw_choice *choice) {
    *choice = (dw_choice){0};
    const char **filters = choice->filters, **codecs = choice->codecs;
    return PyArg_ParseTuple(tuple, "zzzzzzzzz", &choice->profile, filters, filters + 1, filters + 2,
                            filters + 3, codecs, codecs + 1, codecs + 2, codecs + 3);
}
_Static_assert(DW_STREAM_COUNT == 4, "to_choice lists every stream");

static PyObject *source_tell(PyObject *Py_UNUSED(module), PyObject *capsule) {
    reader *self;
    if (!to_source(capsule, &self))
        return NULL;
    return PyLong_FromUnsignedLongLong(dw_source_tell(self->source));
}

static PyObject *source_is_path(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    return PyArg_ParseTuple(args, "y", &name) ? PyBool_FromLong(dw_source_name_is_path(name))
                                              : NULL;
}

static PyObject *source_place(PyObject *Py_UNUSED(module), PyObject *capsule) {
    reader *self;
    if (!to_source(capsule, &self))
        return NULL;
    dw_reading_place place;
    dw_source_get_place(self->source, &place);
    return PyBytes_FromStringAndSize((const char *)&place, sizeof place);
}

static int to_place(PyObject *bytes, dw_reading_place *place) {
    *place = (dw_reading_place){0};
    return copy_bytes(bytes, place, sizeof *place);
}

static PyObject *source_skim(PyObject *Py_UNUSED(module), PyObject *capsule) {
    reader *self;
    if (!to_source(capsule, &self))
        return NULL;
    uint64_t index;
    dw_error error;
    dw_status status;
    self->reports = false;
    WITHOUT_GIL(status = dw_source_skim(self->source, &index, &error));
    if (status == DW_END)
        Py_RETURN_NONE;
    return status == DW_OK ? PyLong_FromUnsignedLongLong(index) : raise_error(&error);
}

/* Defines source_NAME(source, value): it parses `value` by the codes that follow, and calls
 * dw_source_NAME with `argument`. */
#define CONTROL(name, type, argument, codes, ...)                                                  \
    static PyObject *source_##name(PyObject *Py_UNUSED(module), PyObject *args) {                  \
        reader *self;                                                                              \
        type value;                                                                                \
        if (!PyArg_ParseTuple(args, "O&" codes, to_source, &self, __VA_ARGS__))                    \
            return NULL;                                                                           \
        dw_error error;                                                                            \
        dw_status status;                                                                          \
        WITHOUT_GIL(status = dw_source_##name(self->source, argument, &error));                    \
        return status == DW_OK ? Py_NewRef(Py_None) : raise_error(&error);                         \
    }
CONTROL(seek, long long, value, "L", &value)
CONTROL(seek_time, double, value, "d", &value)
CONTROL(choose, dw_choice, &value, "O&", to_choice, &value)
CONTROL(resume, dw_reading_place, &value, "O&", to_place, &value)
CONTROL(tilt, double, value, "d", &value)
CONTROL(led, int, value, "i", &value)

PyMethodDef source_functions[] = {
    {"tell", source_tell, METH_O},
    {"seek", source_seek, METH_VARARGS},
    {"seek_time", source_seek_time, METH_VARARGS},
    {"choose", source_choose, METH_VARARGS},
    {"tilt", source_tilt, METH_VARARGS},
    {"led", source_led, METH_VARARGS},
    {"is_path", source_is_path, METH_VARARGS},
    {"place", source_place, METH_O},
    {"resume", source_resume, METH_VARARGS},
    {"skim", source_skim, METH_O},
    {NULL},
};

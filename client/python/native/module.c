#include "client/python/native/module.h"

PyObject *untrusted_text(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

PyObject *raise_error(const dw_error *error) {
    PyObject *errors = PyImport_ImportModule("depthwire.errors");
    if (!errors)
        return NULL;
    PyObject *exception = PyObject_CallMethod(errors, "from_status", "iN", error->status,
                                              untrusted_text(error->message));
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_DECREF(errors);
    return NULL;
}

PyObject *tuple_of(unsigned count, PyObject *(*make)(void *context, unsigned index),
                   void *context) {
    PyObject *tuple = PyTuple_New(count);
    for (unsigned i = 0; tuple && i < count; i++) {
        PyObject *item = make(context, i);
        if (item)
            PyTuple_SET_ITEM(tuple, i, item);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

int to_named(PyObject *list, const char **named) {
    if (!PyList_Check(list) || PyList_Size(list) > MAX_NAMED) {
        PyErr_SetString(PyExc_TypeError, "too many options");
        return false;
    }
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++)
        if (!PyArg_Parse(PyList_GetItem(list, i), "s", &named[i]))
            return false;
    return true;
}

void append_notice(void *notices, dw_notice notice, const char *message) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *item = Py_BuildValue("iN", notice, untrusted_text(message));
    if (!item || PyList_Append(notices, item) < 0)
        PyErr_WriteUnraisable(NULL);
    Py_XDECREF(item);
    PyGILState_Release(state);
}

bool copy_bytes(PyObject *bytes, void *to, size_t size) {
    if (bytes == Py_None)
        return true;
    if (!PyBytes_Check(bytes) || (size_t)PyBytes_GET_SIZE(bytes) != size)
        return PyErr_Format(PyExc_ValueError, "expected %zu bytes", size);
    memcpy(to, PyBytes_AS_STRING(bytes), size);
    return true;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "depthwire._native", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddType(module, &pixels_type) < 0 ||
                   PyModule_AddFunctions(module, source_functions) < 0 ||
                   PyModule_AddFunctions(module, reader_functions) < 0 ||
                   PyModule_AddFunctions(module, sink_functions) < 0 ||
                   PyModule_AddFunctions(module, array_functions) < 0 ||
                   PyModule_AddStringConstant(module, "version", dw_version()) < 0))
        Py_CLEAR(module);
    return module;
}

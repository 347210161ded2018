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

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "depthwire._native", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddType(module, &pixels_type) < 0 ||
                   PyModule_AddFunctions(module, source_functions) < 0 ||
                   PyModule_AddFunctions(module, array_functions) < 0 ||
                   PyModule_AddStringConstant(module, "version", dw_version()) < 0))
        Py_CLEAR(module);
    return module;
}

/* Work on single images: real units, and the codec. Results that are not the library's own images
 * go into arrays that the Python layer has made with the right shape. */
#include "client/python/native/module.h"

/* Defines how a dw_NAME lives in a capsule: wrap_NAME, and the argument converter to_NAME. */
#define CAPSULE(name)                                                                              \
    static int to_##name(PyObject *capsule, dw_##name **object) {                                  \
        *object = PyCapsule_GetPointer(capsule, "depthwire." #name);                               \
        return *object != NULL;                                                                    \
    }                                                                                              \
    static void destroy_##name(PyObject *capsule) {                                                \
        dw_##name##_destroy(PyCapsule_GetPointer(capsule, "depthwire." #name));                    \
    }                                                                                              \
    static PyObject *wrap_##name(dw_##name *object) {                                              \
        PyObject *capsule = PyCapsule_New(object, "depthwire." #name, destroy_##name);             \
        if (!capsule)                                                                              \
            dw_##name##_destroy(object);                                                           \
        return capsule;                                                                            \
    }
CAPSULE(geometry)
CAPSULE(packer)
CAPSULE(unpacker)

static PyObject *geometry_create(PyObject *Py_UNUSED(module), PyObject *bytes) {
    dw_description description = {0};
    if (!copy_bytes(bytes, &description, sizeof description))
        return NULL;
    dw_geometry *geometry;
    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = dw_geometry_create(&description, &geometry, &error));
    return status == DW_OK ? wrap_geometry(geometry) : raise_error(&error);
}

PyObject *pose_numbers(const dw_pose *pose) {
    if (!pose->known)
        Py_RETURN_NONE;
    const double(*r)[3] = pose->rotation, *t = pose->translation;
    return Py_BuildValue("dddddddddddd", r[0][0], r[0][1], r[0][2], r[1][0], r[1][1], r[1][2],
                         r[2][0], r[2][1], r[2][2], t[0], t[1], t[2]);
}

static int from_pose_numbers(PyObject *numbers, dw_pose *pose) {
    double(*r)[3] = pose->rotation, *t = pose->translation;
    pose->known = numbers != Py_None;
    return !pose->known ||
           PyArg_ParseTuple(numbers, "dddddddddddd", &r[0][0], &r[0][1], &r[0][2], &r[1][0],
                            &r[1][1], &r[1][2], &r[2][0], &r[2][1], &r[2][2], &t[0], &t[1], &t[2]);
}

/* For the calls that give no message. */
static dw_status explain(const dw_geometry *geometry, dw_view view, dw_status status,
                         dw_error *error) {
    if (status == DW_OK || dw_geometry_check_view(geometry, view, error) != DW_OK)
        return status;
    error->status = status;
    snprintf(error->message, sizeof error->message, "%s",
             status == DW_ERROR_MEMORY ? "out of memory"
                                       : "the source does not state its depth lens");
    return status;
}

/* Defines geometry_NAME(geometry, pixels, which, out, pose). `which` is a view or a stream. */
#define CONVERSION(name, call)                                                                     \
    static PyObject *geometry_##name(PyObject *Py_UNUSED(module), PyObject *args) {                \
        dw_geometry *geometry;                                                                     \
        PyObject *image;                                                                           \
        int which;                                                                                 \
        Py_buffer out;                                                                             \
        dw_pose pose;                                                                              \
        if (!PyArg_ParseTuple(args, "O&O!iw*O&", to_geometry, &geometry, &pixels_type, &image,     \
                              &which, &out, from_pose_numbers, &pose))                             \
            return NULL;                                                                           \
        const uint16_t *depth = pixels_image(image)->pixels;                                       \
        dw_error error;                                                                            \
        dw_status status;                                                                          \
        WITHOUT_GIL(status = (call));                                                              \
        PyBuffer_Release(&out);                                                                    \
        return status == DW_OK ? Py_NewRef(Py_None) : raise_error(&error);                         \
    }
#define VIEW_CONVERSION(name)                                                                      \
    CONVERSION(name, explain(geometry, which, dw_geometry_##name(geometry, depth, which, out.buf), \
                             &error))
VIEW_CONVERSION(millimetres)
VIEW_CONVERSION(metres)
VIEW_CONVERSION(points)
CONVERSION(world_points, dw_geometry_world_points(geometry, depth, which, &pose, out.buf, &error))
CONVERSION(project, dw_geometry_project(geometry, depth, which, out.buf, &error))

static PyObject *to_rgb(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *color;
    Py_buffer out;
    if (!PyArg_ParseTuple(args, "O!w*", &pixels_type, &color, &out))
        return NULL;
    WITHOUT_GIL(dw_image_to_rgb(pixels_image(color), out.buf));
    PyBuffer_Release(&out);
    Py_RETURN_NONE;
}

static PyObject *packer_create(PyObject *Py_UNUSED(module), PyObject *args) {
    dw_format format = {0};
    const char *filter, *codec;
    unsigned threads;
    if (!PyArg_ParseTuple(args, FORMAT_CODES "zzI", &format.pixel, &format.width, &format.height,
                          &format.units_per_metre, &format.hole, &format.metres_per_unit, &filter,
                          &codec, &threads))
        return NULL;
    dw_packer *packer;
    dw_error error;
    if (format.metres_per_unit != 0 && format.units_per_metre == 0 &&
        dw_format_set_unit(&format, format.metres_per_unit, &error) != DW_OK)
        return raise_error(&error);
    dw_status status;
    WITHOUT_GIL(status = dw_packer_create(&format, filter, codec, threads, &packer, &error));
    return status == DW_OK ? wrap_packer(packer) : raise_error(&error);
}

static PyObject *pack(PyObject *Py_UNUSED(module), PyObject *args) {
    dw_packer *packer;
    Py_buffer pixels;
    int key;
    if (!PyArg_ParseTuple(args, "O&y*p", to_packer, &packer, &pixels, &key))
        return NULL;
    const void *bytes;
    size_t size;
    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = dw_pack(packer, pixels.buf, key, &bytes, &size, &error));
    PyBuffer_Release(&pixels);
    return status == DW_OK ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size)
                           : raise_error(&error);
}

static PyObject *unpacker_create(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned threads;
    if (!PyArg_ParseTuple(args, "I", &threads))
        return NULL;
    dw_unpacker *unpacker;
    dw_error error;
    if (dw_unpacker_create(threads, &unpacker, &error) != DW_OK)
        return raise_error(&error);
    return wrap_unpacker(unpacker);
}

static PyObject *unpack(PyObject *Py_UNUSED(module), PyObject *args) {
    dw_unpacker *unpacker;
    Py_buffer bytes;
    if (!PyArg_ParseTuple(args, "O&y*", to_unpacker, &unpacker, &bytes))
        return NULL;
    dw_image image;
    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = dw_unpack(unpacker, bytes.buf, (size_t)bytes.len, &image, &error));
    PyBuffer_Release(&bytes);
    if (status != DW_OK)
        return raise_error(&error);
    dw_format format = image.format;
    return Py_BuildValue("N" FORMAT_CODES, pixels_adopt(&image), FORMAT_VALUES(format));
}

PyMethodDef array_functions[] = {
    {"geometry", geometry_create, METH_O},
    {"millimetres", geometry_millimetres, METH_VARARGS},
    {"metres", geometry_metres, METH_VARARGS},
    {"points", geometry_points, METH_VARARGS},
    {"world_points", geometry_world_points, METH_VARARGS},
    {"project", geometry_project, METH_VARARGS},
    {"to_rgb", to_rgb, METH_VARARGS},
    {"packer", packer_create, METH_VARARGS},
    {"pack", pack, METH_VARARGS},
    {"unpacker", unpacker_create, METH_VARARGS},
    {"unpack", unpack, METH_VARARGS},
    {NULL},
};

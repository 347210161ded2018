#include "client/python/native/module.h"

#include "common/image/image.h"

typedef struct pixels_object {
    PyObject base;
    dw_image image;
    Py_ssize_t shape[3], strides[3];
} pixels_object;

static int lend_buffer(PyObject *object, Py_buffer *view, int flags) {
    pixels_object *self = (pixels_object *)object;
    const dw_format *format = &self->image.format;
    /* Read-only, because a decoder predicts the next image from these very bytes. */
    if (PyBuffer_FillInfo(view, object, (void *)self->image.pixels,
                          (Py_ssize_t)dw_format_size(format), true, flags) < 0)
        return -1;
    if ((flags & PyBUF_RECORDS_RO) == PyBUF_RECORDS_RO) {
        view->format = dw_pixel_is_depth(format->pixel) ? "H" : "B";
        view->itemsize = dw_pixel_is_depth(format->pixel) ? 2 : 1;
        view->ndim = format->pixel == DW_PIXEL_RGB || format->pixel == DW_PIXEL_YUYV ? 3 : 2;
        view->shape = self->shape;
        view->strides = self->strides;
    }
    return 0;
}

static void release(PyObject *object) {
    dw_image_release(&((pixels_object *)object)->image);
    PyObject_Free(object);
}

/* Pixels(format, bytes), which is how a pickle holds one. */
static PyObject *from_bytes(PyTypeObject *Py_UNUSED(type), PyObject *args,
                            PyObject *Py_UNUSED(keywords)) {
    dw_format format = {0};
    PyObject *bytes;
    if (!PyArg_ParseTuple(args, FORMAT_CODES "S", &format.pixel, &format.width, &format.height,
                          &format.units_per_metre, &format.hole, &format.metres_per_unit, &bytes))
        return NULL;
    size_t size = (size_t)PyBytes_GET_SIZE(bytes);
    if (!size || size != dw_format_size(&format))
        return PyErr_Format(PyExc_ValueError, "%zu bytes are not an image of that format", size);
    dw_image image = {0};
    dw_pool *pool = dw_pool_create();
    void *pixels = pool ? dw_image_take(&image, pool, &format) : NULL;
    dw_pool_destroy(pool);
    if (!pixels)
        return PyErr_NoMemory();
    memcpy(pixels, PyBytes_AS_STRING(bytes), size);
    return pixels_adopt(&image);
}

static PyObject *reduce(PyObject *object, PyObject *Py_UNUSED(args)) {
    const dw_image *image = pixels_image(object);
    return Py_BuildValue("O(" FORMAT_CODES "y#)", Py_TYPE(object), FORMAT_VALUES(image->format),
                         image->pixels, (Py_ssize_t)dw_format_size(&image->format));
}

PyTypeObject pixels_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL)},
    .tp_name = "depthwire._native.Pixels",
    .tp_basicsize = sizeof(pixels_object),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = from_bytes,
    .tp_methods = (PyMethodDef[]){{"__reduce__", reduce, METH_NOARGS}, {NULL}},
    .tp_dealloc = release,
    .tp_as_buffer = &(PyBufferProcs){.bf_getbuffer = lend_buffer},
};

PyObject *pixels_adopt(dw_image *image) {
    pixels_object *self = PyObject_New(pixels_object, &pixels_type);
    if (!self) {
        dw_image_release(image);
        return NULL;
    }
    const dw_format *format = &image->format;
    Py_ssize_t row = (Py_ssize_t)(dw_format_size(format) / format->height);
    *self = (pixels_object){
        .base = self->base,
        .image = *image,
        .shape = {format->height, format->width, row / format->width},
        .strides = {row, row / format->width, 1},
    };
    *image = (dw_image){0};
    return &self->base;
}

const dw_image *pixels_image(PyObject *pixels) {
    return &((pixels_object *)pixels)->image;
}

#include "client/python/native/module.h"

#include "common/geometry/pose.h"

#define SINK "depthwire.sink"

typedef struct open_sink {
    dw_sink *sink; /* NULL once it is closed */
    PyObject *notices;
} open_sink;

/* The Python layer closes the sink. A forked child does not, since the output is its parent's. */
static void release_sink(PyObject *capsule) {
    open_sink *self = PyCapsule_GetPointer(capsule, SINK);
    if (!self->sink)
        Py_DECREF(self->notices);
    free(self);
}

static int to_sink(PyObject *capsule, open_sink **self) {
    *self = PyCapsule_GetPointer(capsule, SINK);
    if (*self && !(*self)->sink)
        raise_error(&(dw_error){DW_ERROR_USAGE, "the sink is closed"});
    return *self && (*self)->sink;
}

/* ---- The camera ---- */

/* None leaves the pose as it is. */
static int to_pose(PyObject *bytes, dw_pose *pose) {
    double matrix[16];
    dw_error error;
    if (bytes == Py_None)
        return true;
    if (!copy_bytes(bytes, matrix, sizeof matrix))
        return false;
    return dw_pose_from_matrix(matrix, pose, &error) == DW_OK || raise_error(&error);
}

/* Each item that is None leaves that part as it is. */
static bool state_stream(PyObject *items, dw_description *camera, dw_stream stream) {
    dw_calibration *calibration = &camera->calibration;
    dw_format *format = &camera->streams[stream].format;
    dw_distortion *distortion = &calibration->distortions[stream];
    PyObject *intrinsics, *coefficients, *pose;
    int model;
    if (!PyArg_ParseTuple(items, "(iII)OiOO", &format->pixel, &format->width, &format->height,
                          &intrinsics, &model, &coefficients, &pose))
        return false;
    if (intrinsics != Py_None)
        calibration->origins[stream] = DW_CALIBRATION_OPTIONS;
    if (coefficients != Py_None)
        distortion->model = model;
    if (pose != Py_None)
        calibration->pose_origin = DW_CALIBRATION_OPTIONS;
    return copy_bytes(intrinsics, &calibration->intrinsics[stream], sizeof(dw_intrinsics)) &&
           copy_bytes(coefficients, distortion->coefficients, sizeof distortion->coefficients) &&
           to_pose(pose, &calibration->poses[stream]);
}

static int to_camera(PyObject *items, dw_description *camera) {
    PyObject *base, *streams;
    const char *name;
    double frame_rate;
    int registered;
    if (!PyArg_ParseTuple(items, "OzdpO!", &base, &name, &frame_rate, &registered, &PyList_Type,
                          &streams) ||
        !copy_bytes(base, camera, sizeof *camera))
        return false;
    if (name)
        snprintf(camera->name, sizeof camera->name, "%s", name);
    if (frame_rate != 0) {
        camera->frame_rate = frame_rate;
        camera->rate_assumed = false;
    }
    if (registered) {
        camera->calibration.registered = true;
        camera->calibration.pose_origin = DW_CALIBRATION_OPTIONS;
    }
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        PyObject *item = PyList_GetItem(streams, stream);
        if (!item || !state_stream(item, camera, stream))
            return false;
    }
    return true;
}

/* ---- Opening and closing ---- */

static PyObject *sink_open(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name, *named[MAX_NAMED + 1] = {0};
    dw_description camera = {0};
    dw_sink_options options = {.camera = &camera, .named = named, .on_notice = append_notice};
    if (!PyArg_ParseTuple(args, "yO&O&O!", &name, to_camera, &camera, to_named, named, &PyList_Type,
                          &options.user))
        return NULL;
    open_sink *self = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(self, SINK, release_sink);
    if (!capsule) {
        free(self);
        return NULL;
    }
    self->notices = Py_NewRef(options.user);

    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = dw_sink_open(name, &options, &self->sink, &error));
    if (status == DW_OK)
        return Py_BuildValue("Nzz", capsule, dw_sink_link(self->sink),
                             dw_sink_web_link(self->sink));
    Py_DECREF(capsule);
    return raise_error(&error);
}

static PyObject *sink_close(PyObject *Py_UNUSED(module), PyObject *capsule) {
    open_sink *self;
    if (!to_sink(capsule, &self))
        return NULL;
    dw_sink *sink = self->sink;
    self->sink = NULL;
    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = dw_sink_close(sink, &error));
    return status == DW_OK ? Py_NewRef(Py_None) : raise_error(&error);
}

/* ---- Frames ---- */

/* The Python layer has checked the array's shape, type and strides. */
static bool borrow_image(PyObject *items, Py_buffer *view, dw_input_image *image) {
    PyObject *array;
    long long delay_ns;
    if (items == Py_None)
        return true;
    if (!PyArg_ParseTuple(items, "OiL", &array, &image->pixel, &delay_ns) ||
        PyObject_GetBuffer(array, view, PyBUF_STRIDES) < 0)
        return false;
    image->pixels = view->buf;
    image->height = (uint32_t)Py_MIN(view->shape[0], INT32_MAX);
    image->width = (uint32_t)Py_MIN(view->shape[1], INT32_MAX);
    image->float_metres = view->itemsize == sizeof(float);
    image->row_stride = view->strides[0];
    image->pixel_stride = view->strides[1];
    image->channel_stride = view->ndim == 3 ? view->strides[2] : 0;
    image->delay_ns = delay_ns;
    return true;
}

static PyObject *write_frame(dw_sink *sink, PyObject *images, Py_buffer *views,
                             dw_input_frame *frame) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        PyObject *item = PyList_GetItem(images, stream);
        if (!item || !borrow_image(item, &views[stream], &frame->images[stream]))
            return NULL;
    }
    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = dw_sink_write(sink, frame, &error));
    return status == DW_OK ? Py_NewRef(Py_None) : raise_error(&error);
}

static PyObject *sink_write(PyObject *Py_UNUSED(module), PyObject *args) {
    open_sink *self;
    PyObject *images;
    int timed;
    long long device_ns, host_ns, skipped;
    dw_pose pose = {0};
    if (!PyArg_ParseTuple(args, "O&O!pLLLO&", to_sink, &self, &PyList_Type, &images, &timed,
                          &device_ns, &host_ns, &skipped, to_pose, &pose))
        return NULL;
    dw_input_frame frame = {.timed = timed, device_ns, host_ns, skipped, pose};
    Py_buffer views[DW_STREAM_COUNT] = {0};
    PyObject *result = write_frame(self->sink, images, views, &frame);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        PyBuffer_Release(&views[stream]);
    return result;
}

PyMethodDef sink_functions[] = {
    {"open_sink", sink_open, METH_VARARGS},
    {"write", sink_write, METH_VARARGS},
    {"close_sink", sink_close, METH_O},
    {NULL},
};

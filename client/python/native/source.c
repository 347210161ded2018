#include "client/python/native/module.h"

#include "source/place.h"
#include "source/source.h"

#define SOURCE "depthwire.source"

typedef struct open_source {
    dw_source *source;
    bool reports; /* a notice ends the read, since the next frame may be long in coming */
    pid_t owner;
    PyObject *notices;        /* a list that the Python layer empties */
    dw_description described; /* what that layer was last told */
} open_source;

static void queue_notice(void *user, dw_notice notice, const char *message) {
    open_source *self = user;
    append_notice(self->notices, notice, message);
    if (self->reports)
        dw_source_interrupt(self->source);
}

static void close_source(PyObject *capsule) {
    open_source *self = PyCapsule_GetPointer(capsule, SOURCE);
    /* After a fork its threads are gone, and its connection is still the parent's. */
    if (self->owner == getpid())
        WITHOUT_GIL(dw_source_close(self->source));
    Py_DECREF(self->notices);
    free(self);
}

static int to_source(PyObject *capsule, open_source **self) {
    *self = PyCapsule_GetPointer(capsule, SOURCE);
    return *self != NULL;
}

static int to_choice(PyObject *tuple, dw_choice *choice) {
    *choice = (dw_choice){0};
    return PyArg_ParseTuple(tuple, "zzzzz", &choice->profile, &choice->filters[DW_DEPTH],
                            &choice->filters[DW_COLOR], &choice->codecs[DW_DEPTH],
                            &choice->codecs[DW_COLOR]);
}

static PyObject *source_open(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name, *named[MAX_NAMED + 1] = {0};
    PyObject *notices;
    dw_source_options options = {.on_notice = queue_notice, .named = named};
    if (!PyArg_ParseTuple(args, "yO&O!", &name, to_named, named, &PyList_Type, &notices))
        return NULL;
    open_source *self = options.user = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(self, SOURCE, close_source);
    if (!capsule) {
        free(self);
        return NULL;
    }
    self->owner = getpid();
    self->notices = Py_NewRef(notices);

    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = dw_source_open(name, &options, &self->source, &error));
    self->reports = status == DW_OK;
    if (status == DW_OK)
        return capsule;
    Py_DECREF(capsule);
    return raise_error(&error);
}

static PyObject *describe_camera(const dw_description *description, dw_stream stream) {
    const dw_calibration *calibration = &description->calibration;
    const dw_intrinsics *lens = &calibration->intrinsics[stream];
    const double *k = calibration->distortions[stream].coefficients;
    dw_pose pose = dw_camera_pose(description, stream);
    return Py_BuildValue("(dddd)i(dddddddd)iNN", lens->fx, lens->fy, lens->cx, lens->cy,
                         calibration->distortions[stream].model, k[0], k[1], k[2], k[3], k[4], k[5],
                         k[6], k[7], calibration->origins[stream], pose_numbers(&pose),
                         untrusted_text(calibration->frame_ids[stream]));
}

static PyObject *describe_stream(void *context, dw_stream stream) {
    const dw_description *description = context;
    const dw_stream_info *info = &description->streams[stream];
    if (info->format.pixel == DW_PIXEL_NONE)
        Py_RETURN_NONE;
    return Py_BuildValue(
        FORMAT_CODES "NNNi(ddd)", FORMAT_VALUES(info->format), describe_camera(description, stream),
        untrusted_text(info->pipeline.filter), untrusted_text(info->pipeline.codec),
        info->max_error, info->bound.steps, info->bound.mm, info->bound.percent);
}

/* A tuple with an item for each stream. */
static PyObject *by_stream(PyObject *(*make)(void *, dw_stream), void *context) {
    PyObject *tuple = PyTuple_New(DW_STREAM_COUNT);
    for (dw_stream stream = 0; tuple && stream < DW_STREAM_COUNT; stream++) {
        PyObject *item = make(context, stream);
        if (item)
            PyTuple_SET_ITEM(tuple, stream, item);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *description_fields(const dw_description *now) {
    const dw_calibration *calibration = &now->calibration;
    return Py_BuildValue("NN(iiiiNN)dKLiiy#", untrusted_text(now->name),
                         by_stream(describe_stream, (void *)now), calibration->origin,
                         calibration->scale_origin, calibration->pose_origin,
                         calibration->registered, untrusted_text(calibration->device_frame_id),
                         untrusted_text(calibration->world_frame_id), now->frame_rate,
                         (unsigned long long)now->frame_count, (long long)now->duration_ns,
                         now->seekable, now->has_motor, now, (Py_ssize_t)sizeof *now);
}

static PyObject *source_describe(PyObject *Py_UNUSED(module), PyObject *capsule) {
    open_source *self;
    if (!to_source(capsule, &self))
        return NULL;
    memcpy(&self->described, dw_source_describe(self->source), sizeof self->described);
    return description_fields(&self->described);
}

static PyObject *adopt_image(void *frame, dw_stream stream) {
    dw_image *image = &((dw_frame *)frame)->images[stream];
    if (!image->pixels)
        Py_RETURN_NONE;
    dw_image facts = *image;
    return Py_BuildValue("NiLLn", pixels_adopt(image), facts.format.pixel,
                         (long long)facts.device_time_ns, (long long)facts.host_time_ns,
                         (Py_ssize_t)facts.wire_bytes);
}

PyObject *frame_fields(dw_frame *frame, const void *description, const void *described) {
    /* A difference in the padding alone would only cost a needless `describe`. */
    bool changed = memcmp(description, described, sizeof(dw_description)) != 0;
    return Py_BuildValue("iKKNN", changed, (unsigned long long)frame->sequence,
                         (unsigned long long)frame->skipped, by_stream(adopt_image, frame),
                         pose_numbers(&frame->pose));
}

static PyObject *source_read(PyObject *Py_UNUSED(module), PyObject *args) {
    open_source *self;
    int timeout_ms, signals;
    if (!PyArg_ParseTuple(args, "O&ii", to_source, &self, &timeout_ms, &signals))
        return NULL;
    dw_source_watch(self->source, signals);
    dw_frame frame;
    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = dw_source_read(self->source, &frame, timeout_ms, &error));
    if (status == DW_INTERRUPTED)
        Py_RETURN_NONE;
    if (status != DW_OK)
        return raise_error(&error);
    return frame_fields(&frame, dw_source_describe(self->source), &self->described);
}

static PyObject *source_interrupt(PyObject *Py_UNUSED(module), PyObject *capsule) {
    open_source *self;
    if (!to_source(capsule, &self))
        return NULL;
    dw_source_interrupt(self->source);
    Py_RETURN_NONE;
}

static PyObject *source_tell(PyObject *Py_UNUSED(module), PyObject *capsule) {
    open_source *self;
    if (!to_source(capsule, &self))
        return NULL;
    return PyLong_FromUnsignedLongLong(dw_source_tell(self->source));
}

static PyObject *source_missing(PyObject *Py_UNUSED(module), PyObject *capsule) {
    open_source *self;
    return to_source(capsule, &self) ? PyLong_FromUnsignedLongLong(dw_source_missing(self->source))
                                     : NULL;
}

static PyObject *source_is_path(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    return PyArg_ParseTuple(args, "y", &name) ? PyBool_FromLong(dw_source_name_is_path(name))
                                              : NULL;
}

static PyObject *source_place(PyObject *Py_UNUSED(module), PyObject *capsule) {
    open_source *self;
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
    open_source *self;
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
        open_source *self;                                                                         \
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
    {"open", source_open, METH_VARARGS},
    {"describe", source_describe, METH_O},
    {"read", source_read, METH_VARARGS},
    {"tell", source_tell, METH_O},
    {"missing", source_missing, METH_O},
    {"seek", source_seek, METH_VARARGS},
    {"seek_time", source_seek_time, METH_VARARGS},
    {"choose", source_choose, METH_VARARGS},
    {"tilt", source_tilt, METH_VARARGS},
    {"led", source_led, METH_VARARGS},
    {"interrupt", source_interrupt, METH_O},
    {"is_path", source_is_path, METH_VARARGS},
    {"place", source_place, METH_O},
    {"resume", source_resume, METH_VARARGS},
    {"skim", source_skim, METH_O},
    {NULL},
};

/* Opening, reading and closing a source or a rig, which Python holds in one kind of capsule. */
#include "client/python/native/module.h"

#include "source/rig/cameras.h"
#include "source/source.h"

#define READER "depthwire.reader"

static void interrupt(const reader *self) {
    if (self->rig)
        dw_rig_interrupt(self->rig);
    else
        dw_source_interrupt(self->source);
}

static void queue_notice(void *user, dw_notice notice, const char *message) {
    reader *self = user;
    append_notice(self->notices, notice, message);
    if (self->reports)
        interrupt(self);
}

static void close_reader(PyObject *capsule) {
    reader *self = PyCapsule_GetPointer(capsule, READER);
    /* After a fork its threads are gone, and its connections are still the parent's. */
    if (self->owner == getpid()) {
        WITHOUT_GIL(dw_source_close(self->source));
        WITHOUT_GIL(dw_rig_close(self->rig));
    }
    Py_DECREF(self->notices);
    free(self);
}

int to_reader(PyObject *capsule, reader **self) {
    *self = PyCapsule_GetPointer(capsule, READER);
    return *self != NULL;
}

static PyObject *reader_open(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name, *named[MAX_NAMED + 1] = {0};
    int is_rig;
    PyObject *notices;
    dw_source_options options = {.on_notice = queue_notice, .named = named};
    if (!PyArg_ParseTuple(args, "ypO&O!", &name, &is_rig, to_named, named, &PyList_Type, &notices))
        return NULL;
    size_t cameras = is_rig ? DW_MAX_CAMERAS : 1;
    reader *self = options.user = calloc(1, sizeof *self + cameras * sizeof(dw_description));
    if (!self)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(self, READER, close_reader);
    if (!capsule) {
        free(self);
        return NULL;
    }
    self->owner = getpid();
    self->notices = Py_NewRef(notices);

    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = is_rig ? dw_rig_open(name, &options, &self->rig, &error)
                                : dw_source_open(name, &options, &self->source, &error));
    self->reports = status == DW_OK;
    if (status == DW_OK)
        return capsule;
    Py_DECREF(capsule);
    return raise_error(&error);
}

static PyObject *reader_interrupt(PyObject *Py_UNUSED(module), PyObject *capsule) {
    reader *self;
    if (!to_reader(capsule, &self))
        return NULL;
    interrupt(self);
    Py_RETURN_NONE;
}

/* ---- The cameras, of which a source has one ---- */

static unsigned camera_count(const reader *self) {
    return self->rig ? dw_rig_count(self->rig) : 1;
}

static const dw_description *description_of(const reader *self, unsigned camera) {
    return self->rig ? dw_rig_describe(self->rig, camera) : dw_source_describe(self->source);
}

static PyObject *name_and_pose(void *rig, unsigned camera) {
    dw_pose pose = dw_rig_pose(rig, camera);
    return Py_BuildValue("sN", dw_rig_name(rig, camera), pose_numbers(&pose));
}

static PyObject *reader_cameras(PyObject *Py_UNUSED(module), PyObject *capsule) {
    reader *self;
    if (!to_reader(capsule, &self))
        return NULL;
    return tuple_of(self->rig ? dw_rig_count(self->rig) : 0, name_and_pose, self->rig);
}

static bool parse_camera(PyObject *args, reader **self, unsigned *camera) {
    if (!PyArg_ParseTuple(args, "O&I", to_reader, self, camera))
        return false;
    return *camera < camera_count(*self) || PyErr_Format(PyExc_IndexError, "no such camera");
}

static PyObject *reader_describe(PyObject *Py_UNUSED(module), PyObject *args) {
    reader *self;
    unsigned camera;
    if (!parse_camera(args, &self, &camera))
        return NULL;
    memcpy(&self->described[camera], description_of(self, camera), sizeof(dw_description));
    return description_fields(&self->described[camera]);
}

static PyObject *reader_missing(PyObject *Py_UNUSED(module), PyObject *args) {
    reader *self;
    unsigned camera;
    if (!parse_camera(args, &self, &camera))
        return NULL;
    return PyLong_FromUnsignedLongLong(self->rig ? dw_rig_missing(self->rig, camera)
                                                 : dw_source_missing(self->source));
}

/* ---- Reading ---- */

typedef struct delivery {
    reader *from;
    dw_frame_set set;
} delivery;

static PyObject *adopt_frame(void *context, unsigned camera) {
    delivery *self = context;
    if (!self->set.present[camera])
        Py_RETURN_NONE;
    return frame_fields(&self->set.frames[camera], description_of(self->from, camera),
                        &self->from->described[camera]);
}

/* A source's frame is a set of one. */
static dw_status read_set(reader *self, dw_frame_set *set, int timeout_ms, int signals,
                          dw_error *error) {
    if (self->rig) {
        dw_rig_cameras_of(self->rig)->waiter.watched = signals;
        return dw_rig_read(self->rig, set, timeout_ms, error);
    }
    dw_source_watch(self->source, signals);
    set->count = 1;
    set->time_ns = set->spread_ns = 0;
    set->present[0] = true;
    return dw_source_read(self->source, &set->frames[0], timeout_ms, error);
}

static PyObject *reader_read(PyObject *Py_UNUSED(module), PyObject *args) {
    delivery next;
    int timeout_ms, signals;
    if (!PyArg_ParseTuple(args, "O&ii", to_reader, &next.from, &timeout_ms, &signals))
        return NULL;
    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = read_set(next.from, &next.set, timeout_ms, signals, &error));
    if (status == DW_INTERRUPTED)
        Py_RETURN_NONE;
    if (status != DW_OK)
        return raise_error(&error);
    PyObject *frames = tuple_of(next.set.count, adopt_frame, &next);
    /* Whatever a failure has left. */
    for (unsigned i = 0; i < next.set.count; i++)
        dw_frame_release(&next.set.frames[i]);
    return Py_BuildValue("NLL", frames, (long long)next.set.time_ns, (long long)next.set.spread_ns);
}

PyMethodDef reader_functions[] = {
    {"open", reader_open, METH_VARARGS},
    {"interrupt", reader_interrupt, METH_O},
    {"cameras", reader_cameras, METH_O},
    {"describe", reader_describe, METH_VARARGS},
    {"missing", reader_missing, METH_VARARGS},
    {"read", reader_read, METH_VARARGS},
    {NULL},
};

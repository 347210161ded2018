#include "client/python/native/module.h"

#include "source/rig/rig.h"

#define RIG "depthwire.rig"

typedef struct open_rig {
    dw_rig *rig;
    bool reports; /* a notice ends the read, since the next set may be long in coming */
    pid_t owner;
    PyObject *notices; /* a list that the Python layer empties */
    dw_frame_set set;
    dw_description described[DW_MAX_CAMERAS]; /* what that layer was last told */
} open_rig;

static void queue_notice(void *user, dw_notice notice, const char *message) {
    open_rig *self = user;
    append_notice(self->notices, notice, message);
    if (self->reports)
        dw_rig_interrupt(self->rig);
}

static void close_rig(PyObject *capsule) {
    open_rig *self = PyCapsule_GetPointer(capsule, RIG);
    /* After a fork its threads are gone, and its connections are still the parent's. */
    if (self->owner == getpid())
        WITHOUT_GIL(dw_rig_close(self->rig));
    Py_DECREF(self->notices);
    free(self);
}

static int to_rig(PyObject *capsule, open_rig **self) {
    *self = PyCapsule_GetPointer(capsule, RIG);
    return *self != NULL;
}

/* A list with an item for each camera. */
static PyObject *by_camera(PyObject *(*make)(open_rig *, unsigned), open_rig *self) {
    PyObject *list = PyList_New(dw_rig_count(self->rig));
    for (unsigned i = 0; list && i < dw_rig_count(self->rig); i++) {
        PyObject *item = make(self, i);
        if (item)
            PyList_SET_ITEM(list, i, item);
        else
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *name_and_pose(open_rig *self, unsigned camera) {
    dw_pose pose = dw_rig_pose(self->rig, camera);
    return Py_BuildValue("sN", dw_rig_name(self->rig, camera), pose_numbers(&pose));
}

static PyObject *rig_open(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name, *named[MAX_NAMED + 1] = {0};
    PyObject *notices;
    dw_source_options options = {.on_notice = queue_notice, .named = named};
    if (!PyArg_ParseTuple(args, "yO&O!", &name, to_named, named, &PyList_Type, &notices))
        return NULL;
    open_rig *self = options.user = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(self, RIG, close_rig);
    if (!capsule) {
        free(self);
        return NULL;
    }
    self->owner = getpid();
    self->notices = Py_NewRef(notices);

    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = dw_rig_open(name, &options, &self->rig, &error));
    self->reports = status == DW_OK;
    if (status == DW_OK)
        return Py_BuildValue("NN", capsule, by_camera(name_and_pose, self));
    Py_DECREF(capsule);
    return raise_error(&error);
}

static bool parse_camera(PyObject *args, open_rig **self, unsigned *camera) {
    if (!PyArg_ParseTuple(args, "O&I", to_rig, self, camera))
        return false;
    return *camera < dw_rig_count((*self)->rig) || PyErr_Format(PyExc_IndexError, "no such camera");
}

static PyObject *rig_describe(PyObject *Py_UNUSED(module), PyObject *args) {
    open_rig *self;
    unsigned camera;
    if (!parse_camera(args, &self, &camera))
        return NULL;
    memcpy(&self->described[camera], dw_rig_describe(self->rig, camera), sizeof(dw_description));
    return description_fields(&self->described[camera]);
}

static PyObject *rig_missing(PyObject *Py_UNUSED(module), PyObject *args) {
    open_rig *self;
    unsigned camera;
    return parse_camera(args, &self, &camera)
               ? PyLong_FromUnsignedLongLong(dw_rig_missing(self->rig, camera))
               : NULL;
}

static PyObject *adopt_frame(open_rig *self, unsigned camera) {
    if (!self->set.present[camera])
        Py_RETURN_NONE;
    dw_frame frame = self->set.frames[camera];
    self->set.frames[camera] = (dw_frame){0};
    return frame_fields(&frame, dw_rig_describe(self->rig, camera), &self->described[camera]);
}

static PyObject *rig_read(PyObject *Py_UNUSED(module), PyObject *args) {
    open_rig *self;
    int timeout_ms, signals;
    if (!PyArg_ParseTuple(args, "O&ii", to_rig, &self, &timeout_ms, &signals))
        return NULL;
    dw_rig_cameras_of(self->rig)->waiter.watched = signals;
    dw_error error;
    dw_status status;
    WITHOUT_GIL(status = dw_rig_read(self->rig, &self->set, timeout_ms, &error));
    if (status == DW_INTERRUPTED)
        Py_RETURN_NONE;
    if (status != DW_OK)
        return raise_error(&error);
    PyObject *frames = by_camera(adopt_frame, self);
    dw_frame_set_release(&self->set);
    return Py_BuildValue("LLN", (long long)self->set.time_ns, (long long)self->set.spread_ns,
                         frames);
}

static PyObject *rig_interrupt(PyObject *Py_UNUSED(module), PyObject *capsule) {
    open_rig *self;
    if (!to_rig(capsule, &self))
        return NULL;
    dw_rig_interrupt(self->rig);
    Py_RETURN_NONE;
}

PyMethodDef rig_functions[] = {
    {"open_rig", rig_open, METH_VARARGS},     {"describe_rig", rig_describe, METH_VARARGS},
    {"read_rig", rig_read, METH_VARARGS},     {"rig_missing", rig_missing, METH_VARARGS},
    {"interrupt_rig", rig_interrupt, METH_O}, {NULL},
};

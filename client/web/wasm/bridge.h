/* The calls between JavaScript and C, beyond scene/shell.h and scene/input.h.
 *
 * One module runs twice: in a worker, where it holds the connection (stream_), and in the page,
 * where it draws (page_). A dw_picture and a dw_stored_choice cross between the two as their bytes.
 * What C calls (js_) is listed in imports.txt, and what JavaScript calls, in meson.build.
 *
 * Further instances, the helpers, share the worker's memory and run its tasks. The C library has no
 * locks, so a task must not allocate. */
#pragma once

#include "client/viewer/scene/viewer.h"
#include "common/base/workers.h"
#include "proto/control.h"

/* ---- Both ---- */

double js_monotonic_ms(void);
double js_unix_ms(void);
double js_sin(double angle);

/* ---- The worker ---- */

/* The camera's pose in its rig, by rows. It replaces any that the frames have. */
dw_status stream_set_mount(const double matrix[16]);

/* These four come first, in this order. `pictures` are for the page, which gets no geometry. */
void stream_set_output(bool pictures, bool registered, bool points);
void stream_set_codecs(bool jpeg, bool vp8); /* those that the browser decodes */
/* Unless told to `wait`, only a server that has once answered is tried again. */
dw_status stream_open(const char *camera, unsigned streams, bool complete, bool wait);
dw_status stream_choose_profile(const char *name);

/* The codec to ask for in place of a profile's own; NULL if that can be decoded. */
const char *codecs_substitute(const char *codec);

/* For each new connection. A choice holds for later ones too. */
void stream_begin(const uint8_t nonce[DW_NONCE_SIZE]);
/* Takes bytes from the socket. Unless it gives DW_OK, the connection is over. */
dw_status stream_feed(const uint8_t *bytes, size_t size);
/* The socket has failed. Gives `status`. */
dw_status stream_fail(dw_status status, const char *text);
/* After either: why, and whether another try may help. */
const char *stream_problem(void);
bool stream_may_retry(void);
/* How long to wait before the next try. Each call counts as a failure. */
double stream_back_off_ms(void);

void stream_dial(void); /* before each new socket */
void stream_prove(const uint8_t mac[DW_MAC_SIZE]);
void stream_acknowledge(uint64_t sequence);
dw_status stream_check_liveness(void);
void stream_choose(const dw_stored_choice *stored);
void stream_want_key(void);
void stream_tilt(double degrees);
void stream_seek(double index);
void stream_pause(bool paused);

void js_send(const uint8_t *bytes, size_t size);
/* Leads, sooner or later, to stream_prove. */
void js_sign(const void *transcript, size_t size);
void js_notice(dw_notice notice, const char *message);
/* One of a rig's cameras, before DW_ERROR_RIG. `matrix` is NULL if it has no pose. */
void js_camera(const char *name, const double matrix[16]);
/* Each starts on the colour of the next js_frame. */
void js_decode_jpeg(const uint8_t *packet, size_t size);
void js_decode_vp8(const uint8_t *packet, size_t size, bool key);

/* The parts of a frame, and then js_frame. An image's size is 0 if the browser has it. */
void js_image(dw_stream stream, unsigned width, unsigned height, bool exact, const void *pixels,
              size_t size);
void js_lens(const dw_intrinsics *intrinsics, const char *model, const double *coefficients,
             unsigned count, bool assumed);
void js_points(const float *points, size_t size);
void js_position(double index, double frame_count, bool outdated);
void js_pose(const double matrix[16]);
void js_picture(const dw_picture *picture, size_t size);
void js_frame(uint64_t sequence, double skipped, double device_seconds, double host_seconds);

/* ---- The worker's helpers ---- */

/* 1 if memory cannot be shared. */
unsigned js_core_count(void);
/* Leads, sooner or later, to workers_help on a new thread, with its stack below `stack_top`. */
void js_start_helper(dw_workers *workers, unsigned thread, void *stack_top);
/* Never returns. */
void workers_help(dw_workers *workers, unsigned thread);

/* ---- The page ---- */

dw_viewer *page_create(bool decodes_vp8);
/* As dw_viewer_set_camera. `matrix` may be NULL. */
void page_set_camera(unsigned camera, const char *name, const double matrix[16]);

/* A picture comes in three steps: its own bytes, room for each image that has some, then showing,
 * which is as dw_viewer_show. There is no room (NULL) when memory runs out. */
void page_begin_picture(const dw_picture *picture);
void *page_image_room(dw_stream stream);
bool page_show_picture(unsigned camera);

/* As dw_viewer_draw, but it also hands over each label, the title and the profile. */
int page_draw(float width, float height, float density);

void js_label(float x, float y, float width, float height, float inset, float size, bool bold,
              uint32_t color, int action, bool lit, const char *name, const char *text);
void js_title(const char *title);
void js_profile(const char *name);
void js_choose(unsigned camera, const dw_stored_choice *stored, size_t size);

/* Mouse, touch and keys. */
#pragma once

#include "client/viewer/scene/actions.h"

/* `id` tells fingers apart. A contact orbits unless it `pans`; two of them pan and zoom. */
void dw_input_press(dw_viewer *viewer, int id, float x, float y, bool pans);
/* With or without a press. */
void dw_input_move(dw_viewer *viewer, int id, float x, float y);
void dw_input_release(dw_viewer *viewer, int id);
/* The cursor has left the window. */
void dw_input_leave(dw_viewer *viewer);

/* Positive notches zoom in. */
void dw_input_wheel(dw_viewer *viewer, float notches);

/* `key` is as in a browser's KeyboardEvent: "a", "A", "?", "ArrowLeft". It is `repeated`
 * while it is held. False if it has no use. */
bool dw_input_key(dw_viewer *viewer, const char *key, bool shift, bool repeated);

/* A line of the list of keys. Its keys, where they are not NULL, do its actions. */
typedef struct dw_binding {
    const char *shown, *help;
    const char *keys[4];
    dw_action actions[4];
} dw_binding;

/* Ends with a row that shows nothing. */
extern const dw_binding dw_bindings[];

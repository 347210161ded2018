#include "client/viewer/events.h"

#include "client/viewer/scene/input.h"
#include "common/base/util.h"

#define MOUSE (-1)

/* Whether the last key went down by being held. The text that it types does not say. */
static bool repeated;

/* Keys that type something come as text, which follows the keyboard's layout. */
static bool pass_key(dw_viewer *viewer, const SDL_Keysym *key) {
    static const struct {
        SDL_Keycode code;
        const char *name;
    } names[] = {
        {SDLK_LEFT, "ArrowLeft"}, {SDLK_RIGHT, "ArrowRight"}, {SDLK_UP, "ArrowUp"},
        {SDLK_DOWN, "ArrowDown"}, {SDLK_PAGEUP, "PageUp"},    {SDLK_PAGEDOWN, "PageDown"},
        {SDLK_HOME, "Home"},      {SDLK_ESCAPE, "Escape"},
    };
    for (size_t i = 0; i < DW_COUNT(names); i++) {
        if (names[i].code == key->sym)
            return dw_input_key(viewer, names[i].name, key->mod & KMOD_SHIFT, repeated);
    }
    return false;
}

static void pass_finger(dw_viewer *viewer, const SDL_TouchFingerEvent *finger) {
    int id = (int)(finger->fingerId & INT32_MAX);
    float x = finger->x * viewer->window.width, y = finger->y * viewer->window.height;
    if (finger->type == SDL_FINGERDOWN)
        dw_input_press(viewer, id, x, y, false);
    else if (finger->type == SDL_FINGERMOTION)
        dw_input_move(viewer, id, x, y);
    else
        dw_input_release(viewer, id);
}

bool dw_events_pass(dw_viewer *viewer, const SDL_Event *event) {
    switch (event->type) {
    case SDL_MOUSEBUTTONDOWN:
        dw_input_press(viewer, MOUSE, (float)event->button.x, (float)event->button.y,
                       event->button.button != SDL_BUTTON_LEFT || SDL_GetModState() & KMOD_SHIFT);
        return true;
    case SDL_MOUSEMOTION:
        dw_input_move(viewer, MOUSE, (float)event->motion.x, (float)event->motion.y);
        return true;
    case SDL_MOUSEBUTTONUP:
        dw_input_release(viewer, MOUSE);
        return true;
    case SDL_MOUSEWHEEL:
        dw_input_wheel(viewer, event->wheel.preciseY);
        return true;
    case SDL_FINGERDOWN:
    case SDL_FINGERMOTION:
    case SDL_FINGERUP:
        pass_finger(viewer, &event->tfinger);
        return true;
    case SDL_TEXTINPUT:
        return dw_input_key(viewer, event->text.text, false, repeated);
    case SDL_KEYDOWN:
        repeated = event->key.repeat;
        return pass_key(viewer, &event->key.keysym);
    case SDL_WINDOWEVENT:
        if (event->window.event == SDL_WINDOWEVENT_LEAVE)
            dw_input_leave(viewer);
        return true;
    default:
        return false;
    }
}

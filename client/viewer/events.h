/* SDL's mouse, touch and key events, as the scene's input. */
#pragma once

#include <SDL.h>

#include "client/viewer/scene/viewer.h"

/* Whether the event is one that the scene has a use for. */
bool dw_events_pass(dw_viewer *viewer, const SDL_Event *event);

/* What the user asks of the sources: pause, seek and pipeline. It goes to every camera. */
#pragma once

#include "client/viewer/scene/viewer.h"

void dw_player_toggle_pause(dw_viewer *viewer);
void dw_player_resume(dw_viewer *viewer);
/* Pauses where the recordings are, as at their end. */
void dw_player_stop(dw_viewer *viewer);

/* `index` is on the current camera's timeline, and is rounded to a frame that there is. */
void dw_player_go_to(dw_viewer *viewer, double index);
/* Pauses too. */
void dw_player_step(dw_viewer *viewer, int frames);

/* A rig's recordings may begin at different times, and have gaps. This keeps the others at the time
 * of the current one, and is due after each picture and before each drawing. */
void dw_player_keep_in_step(dw_viewer *viewer);

/* Sends the chooser's choice. A paused recording shows its frame again through that, and a paused
 * live stream keeps its frame. */
void dw_player_choose(dw_viewer *viewer);

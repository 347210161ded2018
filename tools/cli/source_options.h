/* The options of every command that reads a source, and opening one of any kind. */
#pragma once

#include "source/kinect/kinect.h"
#include "tools/cli/command.h"

/* What the user gave. A command may adjust them before it opens a source. Notices go to stderr
 * unless it sets on_notice. */
extern dw_source_options cli_source;
extern dw_kinect_options cli_kinect;
extern const cli_option cli_source_options[];

/* Sets the rate, unless --rate was given. Without this call it is DW_RATE_MAX, but for an endless
 * source with no --frames or --seconds, which plays at its recorded pace. */
void cli_default_rate(double rate);

/* Opens any source, a Kinect too, with those options, and applies --tilt and --led. */
dw_status cli_source_open(const char *name, dw_source **source, dw_error *error);

/* Waits for the next frame. Gives DW_END once cli_interrupted() is true. */
dw_status cli_source_read(dw_source *source, dw_frame *frame, dw_error *error);

/* Says on stderr which streams are not exact, unless the user chose so. */
void cli_mention_loss(const dw_source *source);

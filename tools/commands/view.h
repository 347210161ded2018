/* `depthwire view` checks its options and hands over to depthwire-view, which reads them again. */
#pragma once

#include "tools/cli/command.h"

typedef struct cli_view_options {
    int width, height;
    int display; /* a dw_display */
    bool surface, fullscreen, bare;
} cli_view_options;

extern cli_view_options cli_view;
extern const cli_command cli_command_view;

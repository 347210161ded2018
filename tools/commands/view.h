/* `depthwire view` checks its options and hands over to depthwire-view, which reads them again. */
#pragma once

#include "client/viewer/window.h"
#include "tools/cli/command.h"

extern dw_window_options cli_view;
extern const cli_command cli_command_view;

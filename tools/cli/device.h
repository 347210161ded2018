/* --device, which every command that runs a pipeline has. */
#pragma once

#include "common/gpu/gpu.h"
#include "tools/cli/command.h"

/* NULL for a command that runs no pipeline. */
const dw_named_option *cli_device_options(const cli_command *command);

/* Opens the GPU, if it was asked for, for the rest of the process. From then on the user is told,
 * once for each, where stages and codecs run. */
dw_status cli_device_open(dw_error *error);

/* NULL unless it is open. */
dw_gpu *cli_gpu(void);

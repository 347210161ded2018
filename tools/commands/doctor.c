#include "common/base/error.h"
#include "io/net/link.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"
#include "tools/doctor/checks.h"

static uint64_t port = DW_DEFAULT_PORT;

static dw_status run(char **operands, dw_error *error) {
    (void)operands;
    doctor checks = {"", stdout};
    doctor_check_realsense(&checks);
    doctor_check_build(&checks);
    doctor_check_usb(&checks);
    doctor_check_port(&checks, (uint16_t)port);
    fflush(stdout);
    if (checks.problems == 0)
        return DW_OK;
    return dw_fail(error, DW_ERROR_DEVICE, "%u problem%s found; the remedy stands under %s",
                   checks.problems, cli_plural(checks.problems),
                   checks.problems == 1 ? "it" : "each");
}

static const dw_named_option options[] = {
    {"port", "PORT", "the port to check (default: 7440)", DW_OPTION_VARIABLE(port), .min = 1,
     .max = 65535},
    {0},
};

const cli_command cli_command_doctor = {
    .name = "doctor",
    .operands = "",
    .summary = "check a camera's cables, model, permissions and driver, and the port",
    .details =
        "It changes nothing and opens no device. The exit status is 1 if it finds a problem.",
    .options = options,
    .run = run,
};

#include "tools/bench/program.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/util.h"

static dw_status run_into(const char *const arguments[], int log, dw_error *error) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    pid_t child;
    int code =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (code != 0)
        return dw_fail_errno(error, code, "run", arguments[0]);

    int outcome;
    while (waitpid(child, &outcome, 0) < 0)
        if (errno != EINTR)
            return dw_fail_errno(error, errno, "wait for", arguments[0]);
    return outcome == 0 ? DW_OK : dw_fail(error, DW_ERROR_IO, "%s failed", arguments[0]);
}

dw_status bench_program_run(const char *const arguments[], char *output, size_t capacity,
                            dw_error *error) {
    output[0] = '\0';
    int log = memfd_create("output", MFD_CLOEXEC);
    if (log < 0)
        return dw_fail_errno(error, errno, "run", arguments[0]);
    dw_status status = run_into(arguments, log, error);
    off_t excess = lseek(log, 0, SEEK_END) - (off_t)(capacity - 1);
    ssize_t size = pread(log, output, capacity - 1, DW_MAX(excess, 0));
    output[DW_MAX(size, 0)] = '\0';
    close(log);
    return status;
}

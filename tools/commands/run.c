/* `depthwire run`: starts a program so that the stand-in is the libfreenect that it loads. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/thread.h"
#include "common/base/util.h"
#include "common/pipeline/profile.h"
#include "config.h"
#include "io/net/token.h"
#include "server/server_sink.h"
#include "sink/transfer.h"
#include "source/handover.h"
#include "source/source.h"
#include "tools/cli/console.h"
#include "tools/cli/source_options.h"

#define STAND_IN "libfreenect.so.0.5"
#define SIGNALLED_EXIT_BASE 128

/* The command ignores these, and a program would inherit that. */
static const int ignored_signals[] = {SIGPIPE, SIGXFSZ};

/* ---- The program's environment ---- */

static dw_status find_stand_in(char folder[PATH_MAX], dw_error *error) {
    /* From the command's own folder: in a build tree, and in an installation wherever it is now. */
    static const char *const places[] = {"client/freenect", DW_LIBDIR_FROM_BINDIR "/depthwire"};
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return dw_fail_errno(error, errno, "read", "/proc/self/exe");
    const char *home = dirname(self);
    for (size_t i = 0; i < DW_COUNT(places); i++) {
        char path[PATH_MAX] = "";
        dw_text_append(path, sizeof path, "%s/%s/" STAND_IN, home, places[i]);
        if (access(path, R_OK) == 0 && realpath(dirname(path), folder))
            return DW_OK;
    }
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "this build has no stand-in for libfreenect; install libfreenect-dev, and "
                   "then depthwire with meson or as a .deb, not with pip");
}

static dw_status put_stand_in_first(dw_error *error) {
    char folder[PATH_MAX], *path;
    DW_TRY(find_stand_in(folder, error));
    if (strpbrk(folder, ":;"))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "LD_LIBRARY_PATH cannot name %s; move depthwire to a path with no : or ;",
                       folder);
    const char *rest = getenv("LD_LIBRARY_PATH");
    bool alone = dw_text_is_empty(rest);
    if (asprintf(&path, "%s%s%s", folder, alone ? "" : ":", alone ? "" : rest) < 0)
        return dw_fail_memory(error);
    int result = setenv("LD_LIBRARY_PATH", path, 1);
    free(path);
    return result == 0 ? DW_OK : dw_fail_memory(error);
}

/* ---- No camera: the program takes over this process, and its stand-in opens it ---- */

static dw_status become_program(const char *name, char **program, dw_error *error) {
    dw_source *trial;
    DW_TRY(cli_source_open(name, &trial, error));
    dw_source_close(trial);

    /* The program may change its folder before it opens the device. */
    char path[PATH_MAX];
    if (dw_source_name_is_path(name) && realpath(name, path))
        name = path;
    const char *named[2 * CLI_MAX_OPTIONS + 1], **next = named;
    for (char **item = cli_common_values.items; *item; item++)
        *next++ = *item;
    memcpy(next, cli_driver_values.items, sizeof cli_driver_values.items);
    DW_TRY(dw_handover_offer(name, named, error));
    for (size_t i = 0; i < DW_COUNT(ignored_signals); i++)
        signal(ignored_signals[i], SIG_DFL);
    execvp(program[0], program);
    return dw_fail_errno(error, errno, "run", program[0]);
}

/* ---- A camera: this process serves it to the program, and to any that the program starts ---- */

static int spawn(pid_t *child, char **program, const sigset_t *mask) {
    sigset_t ignored;
    sigemptyset(&ignored);
    for (size_t i = 0; i < DW_COUNT(ignored_signals); i++)
        sigaddset(&ignored, ignored_signals[i]);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    int code = posix_spawnp(child, program[0], NULL, &attributes, program, environ);
    posix_spawnattr_destroy(&attributes);
    return code;
}

/* The signals that run_to_end waits for. No thread may take them by itself. */
static sigset_t awaited_signals(void) {
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < DW_COUNT(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

static dw_status run_to_end(char **program, dw_error *error) {
    sigset_t awaited = awaited_signals(), before;
    signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &awaited, &before);
    pid_t child;
    int code = spawn(&child, program, &before), status = 0;
    if (code != 0)
        return dw_fail_errno(error, code, "run", program[0]);
    while (waitpid(child, &status, WNOHANG) == 0) {
        /* What the terminal sends, such as Ctrl-C, has reached the program already. */
        siginfo_t info;
        if (sigwaitinfo(&awaited, &info) > 0 && info.si_signo != SIGCHLD &&
            info.si_code != SI_KERNEL)
            kill(child, info.si_signo);
    }
    cli_finished_status =
        WIFSIGNALED(status) ? SIGNALLED_EXIT_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    return DW_OK;
}

static void tell_clients(void *fanout, dw_notice notice, const char *message) {
    dw_fanout_notify(fanout, notice, message);
}

typedef struct camera_feed {
    dw_transfer transfer;
    dw_error outcome;
} camera_feed;

static void *feed_server(void *argument) {
    camera_feed *feed = argument;
    feed->outcome.status = dw_transfer_run(&feed->transfer, &feed->outcome);
    dw_sink_close(feed->transfer.sink, NULL);
    return NULL;
}

static dw_status feed_while_running(dw_server *server, camera_feed *feed, char **program,
                                    dw_error *error) {
    pthread_t thread;
    dw_status status = dw_server_start(server, error);
    if (status == DW_OK)
        status = dw_thread_start(&thread, "dw-feed", feed_server, feed, error);
    if (status != DW_OK) {
        dw_sink_close(feed->transfer.sink, NULL);
        return status;
    }
    status = run_to_end(program, error);
    dw_server_stop(server);
    pthread_join(thread, NULL);
    if (status != DW_OK || feed->outcome.status == DW_OK)
        return status;
    return dw_fail(error, feed->outcome.status, "%s", feed->outcome.message);
}

static dw_status serve_to_program(dw_server *server, const char *name, char **program,
                                  dw_error *error) {
    /* Within one machine, compressing costs more than it saves. */
    dw_fanout_options uncompressed = {.choice.codecs = {"none", "none"}};
    dw_server_sink_setup setup = {0};
    DW_TRY(dw_server_add_camera(server, "", &uncompressed, &setup.fanout, error));
    /* The pipeline and the limits are the program's; the camera itself just runs. */
    DW_TRY(dw_handover_offer(dw_server_address_of(server)->link,
                             (const char *const *)cli_common_values.items, error));
    cli_source = (dw_source_options){.streams = cli_source.streams,
                                     .threads = cli_source.threads,
                                     .wait = cli_source.wait,
                                     .on_notice = tell_clients,
                                     .user = setup.fanout};
    camera_feed feed = {0};
    DW_TRY(cli_source_open(name, &feed.transfer.source, error));
    dw_status status = dw_sink_open_with(&setup, "", &(dw_sink_options){.format = "server"},
                                         &feed.transfer.sink, error);
    if (status == DW_OK)
        status = feed_while_running(server, &feed, program, error);
    dw_source_close(feed.transfer.source);
    return status;
}

static dw_status share_camera(const char *name, char **program, dw_error *error) {
    dw_pipeline checked[DW_STREAM_COUNT];
    DW_TRY(dw_pipelines_resolve(NULL, NULL, &cli_source.choice, checked, error));
    char token[DW_TOKEN_CAPACITY];
    DW_TRY(dw_token_generate(token, error));
    if (setenv(DW_TOKEN_VARIABLE, token, 1) != 0)
        return dw_fail_memory(error);
    dw_server_options options = {.listen = "127.0.0.1:0", .token = token};
    dw_server *server;
    DW_TRY(dw_server_create(&options, &server, error));
    dw_status status = serve_to_program(server, name, program, error);
    dw_server_destroy(server);
    return status;
}

static const char *timeout;

static dw_status run(char **operands, dw_error *error) {
    if (timeout)
        DW_TRY(dw_handover_offer_timeout(timeout, error));
    DW_TRY(put_stand_in_first(error));
    cli_default_rate(DW_RATE_RECORDED);
    const char *name = operands[0];
    if (cli_source.complete)
        DW_TRY(cli_source_set("complete", NULL, error));
    if (dw_source_type_of(name)->kind == DW_SOURCE_CAMERA)
        return share_camera(name, operands + 1, error);
    return become_program(name, operands + 1, error);
}

static const dw_named_option options[] = {
    {"complete", NULL, "have a server queue frames for a slow program, and skip none",
     DW_OPTION_VARIABLE(cli_source.complete)},
    {"timeout", "S", "a call of the sync wrapper fails after S seconds with no frame",
     DW_OPTION_VARIABLE(timeout)},
    {0},
};

const cli_command cli_command_run = {
    .name = "run",
    .operands = "SOURCE -- PROGRAM [ARGUMENT...]",
    .summary = "give an unchanged libfreenect program any source as its Kinect",
    .details =
        "A recording plays once, at its recorded pace; its end looks like an unplug. The exit\n"
        "status is the program's.\n\n"
        "  depthwire run tcp://raspberrypi.local -- freenect-glview\n"
        "  depthwire run walk.dwr --loop -- python3 tracker.py",
    .min_operands = 2,
    .max_operands = INT_MAX,
    .options = options,
    .reads_source = true,
    .run = run,
};

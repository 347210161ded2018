#include "tools/cli/console.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"

#define TERMINAL_INTERVAL_NS (100 * DW_NS_PER_MS)
#define ECHO_NS (200 * DW_NS_PER_MS)
#define LOG_INTERVAL_NS (5 * DW_NS_PER_SECOND)

/* The lock guards these two, and keeps lines from different threads apart. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool progress_showing;
static int64_t next_progress_ns;

static atomic_bool interrupted;
static atomic_int interrupt_event = -1;
static cli_interrupt_handler *_Atomic interrupt_handler;

static void wipe_progress(void) {
    if (progress_showing)
        fputs("\r\033[K", stderr);
    progress_showing = false;
}

void cli_progress_end(void) {
    pthread_mutex_lock(&lock);
    wipe_progress();
    pthread_mutex_unlock(&lock);
}

void cli_say(const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    wipe_progress();
    fprintf(stderr, "depthwire: %s\n", line);
    pthread_mutex_unlock(&lock);
}

void cli_say_notice(void *user, dw_notice notice, const char *message) {
    (void)user, (void)notice;
    cli_say("%s", message);
}

static void show_progress(const char *line, bool terminal) {
    struct winsize window = {0};
    if (!terminal) {
        fprintf(stderr, "%s\n", line);
        return;
    }
    /* A line that wraps could not be overwritten. */
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col - 1, line);
    progress_showing = true;
}

void cli_progress(const char *format, ...) {
    int64_t now_ns = dw_clock_monotonic_ns();
    pthread_mutex_lock(&lock);
    if (now_ns >= next_progress_ns) {
        char line[512];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(line, sizeof line, format, arguments);
        va_end(arguments);
        bool terminal = isatty(STDERR_FILENO);
        if (terminal || next_progress_ns)
            show_progress(line, terminal);
        next_progress_ns = now_ns + (terminal ? TERMINAL_INTERVAL_NS : LOG_INTERVAL_NS);
    }
    pthread_mutex_unlock(&lock);
}

dw_status cli_print_json(json_t *value, dw_error *error) {
    if (!value)
        return dw_fail_memory(error);
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(value);
    return DW_OK;
}

/* A later signal ends the program. One that comes straight after the first is an echo: timeout(1)
 * sends two, and so may a terminal that closes. */
static void note_interrupt(int number) {
    static _Atomic int64_t first_ns;
    int interrupted_code = errno;
    int64_t now_ns = dw_clock_monotonic_ns();
    if (!first_ns)
        first_ns = now_ns;
    if (now_ns - first_ns > ECHO_NS && number != SIGHUP) {
        signal(number, SIG_DFL);
        raise(number);
    }
    atomic_store(&interrupted, true);
    eventfd_write(interrupt_event, 1);
    cli_on_interrupt(interrupt_handler);
    errno = interrupted_code;
}

void cli_catch_interrupts(void) {
    if (interrupt_event < 0)
        interrupt_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup it stays ignored. */
    struct sigaction before;
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

void cli_on_interrupt(cli_interrupt_handler *handler) {
    interrupt_handler = handler;
    if (handler && interrupted)
        handler();
}

bool cli_interrupted(void) {
    return atomic_load(&interrupted);
}

int cli_interrupt_descriptor(void) {
    return interrupt_event;
}

#include "common/base/thread.h"

#include <signal.h>

#include "common/base/error.h"

dw_status dw_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                          dw_error *error) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    /* A blocked fault would kill the process without reaching a debugger or a sanitizer. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int code = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code != 0)
        return dw_fail_errno(error, code, "start the thread", name);
    pthread_setname_np(*thread, name);
    return DW_OK;
}

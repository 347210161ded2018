#pragma once

#include <pthread.h>

#include "depthwire.h"

/* Starts a thread that takes no signals, so that they reach the program's own threads. `name` has
 * at most 15 characters. */
dw_status dw_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                          dw_error *error);

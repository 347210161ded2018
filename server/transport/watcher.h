/* Tells a libuv loop what a socket waits for, at no cost when that has not changed. */
#pragma once

#include <uv.h>

typedef struct dw_watcher {
    uv_poll_t poll; /* for uv_close, whose callback finds the watcher at the same address */
    int events;
    void (*on_event)(void *user); /* an error shows in the next read or write */
    void *user;
} dw_watcher;

/* Gives a libuv error code. */
int dw_watcher_init(dw_watcher *watcher, uv_loop_t *loop, int socket, void (*on_event)(void *user),
                    void *user);

/* `events` are UV_READABLE and UV_WRITABLE, or 0. */
void dw_watcher_set(dw_watcher *watcher, int events);

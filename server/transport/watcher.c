#include "server/transport/watcher.h"

int dw_watcher_init(dw_watcher *watcher, uv_loop_t *loop, int socket, void (*on_event)(void *user),
                    void *user) {
    *watcher = (dw_watcher){.on_event = on_event, .user = user};
    return uv_poll_init_socket(loop, &watcher->poll, socket);
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    (void)events;
    dw_watcher *watcher = (dw_watcher *)poll;
    if (status < 0)
        watcher->events = 0; /* libuv has stopped watching */
    watcher->on_event(watcher->user);
}

void dw_watcher_set(dw_watcher *watcher, int events) {
    if (events == watcher->events)
        return;
    watcher->events = events;
    uv_poll_start(&watcher->poll, events, on_poll);
}

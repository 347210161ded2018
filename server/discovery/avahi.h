/* avahi brings in ten libraries, so it is loaded only when it is used. */
#pragma once

#include <avahi-client/lookup.h>
#include <avahi-client/publish.h>
#include <avahi-common/alternative.h>
#include <avahi-common/error.h>
#include <avahi-common/malloc.h>
#include <avahi-common/simple-watch.h>
#include <avahi-common/thread-watch.h>
#include <avahi-common/timeval.h>
#include <stdbool.h>

// clang-format off
#define DW_AVAHI_CALLS(X)                                                                          \
    X(client_new) X(client_free) X(client_errno) X(client_get_host_name) X(strerror) X(free)       \
    X(entry_group_new) X(entry_group_reset) X(entry_group_add_service) X(entry_group_commit)       \
    X(alternative_service_name) X(strdup_printf) X(threaded_poll_new) X(threaded_poll_get)         \
    X(threaded_poll_start) X(threaded_poll_stop) X(threaded_poll_free) X(simple_poll_new)          \
    X(simple_poll_get) X(simple_poll_loop) X(simple_poll_quit) X(simple_poll_free) X(elapse_time)  \
    X(service_browser_new) X(service_resolver_new) X(service_resolver_free) X(address_snprint)     \
    X(string_list_find) X(string_list_get_pair)
// clang-format on

/* Filled in once dw_avahi_load has succeeded. */
extern struct dw_avahi_calls {
#define DW_AVAHI_MEMBER(name) __typeof__(avahi_##name) *name;
    DW_AVAHI_CALLS(DW_AVAHI_MEMBER)
} dw_avahi;

/* False if libavahi-client is not installed. */
bool dw_avahi_load(void);

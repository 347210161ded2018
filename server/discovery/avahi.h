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

#include "io/library.h"

// clang-format off
#define DW_AVAHI_CALLS(X)                                                                          \
    X(avahi_client_new) X(avahi_client_free) X(avahi_client_errno) X(avahi_client_get_host_name)   \
    X(avahi_strerror) X(avahi_free) X(avahi_entry_group_new) X(avahi_entry_group_reset)            \
    X(avahi_entry_group_add_service) X(avahi_entry_group_commit) X(avahi_alternative_service_name) \
    X(avahi_strdup_printf) X(avahi_threaded_poll_new) X(avahi_threaded_poll_get)                   \
    X(avahi_threaded_poll_start) X(avahi_threaded_poll_stop) X(avahi_threaded_poll_free)           \
    X(avahi_simple_poll_new) X(avahi_simple_poll_get) X(avahi_simple_poll_loop)                    \
    X(avahi_simple_poll_quit) X(avahi_simple_poll_free) X(avahi_elapse_time)                       \
    X(avahi_service_browser_new) X(avahi_service_resolver_new) X(avahi_service_resolver_free)      \
    X(avahi_address_snprint) X(avahi_string_list_find) X(avahi_string_list_get_pair)
// clang-format on

/* Filled in once dw_avahi_load has succeeded. */
extern struct dw_avahi_calls { DW_LIBRARY_POINTERS(DW_AVAHI_CALLS) } dw_avahi;

/* False if libavahi-client is not installed. */
bool dw_avahi_load(void);

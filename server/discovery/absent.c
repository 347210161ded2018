/* For a build without avahi. */
#include "common/base/error.h"
#include "server/discovery/discovery.h"

dw_announcement *dw_announcement_start(uint16_t port, const char *source) {
    (void)port, (void)source;
    return NULL;
}

void dw_announcement_stop(dw_announcement *announcement) {
    (void)announcement;
}

dw_status dw_discover(double seconds, dw_found_server *servers, size_t capacity, size_t *count,
                      dw_error *error) {
    (void)seconds, (void)servers, (void)capacity;
    *count = 0;
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "this build cannot look for servers; install libavahi-client-dev and build "
                   "again, or use the link that the server prints");
}

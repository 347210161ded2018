#include "server/transport/liveness.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#define SILENCE_SECONDS 15
#define PROBE_INTERVAL_SECONDS 2
#define PROBES 5

/* After a long pause the kernel tries seldom, so silence alone proves nothing. */
#define LEAST_UNANSWERED_TRIES 3

void dw_liveness_watch(int socket) {
    int idle_seconds = SILENCE_SECONDS - PROBES * PROBE_INTERVAL_SECONDS;
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){PROBE_INTERVAL_SECONDS}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){PROBES}, sizeof(int));
}

/* TCP_USER_TIMEOUT would be simpler, but it also drops a live peer whose window is full. */
bool dw_liveness_is_dead(int socket) {
    struct tcp_info info = {0};
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info.tcpi_retransmits + info.tcpi_probes >= LEAST_UNANSWERED_TRIES &&
           info.tcpi_last_ack_recv >= SILENCE_SECONDS * 1000;
}

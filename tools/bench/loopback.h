/* Both ends of a TCP connection on this machine, worked by one thread. */
#pragma once

#include "common/pipeline/packet.h"

typedef struct bench_loopback bench_loopback;

/* Close it even on failure. */
dw_status bench_loopback_open(bench_loopback **loopback, dw_error *error);
void bench_loopback_close(bench_loopback *loopback);

/* Sends a packet as an image message and parses what arrives. The caller releases `received`. */
dw_status bench_loopback_carry(bench_loopback *loopback, dw_stream stream, const dw_packet *packet,
                               dw_packet *received, dw_error *error);

/* A peer that is a pair of library calls: one packs an image, and the other unpacks it. */
#pragma once

#include "tools/bench/trial.h"

typedef struct bench_peer bench_peer;

typedef struct bench_peer_type {
    const char *name, *filter;
    size_t frames; /* a slow one that has no use for other frames gets only this many */
    unsigned streams;
    bool lossy;

    /* Each returns 0 or false on failure. */
    size_t (*pack)(bench_peer *self, const void *pixels, bool key);
    bool (*unpack)(bench_peer *self, const dw_packet *packet);
    /* Optional: they make and free `packer` and `unpacker`. */
    void (*open)(bench_peer *self);
    void (*close)(bench_peer *self);
    /* Optional: false if the library is not installed. */
    bool (*load)(void);
} bench_peer_type;

struct bench_peer {
    bench_subject base;
    const bench_peer_type *type;
    size_t size, capacity; /* of `pixels` and of `packed` */
    void *packed, *pixels;
    void *packer, *unpacker;
};

/* Adds the peer's row, if it is wanted, installed and for this stream. Unless the peer is lossy,
 * every image must come back within `bound`. */
dw_status bench_peer_row(const bench_plan *plan, const bench_clip *clip,
                         const bench_peer_type *type, dw_error_bound bound, dw_error *error);

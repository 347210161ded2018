/* Times one way of coding a clip, and checks every image that comes back. */
#pragma once

#include "common/pipeline/packet.h"
#include "tools/bench/clip.h"
#include "tools/bench/report.h"

typedef struct bench_subject bench_subject;

/* The first member of each thing that is timed. What `encode` and `decode` give is borrowed until
 * their next call. */
struct bench_subject {
    dw_status (*encode)(bench_subject *subject, const dw_image *image, bool key, dw_packet *packet,
                        dw_error *error);
    dw_status (*decode)(bench_subject *subject, const dw_packet *packet, const void **pixels,
                        dw_error *error);
    /* For a lossy filter before an exact codec: the very pixels that the last image encoded must
     * come back as. Otherwise NULL. */
    dw_status (*expect)(bench_subject *subject, const dw_image *image, const void **pixels,
                        dw_error *error);
    void (*destroy)(bench_subject *subject);

    dw_format output;
    int32_t max_error;       /* as in dw_stream_info */
    dw_workers *workers;     /* those that it uses, or NULL */
    size_t opening_bytes;    /* sent once, besides the packets */
    size_t bytes_per_packet; /* sent with each */
    dw_error_bound bound;
};

/* Fills in the row's numbers, reports it, and destroys the subject. DW_ERROR_DATA if an image does
 * not come back as promised. */
dw_status bench_trial(const bench_plan *plan, const bench_clip *clip, bench_subject *subject,
                      bench_row row, dw_error *error);

/* Sets the row's ratio and what follows from it, for a clip that took `bytes`. */
void bench_row_set_size(bench_row *row, const bench_clip *clip, size_t bytes);

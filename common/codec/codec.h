/* Turns the images of one stream into packets and back. A new codec is one dw_codec_type and one
 * line in codecs.c. */
#pragma once

#include "common/base/options.h"
#include "common/base/workers.h"

typedef struct dw_codec_setup {
    dw_format format;     /* sides reach DW_MAX_CARRIED_SIDE for a stage's carried form */
    const double *values; /* one for each option, within its range */
    dw_workers *workers;  /* outlives the codec */
    double frame_rate;
    bool steady; /* a hint for encoding: most samples will equal those of the previous image */
    uint32_t sparse_rows; /* another, as in dw_stage_traits */
    unsigned small_keys;  /* another: this many lossy keys cost about a delta, and sharpen later */
    bool from_yuyv;       /* a lossy codec is given YUYV to encode, though `format` says RGB */
    bool decoding;        /* the state will get `decode` calls, and otherwise `encode` calls */
} dw_codec_setup;

/* In each call `previous` is the image of the call before, or NULL for a key packet: one that
 * decodes with no past. Pixels and packets have DW_BUFFER_SLACK, and `packet` holds `bound` bytes.
 * Bytes must not depend on the CPU level or on the number of threads. */
typedef struct dw_codec_type {
    dw_syntax syntax;
    bool lossy;       /* colour only: it is given DW_PIXEL_RGB or DW_PIXEL_GRAY */
    bool independent; /* every packet is a key packet, so `previous` is always NULL */

    /* The most bytes that any image of this format takes. */
    size_t (*bound)(const dw_format *format);

    /* On failure `destroy` is called if `*state` was set. */
    dw_status (*create)(const dw_codec_setup *setup, void **state, dw_error *error);
    void (*destroy)(void *state);

    dw_status (*encode)(void *state, const void *pixels, const void *previous, uint8_t *packet,
                        size_t *size, dw_error *error);

    /* The packet is untrusted: anything gives an error or some image, in bounded time. That is
     * DW_ERROR_UNSUPPORTED for a packet of a later release, and DW_ERROR_DATA for damage. After
     * an error the next call is for a key packet. */
    dw_status (*decode)(void *state, const uint8_t *packet, size_t size, const void *previous,
                        void *pixels, dw_error *error);

    /* Writes a key packet for `pixels`, the image of the last encode or decode call, that leaves a
     * new decoder able to follow the packets to come. Those packets must not change because of it.
     * NULL if the codec cannot; never called for an independent one. */
    dw_status (*rekey)(void *state, const void *pixels, uint8_t *packet, size_t *size,
                       dw_error *error);
} dw_codec_type;

/* The syntax of each dw_codec_type in this build, then NULL. */
extern const dw_syntax *const dw_codec_table[];

/* Parses "name:option=value"; the setting's syntax is then the start of `*type`. */
dw_status dw_codec_parse(const char *text, const dw_codec_type **type, dw_setting *setting,
                         dw_error *error);

#include <string.h>
#include <strings.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/codec/codec.h"
#include "common/pipeline/profile.h"
#include "tools/bench/peers.h"
#include "tools/bench/pipeline.h"
#include "tools/bench/sections.h"

/* A filter, and the codecs that are worth a row after it; NULL is all of them. */
typedef struct usual_rows {
    const char *filter, *codecs;
} usual_rows;

static const usual_rows usual[DW_STREAM_COUNT][9] = {
    [DW_DEPTH] = {{"none"},
                  {"within:steps=1", "native"},
                  {"within:steps=3", "native"},
                  {"median:radius=1", "rle,lz4,zlib,native"},
                  {"median:radius=3", "rle,lz4,zlib,native"},
                  {"dct:quality=50", "lz4,native"},
                  {"dwt:quality=50", "lz4,native"},
                  {"dither", "lz4,native"}},
    [DW_COLOR] = {{"none"},
                  {"median:radius=7", "rle,lz4,native"},
                  {"dct:quality=50", "lz4,native"},
                  {"dwt:quality=50", "lz4,native"},
                  {"dither", "lz4,native"}},
};

static bool codes(const dw_syntax *codec, const bench_clip *clip) {
    return !((const dw_codec_type *)codec)->lossy || !dw_pixel_is_depth(clip->format.pixel);
}

/* With `codec` NULL, one row for each of the usual ones. */
static dw_status filter_rows(const bench_plan *plan, const bench_clip *clip, const usual_rows *rows,
                             const char *codec, dw_error *error) {
    if (codec)
        return bench_pipeline_rows(plan, clip, &(bench_pipeline){rows->filter, codec}, error);
    for (const dw_syntax *const *type = dw_codec_table; *type; type++)
        if (codes(*type, clip) && (!rows->codecs || bench_list_has(rows->codecs, (*type)->name)))
            DW_TRY(filter_rows(plan, clip, rows, (*type)->name, error));
    return DW_OK;
}

static const char *named(const char *override, const char *from_profile) {
    return dw_text_is_empty(override) ? from_profile : override;
}

/* The row that ends the table, all NULL, if the choice names none. */
static const dw_profile *profile_of(const dw_choice *choice) {
    const dw_profile *profile = dw_profiles;
    while (profile->name && !(choice->profile && strcasecmp(profile->name, choice->profile) == 0))
        profile++;
    return profile;
}

static const char *filter_of(const dw_choice *choice, dw_stream stream) {
    return named(choice->filters[stream], profile_of(choice)->filters[stream]);
}

static dw_status our_rows(const bench_plan *plan, dw_stream stream, const dw_choice *choice,
                          dw_error *error) {
    const char *filter = filter_of(choice, stream);
    const char *codec = named(choice->codecs[stream], profile_of(choice)->codecs[stream]);
    const bench_clip *clip = &plan->clips[stream];
    if (filter)
        return filter_rows(plan, clip, &(usual_rows){filter}, codec, error);
    for (const usual_rows *rows = usual[stream]; rows->filter; rows++)
        if (!codec || !rows->codecs || bench_list_has(rows->codecs, codec))
            DW_TRY(filter_rows(plan, clip, rows, codec, error));
    return DW_OK;
}

static void zero_holes(const dw_image *from, void *pixels) {
    const uint16_t *depth = from->pixels;
    for (size_t i = 0, count = dw_format_size(&from->format) / 2; i < count; i++)
        ((uint16_t *)pixels)[i] = depth[i] == from->format.hole ? 0 : depth[i];
}

/* For the chosen filter, or with NULL for each of the usual ones. */
static dw_status bounded_rows(const bench_plan *plan, const bench_clip *clip, const char *filter,
                              dw_error *error) {
    if (filter)
        return strcasestr(filter, "within") ? bench_bounded_peers(plan, clip, filter, error)
                                            : DW_OK;
    for (const usual_rows *rows = usual[dw_pixel_stream(clip->format.pixel)]; rows->filter; rows++)
        DW_TRY(bounded_rows(plan, clip, rows->filter, error));
    return DW_OK;
}

static dw_status peer_rows(const bench_plan *plan, const bench_clip *clip, const char *filter,
                           dw_error *error) {
    if (clip->format.hole == 0) {
        DW_TRY(bench_library_peers(plan, clip, error));
        DW_TRY(bench_jxl_peer(plan, clip, error));
        DW_TRY(bench_jpegls_peer(plan, clip, error));
        DW_TRY(bounded_rows(plan, clip, filter, error));
        DW_TRY(bench_vpx_peer(plan, clip, error));
        return bench_program_peers(plan, clip, error);
    }
    dw_format format = clip->format;
    format.hole = 0;
    bench_clip zeroed;
    DW_TRY(bench_clip_convert(clip, &format, zero_holes, &zeroed, error));
    dw_status status = peer_rows(plan, &zeroed, filter, error);
    bench_clip_free(&zeroed);
    return status;
}

dw_status bench_codecs(const bench_plan *plan, const dw_choice *choice, dw_error *error) {
    bench_report_section(plan->report, "codecs",
                         "Filters and codecs, from pixels to bytes and back");
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        bool wanted = dw_choice_is_empty(choice) || dw_choice_names(choice, stream);
        if (plan->clips[stream].count == 0 || !wanted)
            continue;
        DW_TRY(our_rows(plan, stream, choice, error));
        DW_TRY(peer_rows(plan, &plan->clips[stream], filter_of(choice, stream), error));
    }
    return DW_OK;
}

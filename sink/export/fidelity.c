#include "sink/export/fidelity.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/filter/bound.h"
#include "common/geometry/kinect.h"
#include "common/pipeline/profile.h"

/* In `moves_mm`. */
#define BECOMES_HOLE (-1.0F)

/* Less than this is the arithmetic's own error. */
#define NEGLIGIBLE_MM 1e-6

void dw_export_rate_value(dw_export *export, uint16_t value, double from_mm, double to_mm) {
    if (from_mm == 0 || fabs(to_mm - from_mm) < NEGLIGIBLE_MM)
        return;
    export->moves_mm[value] = to_mm == 0 ? BECOMES_HOLE : (float)fabs(to_mm - from_mm);
    export->changes_depth = true;
}

static double millimetres_of(const dw_description *source, unsigned value) {
    const dw_format *format = &source->streams[DW_DEPTH].format;
    if (value == format->hole)
        return 0;
    if (format->pixel == DW_PIXEL_METRIC)
        return value * dw_format_unit(format) * DW_EXPORT_MILLIMETRES;
    return value < DW_DISPARITY_HOLE ? dw_kinect_millimetres(&source->calibration.kinect, value)
                                     : 0;
}

void dw_export_rate_units(dw_export *export) {
    const dw_format *format = &export->source.streams[DW_DEPTH].format;
    double unit_mm = (double)DW_EXPORT_MILLIMETRES / export->units_per_metre;
    if (format->pixel == DW_PIXEL_METRIC && dw_format_unit(format) == 1.0 / export->units_per_metre)
        return;
    unsigned count = format->pixel == DW_PIXEL_METRIC ? UINT16_MAX : DW_DISPARITY_HOLE;
    for (unsigned value = 0; value < count; value++) {
        double from_mm = millimetres_of(&export->source, value);
        double units = fmax(floor(from_mm / unit_mm + 0.5), 1);
        dw_export_rate_value(export, value, from_mm, units < UINT16_MAX ? units * unit_mm : 0);
    }
}

dw_export_changes dw_export_measure_changes(const dw_export *export, const uint16_t *depth) {
    dw_export_changes changes = {0};
    if (!depth || !export->changes_depth)
        return changes;
    float furthest = 0;
    size_t count = dw_format_size(&export->source.streams[DW_DEPTH].format) / sizeof *depth;
    for (size_t i = 0; i < count; i++) {
        float move = export->moves_mm[depth[i]];
        changes.holes += move < 0;
        if (__builtin_expect(move > furthest, 0))
            furthest = move;
    }
    changes.rounded_mm = furthest;
    return changes;
}

static bool worsen(dw_stream_info *label, const dw_stream_info *info) {
    dw_stream_info before = *label;
    dw_bound_include(label, info);
    return !dw_stream_info_equal(label, &before);
}

static dw_stream_info as_written(const dw_export *export, const dw_export_job *job) {
    dw_stream_info info = job->infos[DW_DEPTH];
    if (job->changes.holes > 0 || info.max_error == DW_LOSSY)
        return (dw_stream_info){.max_error = DW_LOSSY};
    if (job->changes.rounded_mm == 0)
        return info;
    dw_error_bound bound = dw_bound_of(&info);
    info.format = export->written.streams[DW_DEPTH].format;
    if (info.format.pixel == DW_PIXEL_METRIC)
        bound.mm +=
            fmax(0.5 * DW_EXPORT_MILLIMETRES / export->units_per_metre, job->changes.rounded_mm);
    else
        bound.steps++;
    dw_bound_set(&info, bound);
    return info;
}

bool dw_export_update_labels(dw_export *export, const dw_export_job *job) {
    export->changes.holes += job->changes.holes;
    export->changes.rounded_mm = fmax(export->changes.rounded_mm, job->changes.rounded_mm);
    dw_stream_info depth = as_written(export, job);
    bool changed = false;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        changed |= worsen(&export->written.streams[stream],
                          stream == DW_DEPTH ? &depth : &job->infos[stream]);
    return changed;
}

void dw_export_mention_changes(const dw_export *export) {
    const dw_export_changes *changes = &export->changes;
    bool is_raw = strcmp(export->type->name, "raw") == 0;
    const char *limit = is_raw ? "16-bit millimetres" : export->type->name;
    const char *remedy = is_raw ? "" : "; raw keeps every value";
    if (changes->rounded_mm > 0)
        dw_export_remark(export,
                         "the depth is not exact: it was rounded by up to %.2g mm to fit %s%s",
                         changes->rounded_mm, limit, remedy);
    if (changes->holes > 0)
        dw_export_remark(export,
                         "the depth is not exact: %" PRIu64
                         " readings lie outside the range of %s and became holes%s",
                         changes->holes, limit, remedy);
}

#include "source/folder/metadata.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "io/array.h"
#include "source/driver.h"
#include "source/folder/names.h"

/* Shorter ones are in parts of the image, or in millimetres. */
#define MIN_FOCAL_PIXELS 5
#define MAX_SIDE_PIXELS 1e5
#define MAX_FRAME_RATE 1000

static int by_number(const void *left, const void *right) {
    return DW_COMPARE(((const dw_numbered_frame *)left)->number,
                      ((const dw_numbered_frame *)right)->number);
}

dw_status dw_metadata_init(dw_metadata *metadata, dw_listing *listing, const dw_format *first,
                           dw_error *error) {
    *metadata = (dw_metadata){.listing = listing, first->width, first->height, .file = ""};
    if (!(metadata->by_number = calloc(listing->frame_count + 1, sizeof(dw_numbered_frame))))
        return dw_fail_memory(error);
    for (size_t i = 0; i < listing->frame_count; i++) {
        const char *name = dw_listed_frame_lead(&listing->frames[i])->name;
        metadata->by_number[i] = (dw_numbered_frame){dw_name_number(name), i};
    }
    qsort(metadata->by_number, listing->frame_count, sizeof(dw_numbered_frame), by_number);
    return DW_OK;
}

void dw_metadata_destroy(dw_metadata *metadata) {
    free(metadata->by_number);
    free(metadata->poses);
    free(metadata->intrinsics);
}

size_t dw_metadata_find_frame(const dw_metadata *metadata, double number) {
    if (!(number >= 0))
        return DW_NO_FRAME;
    const dw_numbered_frame *frames = metadata->by_number;
    size_t count = metadata->listing->frame_count;
    const dw_numbered_frame *found =
        bsearch(&(dw_numbered_frame){number}, frames, count, sizeof *found, by_number);
    if (!found || (found > frames && found[-1].number == number) ||
        (found + 1 < frames + count && found[1].number == number))
        return DW_NO_FRAME;
    return found->index;
}

dw_status dw_metadata_set_pose(dw_metadata *metadata, size_t frame, dw_pose pose, dw_error *error) {
    static const dw_pose TO_OPENGL = {true, {{1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};
    if (!pose.known || dw_pose_check(&pose, NULL) != DW_OK)
        return DW_OK;
    if (!metadata->poses)
        metadata->poses = calloc(metadata->listing->frame_count + 1, sizeof *metadata->poses);
    if (!metadata->poses)
        return dw_fail_memory(error);
    metadata->poses[frame] =
        metadata->traits & DW_TRAIT_OPENGL_AXES ? dw_pose_compose(&pose, &TO_OPENGL) : pose;
    return DW_OK;
}

/* Open3D and Replica count the units in a metre, and RealSense gives one unit in metres. A scale in
 * between may be in metres or, as in BOP, in millimetres. */
void dw_metadata_read_scales(dw_metadata *metadata, const json_t *object) {
    double scale =
        dw_json_number(object, "depth_scale depth_units png_depth_scale depth_unit_scale_factor "
                               "integer_depth_scale units_per_metre units_per_meter "
                               "DepthMapFactor m_depthShift");
    if (scale == 0 && dw_json_number(object, "scale") >= 100)
        scale = dw_json_number(object, "scale");
    if (scale >= 100 && scale <= 1e6)
        metadata->unit = 1 / scale;
    else if (scale >= 1e-6 && scale <= 0.01)
        metadata->unit = scale;
    else if (scale != 0)
        metadata->unclear_scale = scale;
    double rate = dw_json_number(object, "fps frame_rate");
    if (rate >= DW_MIN_RATE && rate <= MAX_FRAME_RATE)
        metadata->frame_rate = rate;
}

void dw_metadata_set_time(dw_metadata *metadata, size_t frame, double seconds) {
    dw_listing *listing = metadata->listing;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_image_entry *entries = listing->series[stream].entries;
        const dw_image_entry *entry = listing->frames[frame].entries[stream];
        if (entry)
            entries[entry - entries].device_time_ns = llround(seconds * DW_NS_PER_SECOND);
    }
    listing->undated = false;
}

void dw_metadata_date_by_names(dw_metadata *metadata) {
    size_t count = metadata->listing->frame_count;
    const dw_numbered_frame *frames = metadata->by_number;
    if (!metadata->listing->undated || count == 0 || frames[count - 1].number > DW_MAX_FILE_SECONDS)
        return;
    for (size_t i = 0; i < count; i++)
        if (frames[i].index != i || frames[i].number < 0)
            return;
    for (size_t i = 0; i < count; i++)
        dw_metadata_set_time(metadata, i, frames[i].number);
}

static bool agree(const dw_intrinsics *a, const dw_intrinsics *b) {
    return fabs(a->fx - b->fx) + fabs(a->fy - b->fy) + fabs(a->cx - b->cx) + fabs(a->cy - b->cy) <
           0.1;
}

dw_status dw_metadata_add_lens(dw_metadata *metadata, unsigned stream, const dw_lens *lens,
                               double width, double height, dw_error *error) {
    const dw_intrinsics *pinhole = &lens->intrinsics;
    dw_calibration checked = {.intrinsics = {*pinhole}, .distortions = {lens->distortion}};
    if (!dw_intrinsics_are_plausible(pinhole) || dw_calibration_check(&checked, NULL) != DW_OK ||
        fmin(pinhole->fx, pinhole->fy) < MIN_FOCAL_PIXELS)
        return dw_fail(error, DW_ERROR_DATA,
                       "%g, %g, %g, %g are no camera's fx, fy, cx, cy in pixels", pinhole->fx,
                       pinhole->fy, pinhole->cx, pinhole->cy);
    dw_stated_lens *stated = &metadata->lenses[stream];
    if (stated->lens.intrinsics.fx > 0)
        return agree(&stated->lens.intrinsics, pinhole)
                   ? DW_OK
                   : dw_fail(error, DW_ERROR_DATA, "%.300s states another lens", stated->file);
    bool sized = width >= 1 && height >= 1 && width + height < MAX_SIDE_PIXELS;
    *stated = (dw_stated_lens){*lens, sized ? (uint32_t)width : 0, sized ? (uint32_t)height : 0};
    snprintf(stated->file, sizeof stated->file, "%s", metadata->file);
    return DW_OK;
}

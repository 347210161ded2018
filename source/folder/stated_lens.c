#include "source/folder/stated_lens.h"

#include <math.h>

#include "common/base/util.h"
#include "source/driver.h"

/* How far from the middle a principal point may lie, as a share of the side, for a lens to be taken
 * for an image's own, or for that of a size that the folder does not have. */
#define OWN_OFFSET 0.12
#define OTHER_OFFSET 0.04

/* The widths at which cameras and data sets are calibrated. */
static const uint32_t USUAL_WIDTHS[] = {256,  320,  424,  512,  640,  848,  960, 1024,
                                        1280, 1440, 1920, 2048, 2560, 3840, 4096};

bool dw_same_shape(const dw_format *a, const dw_format *b, double tolerance) {
    return fabs((double)a->width * b->height / ((double)a->height * b->width) - 1) <= tolerance;
}

static double offset_from_middle(const dw_intrinsics *lens, const dw_format *size) {
    return size->width
               ? fmax(fabs(lens->cx / size->width - 0.5), fabs(lens->cy / size->height - 0.5))
               : INFINITY;
}

static dw_format find_usual_size(const dw_intrinsics *lens, const dw_format *shape) {
    dw_format best = {0};
    for (size_t i = 0; i < DW_COUNT(USUAL_WIDTHS); i++) {
        dw_format size = {.width = USUAL_WIDTHS[i]};
        size.height = DW_MAX(lround((double)size.width * shape->height / shape->width), 1);
        if (offset_from_middle(lens, &size) < fmin(offset_from_middle(lens, &best), OTHER_OFFSET))
            best = size;
    }
    return best;
}

/* The size that the lens was made for; 0 by 0 if nothing tells. */
static dw_format find_size(const dw_stated_lens *stated, const dw_format *own,
                           const dw_format *other) {
    const dw_intrinsics *lens = &stated->lens.intrinsics;
    if (stated->width)
        return (dw_format){.width = stated->width, .height = stated->height};
    double own_offset = offset_from_middle(lens, own),
           other_offset = offset_from_middle(lens, other);
    if (fmin(own_offset, other_offset) < OWN_OFFSET)
        return own_offset <= other_offset ? *own : *other;
    dw_format usual = find_usual_size(lens, own);
    /* A cropped image has its principal point anywhere. */
    return !usual.width && own_offset <= 0.5 ? *own : usual;
}

static bool same_size(const dw_format *a, const dw_format *b) {
    return a->width == b->width && a->height == b->height;
}

static void fit(const dw_stated_lens *stated, unsigned named, const dw_format formats[2],
                const dw_source_options *options, dw_lens lenses[2]) {
    dw_stream stream = named == DW_COLOR || !formats[DW_DEPTH].width ? DW_COLOR : DW_DEPTH;
    if (stated->lens.intrinsics.fx == 0 || !formats[stream].width ||
        (named == DW_DEPTH && stream != DW_DEPTH))
        return;
    const dw_format *other = &formats[stream == DW_DEPTH ? DW_COLOR : DW_DEPTH];
    dw_format size = find_size(stated, &formats[stream], other);
    if (named == DW_EITHER_STREAM && !same_size(&size, &formats[stream]) && other->width &&
        same_size(&size, other))
        stream = DW_COLOR;
    const dw_format *format = &formats[stream];
    if (lenses[stream].intrinsics.fx > 0)
        return;
    if (!size.width || !dw_same_shape(&size, format, DW_SHAPE_TOLERANCE)) {
        dw_notify(options, DW_NOTICE_REMARK,
                  "%s is not used: its lens is not for images of the shape %ux%u", stated->file,
                  format->width, format->height);
        return;
    }
    lenses[stream] = stated->lens;
    if (same_size(&size, format))
        return;
    lenses[stream].intrinsics =
        dw_intrinsics_scale(&stated->lens.intrinsics, (double)format->width / size.width,
                            (double)format->height / size.height);
    dw_notify(options, DW_NOTICE_REMARK, "%s is %sfor images of %ux%u; its lens is scaled to %ux%u",
              stated->file, stated->width ? "" : "by its principal point ", size.width, size.height,
              format->width, format->height);
}

void dw_stated_lenses_fit(const dw_metadata *metadata, const dw_format formats[2],
                          const dw_source_options *options, dw_lens lenses[2]) {
    for (unsigned named = 0; named < DW_STATED_LENS_COUNT; named++)
        fit(&metadata->lenses[named], named, formats, options, lenses);
}

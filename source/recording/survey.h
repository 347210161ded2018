/* What can be said of a whole recording without decoding it. */
#pragma once

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "source/driver.h"
#include "source/recording/sections.h"

/* From the last frame of one recording to the first of another that is joined to it. */
#define DW_JOIN_NS (DW_NS_PER_SECOND / DW_KINECT_FRAME_RATE)

/* Makes each section go on from the one before, and gives the extent of them all. */
dw_status dw_survey_measure(dw_section_list *sections, unsigned streams, dw_extent *whole,
                            dw_error *error);

/* Reads the description of every segment. */
void dw_survey_fidelity(const dw_section_list *sections, dw_survey *survey);

/* Reads that of the segment at a mark or, with NULL, of the section's first. */
bool dw_survey_describe(const dw_section *section, const dw_mark_link *mark,
                        dw_description *description);

typedef struct dw_section_ends {
    dw_image_fields first, last;
    uint64_t made_before; /* frames that the camera made before `first`, as the marks have it */
} dw_section_ends;

/* False for a section with no valid image. */
bool dw_survey_ends(const dw_section *section, dw_section_ends *ends);

/* The Unix time of an image's capture or, if that is not known, of its recording. */
static inline int64_t dw_image_date_ns(const dw_image_fields *image) {
    return DW_CLAMP(image->host_time_ns ? image->host_time_ns : image->issued_time_ns, 0,
                    DW_MAX_TIME_NS);
}

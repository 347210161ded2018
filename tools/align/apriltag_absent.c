#include "common/base/error.h"
#include "tools/align/apriltag.h"

dw_status align_detector_create(align_detector **detector, dw_error *error) {
    *detector = NULL;
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "this build cannot find tags; install libapriltag-dev and build it again");
}

void align_detector_destroy(align_detector *detector) {
    (void)detector;
}

dw_status align_detect(align_detector *detector, const dw_image *picture,
                       align_detection found[ALIGN_MAX_TAGS], size_t *count, dw_error *error) {
    (void)picture, (void)found;
    *count = 0;
    return align_detector_create(&detector, error);
}

void align_draw_tag(align_detector *detector, FILE *page) {
    (void)detector, (void)page;
}

#include "tools/align/apriltag.h"

#include <apriltag/apriltag.h>
#include <apriltag/tag36h11.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "io/library.h"

#define SONAME "libapriltag.so.3"

/* The table for two would take 37 MB, and a tag that is read so poorly has poor corners too. */
#define CORRECTED_BITS 1

/* No tag can be read in fewer pixels, and the library does not check for tiny images. */
#define MIN_SIDE 16

#define CALLS(X)                                                                                   \
    X(tag36h11_create)                                                                             \
    X(tag36h11_destroy)                                                                            \
    X(apriltag_detector_create)                                                                    \
    X(apriltag_detector_add_family_bits)                                                           \
    X(apriltag_detector_detect)                                                                    \
    X(apriltag_detections_destroy)                                                                 \
    X(apriltag_detector_destroy)                                                                   \
    X(apriltag_to_image)

DW_LIBRARY(SONAME, CALLS)

struct align_detector {
    apriltag_family_t *family;
    apriltag_detector_t *detector;
};

dw_status align_detector_create(align_detector **detector, dw_error *error) {
    if (!load())
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "align needs " SONAME "; install the package libapriltag3");
    align_detector *made = *detector = malloc(sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    *made = (align_detector){library.tag36h11_create(), library.apriltag_detector_create()};
    library.apriltag_detector_add_family_bits(made->detector, made->family, CORRECTED_BITS);
    made->detector->quad_decimate = 1;
    return DW_OK;
}

void align_detector_destroy(align_detector *detector) {
    if (!detector)
        return;
    library.apriltag_detector_destroy(detector->detector);
    library.tag36h11_destroy(detector->family);
    free(detector);
}

/* The caller frees it. */
static uint8_t *to_grey(const dw_image *picture) {
    size_t count = (size_t)picture->format.width * picture->format.height;
    uint8_t *pixels = malloc(3 * count);
    if (!pixels)
        return NULL;
    dw_image_to_rgb(picture, pixels);
    for (size_t i = 0; i < count; i++)
        pixels[i] = (pixels[3 * i] + 2 * pixels[3 * i + 1] + pixels[3 * i + 2] + 2) / 4;
    return pixels;
}

/* To the library, the middle of the first pixel is at one half. Its corners begin at the bottom
 * left of the tag as apriltag_to_image draws it, and go anticlockwise. */
static align_detection detection_of(const apriltag_detection_t *tag) {
    align_detection made = {tag->id};
    for (int corner = 0; corner < 4; corner++)
        for (int axis = 0; axis < 2; axis++)
            made.corners[corner][axis] = (float)(tag->p[corner][axis] - 0.5);
    return made;
}

dw_status align_detect(align_detector *detector, const dw_image *picture,
                       align_detection found[ALIGN_MAX_TAGS], size_t *count, dw_error *error) {
    int32_t width = (int32_t)picture->format.width, height = (int32_t)picture->format.height;
    *count = 0;
    if (width < MIN_SIDE || height < MIN_SIDE)
        return DW_OK;
    image_u8_t grey = {width, height, width, to_grey(picture)};
    if (!grey.buf)
        return dw_fail_memory(error);
    zarray_t *tags = library.apriltag_detector_detect(detector->detector, &grey);
    for (int i = 0; i < zarray_size(tags) && i < ALIGN_MAX_TAGS; i++) {
        apriltag_detection_t *tag;
        zarray_get(tags, i, &tag);
        found[(*count)++] = detection_of(tag);
    }
    library.apriltag_detections_destroy(tags);
    free(grey.buf);
    return DW_OK;
}

void align_draw_tag(align_detector *detector, FILE *page) {
    image_u8_t *cells = library.apriltag_to_image(detector->family, 0);
    fprintf(page, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"190mm\" height=\"209mm\" "
                  "viewBox=\"0 0 10 11\">\n<rect width=\"10\" height=\"11\" fill=\"white\"/>\n"
                  "<path d=\"");
    for (int y = 0; y < cells->height; y++)
        for (int x = 0; x < cells->width; x++)
            if (!cells->buf[y * cells->stride + x])
                fprintf(page, "M%d %dh1v1h-1z", x, y);
    fprintf(page, "\"/>\n<text x=\"5\" y=\"10.6\" font-size=\"0.25\" font-family=\"sans-serif\" "
                  "text-anchor=\"middle\">AprilTag 36h11, number 0. x is to the right, y is up the "
                  "page.</text>\n</svg>\n");
    /* As image_u8_destroy does, which Debian's library does not export. */
    free(cells->buf);
    free(cells);
}

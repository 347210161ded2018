#include "common/base/error.h"
#include "config.h"
#include "io/image_file/formats.h"

#if DW_HAVE_JPEG

#include <string.h>
#include <turbojpeg.h>

#include "common/base/util.h"

/* Whether the end marker follows the last scan. Neither marker can occur in coded data. */
static bool is_finished(const uint8_t *bytes, size_t size) {
    bool ended = false;
    for (size_t i = size - 1; i > 0 && !ended; i--) {
        if (bytes[i - 1] == 0xff && bytes[i] == 0xda)
            return false;
        ended = bytes[i - 1] == 0xff && bytes[i] == 0xd9;
    }
    return ended;
}

/* libjpeg only warns of a file that is cut or corrupt, and also of quirks that harm no pixel. */
static bool is_harmless(tjhandle jpeg, const uint8_t *bytes, size_t size) {
    static const char *const QUIRKS[] = {"extraneous bytes before marker", "unknown JFIF revision",
                                         "Unknown Adobe color transform", "Invalid SOS parameters"};
    for (size_t i = 0; tjGetErrorCode(jpeg) == TJERR_WARNING && i < DW_COUNT(QUIRKS); i++)
        if (strstr(tjGetErrorStr2(jpeg), QUIRKS[i]))
            return is_finished(bytes, size);
    return false;
}

static dw_status decode_with(tjhandle jpeg, const uint8_t *bytes, size_t size, dw_pool *pool,
                             dw_image *image, dw_error *error) {
    int width = 0, height = 0, sampling, space = TJCS_RGB;
    if (tjDecompressHeader3(jpeg, bytes, size, &width, &height, &sampling, &space) != 0 &&
        !is_harmless(jpeg, bytes, size))
        return dw_fail_image(error, "JPEG", tjGetErrorStr2(jpeg));
    bool gray = space == TJCS_GRAY;
    DW_TRY(
        dw_image_file_take(image, pool, gray ? DW_PIXEL_GRAY : DW_PIXEL_RGB, width, height, error));
    if (tjDecompress2(jpeg, bytes, size, dw_buffer_data(image->buffer), width, 0, height,
                      gray ? TJPF_GRAY : TJPF_RGB, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS) != 0 &&
        !is_harmless(jpeg, bytes, size))
        return dw_fail_image(error, "JPEG", tjGetErrorStr2(jpeg));
    return DW_OK;
}

dw_status dw_jpeg_file_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_image *image,
                              dw_error *error) {
    tjhandle jpeg = tjInitDecompress();
    if (!jpeg)
        return dw_fail_memory(error);
    dw_status status = decode_with(jpeg, bytes, size, pool, image, error);
    tjDestroy(jpeg);
    return status;
}

#else

dw_status dw_jpeg_file_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_image *image,
                              dw_error *error) {
    (void)bytes, (void)size, (void)pool, (void)image;
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "this build cannot read JPEG; install libturbojpeg0-dev and build again, or "
                   "pass --streams depth");
}

#endif

/* Lossless JPEG XL at effort 1, the setting for real time. */
#include "config.h"
#include "io/library.h"
#include "tools/bench/peer.h"
#include "tools/bench/peers.h"

#if DW_HAVE_JXL

#include <jxl/decode.h>
#include <jxl/encode.h>
#include <jxl/version.h>

#define TEXT_(number) #number
#define TEXT(number) TEXT_(number)

#define FUNCTIONS(X)                                                                               \
    X(JxlColorEncodingSetToSRGB)                                                                   \
    X(JxlDecoderCreate)                                                                            \
    X(JxlDecoderDestroy)                                                                           \
    X(JxlDecoderProcessInput)                                                                      \
    X(JxlDecoderReset)                                                                             \
    X(JxlDecoderSetImageOutBuffer)                                                                 \
    X(JxlDecoderSetInput)                                                                          \
    X(JxlDecoderSubscribeEvents)                                                                   \
    X(JxlEncoderAddImageFrame)                                                                     \
    X(JxlEncoderCloseInput)                                                                        \
    X(JxlEncoderCreate)                                                                            \
    X(JxlEncoderDestroy)                                                                           \
    X(JxlEncoderFrameSettingsCreate)                                                               \
    X(JxlEncoderFrameSettingsSetOption)                                                            \
    X(JxlEncoderInitBasicInfo)                                                                     \
    X(JxlEncoderProcessOutput)                                                                     \
    X(JxlEncoderReset)                                                                             \
    X(JxlEncoderSetBasicInfo)                                                                      \
    X(JxlEncoderSetColorEncoding)                                                                  \
    X(JxlEncoderSetFrameLossless)

DW_LIBRARY("libjxl.so." TEXT(JPEGXL_MAJOR_VERSION) "." TEXT(JPEGXL_MINOR_VERSION), FUNCTIONS)

enum { FRAMES = 30 };

static void open_coders(bench_peer *self) {
    self->packer = library.JxlEncoderCreate(NULL);
    self->unpacker = library.JxlDecoderCreate(NULL);
}

static void close_coders(bench_peer *self) {
    library.JxlEncoderDestroy(self->packer);
    library.JxlDecoderDestroy(self->unpacker);
}

static JxlPixelFormat layout_of(const dw_format *format) {
    return (JxlPixelFormat){dw_pixel_channels(format->pixel),
                            dw_pixel_is_depth(format->pixel) ? JXL_TYPE_UINT16 : JXL_TYPE_UINT8,
                            JXL_NATIVE_ENDIAN, 0};
}

static bool describe(JxlEncoder *encoder, const dw_format *format) {
    JxlBasicInfo info;
    library.JxlEncoderInitBasicInfo(&info);
    info.xsize = format->width;
    info.ysize = format->height;
    info.bits_per_sample = dw_pixel_is_depth(format->pixel) ? 16 : 8;
    info.num_color_channels = dw_pixel_channels(format->pixel);
    info.uses_original_profile = JXL_TRUE;
    JxlColorEncoding color;
    library.JxlColorEncodingSetToSRGB(&color, info.num_color_channels == 1);
    return library.JxlEncoderSetBasicInfo(encoder, &info) == JXL_ENC_SUCCESS &&
           library.JxlEncoderSetColorEncoding(encoder, &color) == JXL_ENC_SUCCESS;
}

static size_t pack(bench_peer *self, const void *pixels, bool key) {
    (void)key;
    JxlEncoder *encoder = self->packer;
    JxlPixelFormat layout = layout_of(&self->base.output);
    library.JxlEncoderReset(encoder);
    JxlEncoderFrameSettings *frame = library.JxlEncoderFrameSettingsCreate(encoder, NULL);
    if (!describe(encoder, &self->base.output) || library.JxlEncoderSetFrameLossless(frame, true) ||
        library.JxlEncoderFrameSettingsSetOption(frame, JXL_ENC_FRAME_SETTING_EFFORT, 1) ||
        library.JxlEncoderAddImageFrame(frame, &layout, pixels, self->size))
        return 0;
    library.JxlEncoderCloseInput(encoder);
    uint8_t *end = self->packed;
    size_t room = self->capacity;
    return library.JxlEncoderProcessOutput(encoder, &end, &room) ? 0 : self->capacity - room;
}

static bool unpack(bench_peer *self, const dw_packet *packet) {
    JxlDecoder *decoder = self->unpacker;
    JxlPixelFormat layout = layout_of(&self->base.output);
    library.JxlDecoderReset(decoder);
    return !library.JxlDecoderSubscribeEvents(decoder, JXL_DEC_FULL_IMAGE) &&
           !library.JxlDecoderSetInput(decoder, packet->data, packet->size) &&
           library.JxlDecoderProcessInput(decoder) == JXL_DEC_NEED_IMAGE_OUT_BUFFER &&
           !library.JxlDecoderSetImageOutBuffer(decoder, &layout, self->pixels, self->size) &&
           library.JxlDecoderProcessInput(decoder) == JXL_DEC_FULL_IMAGE;
}

dw_status bench_jxl_peer(const bench_plan *plan, const bench_clip *clip, dw_error *error) {
    static const bench_peer_type type = {"peer:jxl1",  "none", FRAMES, DW_DEPTH_AND_COLOR,
                                         false,        pack,   unpack, open_coders,
                                         close_coders, load};
    return bench_peer_row(plan, clip, &type, (dw_error_bound){0}, error);
}

#else

dw_status bench_jxl_peer(const bench_plan *plan, const bench_clip *clip, dw_error *error) {
    (void)plan, (void)clip, (void)error;
    return DW_OK;
}

#endif

#include <string.h>

#include "common/base/error.h"
#include "common/codec/codec.h"
#include "config.h"

extern const dw_codec_type dw_codec_none, dw_codec_rle, dw_codec_lz4, dw_codec_zlib,
    dw_codec_native, dw_codec_jpeg, dw_codec_vp8;

const dw_syntax *const dw_codec_table[] = {
    &dw_codec_native.syntax,
    &dw_codec_none.syntax,
#if !defined(__wasm__) /* a page asks for native in its place */
    &dw_codec_rle.syntax,
#endif
#if DW_HAVE_LZ4
    &dw_codec_lz4.syntax,
#endif
#if DW_HAVE_DEFLATE
    &dw_codec_zlib.syntax,
#endif
#if DW_HAVE_JPEG
    &dw_codec_jpeg.syntax,
#endif
#if DW_HAVE_VP8
    &dw_codec_vp8.syntax,
#endif
    NULL,
};

dw_status dw_codec_parse(const char *text, const dw_codec_type **type, dw_setting *setting,
                         dw_error *error) {
    DW_TRY(dw_setting_parse(text, strlen(text), dw_codec_table, "codec", setting, error));
    *type = (const dw_codec_type *)setting->syntax;
    return DW_OK;
}

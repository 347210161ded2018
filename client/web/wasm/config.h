/* Stands in for the build's config.h. The browser itself decodes JPEG and VP8. */
#pragma once

#define DW_HAVE_LZ4 0
#define DW_HAVE_DEFLATE 0
#define DW_HAVE_JPEG 1
#define DW_HAVE_VP8 1

#pragma once

/* For the entries of a table that only an encoder calls. The browser only decodes, and its module
 * is much smaller without them. */
#if defined(DW_DECODING_ONLY)
#define DW_IF_ENCODING(function) (0 ? function : NULL)
#else
#define DW_IF_ENCODING(function) function
#endif

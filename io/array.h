/* Growing and sorting arrays. */
#pragma once

#include "depthwire.h"

/* Makes room for `items[count]`. The array starts as NULL, gets its memory from here alone, and is
 * freed with free(), after a failure too. It doubles when `count` is a power of two, so nobody
 * has to keep its capacity. */
#define DW_ARRAY_GROW(items, count, error) dw_array_grow(&(items), count, sizeof *(items), error)
dw_status dw_array_grow(void *address_of_items, size_t count, size_t item_size, dw_error *error);

/* -1, 0 or 1, for qsort. */
#define DW_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#include "io/array.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"

dw_status dw_array_grow(void *address_of_items, size_t count, size_t item_size, dw_error *error) {
    if (count & (count - 1))
        return DW_OK;
    void *items;
    memcpy(&items, address_of_items, sizeof items);
    items = reallocarray(items, count ? 2 * count : 1, item_size);
    if (!items)
        return dw_fail_memory(error);
    memcpy(address_of_items, &items, sizeof items);
    return DW_OK;
}

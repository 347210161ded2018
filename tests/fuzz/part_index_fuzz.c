/* The input is the payloads of an index's entries, whose checksums are made right, and then a name.
 * Whatever is read must join into a timeline whose time never goes back. */
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "source/parts/index.h"
#include "source/parts/names.h"
#include "source/parts/timeline.h"

#define ENTRY_TYPE 65
#define PAYLOAD_SIZE 245
#define MAX_ENTRIES 8

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_name(const uint8_t *data, size_t size) {
    char *name = strndup((const char *)data, size);
    int64_t time_ms = dw_part_time_of(name);
    if (time_ms >= 0 && strcmp(dw_part_name_of(time_ms).text, name) != 0)
        abort();
    free(name);
}

static void check_timeline(const dw_catalog *catalog) {
    dw_timeline timeline;
    if (dw_timeline_make(catalog, DW_ALL_STREAMS, &timeline, NULL) != DW_OK)
        abort();
    for (size_t i = 1; i < timeline.count; i++)
        if (timeline.parts[i].before.elapsed_ns < timeline.parts[i - 1].before.elapsed_ns)
            abort();
    free(timeline.parts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dw_part_index index = {malloc((size_t)MAX_ENTRIES * DW_HEADER_SIZE + size + 1)};
    for (int i = 0; i < MAX_ENTRIES && size >= PAYLOAD_SIZE; i++) {
        uint8_t *entry = (uint8_t *)index.bytes + index.size, *payload = entry + DW_HEADER_SIZE;
        memcpy(payload, data, PAYLOAD_SIZE);
        dw_store64(payload, i + 1);
        dw_header_write(&(dw_header){ENTRY_TYPE, PAYLOAD_SIZE, dw_crc32(0, payload, PAYLOAD_SIZE)},
                        entry);
        index.size += DW_HEADER_SIZE + PAYLOAD_SIZE;
        data += PAYLOAD_SIZE;
        size -= PAYLOAD_SIZE;
    }
    memcpy(index.bytes + index.size, data, size);
    index.size += size;
    check_name(data, size);

    dw_catalog_entry entries[MAX_ENTRIES + 1];
    dw_catalog catalog = {entries};
    for (int64_t time_ms = 1; time_ms <= MAX_ENTRIES + 1; time_ms++) {
        const dw_summary *found = dw_part_index_find(&index, time_ms);
        if (found)
            entries[catalog.count++] = (dw_catalog_entry){NULL, *found};
    }
    check_timeline(&catalog);
    dw_part_index_close(&index);
    return 0;
}

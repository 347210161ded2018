/* The input is an index, whose checksums are made right, and also the name of a part.
 * Whatever is read must join into a playlist whose time never goes back. */
#include "common/base/clock.h"
#include "source/parts/index.h"
#include "source/parts/names.h"
#include "source/parts/playlist.h"
#include "tests/fuzz/fuzz.h"

#define MAX_ENTRIES 8

static void check_name(const uint8_t *data, size_t size) {
    char *name = strndup((const char *)data, size);
    int64_t time_ms = dw_part_time_of(name);
    if (time_ms >= 0 && strcmp(dw_part_name_of(time_ms).text, name) != 0)
        abort();
    free(name);
}

static void check_playlist(const dw_catalog *catalog) {
    dw_playlist playlist;
    if (dw_playlist_make(catalog, DW_ALL_STREAMS, &playlist, NULL) != DW_OK)
        abort();
    for (size_t i = 1; i < playlist.count; i++)
        if (playlist.parts[i].before.elapsed_ns < playlist.parts[i - 1].before.elapsed_ns)
            abort();
    free(playlist.parts);
}

/* Two parts of one run, and two of a later one. */
void make_seeds(void) {
    memory_file file = memory_file_create();
    for (int64_t part = 0; part < 4; part++) {
        int64_t start_ns = (part + part / 2) * DW_NS_PER_SECOND;
        int64_t end_ns = start_ns + DW_NS_PER_SECOND;
        dw_summary summary = {.time_ms = part + 1,
                              .size = 9000,
                              .recording_id = part / 2,
                              .duration_ns = DW_NS_PER_SECOND,
                              .frame_rate = 30,
                              .finished = part != 1,
                              .first = {part % 2 * 30, 0, start_ns, start_ns},
                              .last = {part % 2 * 30 + 30, 0, end_ns, end_ns}};
        summary.frames[DW_ALL_STREAMS] = 30;
        require(dw_part_index_append(file.descriptor, &summary));
    }
    seed_file(file.path, SIZE_MAX);
    seed_text(dw_part_name_of(INT64_C(1800000000123)).text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dw_part_index index = {(char *)seal_messages(data, size), size};
    check_name(data, size);

    dw_catalog_entry entries[MAX_ENTRIES + 1];
    dw_catalog catalog = {entries};
    for (int64_t time_ms = 1; time_ms <= MAX_ENTRIES + 1; time_ms++) {
        const dw_summary *found = dw_part_index_find(&index, time_ms);
        if (found)
            entries[catalog.count++] = (dw_catalog_entry){NULL, *found};
    }
    check_playlist(&catalog);
    dw_part_index_close(&index);
    return 0;
}

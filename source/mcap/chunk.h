/* Loads one chunk of an MCAP file. A message that is outside any chunk counts as a chunk. */
#pragma once

#include "depthwire.h"
#include "source/mcap/fields.h"

#define MCAP_MAX_CHUNK_MIB 256

/* Starts out zeroed, and keeps its memory from one load to the next. */
typedef struct mcap_records {
    uint8_t *bytes;
    size_t size, capacity;
    uint64_t end;          /* in the file; 0 unless all of the records are there */
    uint64_t last_time_ns; /* as a chunk states it, even one that is cut short */
} mcap_records;

/* Of a chunk that the end of the file cuts short it gives what is there. DW_ERROR_DATA is damage,
 * and leaves no records. Any thread may call it. */
dw_status mcap_records_load(mcap_records *records, const char *path, uint64_t place,
                            dw_error *error);
void mcap_records_free(mcap_records *records);

/* Reads `size` bytes, or fewer at the end of the file, and says how many. */
dw_status mcap_read_at(int descriptor, const char *path, uint64_t place, void *bytes, size_t *size,
                       dw_error *error);

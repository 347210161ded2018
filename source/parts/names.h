/* The names in a folder of parts. A part is named by its time in UTC, so names sort as times do. */
#pragma once

#include "depthwire.h"

/* Holds the folder's id. Its recorder keeps it locked. */
#define DW_PARTS_ID_FILE ".depthwire-parts"

typedef struct dw_part_name {
    char text[sizeof "2027-01-04T13-20-05.123Z.dwr"];
} dw_part_name;

/* Times are Unix milliseconds, from 0 to the end of the year 9999. */
dw_part_name dw_part_name_of(int64_t time_ms);

/* The reverse; -1 for any name that dw_part_name_of does not give. */
int64_t dw_part_time_of(const char *name);

bool dw_is_recording_name(const char *name);

/* The recording id of a part. It proves which folder the part was written for and under which name,
 * and `number` rises by one from each part to the next until the recorder stops. */
uint64_t dw_part_id(uint64_t folder_id, int64_t time_ms, uint32_t number);

static inline uint32_t dw_part_number(uint64_t id) {
    return (uint32_t)id;
}

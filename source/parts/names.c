#include "source/parts/names.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/base/text.h"
#include "io/path.h"
#include "proto/message.h"

#define DATE_FORM "%Y-%m-%dT%H-%M-%S"

dw_part_name dw_part_name_of(int64_t time_ms) {
    dw_part_name name = {""};
    struct tm date = {0};
    gmtime_r(&(time_t){time_ms / 1000}, &date);
    strftime(name.text, sizeof name.text, DATE_FORM, &date);
    dw_text_append(name.text, sizeof name.text, ".%03dZ.dwr", (int)(time_ms % 1000));
    return name;
}

int64_t dw_part_time_of(const char *name) {
    struct tm date = {0};
    const char *rest = strptime(name, DATE_FORM ".", &date);
    if (!rest || strspn(rest, "0123456789") != 3)
        return -1;
    int64_t time_ms = 1000 * (int64_t)timegm(&date) + strtol(rest, NULL, 10);
    return time_ms >= 0 && strcmp(name, dw_part_name_of(time_ms).text) == 0 ? time_ms : -1;
}

bool dw_is_recording_name(const char *name) {
    return name[0] != '.' && dw_path_has_extension(name, ".dwr");
}

uint64_t dw_part_id(uint64_t folder_id, int64_t time_ms, uint32_t number) {
    const uint64_t fields[] = {folder_id, (uint64_t)time_ms};
    return (uint64_t)dw_crc32(0, fields, sizeof fields) << 32 | number;
}

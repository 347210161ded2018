#include "source/parts/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "common/base/text.h"
#include "proto/message.h"

dw_part_name dw_part_name_of(int64_t time_ms) {
    dw_part_name name = {""};
    struct tm date = {0};
    gmtime_r(&(time_t){time_ms / 1000}, &date);
    strftime(name.text, sizeof name.text, "%Y-%m-%dT%H-%M-%S", &date);
    dw_text_append(name.text, sizeof name.text, ".%03dZ.dwr", (int)(time_ms % 1000));
    return name;
}

/* Reads a run of digits, and steps over the character after it. */
static int take_number(const char **text) {
    int number = 0;
    while (isdigit((unsigned char)**text))
        number = 10 * number + *(*text)++ - '0';
    (*text)++;
    return number;
}

int64_t dw_part_time_of(const char *name) {
    static const char form[] = "0000-00-00T00-00-00.000Z.dwr";
    for (size_t i = 0; i < sizeof form; i++)
        if (form[i] == '0' ? !isdigit((unsigned char)name[i]) : name[i] != form[i])
            return -1;
    struct tm date = {.tm_year = take_number(&name) - 1900};
    date.tm_mon = take_number(&name) - 1;
    date.tm_mday = take_number(&name);
    date.tm_hour = take_number(&name);
    date.tm_min = take_number(&name);
    date.tm_sec = take_number(&name);
    struct tm valid = date;
    int64_t seconds = timegm(&valid);
    bool exists = valid.tm_mon == date.tm_mon && valid.tm_mday == date.tm_mday &&
                  valid.tm_min == date.tm_min && valid.tm_sec == date.tm_sec;
    return exists && seconds >= 0 ? 1000 * seconds + take_number(&name) : -1;
}

bool dw_is_recording_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return name[0] != '.' && dot && strcasecmp(dot, ".dwr") == 0;
}

uint64_t dw_part_id(uint64_t folder_id, int64_t time_ms, uint32_t number) {
    const uint64_t fields[] = {folder_id, (uint64_t)time_ms};
    return (uint64_t)dw_crc32(0, fields, sizeof fields) << 32 | number;
}

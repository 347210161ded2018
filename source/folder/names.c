#include "source/folder/names.h"

#include <fnmatch.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "io/named_option.h"
#include "source/folder/lines.h"

static const struct {
    const char *word;
    dw_stream stream;
} LABELS[] = {{"depth", DW_DEPTH},    {"color", DW_COLOR},          {"colour", DW_COLOR},
              {"rgb", DW_COLOR},      {"lowres_wide", DW_COLOR},    {"infrared", DW_INFRARED},
              {"infra", DW_INFRARED}, {"confidence", DW_CONFIDENCE}};

bool dw_name_matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD | FNM_PATHNAME) == 0;
}

static char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool dw_name_is_calibration(const char *path) {
    /* This is asked of every array in a folder, and fnmatch is slow. */
    const char *name = basename(path);
    if (!strpbrk(name, "ckCK") && !strcasestr(name, "pose") && !strcasestr(name, "tr") &&
        !strcasestr(name, "meta"))
        return false;
    return dw_name_matches(
        "@(k|k_*|*_k|*trinsic*|*calib*|cam|cam_*|camera*|*_camera|transforms*|*-meta|"
        "?(*[-_.])@(pose?(s)|traj*|groundtruth)?([-_.]*))."
        "@(txt|csv|json|y?(a)ml|xml|ini|toml|cfg|np[yz]|pkl|mat|log)",
        name);
}

bool dw_name_is_unreadable_depth(const char *path) {
    const char *name = basename(path);
    return dw_name_matches("*.@(pfm|dpt)", name) ||
           (dw_name_label(path) == DW_DEPTH &&
            dw_name_matches("*.@(raw|bin|dat|h5|hdf5|mat|pt|pkl|gz|zst|lz4|jp2|jxl|mkv)", name));
}

bool dw_name_is_video(const char *path) {
    return dw_name_matches("*.@(mp4|mov|mkv|avi)", basename(path));
}

/* These runs are too short for strspn to pay. */
static size_t digit_count(const char *text) {
    size_t count = 0;
    while (dw_is_digit(text[count]))
        count++;
    return count;
}

/* Digits, with any decimals. */
static size_t number_length(const char *text) {
    size_t whole = digit_count(text);
    size_t decimals = whole && text[whole] == '.' ? digit_count(text + whole + 1) : 0;
    return decimals ? whole + 1 + decimals : whole;
}

double dw_name_number(const char *path) {
    const char *name = basename(path);
    double number = -1;
    for (const char *at = name; *(at += strcspn(at, DW_DIGITS));) {
        size_t length = number_length(at);
        char digits[32] = "";
        memcpy(digits, at, DW_MIN(length, sizeof digits - 1));
        number = dw_read_number(digits, NULL);
        at += length;
    }
    return number;
}

static size_t label_length(const char *text, dw_stream *stream) {
    for (size_t i = 0; i < DW_COUNT(LABELS); i++)
        if (lower(*text) == LABELS[i].word[0] &&
            strncasecmp(text, LABELS[i].word, strlen(LABELS[i].word)) == 0) {
            *stream = LABELS[i].stream;
            return strlen(LABELS[i].word);
        }
    return 0;
}

/* "depth_to_color" and "rgbd_depth" are depth, "depth_confidence" is not, and the name of a file
 * outweighs its folder's. */
dw_stream dw_name_label(const char *text) {
    dw_stream label = DW_STREAM_COUNT, found;
    bool settled = false;
    for (; *text; text++) {
        if (!dw_is_digit(*text) && label_length(text, &found) &&
            (!settled || found == DW_CONFIDENCE)) {
            label = found;
            settled = found == DW_DEPTH || found == DW_CONFIDENCE;
        }
        settled = settled && *text != '/';
    }
    return label;
}

bool dw_name_is_image(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && dw_image_extension_length(dot) == strlen(dot) &&
           !(strncasecmp(dot, ".np", 3) == 0 && dw_name_is_calibration(name));
}

bool dw_name_is_picture(const char *name) {
    const char *dot = strrchr(name, '.');
    return strncasecmp(dot, ".jp", 3) == 0 || strcasecmp(dot, ".ppm") == 0;
}

void dw_name_pattern(const char *path, char *pattern) {
    const char *name = basename(path), *end = strrchr(path, '.');
    for (const char *at = path; at < end;) {
        size_t number = at < name ? 0 : number_length(at);
        *pattern++ = number ? '#' : lower(*at);
        at += number ? number : 1;
    }
    /* 1.png and 1.jpg are a frame's depth and colour, and 1.npy may lie beside a picture of it. */
    if (dw_name_is_picture(path))
        *pattern++ = '.';
    else if (strncasecmp(end, ".np", 3) == 0 || strcasecmp(end, ".exr") == 0)
        *pattern++ = '*';
    *pattern = '\0';
}

void dw_name_key(const char *path, char *key) {
    const char *at = basename(path);
    bool numbered = strpbrk(at, DW_DIGITS);
    for (const char *start = key, *end = strrchr(at, '.'); at < end;) {
        dw_stream stream;
        size_t number = number_length(at), label = label_length(at, &stream);
        if (number && key > start)
            *key++ = ' ';
        key = mempcpy(key, at, number);
        if (!numbered && !label)
            *key++ = lower(*at);
        at += DW_MAX(number + label, 1);
    }
    *key = '\0';
}

/* Each moves past the numbers that it compares, if they are equal. */
static int compare_whole_numbers(const char **a, const char **b) {
    while (**a == '0')
        ++*a;
    while (**b == '0')
        ++*b;
    size_t length = digit_count(*a), other_length = digit_count(*b);
    int order = length == other_length ? memcmp(*a, *b, length) : length < other_length ? -1 : 1;
    *a += length;
    *b += other_length;
    return order;
}

/* Digit by digit: .25 is before .5. */
static int compare_decimals(const char **a, const char **b) {
    int order = 0;
    ++*a;
    ++*b;
    while (!order && (dw_is_digit(**a) || dw_is_digit(**b))) {
        int mine = dw_is_digit(**a) ? *(*a)++ : '0';
        int theirs = dw_is_digit(**b) ? *(*b)++ : '0';
        order = mine - theirs;
    }
    return order;
}

int dw_name_compare(const char *a, const char *b) {
    int order = 0;
    while (!order && (*a || *b)) {
        if (!dw_is_digit(*a) || !dw_is_digit(*b)) {
            order = (unsigned char)*a++ - (unsigned char)*b++;
            continue;
        }
        order = compare_whole_numbers(&a, &b);
        if (!order && *a == '.' && *b == '.')
            order = compare_decimals(&a, &b);
    }
    return order;
}

int64_t dw_name_unix_time_ns(const char *key) {
    /* From 2001 to 2033. A wider span would take in names like 2405171200, a date and an hour. */
    const int64_t earliest = 1000000000 * DW_NS_PER_SECOND, latest = 2 * earliest;
    for (int places = 0; places <= 9; places += 3) {
        int64_t time_ns;
        const char *end = dw_decimal_read(key, places, &time_ns);
        if (end && !*end && time_ns >= earliest && time_ns < latest)
            return time_ns;
    }
    return 0;
}

int64_t dw_name_time_ns(const char *key) {
    enum { COUNT_DIGITS = 7, TIME_DIGITS = 12 };
    int64_t time_ns = dw_name_unix_time_ns(key);
    if (time_ns)
        return time_ns;
    if (digit_count(key) != COUNT_DIGITS || key[COUNT_DIGITS] != ' ')
        return -1;
    const char *time = key + COUNT_DIGITS + 1, *end = dw_decimal_read(time, 3, &time_ns);
    return end && !*end && end - time == TIME_DIGITS ? time_ns : -1;
}

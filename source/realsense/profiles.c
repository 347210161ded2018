#include "source/realsense/profiles.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "common/image/image.h"

#define USUAL_FPS 30
#define MAX_FPS 1000

/* The better of a stream's formats comes first. Only bags need those that are reordered. */
static const dw_rs2_format FORMATS[] = {
    {DW_RS2_STREAM_DEPTH, DW_RS2_FORMAT_Z16, DW_DEPTH, DW_PIXEL_METRIC, 2},
    {DW_RS2_STREAM_COLOR, DW_RS2_FORMAT_YUYV, DW_COLOR, DW_PIXEL_YUYV, 2},
    {DW_RS2_STREAM_COLOR, DW_RS2_FORMAT_UYVY, DW_COLOR, DW_PIXEL_YUYV, 2, 1, -1},
    {DW_RS2_STREAM_COLOR, DW_RS2_FORMAT_RGB8, DW_COLOR, DW_PIXEL_RGB, 3},
    {DW_RS2_STREAM_COLOR, DW_RS2_FORMAT_BGR8, DW_COLOR, DW_PIXEL_RGB, 3, 2, -1},
    {DW_RS2_STREAM_COLOR, DW_RS2_FORMAT_RGBA8, DW_COLOR, DW_PIXEL_RGB, 4},
    {DW_RS2_STREAM_COLOR, DW_RS2_FORMAT_BGRA8, DW_COLOR, DW_PIXEL_RGB, 4, 2, -1},
    {DW_RS2_STREAM_INFRARED, DW_RS2_FORMAT_Y8, DW_INFRARED, DW_PIXEL_GRAY, 1},
};

static bool can_carry(const dw_rs2_profile *profile, const dw_rs2_format *format) {
    return format->kind == profile->kind && format->format == profile->format_number &&
           DW_MIN(profile->width, profile->height) > 0 &&
           DW_MAX(profile->width, profile->height) <= DW_MAX_SIDE &&
           (format->pixel != DW_PIXEL_YUYV || profile->width % 2 == 0);
}

dw_rs2_profile dw_rs2_profile_read(const rs2_stream_profile *handle, int sensor) {
    dw_rs2_profile profile = {handle, .sensor = sensor};
    int identity;
    dw_rs2.get_stream_profile_data(handle, &profile.kind, &profile.format_number, &profile.index,
                                   &identity, &profile.fps, NULL);
    dw_rs2.get_video_stream_resolution(handle, &profile.width, &profile.height, NULL);
    profile.is_default = dw_rs2.is_stream_profile_default(handle, NULL);
    if (profile.fps < 1 || profile.fps > MAX_FPS)
        profile.fps = USUAL_FPS;
    for (size_t i = 0; i < DW_COUNT(FORMATS); i++)
        if (can_carry(&profile, &FORMATS[i]))
            profile.format = &FORMATS[i];
    return profile;
}

/* ---- Choosing ---- */

typedef struct search {
    const dw_rs2_profile *offered, *end;
    dw_stream stream;
    dw_size size;
    uint32_t fps;
    const dw_rs2_profile *model; /* what the choice should be like, or NULL */
} search;

static bool is_of_stream(const dw_rs2_profile *profile, dw_stream stream) {
    return profile->format && profile->format->stream == stream;
}

static bool is_allowed(const search *self, const dw_rs2_profile *profile) {
    return is_of_stream(profile, self->stream) && (!self->fps || profile->fps == (int)self->fps) &&
           (!self->size.width ||
            (profile->width == (int)self->size.width && profile->height == (int)self->size.height));
}

/* The rate matters most, so that every frame has all streams. Of a stereo pair, the first infrared
 * camera is the one that depth is seen from. */
static bool is_better(const search *self, const dw_rs2_profile *a, const dw_rs2_profile *b) {
    const dw_rs2_profile *model = self->model;
    int fps = model ? model->fps : USUAL_FPS, area = model ? model->width * model->height : 0;
    int differences[] = {
        abs(a->fps - fps) - abs(b->fps - fps),
        abs(a->width * a->height - area) - abs(b->width * b->height - area),
        (int)(a->format - b->format),
        a->index - b->index,
    };
    for (size_t i = 0; i < DW_COUNT(differences); i++)
        if (differences[i])
            return differences[i] < 0;
    return false;
}

static const dw_rs2_profile *find_best(const search *self) {
    const dw_rs2_profile *best = NULL;
    for (const dw_rs2_profile *profile = self->offered; profile < self->end; profile++)
        if (is_allowed(self, profile) && (!best || is_better(self, profile, best)))
            best = profile;
    return best;
}

static const dw_rs2_profile *find_default(const search *self) {
    for (const dw_rs2_profile *profile = self->offered; profile < self->end; profile++)
        if (is_of_stream(profile, self->stream) && profile->is_default)
            return profile;
    return NULL;
}

/* Appends "848x480 at 6/15/30", unless that size is there already. */
static void list_size(search of_size, char *text, size_t capacity) {
    char size[32] = "";
    dw_text_append(size, sizeof size, " %ux%u at ", of_size.size.width, of_size.size.height);
    if (strstr(text, size))
        return;
    dw_text_append(text, capacity, "%s%s", *text ? "," : "", size);
    const char *separator = "";
    for (of_size.fps = 1; of_size.fps <= MAX_FPS; of_size.fps++) {
        if (!find_best(&of_size))
            continue;
        dw_text_append(text, capacity, "%s%u", separator, of_size.fps);
        separator = "/";
    }
}

static dw_status refuse_request(search all, dw_error *error) {
    char offers[400] = "";
    for (const dw_rs2_profile *profile = all.offered; profile < all.end; profile++) {
        all.size = (dw_size){profile->width, profile->height};
        if (is_of_stream(profile, all.stream))
            list_size(all, offers, sizeof offers);
    }
    return dw_fail(
        error, DW_ERROR_USAGE,
        "the RealSense has no such size and rate for %s on this USB port; it offers%s fps",
        dw_stream_word(all.stream), offers);
}

dw_status dw_rs2_choose(const dw_rs2_profile *offered, size_t count, const dw_rs2_request *request,
                        dw_rs2_profile chosen[DW_STREAM_COUNT], dw_error *error) {
    const dw_rs2_profile *first = NULL;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        search wanted = {offered, offered + count, stream};
        chosen[stream] = (dw_rs2_profile){0};
        if (!(request->streams & DW_STREAM_BIT(stream)) || !find_best(&wanted))
            continue;
        wanted.model = first ? first : find_default(&wanted);
        wanted.size = stream == DW_COLOR ? request->color_size : request->size;
        /* --resolution speaks for colour when there is nothing else that it could mean. */
        if (request->streams == DW_STREAM_BIT(DW_COLOR) && !wanted.size.width)
            wanted.size = request->size;
        wanted.fps = request->fps;
        const dw_rs2_profile *best = find_best(&wanted);
        if (!best)
            return refuse_request(wanted, error);
        chosen[stream] = *best;
        first = first ? first : best;
    }
    return DW_OK;
}

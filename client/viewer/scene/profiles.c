#include "client/viewer/scene/profiles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/image/image.h"
#include "common/pipeline/profile.h"

#define WITHIN "within:steps="
#define MEDIAN "median:radius="

dw_stored_choice dw_choice_for_profile(int profile) {
    dw_stored_choice wish = {0};
    snprintf(wish.profile, sizeof wish.profile, "%s", dw_profiles[profile].name);
    return wish;
}

dw_stored_choice dw_choice_for_radius(int profile, const dw_description *description, int radius) {
    dw_stored_choice wish = dw_choice_for_profile(profile);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        wish.pipelines[stream] = description->streams[stream].pipeline;
    dw_pipeline *depth = &wish.pipelines[DW_DEPTH];
    const char *stage = strstr(dw_profiles[profile].filters[DW_DEPTH], MEDIAN) ? MEDIAN : WITHIN;
    if (radius)
        snprintf(depth->filter, sizeof depth->filter, "%s%d", stage, radius);
    else
        snprintf(depth->filter, sizeof depth->filter, "none");
    return wish;
}

static bool resolve(int profile, dw_pipeline pipelines[DW_STREAM_COUNT]) {
    return dw_pipelines_resolve(dw_profiles[profile].name, NULL, NULL, pipelines, NULL) == DW_OK;
}

unsigned dw_profiles_in_build(void) {
    unsigned found = 0;
    dw_pipeline pipelines[DW_STREAM_COUNT];
    for (int profile = 0; dw_profiles[profile].name; profile++)
        found |= (unsigned)resolve(profile, pipelines) << profile;
    return found;
}

static bool follows(const dw_description *description, int profile) {
    dw_pipeline pipelines[DW_STREAM_COUNT];
    if (!resolve(profile, pipelines))
        return false;
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_stream_info *info = &description->streams[stream];
        if (info->format.pixel && !dw_pipeline_equal(&info->pipeline, &pipelines[stream]))
            return false;
    }
    return true;
}

int dw_profile_in_use(const dw_description *description) {
    for (int profile = 0; dw_profiles[profile].name; profile++) {
        if (follows(description, profile))
            return profile;
    }
    return -1;
}

static int number_after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    return found ? (int)strtol(found + strlen(label), NULL, 10) : 0;
}

int dw_radius_in_use(const dw_description *description) {
    const char *filter = description->streams[DW_DEPTH].pipeline.filter;
    int steps = number_after(filter, WITHIN);
    return steps ? steps : number_after(filter, MEDIAN);
}

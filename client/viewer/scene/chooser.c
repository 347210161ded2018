#include "client/viewer/scene/chooser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/pipeline/profile.h"

#define WITHIN "within:steps="
#define MEDIAN "median:radius="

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

static int profile_of(const dw_description *description) {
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

static int radius_of(const char *filter) {
    int steps = number_after(filter, WITHIN);
    return steps ? steps : number_after(filter, MEDIAN);
}

static void name_profile(dw_chooser *chooser, int profile) {
    chooser->profile = profile;
    chooser->choice = (dw_stored_choice){0};
    snprintf(chooser->choice.profile, sizeof chooser->choice.profile, "%s",
             dw_profiles[profile].name);
}

void dw_chooser_withdraw(dw_chooser *chooser) {
    name_profile(chooser, chooser->profile_in_use < 0 ? chooser->profile : chooser->profile_in_use);
    memcpy(chooser->choice.pipelines, chooser->in_use, sizeof chooser->in_use);
    chooser->radius = radius_of(chooser->in_use[DW_DEPTH].filter);
    chooser->asked = false;
}

void dw_chooser_follow(dw_chooser *chooser, const dw_description *description) {
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        chooser->in_use[stream] = description->streams[stream].pipeline;
    chooser->profile_in_use = profile_of(description);
    if (!chooser->asked)
        dw_chooser_withdraw(chooser);
}

void dw_chooser_ask_profile(dw_chooser *chooser, int profile) {
    name_profile(chooser, profile);
    chooser->radius = radius_of(dw_profiles[profile].filters[DW_DEPTH]);
    chooser->asked = true;
}

void dw_chooser_ask_radius(dw_chooser *chooser, int radius) {
    dw_pipeline *depth = &chooser->choice.pipelines[DW_DEPTH];
    bool median = strstr(dw_profiles[chooser->profile].filters[DW_DEPTH], MEDIAN);
    chooser->radius = DW_CLAMP(radius, 0, DW_MAX_RADIUS);
    if (chooser->radius)
        snprintf(depth->filter, sizeof depth->filter, "%s%d", median ? MEDIAN : WITHIN,
                 chooser->radius);
    else
        snprintf(depth->filter, sizeof depth->filter, "none");
    chooser->asked = true;
}

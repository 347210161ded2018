/* The profile and the radius that the user has asked for, and those that the stream has. */
#pragma once

#include "proto/control.h"

#define DW_MAX_RADIUS 15

/* All zero is a new chooser. Profiles are named by their row in dw_profiles. */
typedef struct dw_chooser {
    /* These follow the stream until the user asks for something. From then on each step builds on
     * the last, however late the answers come. */
    dw_stored_choice choice;
    int profile; /* the last one named, though the radius may have changed since */
    int radius;  /* the steps of `within` or the radius of `median` on depth; 0 without either */
    bool asked;

    dw_pipeline in_use[DW_STREAM_COUNT];
    int profile_in_use; /* the one that the streams follow to the letter, or -1 */
} dw_chooser;

/* For each picture that arrives. */
void dw_chooser_follow(dw_chooser *chooser, const dw_description *description);

/* Each leaves what to send in `choice`. A radius changes nothing but the depth filter. */
void dw_chooser_ask_profile(dw_chooser *chooser, int profile);
void dw_chooser_ask_radius(dw_chooser *chooser, int radius);

/* Goes back to what the stream has, since what was asked for will not come. */
void dw_chooser_withdraw(dw_chooser *chooser);

/* A bit for each profile whose codecs are in this build. */
unsigned dw_profiles_in_build(void);

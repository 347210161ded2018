/* Asking for another pipeline while watching. */
#pragma once

#include "proto/control.h"

/* Profiles are named by their row in dw_profiles. */
dw_stored_choice dw_choice_for_profile(int profile);
/* The described pipelines, with another radius for depth, in the profile's kind of filter. */
dw_stored_choice dw_choice_for_radius(int profile, const dw_description *description, int radius);

/* A bit for each profile whose codecs are in this build. */
unsigned dw_profiles_in_build(void);

/* The profile that the streams follow to the letter, or -1. */
int dw_profile_in_use(const dw_description *description);
/* The steps of `within` or the radius of `median` on depth; 0 without either. */
int dw_radius_in_use(const dw_description *description);

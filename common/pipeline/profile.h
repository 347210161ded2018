/* Named pipelines, and how choices combine into one. */
#pragma once

#include "depthwire.h"

typedef struct dw_profile {
    const char *name;
    const char *summary;
    const char *filters[DW_MAX_STREAMS];
    const char *codecs[DW_MAX_STREAMS];
} dw_profile;

/* Ends with a row that has no name. */
extern const dw_profile dw_profiles[];

/* Starts from `default_profile` (NULL is "exact") and applies `operator_choice`, then `choice`;
 * either may be NULL, and an empty string counts as NULL. The results are spelt out, so equal
 * pipelines compare equal. */
dw_status dw_pipelines_resolve(const char *default_profile, const dw_choice *operator_choice,
                               const dw_choice *choice, dw_pipeline pipelines[DW_STREAM_COUNT],
                               dw_error *error);

/* Whether they would resolve. */
dw_status dw_choice_check(const char *default_profile, const dw_choice *choice, dw_error *error);

/* Checks and spells out one stream's filter chain and codec. */
dw_status dw_pipeline_make(dw_stream stream, const char *filter, const char *codec,
                           dw_pipeline *pipeline, dw_error *error);

bool dw_pipeline_equal(const dw_pipeline *a, const dw_pipeline *b);
bool dw_stream_info_equal(const dw_stream_info *a, const dw_stream_info *b);

/* Whether the choice says anything about this stream, or about any. */
bool dw_choice_names(const dw_choice *choice, dw_stream stream);
bool dw_choice_is_empty(const dw_choice *choice);

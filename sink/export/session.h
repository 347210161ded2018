/* The steps of an export, in the order that export.c takes them. */
#pragma once

#include "sink/export/format.h"

/* Plans for a source of this description. */
dw_status dw_export_plan(dw_export *export, const dw_description *source, dw_error *error);
/* Then makes the files. */
dw_status dw_export_begin(dw_export *export, dw_error *error);

/* False if a later frame's images are of another kind or camera than the first's. */
bool dw_export_can_follow(const dw_export *export, const dw_description *source);

/* Gives a new job its memory. Release it whether or not that succeeds. */
dw_status dw_export_job_allocate(const dw_export *export, dw_export_job *job, dw_error *error);
void dw_export_job_release(dw_export_job *job);

/* Writes a converted frame. */
dw_status dw_export_commit(dw_export *export, dw_export_job *job, dw_error *error);

/* Completes and closes the files. Due after a dw_export_begin that succeeded. */
dw_status dw_export_end(dw_export *export, dw_error *error);

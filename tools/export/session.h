/* The steps of an export, in the order that export.c takes them. */
#pragma once

#include "tools/export/export.h"

/* Plans for a source of this description, and starts the files. */
dw_status export_begin(exporter *export, const dw_description *source, dw_error *error);

/* Takes the description of a later frame; false if its images are of another kind. */
bool export_follow(exporter *export, const dw_description *source);

/* Gives a new job its memory. Release it whether or not that succeeds. */
dw_status export_job_equip(const exporter *export, export_job *job, dw_error *error);
void export_job_release(export_job *job);

/* Writes a converted frame's share of the files that stay open. */
dw_status export_commit(exporter *export, export_job *job, dw_error *error);

/* Completes and closes the files. Due after an export_begin that succeeded. */
dw_status export_end(exporter *export, dw_error *error);

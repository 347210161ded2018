/* What the server and the command need from a source, beyond the public header. */
#pragma once

#include "source/driver.h"

/* dw_source_open with a given driver. */
dw_status dw_source_open_with(dw_driver_open *open, const char *name,
                              const dw_source_options *options, dw_source **source,
                              dw_error *error);

/* dw_source_open, with dw_source_watch in force from the start. */
dw_status dw_source_open_watching(const char *name, const dw_source_options *options,
                                  int descriptor, dw_source **source, dw_error *error);

/* Makes it one of a rig's cameras, whose loops go back to where it is now. */
struct dw_rig_member;
void dw_source_join_rig(dw_source *source, struct dw_rig_member *member);

/* Every driver; the list ends with NULL. */
extern const dw_source_type *const dw_source_types[];

/* The driver that would open this name. */
const dw_source_type *dw_source_type_of(const char *name);

/* Whether the name is a server's; or a file's or folder's. */
bool dw_source_name_is_remote(const char *name);
bool dw_source_name_is_path(const char *name);

/* Whether frames come at their own pace, read or not: a camera or a server. */
bool dw_source_is_live(const dw_source *source);

/* While `descriptor` can be read, a read that has to wait gives DW_INTERRUPTED. -1 is none. */
void dw_source_watch(dw_source *source, int descriptor);

/* Ends the option `seconds` at this moment: a complete reader still gets what has queued. */
void dw_source_end_now(dw_source *source);

/* Calls `visit` with the path of every file that the source reads, until that fails. */
dw_status dw_source_visit_files(dw_source *source, dw_file_visitor *visit, void *context,
                                dw_error *error);

/* Looks through the whole of a stored source. For any other it is the present description. */
void dw_source_survey(dw_source *source, dw_survey *survey);

/* Replaces the rate of the options, and starts the pace afresh. */
void dw_source_set_rate(dw_source *source, double rate);

/* For a reader who gives the images to an encoder: those that were coded will carry their packets
 * (common/pipeline/coded_image.h). The streams in `no_pixels` may then come undecoded. */
void dw_source_want_packets(dw_source *source, unsigned no_pixels);

/* Sets the option `complete` from the next read on, unless the source was opened with it. */
void dw_source_want_complete(dw_source *source, bool complete);
/* Whether a server may skip the frames to come. A read is interrupted when it says that it won't.
 */
bool dw_source_may_skip(const dw_source *source);

/* Changes which streams a server sends. Any other source gives DW_ERROR_UNSUPPORTED. */
dw_status dw_source_select(dw_source *source, unsigned streams, dw_error *error);

/* The next packets of these streams will come with a key. Where the codec cannot rekey, a server is
 * asked for one, and a recording's own is waited for. */
void dw_source_request_key(dw_source *source, unsigned streams);

#pragma once

#include "sink/recorder/recorder.h"

/* dw_recorder_write for the frame that has just been read from `source`. */
dw_status dw_source_record(dw_source *source, const dw_frame *frame, dw_recorder *recorder,
                           dw_error *error);

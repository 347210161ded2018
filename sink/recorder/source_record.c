#include "sink/recorder/source_record.h"

#include "common/base/error.h"
#include "source/source.h"

dw_status dw_source_record(dw_source *source, const dw_frame *frame, dw_recorder *recorder,
                           dw_error *error) {
    dw_decoder *origins[DW_STREAM_COUNT];
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        origins[stream] = dw_source_decoder(source, stream);
    DW_TRY(dw_recorder_write(recorder, dw_source_describe(source), frame, origins, error));
    if (dw_recorder_wants_key(recorder))
        dw_source_request_key(source);
    return DW_OK;
}

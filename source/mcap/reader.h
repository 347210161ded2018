/* Makes frames of a bag's messages. One kind of reader takes any bag; the other takes our exports,
 * which say more. The index alone tells how many frames there are, and where each begins. */
#pragma once

#include "source/mcap/topics.h"

typedef struct mcap_reader mcap_reader;

typedef struct mcap_reader_ops {
    /* The first valid frame from `*index` on, whose own index it leaves there; or DW_END. Its
     * `skipped` is what was lost since the frame last read, or before it if it was asked for as
     * frame 0. */
    dw_status (*read)(mcap_reader *reader, size_t *index, dw_frame *frame, dw_error *error);
    void (*close)(mcap_reader *reader);
} mcap_reader_ops;

struct mcap_reader {
    const mcap_reader_ops *ops;
    dw_description description; /* the streams, the calibration and the rate, as of the last read */
    uint32_t *leads;            /* for each frame, the entry of the image that dates it */
    size_t frame_count;
    uint64_t missing; /* the frames that an export says it lacks, in all */
    uint64_t tail;    /* those of them that no frame so far has shown */
};

/* Both set `reader` even when they fail, unless it is NULL, and may change the bag's entries. The
 * first gives DW_END, and changes nothing, if the bag is not as we exported it. */
dw_status mcap_export_reader_open(mcap_bag *bag, const unsigned topics[DW_STREAM_COUNT],
                                  mcap_reader **reader, dw_error *error);
dw_status mcap_ros_reader_open(mcap_bag *bag, const unsigned topics[DW_STREAM_COUNT],
                               mcap_reader **reader, dw_error *error);

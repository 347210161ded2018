#include "source/parts/summary.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "source/recording/survey.h"

static dw_status count_frames(dw_section_list *sections, unsigned streams, dw_summary *summary,
                              dw_error *error) {
    for (unsigned set = 1; set <= DW_ALL_STREAMS; set++) {
        dw_extent whole;
        if (streams != DW_SUMMARY_WHOLE && set != streams && set != DW_ALL_STREAMS)
            continue;
        DW_TRY(dw_survey_measure(sections, set, &whole, error));
        summary->frames[set] = whole.frames;
        summary->missing = whole.missing;
        summary->duration_ns = whole.elapsed_ns;
    }
    return summary->frames[DW_ALL_STREAMS] ? DW_OK : DW_END;
}

static dw_status find_ends(const dw_section_list *sections, dw_summary *summary) {
    const dw_section *last = &sections->list[sections->count - 1];
    dw_section_ends ends;
    if (!dw_survey_ends(sections->list, &ends))
        return DW_END;
    summary->first =
        (dw_summary_end){ends.first.sequence, DW_MIN(ends.made_before, summary->missing),
                         ends.first.device_time_ns, dw_image_date_ns(&ends.first)};
    if (sections->count > 1 && !dw_survey_ends(last, &ends))
        return DW_END;
    uint64_t end = ends.last.sequence + last->sequence_offset +
                   dw_image_ends_frame(&ends.last, DW_ALL_STREAMS);
    uint64_t made = summary->frames[DW_ALL_STREAMS] + summary->missing - summary->first.missing;
    uint64_t numbered = end - summary->first.sequence;
    summary->last = (dw_summary_end){end, made - DW_MIN(made, numbered), ends.last.device_time_ns,
                                     dw_image_date_ns(&ends.last)};
    return DW_OK;
}

static uint32_t fidelity_of(const dw_section_list *sections, dw_survey *survey) {
    int32_t errors[DW_STREAM_COUNT];
    dw_survey_fidelity(sections, survey);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        errors[stream] = survey->description.streams[stream].max_error;
    return survey->varies ? 0 : dw_crc32(0, errors, sizeof errors);
}

static dw_status summarise(dw_section_list *sections, unsigned streams, dw_summary *summary,
                           dw_error *error) {
    summary->size = sections->list->file->size;
    summary->recording_id = sections->count == 1 ? sections->list->last_mark.recording_id : 0;
    summary->finished = sections->list[sections->count - 1].last_mark.last;
    DW_TRY(count_frames(sections, streams, summary, error));
    DW_TRY(find_ends(sections, summary));
    dw_survey survey = {0};
    if (!dw_survey_describe(sections->list, NULL, &survey.description))
        return DW_OK;
    summary->frame_rate = survey.description.frame_rate;
    if (streams == DW_SUMMARY_WHOLE)
        summary->fidelity = fidelity_of(sections, &survey);
    return DW_OK;
}

dw_status dw_summary_make(const char *path, unsigned streams, dw_summary *summary,
                          dw_error *error) {
    dw_recording_file file;
    dw_section_list sections = {0};
    *summary = (dw_summary){summary->time_ms};
    dw_status status = dw_recording_file_open(&file, path, error);
    if (status == DW_OK)
        status = dw_section_list_find(&file, &sections, error);
    if (status == DW_OK)
        status = summarise(&sections, streams, summary, error);
    free(sections.list);
    dw_recording_file_close(&file);
    return status;
}

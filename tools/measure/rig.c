#include "tools/measure/rig.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "tools/cli/console.h"
#include "tools/cli/rig.h"
#include "tools/measure/report.h"

typedef struct rig_measurement {
    uint64_t sets, whole_sets;
    double spread_sum_ms, worst_spread_ms;
    measurement cameras[];
} rig_measurement;

static void add_set(rig_measurement *result, const dw_frame_set *set) {
    bool whole = true;
    for (unsigned i = 0; i < set->count; i++) {
        whole &= set->present[i];
        if (set->present[i])
            tally_add(&result->cameras[i].tally, &set->frames[i]);
    }
    double spread_ms = (double)set->spread_ns / DW_NS_PER_MS;
    result->sets++;
    result->whole_sets += whole;
    result->spread_sum_ms += spread_ms;
    result->worst_spread_ms = fmax(result->worst_spread_ms, spread_ms);
}

static dw_status count_sets(dw_rig *rig, double pause_ms, rig_measurement *result,
                            dw_error *error) {
    dw_frame_set set;
    dw_status status;
    while ((status = cli_rig_read(rig, &set, error)) == DW_OK) {
        if (pause_ms > 0)
            dw_clock_sleep_until(dw_clock_monotonic_ns() + (int64_t)(pause_ms * DW_NS_PER_MS));
        add_set(result, &set);
        dw_frame_set_release(&set);
        cli_progress("%" PRIu64 " sets, %" PRIu64 " with every camera, at most %.1f ms apart",
                     result->sets, result->whole_sets, result->worst_spread_ms);
    }
    cli_progress_end();
    for (unsigned i = 0; i < dw_rig_count(rig); i++)
        result->cameras[i].description = *dw_rig_describe(rig, i);
    if (status == DW_END && !result->sets)
        return dw_fail(error, DW_ERROR_DATA, "no frame came from the rig");
    return status == DW_END ? DW_OK : status;
}

static void print_text(const dw_rig *rig, const rig_measurement *result) {
    printf("sets      %" PRIu64 ", of which %" PRIu64 " had every camera\n", result->sets,
           result->whole_sets);
    printf("spread    mean %.2f ms, worst %.2f ms\n", result->spread_sum_ms / (double)result->sets,
           result->worst_spread_ms);
    for (unsigned i = 0; i < dw_rig_count(rig); i++) {
        bool seen = result->cameras[i].tally.frames;
        printf("\ncamera    %s%s\n", dw_rig_name(rig, i), seen ? "" : " gave no frame");
        if (seen)
            report_text(&result->cameras[i]);
    }
}

static json_t *to_json(const dw_rig *rig, const rig_measurement *result) {
    json_t *cameras = json_object();
    for (unsigned i = 0; i < dw_rig_count(rig); i++)
        json_object_set_new(cameras, dw_rig_name(rig, i), report_json(&result->cameras[i]));
    return json_pack("{sI sI s{sf sf} so}", "sets", (json_int_t)result->sets, "whole_sets",
                     (json_int_t)result->whole_sets, "spread_ms", "mean",
                     result->spread_sum_ms / (double)result->sets, "max", result->worst_spread_ms,
                     "cameras", cameras);
}

dw_status measure_rig(const char *name, double pause_ms, bool as_json, dw_error *error) {
    dw_rig *rig;
    DW_TRY(cli_rig_open_sets(name, &rig, error));
    cli_catch_interrupts();
    rig_measurement *result = calloc(1, sizeof *result + dw_rig_count(rig) * sizeof(measurement));
    dw_status status = result ? count_sets(rig, pause_ms, result, error) : dw_fail_memory(error);
    if (status == DW_OK && as_json)
        status = cli_print_json(to_json(rig, result), error);
    else if (status == DW_OK)
        print_text(rig, result);
    free(result);
    dw_rig_close(rig);
    return status;
}

#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/pipeline/profile.h"
#include "config.h"
#include "tools/bench/clip.h"
#include "tools/bench/gpu/section.h"
#include "tools/bench/sections.h"
#include "tools/bench/transforms.h"
#include "tools/cli/device.h"
#include "tools/cli/source_options.h"

#define CPU_SECTIONS "codecs,memory,socket,transforms"
#define ALL_SECTIONS CPU_SECTIONS ",gpu"
#define GPU_SIZES "640x480,1920x1080,4096x4096"

static bool json;
static const char *only, *sections, *sizes = GPU_SIZES;
static double seconds = 0.04;

static dw_status parse_sections(const char *value, void *field, dw_error *error) {
    for (const char *word = value; *word; word += strspn(word, ", ")) {
        char name[32] = "";
        size_t length = strcspn(word, ", ");
        memcpy(name, word, DW_MIN(length, sizeof name - 1));
        if (!bench_list_has(ALL_SECTIONS, name))
            return dw_fail(error, DW_ERROR_USAGE, "there is no section '%s'; choose from %s", name,
                           ALL_SECTIONS);
        word += length;
    }
    *(const char **)field = value;
    return DW_OK;
}

static dw_status plan_threads(bench_plan *plan, dw_error *error) {
    dw_workers *workers;
    DW_TRY(dw_workers_create(cli_source.threads, &workers, error));
    unsigned most = dw_workers_count(workers);
    dw_workers_destroy(workers);
    plan->thread_counts[0] = cli_source.threads ? most : 1;
    plan->thread_counts[1] = most;
    plan->thread_variants = plan->thread_counts[0] == most ? 1 : 2;
    return DW_OK;
}

static dw_status run_sections(const bench_plan *plan, const dw_choice *choice, dw_error *error) {
    bool narrowed = only || !dw_choice_is_empty(choice);
    const char *usual = cli_gpu() ? "gpu" : CPU_SECTIONS;
    const char *wanted = sections ? sections : narrowed ? "codecs" : usual;
    if (bench_list_has(wanted, "gpu") && !cli_gpu())
        return dw_fail(error, DW_ERROR_USAGE, "the section 'gpu' needs --device gpu");
    if (bench_list_has(wanted, "codecs"))
        DW_TRY(bench_codecs(plan, choice, error));
    if (bench_list_has(wanted, "memory"))
        DW_TRY(bench_memory(plan, error));
    if (bench_list_has(wanted, "socket"))
        DW_TRY(bench_socket(plan, error));
    if (bench_list_has(wanted, "transforms"))
        DW_TRY(bench_transforms(plan, error));
#if DW_HAVE_GPU
    if (bench_list_has(wanted, "gpu"))
        DW_TRY(bench_gpu(plan, cli_gpu(), sizes, error));
#endif
    return bench_report_finish(plan->report, error);
}

static dw_status run(char **operands, dw_error *error) {
    dw_choice choice = cli_source.choice;
    dw_pipeline checked[DW_STREAM_COUNT];
    DW_TRY(dw_pipelines_resolve(NULL, NULL, &choice, checked, error));

    bench_clip clips[DW_STREAM_COUNT] = {0};
    bench_plan plan = {.clips = clips, .seconds = seconds};
    DW_TRY(plan_threads(&plan, error));
    dw_status status = bench_report_create(json, only, &plan.report, error);
    if (status == DW_OK)
        status = bench_clips_load(operands[0] ? operands[0] : "demo", clips, error);
    if (status == DW_OK)
        status = run_sections(&plan, &choice, error);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        bench_clip_free(&clips[stream]);
    bench_report_destroy(plan.report);
    return status;
}

static const dw_named_option options[] = {
    {"json", NULL, "print an array of rows", DW_OPTION_VARIABLE(json)},
    {"only", "NAMES", "only these codecs, as native,peer:rvl; 'peer' is every peer",
     DW_OPTION_VARIABLE(only)},
    {"sections", "NAMES", "some of " ALL_SECTIONS,
     DW_OPTION_PARSED_VARIABLE(sections, parse_sections)},
    {"sizes", "WxH,...", "for the section gpu (default: " GPU_SIZES ")", DW_OPTION_VARIABLE(sizes)},
    {"time", "S", "repeat each row for this long (default: 0.04)", DW_OPTION_VARIABLE(seconds),
     .max = 60},
    {0},
};

const cli_command cli_command_bench = {
    .name = "bench",
    .operands = "[SOURCE]",
    .summary = "time every codec and filter beside its peers",
    .details =
        "The source is the demo scene unless you name one. Times are for a frame, and every\n"
        "frame that comes back is checked. Our ratios count every byte on the wire.\n"
        "A profile, filter or codec narrows the rows to those, beside the peers; --threads\n"
        "replaces the usual pair of one thread and all.\n"
        "With --device gpu it times the wavelets and whole pipelines there, beside one CPU thread.",
    .max_operands = 1,
    .options = options,
    .reads_source = true,
    .run = run,
};

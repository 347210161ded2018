#include <criterion/criterion.h>
#include <string.h>

#include "common/base/options.h"
#include "common/pipeline/profile.h"

static const dw_syntax blur = {
    "blur",
    "",
    {
        {"radius", "", 1, 0, 9},
        {"amount", "", 0.5, 0, 100, .fractional = true},
        {"shape", "", .choices = (const char *const[]){"box", "disc", NULL}},
    },
};
static const dw_syntax *const table[] = {&blur, NULL};

static const char *spelt(const char *text) {
    static char result[sizeof(dw_error)];
    dw_setting setting;
    dw_error error;
    *result = '\0';
    if (dw_setting_parse(text, strlen(text), table, "stage", &setting, &error) != DW_OK) {
        cr_assert_eq(error.status, DW_ERROR_USAGE);
        return memcpy(result, error.message, sizeof error.message);
    }
    cr_assert(dw_setting_append(&setting, result, sizeof result));
    return result;
}

Test(options, every_spelling_gives_one_text) {
    cr_assert_str_eq(spelt("blur"), "blur:radius=1:amount=0.5:shape=box");
    cr_assert_str_eq(spelt(" BLUR : Shape = Disc : amount=020.050:radius=9 "),
                     "blur:radius=9:amount=20.05:shape=disc");
    cr_assert_str_eq(spelt("blur:amount=.007"), "blur:radius=1:amount=0.007:shape=box");
    cr_assert_str_eq(spelt("blur:amount=100"), "blur:radius=1:amount=100:shape=box");
}

Test(options, a_mistake_is_quoted) {
    static const char *const cases[][2] = {
        {"blurr", "'blurr'"},
        {"blur:radios=1", "'radios'"},
        {"blur:radius", "'radius' needs a value"},
        {"blur:radius=", "''"},
        {"blur:radius=10", "'10'"},
        {"blur:radius=-1", "'-1'"},
        {"blur:radius=1.5", "whole number from 0 to 9"},
        {"blur:amount=0.0001", "three decimals"},
        {"blur:amount=nan", "'nan'"},
        {"blur:shape=star", "box, disc"},
        {"blur:radius=1:radius=2", "twice"},
        {"radius=3", "after a colon"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect(strstr(spelt(cases[i][0]), cases[i][1]), "%s", spelt(cases[i][0]));
}

Test(profiles, a_client_overrides_the_operator_who_overrides_the_default) {
    dw_pipeline got[DW_STREAM_COUNT], wanted;
    dw_choice operator_choice = {.profile = "classic", .codecs[DW_COLOR] = "rle"};
    dw_choice choice = {.filters[DW_DEPTH] = "none"};
    cr_assert_eq(dw_pipelines_resolve("live", &operator_choice, &choice, got, NULL), DW_OK);
    dw_pipeline_make(DW_DEPTH, "none", "lz4", &wanted, NULL);
    cr_expect(dw_pipeline_equal(&got[DW_DEPTH], &wanted));
    dw_pipeline_make(DW_COLOR, "median:radius=7", "rle", &wanted, NULL);
    cr_expect(dw_pipeline_equal(&got[DW_COLOR], &wanted));

    choice = (dw_choice){.profile = "exact"};
    cr_assert_eq(dw_pipelines_resolve("live", &operator_choice, &choice, got, NULL), DW_OK);
    dw_pipeline_make(DW_COLOR, "none", "native", &wanted, NULL);
    cr_expect(dw_pipeline_equal(&got[DW_COLOR], &wanted));
}

Test(profiles, depth_is_never_given_to_a_lossy_codec) {
    dw_pipeline pipeline;
    cr_assert_eq(dw_pipeline_make(DW_DEPTH, "none", "jpeg", &pipeline, NULL), DW_ERROR_USAGE);
}

#include "tools/cli/help.h"

#include <stdio.h>
#include <string.h>

#include "common/base/text.h"
#include "common/codec/codec.h"
#include "common/filter/stage.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"
#include "source/options.h"
#include "source/source.h"
#include "tools/cli/device.h"
#include "tools/cli/sink_options.h"

#define LABEL_WIDTH 26
#define TEXT_COLUMN (LABEL_WIDTH + 4)
#define TEXT_WIDTH 70

/* packaging/from_help.py finds the end of a label by the two spaces or the line end after it. */
static void print_row(const char *label, const char *text) {
    if (strlen(label) > LABEL_WIDTH)
        printf("  %s\n%*s", label, TEXT_COLUMN, "");
    else
        printf("  %-*s  ", LABEL_WIDTH, label);
    const char *space;
    while (strlen(text) > TEXT_WIDTH && (space = memrchr(text, ' ', TEXT_WIDTH))) {
        printf("%.*s\n%*s", (int)(space - text), text, TEXT_COLUMN, "");
        text = space + 1;
    }
    puts(text);
}

static void print_option(const char *name, const char *value, const char *help) {
    char label[128] = "";
    dw_text_append(label, sizeof label, "--%s%s%s", name, value ? " " : "", value ? value : "");
    print_row(label, help);
}

static void print_named_options(const dw_named_option *options) {
    for (; options && options->name; options++)
        if (options->help)
            print_option(options->name, options->value, options->help);
}

static void print_source_options(void) {
    puts("\nSource options:");
    print_named_options(dw_source_common_options);
    print_named_options(dw_source_motor_options);
    for (const dw_source_type *const *type = dw_source_types; *type; type++) {
        if (!(*type)->options)
            continue;
        printf("\nSource options of %s:\n", (*type)->noun);
        print_named_options((*type)->options);
    }
}

static void print_sources(void) {
    puts("\nSources:");
    for (const dw_source_type *const *row = dw_source_types; *row; row++) {
        const dw_source_type *type = *row;
        char text[256] = "";
        dw_text_append(text, sizeof text, "%s%s%s", type->noun, type->detail ? " " : "",
                       type->detail ? type->detail : "");
        if (type->usage)
            print_row(type->usage, text);
    }
}

static void print_syntax(const dw_syntax *syntax) {
    print_row(syntax->name, syntax->summary);
    for (unsigned i = 0; i < dw_syntax_option_count(syntax); i++) {
        const dw_option *option = &syntax->options[i];
        char label[64] = "", text[512] = "";
        dw_text_append(label, sizeof label, "  :%s=", option->name);
        dw_option_append_value(option, option->fallback, label, sizeof label);
        dw_text_append(text, sizeof text, "%s (", option->help);
        dw_option_append_allowed(option, text, sizeof text);
        dw_text_append(text, sizeof text, ")");
        print_row(label, text);
    }
}

static void print_profile(const dw_profile *profile) {
    char text[512] = "";
    dw_text_append(text, sizeof text, "%s", profile->summary);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT && profile->codecs[stream]; stream++) {
        bool filtered = strcmp(profile->filters[stream], "none") != 0;
        dw_text_append(text, sizeof text, "; %s %s%s%s", dw_stream_word(stream),
                       filtered ? profile->filters[stream] : "", filtered ? " + " : "",
                       profile->codecs[stream]);
    }
    print_row(profile->name, text);
}

static void print_stages(void) {
    puts("\nStages, with their defaults (a CHAIN is STAGE:OPTION=VALUE,STAGE... or none):");
    for (const dw_syntax *const *stage = dw_stage_table; *stage; stage++)
        print_syntax(*stage);
}

static void print_profiles(void) {
    puts("\nProfiles:");
    for (const dw_profile *profile = dw_profiles; profile->name; profile++)
        print_profile(profile);
}

void cli_print_tables(void) {
    print_sources();
    print_profiles();
    print_stages();
    puts("\nCodecs, with their defaults:");
    for (const dw_syntax *const *codec = dw_codec_table; *codec; codec++)
        print_syntax(*codec);
}

void cli_print_help(const cli_command *command) {
    const char *operands = command->operands ? command->operands : "";
    printf("Usage: depthwire %s [OPTIONS]%s%s\n\n%s\n", command->name, *operands ? " " : "",
           operands, command->summary);
    if (command->details)
        printf("\n%s\n", command->details);
    puts("\nOptions:");
    print_named_options(command->library_options);
    print_named_options(command->options);
    cli_sink_tables sink = cli_sink_tables_of(command);
    for (const dw_named_option *const *options = sink.list; *options; options++)
        print_named_options(*options);
    print_named_options(cli_device_options(command));
    print_row("--help", "show this text");
    if (command->reads_source) {
        print_source_options();
        print_profiles();
        puts("\n'depthwire --help' lists the sources, filter stages and codecs.");
    } else if (command->lists_stages) {
        print_stages();
    }
}

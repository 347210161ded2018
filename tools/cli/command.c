#include "tools/cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/simd/cpu.h"
#include "tools/cli/console.h"
#include "tools/cli/help.h"
#include "tools/cli/source_options.h"

#define MAX_OPTIONS 64
#define FIRST_OPTION_CODE 256

char **cli_arguments;

typedef struct option_table {
    unsigned count;
    const cli_option *options[MAX_OPTIONS];
    struct option for_getopt[MAX_OPTIONS + 2];
} option_table;

static void add_options(option_table *table, const cli_option *options) {
    for (; options && options->name && table->count < MAX_OPTIONS; options++, table->count++) {
        table->options[table->count] = options;
        table->for_getopt[table->count] =
            (struct option){options->name, options->flag ? no_argument : required_argument, NULL,
                            FIRST_OPTION_CODE + (int)table->count};
    }
}

bool cli_parse_number(const char *text, double min, double max, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && *number >= min && *number <= max;
}

static dw_status set_number(const cli_option *option, const char *value, dw_error *error) {
    double number;
    if (!cli_parse_number(value, option->min, option->max, &number) ||
        (!option->number && (number >= 0x1p64 || number != (double)(uint64_t)number)))
        return dw_fail(error, DW_ERROR_USAGE, "--%s takes a %snumber from %.15g to %.15g, not '%s'",
                       option->name, option->number ? "" : "whole ", option->min, option->max,
                       value);
    if (option->count)
        *option->count = (uint64_t)number;
    else if (option->small_count)
        *option->small_count = (uint32_t)number;
    else
        *option->number = number;
    return DW_OK;
}

static dw_status set_choice(const cli_option *option, const char *value, dw_error *error) {
    const char *word = option->value;
    for (int index = 0; *word; index++) {
        size_t length = strcspn(word, "|");
        if (dw_text_is_word(word, length, value)) {
            *option->choice = index;
            return DW_OK;
        }
        word += length + (word[length] == '|');
    }
    return dw_fail(error, DW_ERROR_USAGE, "--%s takes %s, not '%s'", option->name, option->value,
                   value);
}

static dw_status set_option(const cli_option *option, const char *value, dw_error *error) {
    if (option->flag)
        *option->flag = true;
    else if (!*value)
        return dw_fail(error, DW_ERROR_USAGE, "--%s is empty; give it %s", option->name,
                       option->value);
    else if (option->text)
        *option->text = value;
    else if (option->choice)
        return set_choice(option, value, error);
    else if (option->parse)
        return option->parse(value, error);
    else
        return set_number(option, value, error);
    return DW_OK;
}

static dw_status refuse_option(const cli_command *command, const option_table *table,
                               const char *word, dw_error *error) {
    if (optopt >= FIRST_OPTION_CODE) {
        const cli_option *option = table->options[optopt - FIRST_OPTION_CODE];
        return dw_fail(error, DW_ERROR_USAGE, "--%s takes %s%s", option->name,
                       option->flag ? "no value" : "a value: ", option->flag ? "" : option->value);
    }
    const char letter[] = {'-', (char)optopt, '\0'};
    return dw_fail(error, DW_ERROR_USAGE, "%s has no option '%s'; see 'depthwire %s --help'",
                   command->name, optopt ? letter : word, command->name);
}

static dw_status run(const cli_command *command, int argc, char **argv, dw_error *error) {
    option_table table = {0};
    add_options(&table, command->options);
    add_options(&table, command->reads_source ? cli_source_options : NULL);
    table.for_getopt[table.count] = (struct option){"help", no_argument, NULL, 'h'};

    for (int code; (code = getopt_long(argc, argv, ":h", table.for_getopt, NULL)) != -1;) {
        if (code == 'h') {
            cli_print_help(command);
            return DW_OK;
        }
        if (code < FIRST_OPTION_CODE)
            return refuse_option(command, &table, argv[optind - 1], error);
        DW_TRY(set_option(table.options[code - FIRST_OPTION_CODE], optarg, error));
    }
    if (argc - optind < command->min_operands)
        return dw_fail(error, DW_ERROR_USAGE, "%s needs %s; see 'depthwire %s --help'",
                       command->name, command->operands, command->name);
    if (argc - optind > command->max_operands)
        return dw_fail(error, DW_ERROR_USAGE, "%s has no use for '%s'; see 'depthwire %s --help'",
                       command->name, argv[optind + command->max_operands], command->name);
    DW_TRY(dw_cpu_check_environment(error));
    return command->run(argv + optind, error);
}

int cli_command_main(const cli_command *command, int argc, char **argv) {
    cli_arguments = argv;
    /* A closed pipe or a size limit is then an error that the command can report and survive. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    dw_error error = {0};
    dw_status status = run(command, argc, argv, &error);
    cli_progress_end();
    if (status == DW_OK && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        status = dw_fail_errno(&error, errno, "write to", "standard output");
    if (status == DW_OK)
        return CLI_EXIT_OK;
    cli_say("%s", error.message);
    return status == DW_ERROR_USAGE ? CLI_EXIT_USAGE : CLI_EXIT_FAILURE;
}

#include "tools/cli/command.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/simd/cpu.h"
#include "source/options.h"
#include "source/realsense/library.h"
#include "source/rig/file.h"
#include "source/source.h"
#include "tools/cli/console.h"
#include "tools/cli/device.h"
#include "tools/cli/help.h"
#include "tools/cli/sink_options.h"

#define FIRST_OPTION_CODE 256

extern const dw_source_type dw_realsense_source, dw_bag_source;

char **cli_arguments;
int cli_finished_status = CLI_EXIT_OK;

/* A command's own option has a variable or fields; the others are the sink's or the source's. */
typedef struct option_row {
    dw_named_option option;
    void *fields;
    bool for_sink;
} option_row;

typedef struct option_table {
    unsigned count;
    option_row rows[CLI_MAX_OPTIONS];
    struct option for_getopt[CLI_MAX_OPTIONS + 2];
} option_table;

/* Of two options with one name, the first is kept. */
static void add_row(option_table *table, option_row row) {
    for (unsigned i = 0; i < table->count; i++)
        if (strcmp(table->rows[i].option.name, row.option.name) == 0)
            return;
    assert(table->count < CLI_MAX_OPTIONS);
    table->rows[table->count] = row;
    table->for_getopt[table->count] =
        (struct option){row.option.name, row.option.value ? required_argument : no_argument, NULL,
                        FIRST_OPTION_CODE + (int)table->count};
    table->count++;
}

static void add_named_options(option_table *table, const dw_named_option *options, void *fields) {
    for (; options && options->name; options++)
        if (options->help)
            add_row(table, (option_row){*options, .fields = fields});
}

static void add_sink_options(option_table *table, const cli_command *command) {
    cli_sink_tables tables = cli_sink_tables_of(command);
    for (const dw_named_option *const *options = tables.list; *options; options++)
        for (const dw_named_option *option = *options; option->name; option++)
            if (option->help)
                add_row(table, (option_row){*option, .for_sink = true});
}

static void fill_table(option_table *table, const cli_command *command) {
    add_named_options(table, command->library_options, command->library_fields);
    add_named_options(table, command->options, NULL);
    add_named_options(table, cli_device_options(command), NULL);
    add_sink_options(table, command);
    if (command->reads_source) {
        add_named_options(table, dw_source_common_options, NULL);
        add_named_options(table, dw_source_motor_options, NULL);
        for (const dw_source_type *const *type = dw_source_types; *type; type++)
            add_named_options(table, (*type)->options, NULL);
    }
    table->for_getopt[table->count] = (struct option){"help", no_argument, NULL, 'h'};
}

static dw_status set_option(const option_row *row, const char *value, dw_error *error) {
    if (row->option.variable || row->fields)
        return dw_named_option_set(&row->option, value, row->fields, error);
    if (row->for_sink)
        return cli_keep_value(&cli_sink_values, row->option.name, value, error);
    return cli_source_set(row->option.name, value, error);
}

static dw_status refuse_option(const cli_command *command, const option_table *table,
                               const char *word, dw_error *error) {
    if (optopt >= FIRST_OPTION_CODE) {
        const dw_named_option *option = &table->rows[optopt - FIRST_OPTION_CODE].option;
        return dw_fail(error, DW_ERROR_USAGE, "--%s takes %s%s", option->name,
                       option->value ? "a value: " : "no value",
                       option->value ? option->value : "");
    }
    const char letter[] = {'-', (char)optopt, '\0'};
    return dw_fail(error, DW_ERROR_USAGE, "%s has no option '%s'; see 'depthwire %s --help'",
                   command->name, optopt ? letter : word, command->name);
}

static bool may_need_librealsense(const char *source) {
    const dw_source_type *type = dw_source_type_of(source);
    return type == &dw_realsense_source || type == &dw_bag_source || dw_rig_file_is_named(source);
}

static dw_status run(const cli_command *command, int argc, char **argv, dw_error *error) {
    option_table table = {0};
    fill_table(&table, command);

    for (int code; (code = getopt_long(argc, argv, ":h", table.for_getopt, NULL)) != -1;) {
        if (code == 'h') {
            cli_print_help(command);
            return DW_OK;
        }
        if (code < FIRST_OPTION_CODE)
            return refuse_option(command, &table, argv[optind - 1], error);
        DW_TRY(set_option(&table.rows[code - FIRST_OPTION_CODE], optarg, error));
    }
    if (argc - optind < command->min_operands)
        return dw_fail(error, DW_ERROR_USAGE, "%s needs %s; see 'depthwire %s --help'",
                       command->name, command->operands, command->name);
    if (argc - optind > command->max_operands)
        return dw_fail(error, DW_ERROR_USAGE, "%s has no use for '%s'; see 'depthwire %s --help'",
                       command->name, argv[optind + command->max_operands], command->name);
    DW_TRY(dw_cpu_check_environment(error));
    char **operands = argv + optind;
    if (*operands && may_need_librealsense(*operands))
        dw_rs2_preload();
    DW_TRY(cli_device_open(error));
    bool names_rig = command->run_rig && *operands && dw_rig_file_is_named(*operands);
    dw_status status = names_rig ? DW_ERROR_RIG : command->run(operands, error);
    return status == DW_ERROR_RIG && command->run_rig ? command->run_rig(operands, error) : status;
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
        return cli_finished_status;
    cli_say("%s", error.message);
    return status == DW_ERROR_USAGE ? CLI_EXIT_USAGE : CLI_EXIT_FAILURE;
}

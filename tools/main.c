#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"
#include "tools/cli/help.h"

#define COMMANDS(X)                                                                                \
    X(serve)                                                                                       \
    X(view)                                                                                        \
    X(record)                                                                                      \
    X(export)                                                                                      \
    X(publish)                                                                                     \
    X(run)                                                                                         \
    X(info)                                                                                        \
    X(align)                                                                                       \
    X(measure)                                                                                     \
    X(bench)                                                                                       \
    X(filter)                                                                                      \
    X(discover)                                                                                    \
    X(doctor)                                                                                      \
    X(token)

#define DECLARE(name) extern const cli_command cli_command_##name;
#define LIST(name) &cli_command_##name,

COMMANDS(DECLARE)

static const cli_command *const commands[] = {COMMANDS(LIST)};

static void print_overview(void) {
    puts("Usage: depthwire COMMAND [OPTIONS]\n\n"
         "Plug a depth camera into one machine and use it from any other.\n\n"
         "Commands:");
    for (size_t i = 0; i < DW_COUNT(commands); i++)
        printf("  %-10s%s\n", commands[i]->name, commands[i]->summary);
    cli_print_tables();
    puts("\n'depthwire COMMAND --help' lists a command's options.");
}

static bool is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

/* A closed one would go to the next file or socket: messages would land there, and libuv aborts.
 * Writing to the stand-ins fails, as it would have. */
static void fill_standard_descriptors(void) {
    int spare = 0;
    while (spare >= 0 && spare <= STDERR_FILENO)
        spare = open("/dev/null", O_RDONLY);
    if (spare >= 0)
        close(spare);
}

int main(int argc, char **argv) {
    fill_standard_descriptors();
    if (argc < 2) {
        cli_say("name a command, as in 'depthwire serve demo'; see 'depthwire --help'");
        return CLI_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("depthwire %s\n", dw_version());
        return CLI_EXIT_OK;
    }
    bool help = is_help(argv[1]);
    if (help && argc == 2) {
        print_overview();
        return CLI_EXIT_OK;
    }
    const char *name = argv[help ? 2 : 1];
    for (size_t i = 0; i < DW_COUNT(commands); i++) {
        if (strcmp(name, commands[i]->name) != 0)
            continue;
        if (!help)
            return cli_command_main(commands[i], argc - 1, argv + 1);
        cli_print_help(commands[i]);
        return CLI_EXIT_OK;
    }
    dw_error error; /* which hides the token of a link */
    dw_error_set(&error, DW_ERROR_USAGE, "there is no command '%s'; see 'depthwire --help'", name);
    cli_say("%s", error.message);
    return CLI_EXIT_USAGE;
}

/* Libraries that few commands use are loaded late, so that the others start quickly. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For a list of functions FUNCTIONS(X), this defines `library`, with a pointer to each, and `load`.
 */
#define CLI_LIBRARY(soname, FUNCTIONS)                                                             \
    static struct { FUNCTIONS(CLI_POINTER_) } library;                                             \
    static bool load(void) {                                                                       \
        const cli_symbol symbols[] = {FUNCTIONS(CLI_SYMBOL_)};                                     \
        return cli_load_library(soname, symbols, sizeof symbols / sizeof *symbols);                \
    }
#define CLI_POINTER_(name) __typeof__(name) *(name);
#define CLI_SYMBOL_(name) {#name, (void **)&library.name},

typedef struct cli_symbol {
    const char *name;
    void **address;
} cli_symbol;

/* False if the library, or any of the symbols, is not there. */
bool cli_load_library(const char *soname, const cli_symbol *symbols, size_t count);

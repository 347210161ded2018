#include "tools/cli/library.h"

#include <dlfcn.h>

bool cli_load_library(const char *soname, const cli_symbol *symbols, size_t count) {
    void *library = dlopen(soname, RTLD_NOW);
    for (size_t i = 0; library && i < count; i++)
        if (!(*symbols[i].address = dlsym(library, symbols[i].name)))
            return false;
    return library;
}

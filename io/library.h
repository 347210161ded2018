/* Libraries that few programs need are loaded when first used, so that the others start quickly
 * and run without them. */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

/* dlsym, which also sets `missing` to the name if it is not there. */
static inline void *dw_library_find(void *handle, const char *name, const char **missing) {
    void *call = dlsym(handle, name);
    if (!call)
        *missing = name;
    return call;
}

/* CALLS(X) gives X the name of each function that is used. This is the members of a struct, with a
 * pointer to each under its own name. */
#define DW_LIBRARY_POINTERS(CALLS) CALLS(DW_LIBRARY_POINTER_)
#define DW_LIBRARY_POINTER_(name) __typeof__(name) *(name);

/* Defines `static bool load(void)`, which fills in `table`, such a struct, at its first call from
 * any thread. It gives false if the library or one of the functions is not there. */
#define DW_LIBRARY_LOADER(load, table, soname, CALLS)                                              \
    static bool load##_succeeded;                                                                  \
    static void load##_once(void) {                                                                \
        void *handle = dlopen(soname, RTLD_NOW);                                                   \
        if (!handle)                                                                               \
            return;                                                                                \
        const char *missing = NULL;                                                                \
        __typeof__(table) *calls = &(table);                                                       \
        CALLS(DW_LIBRARY_FIND_)                                                                    \
        load##_succeeded = !missing;                                                               \
    }                                                                                              \
    static bool load(void) {                                                                       \
        static pthread_once_t once = PTHREAD_ONCE_INIT;                                            \
        pthread_once(&once, load##_once);                                                          \
        return load##_succeeded;                                                                   \
    }
#define DW_LIBRARY_FIND_(name) calls->name = dw_library_find(handle, #name, &missing);

/* Defines both: the struct `library`, and `load` for it. */
#define DW_LIBRARY(soname, CALLS)                                                                  \
    static struct { DW_LIBRARY_POINTERS(CALLS) } library;                                          \
    DW_LIBRARY_LOADER(load, library, soname, CALLS)

#pragma once

#include <sys/resource.h>

/* The usual soft limit of 1,024 open files is too few for hundreds of connections. */
static inline void cli_raise_file_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    /* Some libraries size their tables by the limit, and the hard one may be a billion. */
    rlim_t wanted = limit.rlim_max < 16384 ? limit.rlim_max : 16384;
    if (limit.rlim_cur < wanted)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, limit.rlim_max});
}

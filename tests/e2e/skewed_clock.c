/* For LD_PRELOAD: another machine's date. CLOCK_SKEW holds its offset in seconds, and its drift in
 * seconds a second. If CLOCK_SET names a file, the offset begins once that exists. The monotonic
 * clock stays true, for a test to compare with. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long long offset_ns, started_ns;
static double drift;
static const char *trigger;

static long long true_ns(clockid_t clock) {
    struct timespec now;
    syscall(SYS_clock_gettime, clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

__attribute__((constructor)) static void read_skew(void) {
    char *rest = getenv("CLOCK_SKEW");
    if (!rest)
        abort();
    offset_ns = (long long)(strtod(rest, &rest) * 1e9);
    drift = strtod(rest, NULL);
    trigger = getenv("CLOCK_SET");
    started_ns = true_ns(CLOCK_REALTIME);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int clock_gettime(clockid_t clock, struct timespec *time) {
    long long ns = true_ns(clock);
    if (clock == CLOCK_REALTIME && (!trigger || access(trigger, F_OK) == 0))
        ns += offset_ns + (long long)(drift * (double)(ns - started_ns));
    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}

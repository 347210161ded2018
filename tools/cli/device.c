#include "tools/cli/device.h"

#include <pthread.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "config.h"
#include "tools/cli/console.h"

enum { CPU, GPU };

static int chosen = CPU;
static dw_gpu *gpu;

const dw_named_option *cli_device_options(const cli_command *command) {
    static const dw_named_option options[] = {
        {"device", "cpu|gpu", "where median, dwt and rle run (default: cpu)",
         DW_OPTION_VARIABLE(chosen)},
        {0},
    };
    return command->reads_source || command->lists_stages ? options : NULL;
}

dw_gpu *cli_gpu(void) {
    return gpu;
}

#if DW_HAVE_GPU

static void tell_place(const char *name, bool on_gpu) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const char *told[32];
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < DW_COUNT(told) && told[i] && strcmp(told[i], name) != 0)
        i++;
    if (i < DW_COUNT(told) && !told[i]) {
        told[i] = name;
        cli_say("%s runs on %s", name, on_gpu ? dw_gpu_device(gpu)->name : "the CPU");
    }
    pthread_mutex_unlock(&lock);
}

static dw_status open_gpu(dw_error *error) {
    DW_TRY(dw_gpu_open(&gpu, error));
    dw_gpu_device(gpu)->on_placed = tell_place;
    dw_device_use(dw_gpu_device(gpu));
    return DW_OK;
}

#else

static dw_status open_gpu(dw_error *error) {
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "this build cannot use a GPU; install libvulkan-dev and glslang-tools, and "
                   "build again");
}

#endif

dw_status cli_device_open(dw_error *error) {
    return chosen == GPU ? open_gpu(error) : DW_OK;
}

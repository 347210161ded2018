/* The input is a recording. Its first header's checksums, which are made right anyway, choose the
 * streams and the seeks. */
#include <unistd.h>

#include "proto/message.h"
#include "source/source.h"
#include "tests/fuzz/fuzz.h"

#define CHOICES_AT 8
#define MAX_FRAMES 8

void make_seeds(void) {
    seed_recordings();
}

static void play(const char *path, const uint8_t *choices) {
    dw_source *source;
    dw_survey survey;
    dw_source_options options = {.streams = choices[0] % 4, .threads = 1, .loop = true};
    if (dw_source_open(path, &options, &source, NULL) != DW_OK)
        return;
    dw_source_survey(source, &survey);
    read_and_seek(source, MAX_FRAMES, choices + 1, DW_HEADER_SIZE - CHOICES_AT - 1);
    dw_source_close(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static memory_file file;
    if (!file.descriptor)
        file = memory_file_create();
    uint8_t *sealed = seal_messages(data, size);
    require(ftruncate(file.descriptor, 0) == 0 &&
            pwrite(file.descriptor, sealed, size, 0) == (ssize_t)size);
    if (size >= DW_HEADER_SIZE && !describes_large_images(sealed, size))
        play(file.path, data + CHOICES_AT);
    free(sealed);
    return 0;
}

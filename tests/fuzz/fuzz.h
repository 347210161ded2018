/* What every fuzzer has. Each defines the first two functions. When its last argument is a folder,
 * it first writes its seeds there. Run it from the top of the tree. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/image/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void make_seeds(void);

static inline void require(bool condition) {
    if (!condition)
        abort();
}

void seed(const void *bytes, size_t size);
#define SEED_BYTES(...) seed((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

void seed_text(const char *text);
/* The same after a byte that chooses the parser. */
void seed_text_of_kind(uint8_t kind, const char *text);

/* No more than the first `limit` bytes. */
void seed_file(const char *path, size_t limit);

/* A file in memory, which lasts as long as the fuzzer. */
typedef struct memory_file {
    int descriptor;
    char path[32];
} memory_file;
memory_file memory_file_create(void);

/* A few tiny frames, recorded through each stage and codec; and recordings of version 1. */
void seed_recordings(void);

/* A JPEG file of several bands, if this build has the codec. */
void seed_jpeg(const char *codec);

/* A copy of a run of messages, with their checksums made right. A fuzzer cannot find those. */
uint8_t *seal_messages(const uint8_t *data, size_t size);

/* Larger images only slow the search down. */
#define MAX_FUZZED_IMAGE_SIZE 65536
bool describes_large_images(const uint8_t *messages, size_t size);

void require_described(const dw_frame *frame, const dw_description *description);

/* Reads up to `count` frames, and then a few after each of the seeks that `data` chooses. */
void read_and_seek(dw_source *source, unsigned count, const uint8_t *data, size_t size);

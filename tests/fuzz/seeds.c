#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/pipeline/encoder.h"
#include "common/pipeline/profile.h"
#include "io/whole_file.h"
#include "sink/sink.h"
#include "sink/transfer.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);

static const char *corpus;

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    struct stat folder;
    corpus = (*argv)[*argc - 1];
    if (stat(corpus, &folder) == 0 && S_ISDIR(folder.st_mode))
        make_seeds();
    return 0;
}

void seed(const void *bytes, size_t size) {
    static unsigned count;
    char *path;
    require(asprintf(&path, "%s/seed-%u", corpus, count++) > 0);
    FILE *file = fopen(path, "wbe");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    free(path);
}

void seed_text(const char *text) {
    seed(text, strlen(text));
}

void seed_text_of_kind(uint8_t kind, const char *text) {
    char *both;
    int size = asprintf(&both, "%c%s", kind, text);
    require(size > 0);
    seed(both, size);
    free(both);
}

void seed_file(const char *path, size_t limit) {
    char *bytes;
    size_t size;
    require(dw_whole_file_read(path, INT32_MAX, &bytes, &size, NULL) == DW_OK);
    seed(bytes, DW_MIN(size, limit));
    free(bytes);
}

memory_file memory_file_create(void) {
    memory_file made = {memfd_create("fuzzed", MFD_CLOEXEC)};
    snprintf(made.path, sizeof made.path, "/proc/self/fd/%d", made.descriptor);
    return made;
}

/* A pipeline that this build lacks is passed over. */
static void seed_recording(const char *name, dw_choice choice) {
    dw_source_options options = {.choice = choice, .frames = 4, .threads = 1};
    dw_transfer transfer = {0};
    if (dw_choice_check(NULL, &choice, NULL) != DW_OK)
        return;
    memory_file file = memory_file_create();
    dw_sink_options recording = {"dwr", .threads = 1, .force = true, .key_every = 2};
    require(dw_source_open(name, &options, &transfer.source, NULL) == DW_OK);
    require(dw_sink_open_with(NULL, file.path, &recording, &transfer.sink, NULL) == DW_OK);
    require(dw_transfer_run(&transfer, NULL) == DW_OK);
    require(dw_sink_close(transfer.sink, NULL) == DW_OK);
    dw_source_close(transfer.source);
    seed_file(file.path, SIZE_MAX);
}

void seed_recordings(void) {
    static const char *const codecs[] = {"none", "rle", "lz4", "zlib"};
    static const char *const filters[] = {"dct:quality=50", "dwt:quality=50", "dither:bits=2"};
    for (const dw_profile *profile = dw_profiles; profile->name; profile++)
        seed_recording("demo:handheld:16x16", (dw_choice){profile->name});
    for (size_t i = 0; i < DW_COUNT(codecs); i++)
        seed_recording("demo:8x8", (dw_choice){.codecs = {codecs[i], codecs[i]}});
    for (size_t i = 0; i < DW_COUNT(filters); i++)
        seed_recording("demo:16x16", (dw_choice){.filters = {filters[i], filters[i]}});
    seed_file("tests/data/version2.dwr", SIZE_MAX);
    seed_file("tests/data/pipelines/vp8.dwr", SIZE_MAX);
    seed_file("tests/data/pipelines/dct.dwr", SIZE_MAX);
}

void seed_jpeg(const char *codec) {
    dw_stream_info input = {{DW_PIXEL_RGB, 400, 144}};
    dw_pipeline pipeline;
    if (dw_pipeline_make(DW_COLOR, "none", codec, &pipeline, NULL) != DW_OK)
        return;
    dw_pool *pool = dw_pool_create();
    dw_image image;
    uint8_t *pixels = dw_image_take(&image, pool, &input.format);
    for (size_t i = 0; i < dw_format_size(&input.format); i++)
        pixels[i] = i / 4800;
    dw_encoder *encoder;
    dw_packet packet;
    require(dw_encoder_create(&input, &pipeline, 30, NULL, &encoder, NULL) == DW_OK);
    require(dw_encoder_encode(encoder, &image, true, &packet, NULL) == DW_OK);
    seed(packet.data, packet.size);
    dw_packet_release(&packet);
    dw_encoder_destroy(encoder);
    dw_image_release(&image);
    dw_pool_destroy(pool);
}

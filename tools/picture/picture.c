#include "tools/picture/picture.h"

#include <errno.h>
#include <png.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "common/base/error.h"
#include "io/output_file.h"

#define SIGNATURE_SIZE 8

/* An empty chunk before the last, which marks our output. Its capitals make it private, and one
 * that an editor must drop when it changes the picture. */
static const png_byte own_mark[] = "dwFT";
#define OWN_MARK_FROM_END 20 /* its name and checksum, then the 12 bytes of IEND */

/* Chunks that are as true of the filtered picture. */
static const png_byte kept_chunks[][5] = {"gAMA", "cHRM", "sRGB", "iCCP", "pHYs"};

static void on_error(png_structp png, const char *message) {
    dw_error_set(png_get_error_ptr(png), DW_ERROR_DATA,
                 "the PNG is damaged or cut short (%s); copy it again", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {
    (void)png, (void)message;
}

static void keep_chunks(png_structp png) {
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep)kept_chunks,
                                sizeof kept_chunks / sizeof *kept_chunks);
}

static uint8_t *row_of(const picture *image, size_t y) {
    return (uint8_t *)image->samples + y * image->width * image->channels * image->sample_size;
}

static dw_status check_size(const picture *image, dw_error *error) {
    if (image->width <= PICTURE_MAX_SIDE && image->height <= PICTURE_MAX_SIDE &&
        picture_pixels(image) <= (size_t)PICTURE_MAX_MEGAPIXELS * 1000000)
        return DW_OK;
    return dw_fail(error, DW_ERROR_LIMIT,
                   "%ux%u is past the limit of %d a side and %d megapixels; cut it into parts",
                   image->width, image->height, PICTURE_MAX_SIDE, PICTURE_MAX_MEGAPIXELS);
}

static dw_status decode(picture *image, dw_error *error) {
    png_structp png = image->reader;
    if (setjmp(png_jmpbuf(png)))
        return DW_ERROR_DATA;
    keep_chunks(png);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_cache_max(png, 16);
    png_read_info(png, image->facts);
    image->width = png_get_image_width(png, image->facts);
    image->height = png_get_image_height(png, image->facts);
    DW_TRY(check_size(image, error));

    png_set_expand(png);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, image->facts);
    image->channels = png_get_channels(png, image->facts);
    image->sample_size = png_get_bit_depth(png, image->facts) / 8;
    image->samples = dw_scratch_create(png_get_rowbytes(png, image->facts) * image->height);
    if (!image->samples)
        return dw_fail_memory(error);
    for (size_t row = 0; row < (size_t)passes * image->height; row++)
        png_read_row(png, row_of(image, row % image->height), NULL);
    png_read_end(png, NULL);
    return DW_OK;
}

static dw_status read_stream(FILE *stream, picture *image, dw_error *error) {
    png_byte signature[SIGNATURE_SIZE];
    if (fread(signature, 1, sizeof signature, stream) < sizeof signature ||
        png_sig_cmp(signature, 0, sizeof signature) != 0)
        return dw_fail(error, DW_ERROR_DATA, "not a PNG image; convert it to one");
    image->reader = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    image->facts = png_create_info_struct(image->reader);
    if (!image->facts)
        return dw_fail_memory(error);
    png_init_io(image->reader, stream);
    png_set_sig_bytes(image->reader, SIGNATURE_SIZE);
    return decode(image, error);
}

dw_status picture_read(const char *path, picture *image, dw_error *error) {
    *image = (picture){0};
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return dw_fail_errno(error, errno, "read", path);
    dw_status status = read_stream(stream, image, error);
    if (ferror(stream))
        status = dw_fail_errno(error, errno, "read", path);
    else if (status != DW_OK)
        dw_error_prefix(error, "%s", path);
    fclose(stream);
    return status;
}

static bool encode(png_structp png, png_infop facts, const picture *image) {
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_IHDR(png, facts, image->width, image->height, 8 * image->sample_size,
                 types[image->channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_unknown_chunkp chunks = NULL;
    int chunk_count = png_get_unknown_chunks(image->reader, image->facts, &chunks);
    keep_chunks(png);
    png_set_unknown_chunks(png, facts, chunks, chunk_count);

    /* Deflate would otherwise take a hundred times as long as the filters. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, image->speckled ? PNG_FILTER_NONE : PNG_FILTER_UP);
    png_set_compression_strategy(png, image->speckled ? Z_HUFFMAN_ONLY : Z_RLE);
    png_write_info(png, facts);
    png_set_swap(png);
    for (size_t y = 0; y < image->height; y++)
        png_write_row(png, row_of(image, y));
    png_write_chunk(png, own_mark, NULL, 0);
    png_write_end(png, NULL);
    return true;
}

/* Returns 0, or the errno of the failure. */
static int write_stream(FILE *stream, const picture *image) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop facts = png_create_info_struct(png);
    png_init_io(png, stream);
    errno = ENOMEM;
    int code = facts && encode(png, facts, image) ? 0 : errno;
    png_destroy_write_struct(&png, &facts);
    return code;
}

dw_status picture_write(const char *path, const picture *image, dw_error *error) {
    FILE *stream;
    dw_output output;
    dw_status status = dw_output_open(&output, path, true, error);
    if (status == DW_OK)
        status = dw_output_begin_stream(&output, &stream, error);
    dw_output_close(&output);
    DW_TRY(status);
    int code = write_stream(stream, image);
    if (fclose(stream) != 0 && code == 0)
        code = errno;
    struct stat file;
    if (code != 0 && lstat(path, &file) == 0 && S_ISREG(file.st_mode))
        remove(path);
    return code == 0 ? DW_OK : dw_fail_errno(error, code, "write", path);
}

bool picture_is_disposable(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    if (file.st_size == 0)
        return true;
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return false;
    png_byte name[sizeof own_mark - 1];
    bool marked = fseek(stream, -OWN_MARK_FROM_END, SEEK_END) == 0 &&
                  fread(name, sizeof name, 1, stream) == 1 &&
                  memcmp(name, own_mark, sizeof name) == 0;
    fclose(stream);
    return marked;
}

void picture_free(picture *image) {
    png_destroy_read_struct(&image->reader, &image->facts, NULL);
    dw_scratch_destroy(image->samples);
    *image = (picture){0};
}

#include "common/gpu/transfer.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/gpu/job.h"
#include "common/image/image.h"

#define MAX_PIECES 4
#define MIN_PIECE_BYTES ((size_t)1 << 20)

/* Device memory that lives as long as a pooled buffer. */
typedef struct attached_buffer {
    dw_attachment attachment;
    dw_gpu_buffer buffer;
} attached_buffer;

typedef struct transfer {
    dw_gpu *gpu;
    dw_pool *device_pool; /* of empty buffers, each with an attached_buffer */
    dw_gpu_job jobs[MAX_PIECES];
    dw_gpu_buffer staging;
} transfer;

static void detach(dw_attachment *attachment) {
    dw_gpu_buffer_close(&((attached_buffer *)attachment)->buffer);
    free(attachment);
}

/* A new one is closed. NULL when out of memory. */
static dw_gpu_buffer *attached_to(dw_buffer *buffer) {
    dw_attachment **slot = dw_buffer_attachment(buffer);
    if (*slot)
        return &((attached_buffer *)*slot)->buffer;
    attached_buffer *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (attached_buffer){{detach}};
    *slot = &made->attachment;
    return &made->buffer;
}

/* The image's own memory as the GPU sees it, or NULL. Other threads may have the same image. */
static const dw_gpu_buffer *import(dw_gpu *gpu, const dw_image *image) {
    size_t size = dw_format_size(&image->format);
    if (size < DW_HUGE_PAGE || !image->buffer || image->pixels != dw_buffer_data(image->buffer))
        return NULL;
    pthread_mutex_lock(&gpu->cache_lock);
    bool tried = *dw_buffer_attachment(image->buffer) != NULL;
    dw_gpu_buffer *buffer = attached_to(image->buffer);
    if (buffer && !tried)
        dw_gpu_buffer_import(buffer, gpu, dw_buffer_data(image->buffer), size);
    pthread_mutex_unlock(&gpu->cache_lock);
    return buffer && buffer->size >= size ? buffer : NULL;
}

static dw_status create(dw_device *device, void **state, dw_error *error) {
    transfer *link = *state = calloc(1, sizeof *link);
    if (!link || !(link->device_pool = dw_pool_create()))
        return dw_fail_memory(error);
    link->gpu = (dw_gpu *)device;
    for (size_t i = 0; i < MAX_PIECES; i++)
        DW_TRY(dw_gpu_job_open(&link->jobs[i], link->gpu, error));
    return DW_OK;
}

static void destroy(void *state) {
    transfer *link = state;
    for (size_t i = 0; i < MAX_PIECES; i++)
        dw_gpu_job_close(&link->jobs[i]);
    dw_gpu_buffer_close(&link->staging);
    dw_pool_destroy(link->device_pool);
    free(link);
}

static dw_status grow(dw_gpu_buffer *buffer, dw_gpu *gpu, size_t size, bool mapped,
                      dw_error *error) {
    if (buffer->size >= size)
        return DW_OK;
    dw_gpu_buffer_close(buffer);
    dw_status status = mapped ? dw_gpu_buffer_open_mapped(buffer, gpu, size, error)
                              : dw_gpu_buffer_open(buffer, gpu, size, error);
    if (status != DW_OK)
        dw_gpu_buffer_close(buffer);
    return status;
}

static dw_status take(void *state, const dw_format *format, dw_image *image, dw_error *error) {
    transfer *link = state;
    *image = (dw_image){.format = *format, .buffer = dw_pool_take(link->device_pool, 0)};
    dw_gpu_buffer *buffer = image->buffer ? attached_to(image->buffer) : NULL;
    image->pixels = buffer;
    dw_status status = buffer ? grow(buffer, link->gpu, dw_format_size(format), false, error)
                              : dw_fail_memory(error);
    if (status != DW_OK)
        dw_image_release(image);
    return status;
}

static dw_status start_copy(dw_gpu_job *job, const dw_gpu_buffer *from, const dw_gpu_buffer *to,
                            size_t start, size_t size, dw_error *error) {
    DW_TRY(dw_gpu_job_begin(job, error));
    dw_gpu_job_copy(job, from, to, start, size);
    return dw_gpu_job_submit(job, error);
}

/* Waits until the last transfer has left the staging buffer, and gives the size of a piece. */
static dw_status claim_staging(transfer *link, size_t size, size_t *piece, dw_error *error) {
    *piece = DW_MAX(DW_ROUND_UP(DW_DIVIDE_UP(size, MAX_PIECES), 4096), MIN_PIECE_BYTES);
    for (size_t i = 0; i < MAX_PIECES; i++)
        DW_TRY(dw_gpu_job_wait(&link->jobs[i], error));
    return grow(&link->staging, link->gpu, size, true, error);
}

static dw_status upload_staged(transfer *link, const uint8_t *pixels, const dw_gpu_buffer *to,
                               size_t size, dw_error *error) {
    size_t piece;
    DW_TRY(claim_staging(link, size, &piece, error));
    for (size_t at = 0; at < size; at += piece) {
        size_t length = DW_MIN(piece, size - at);
        memcpy((uint8_t *)link->staging.mapped + at, pixels + at, length);
        DW_TRY(start_copy(&link->jobs[at / piece], &link->staging, to, at, length, error));
    }
    return DW_OK;
}

static dw_status upload(void *state, const dw_image *from, bool read_once, dw_image *image,
                        dw_error *error) {
    transfer *link = state;
    const dw_gpu_buffer *imported = import(link->gpu, from);
    if (imported && read_once) {
        *image = dw_image_share(from);
        image->pixels = imported;
        return DW_OK;
    }
    size_t size = dw_format_size(&from->format);
    DW_TRY(take(link, &from->format, image, error));
    dw_image_copy_times(image, from);
    dw_status status = imported ? start_copy(link->jobs, imported, image->pixels, 0, size, error)
                                : upload_staged(link, from->pixels, image->pixels, size, error);
    if (status != DW_OK)
        dw_image_release(image);
    return status;
}

static dw_status download_staged(transfer *link, const dw_gpu_buffer *from, uint8_t *pixels,
                                 size_t size, dw_error *error) {
    size_t piece;
    DW_TRY(claim_staging(link, size, &piece, error));
    for (size_t at = 0; at < size; at += piece)
        DW_TRY(start_copy(&link->jobs[at / piece], from, &link->staging, at,
                          DW_MIN(piece, size - at), error));
    for (size_t at = 0; at < size; at += piece) {
        DW_TRY(dw_gpu_job_wait(&link->jobs[at / piece], error));
        memcpy(pixels + at, (uint8_t *)link->staging.mapped + at, DW_MIN(piece, size - at));
    }
    return DW_OK;
}

static dw_status download(void *state, const dw_image *from, const dw_image *to, dw_error *error) {
    transfer *link = state;
    size_t size = dw_format_size(&from->format);
    const dw_gpu_buffer *imported = import(link->gpu, to);
    if (!imported)
        return download_staged(link, from->pixels, dw_buffer_data(to->buffer), size, error);
    DW_TRY(start_copy(link->jobs, from->pixels, imported, 0, size, error));
    return dw_gpu_job_wait(link->jobs, error);
}

const dw_device_memory_type dw_gpu_transfer = {create, destroy, take, upload, download};

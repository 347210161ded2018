/* Reference-counted memory that returns to its pool, so that a warm pipeline allocates nothing. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Buffers are aligned to this, and this many bytes before the start and after the asked size may
 * be read or overwritten, so that a vector loop may overrun its ends. */
#define DW_BUFFER_SLACK 128

/* Dense buffers and scratch memory ask for huge pages from this size on. */
#define DW_HUGE_PAGE ((size_t)2 << 20)

typedef struct dw_pool dw_pool;
typedef struct dw_buffer dw_buffer;

/* NULL when out of memory. Keep one pool for each kind of content, so that sizes stay alike. */
dw_pool *dw_pool_create(void);
/* Buffers still held stay valid. */
void dw_pool_destroy(dw_pool *pool);

/* A buffer of at least `size` bytes, with one reference and stale content; NULL when out of memory.
 * Taking, retaining and releasing are safe on any thread. */
dw_buffer *dw_pool_take(dw_pool *pool, size_t size);

/* The same for a buffer that will be written all over, as an image is. */
dw_buffer *dw_pool_take_dense(dw_pool *pool, size_t size);

void *dw_buffer_data(const dw_buffer *buffer);

/* Both accept NULL. */
dw_buffer *dw_buffer_retain(dw_buffer *buffer);
void dw_buffer_release(dw_buffer *buffer);

/* Something that lasts as long as a buffer's memory, through every return to its pool: a GPU's view
 * of it. It is destroyed, on any thread, just before that memory is freed. */
typedef struct dw_attachment {
    void (*destroy)(struct dw_attachment *attachment);
} dw_attachment;

/* The buffer's one place for an attachment, which starts as NULL. */
dw_attachment **dw_buffer_attachment(dw_buffer *buffer);

/* Zeroed working memory with a buffer's alignment and slack, outside any pool. */
void *dw_scratch_create(size_t size);
void dw_scratch_destroy(void *scratch);

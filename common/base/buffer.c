#include "common/base/buffer.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "common/base/util.h"

/* A burst, such as a recorder's queue, must not stay allocated for ever. */
#define MAX_IDLE_BUFFERS 64U

/* WebAssembly has no mutexes and no pages, and only one of its threads takes buffers. */
#ifdef __wasm__
typedef int takers_lock;
#define lock_takers(pool) (void)(pool)
#define unlock_takers(pool) (void)(pool)
#define PTHREAD_MUTEX_INITIALIZER 0
#define HAS_PAGES false
#define ask_for_huge_pages(start, size) (void)0
#else
#include <pthread.h>
#include <sys/mman.h>
typedef pthread_mutex_t takers_lock;
#define lock_takers(pool) pthread_mutex_lock(&(pool)->takers)
#define unlock_takers(pool) pthread_mutex_unlock(&(pool)->takers)
#define HAS_PAGES true
#define ask_for_huge_pages(start, size) madvise(start, size, MADV_HUGEPAGE)
#endif

struct dw_pool {
    takers_lock takers; /* releasing takes no lock, so that it is safe even after a fork */
    _Atomic(dw_buffer *) idle;
    atomic_uint idle_count;
    atomic_uint holders; /* the owner, and each buffer that is out */
};

/* Lies just before the slack that precedes the data. */
struct dw_buffer {
    void *allocation;
    size_t capacity;
    dw_pool *pool;
    dw_buffer *next_idle;
    dw_attachment *attachment;
    atomic_uint references;
};

#define DATA_OFFSET (sizeof(dw_buffer) + DW_BUFFER_SLACK)

/* Huge pages take a third of the time to fault in, but one byte written costs a whole one. */
static dw_buffer *allocate(size_t capacity, bool dense) {
    size_t huge_bytes = dense && HAS_PAGES ? capacity / DW_HUGE_PAGE * DW_HUGE_PAGE : 0;
    size_t alignment = huge_bytes ? DW_HUGE_PAGE : DW_BUFFER_SLACK;
    size_t overhead = alignment + DATA_OFFSET + DW_BUFFER_SLACK;
    uint8_t *allocation = capacity <= SIZE_MAX - overhead ? calloc(1, capacity + overhead) : NULL;
    if (!allocation)
        return NULL;
    size_t padding = -(uintptr_t)(allocation + DATA_OFFSET) % alignment;
    dw_buffer *buffer = (dw_buffer *)(allocation + padding);
    if (huge_bytes)
        ask_for_huge_pages(dw_buffer_data(buffer), huge_bytes);
    buffer->allocation = allocation;
    buffer->capacity = capacity;
    return buffer;
}

static void free_buffer(dw_buffer *buffer) {
    if (buffer->attachment)
        buffer->attachment->destroy(buffer->attachment);
    free(buffer->allocation);
}

dw_attachment **dw_buffer_attachment(dw_buffer *buffer) {
    return &buffer->attachment;
}

void *dw_buffer_data(const dw_buffer *buffer) {
    return (uint8_t *)buffer + DATA_OFFSET;
}

static void push_idle(dw_pool *pool, dw_buffer *buffer) {
    dw_buffer *head = atomic_load(&pool->idle);
    do
        buffer->next_idle = head;
    while (!atomic_compare_exchange_weak(&pool->idle, &head, buffer));
}

/* One taker at a time, or the head could leave and come back unseen between the two steps. */
static dw_buffer *pop_idle(dw_pool *pool) {
    lock_takers(pool);
    dw_buffer *head = atomic_load(&pool->idle);
    while (head && !atomic_compare_exchange_weak(&pool->idle, &head, head->next_idle))
        continue;
    unlock_takers(pool);
    if (head)
        atomic_fetch_sub(&pool->idle_count, 1);
    return head;
}

static void free_idle(dw_pool *pool) {
    for (dw_buffer *buffer = atomic_exchange(&pool->idle, NULL), *next; buffer; buffer = next) {
        next = buffer->next_idle;
        free_buffer(buffer);
    }
}

static void drop_holder(dw_pool *pool) {
    if (atomic_fetch_sub(&pool->holders, 1) > 1)
        return;
    free_idle(pool);
    free(pool);
}

dw_pool *dw_pool_create(void) {
    dw_pool *pool = malloc(sizeof *pool);
    if (pool)
        *pool = (dw_pool){.takers = PTHREAD_MUTEX_INITIALIZER, .holders = 1};
    return pool;
}

void dw_pool_destroy(dw_pool *pool) {
    if (!pool)
        return;
    /* Looking full makes the buffers still out free themselves. */
    atomic_fetch_add(&pool->idle_count, MAX_IDLE_BUFFERS);
    free_idle(pool);
    drop_holder(pool);
}

static dw_buffer *take(dw_pool *pool, size_t size, bool dense) {
    dw_buffer *buffer = pop_idle(pool);
    if (buffer && buffer->capacity < size) {
        size = DW_MAX(size, buffer->capacity + buffer->capacity / 2);
        free_buffer(buffer);
        buffer = NULL;
    }
    if (!buffer && !(buffer = allocate(size, dense)))
        return NULL;
    buffer->pool = pool;
    atomic_store(&buffer->references, 1);
    atomic_fetch_add(&pool->holders, 1);
    return buffer;
}

dw_buffer *dw_pool_take(dw_pool *pool, size_t size) {
    return take(pool, size, false);
}

dw_buffer *dw_pool_take_dense(dw_pool *pool, size_t size) {
    return take(pool, size, true);
}

dw_buffer *dw_buffer_retain(dw_buffer *buffer) {
    if (buffer)
        atomic_fetch_add(&buffer->references, 1);
    return buffer;
}

void dw_buffer_release(dw_buffer *buffer) {
    if (!buffer || atomic_fetch_sub(&buffer->references, 1) > 1)
        return;
    dw_pool *pool = buffer->pool;
    if (atomic_fetch_add(&pool->idle_count, 1) < MAX_IDLE_BUFFERS) {
        push_idle(pool, buffer);
    } else {
        atomic_fetch_sub(&pool->idle_count, 1);
        free_buffer(buffer);
    }
    drop_holder(pool);
}

void *dw_scratch_create(size_t size) {
    dw_buffer *buffer = allocate(size, true);
    return buffer ? dw_buffer_data(buffer) : NULL;
}

void dw_scratch_destroy(void *scratch) {
    if (scratch)
        free(((dw_buffer *)((uint8_t *)scratch - DATA_OFFSET))->allocation);
}

#include "common/base/queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/util.h"

#define FIRST_CAPACITY 4

struct dw_queue {
    size_t item_size, slot_size, limit; /* a slot is a weight and then an item */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t not_empty, not_full;
    uint8_t *ring;
    size_t capacity, first, length, weight;
    bool closed, interrupted;
};

dw_queue *dw_queue_create(size_t item_size, size_t limit) {
    dw_queue *queue = malloc(sizeof *queue);
    if (queue)
        *queue = (dw_queue){item_size,
                            sizeof(uint64_t) + item_size,
                            limit,
                            PTHREAD_MUTEX_INITIALIZER,
                            PTHREAD_COND_INITIALIZER,
                            PTHREAD_COND_INITIALIZER};
    return queue;
}

void dw_queue_destroy(dw_queue *queue) {
    if (!queue)
        return;
    pthread_cond_destroy(&queue->not_empty);
    pthread_cond_destroy(&queue->not_full);
    pthread_mutex_destroy(&queue->lock);
    free(queue->ring);
    free(queue);
}

/* ---- With the lock held ---- */

static uint8_t *slot(const dw_queue *queue, size_t position) {
    return queue->ring + (queue->first + position) % queue->capacity * queue->slot_size;
}

static bool grow(dw_queue *queue) {
    size_t capacity = DW_MAX(2 * queue->capacity, FIRST_CAPACITY);
    uint8_t *ring = malloc(capacity * queue->slot_size);
    if (!ring)
        return false;
    for (size_t i = 0; i < queue->length; i++)
        memcpy(ring + i * queue->slot_size, slot(queue, i), queue->slot_size);
    free(queue->ring);
    queue->ring = ring;
    queue->capacity = capacity;
    queue->first = 0;
    return true;
}

static dw_status put(dw_queue *queue, const void *item, size_t weight) {
    if (queue->length == queue->capacity && !grow(queue))
        return DW_ERROR_MEMORY;
    uint8_t *last = slot(queue, queue->length++);
    dw_store64(last, weight);
    memcpy(last + sizeof(uint64_t), item, queue->item_size);
    queue->weight += weight;
    pthread_cond_signal(&queue->not_empty);
    return DW_OK;
}

static void take(dw_queue *queue, void *item) {
    const uint8_t *oldest = slot(queue, 0);
    memcpy(item, oldest + sizeof(uint64_t), queue->item_size);
    queue->weight -= dw_load64(oldest);
    queue->first = (queue->first + 1) % queue->capacity;
    queue->length--;
    pthread_cond_broadcast(&queue->not_full);
}

/* False if the deadline has passed. */
static bool wait_until(dw_queue *queue, pthread_cond_t *condition, int64_t deadline_ns) {
    int64_t now_ns = dw_clock_monotonic_ns();
    if (now_ns >= deadline_ns)
        return false;
    /* An hour at a time, which fits a time_t of 32 bits. */
    int64_t until_ns = DW_MIN(deadline_ns, now_ns + 3600 * DW_NS_PER_SECOND);
    struct timespec until = {until_ns / DW_NS_PER_SECOND, until_ns % DW_NS_PER_SECOND};
    pthread_cond_clockwait(condition, &queue->lock, CLOCK_MONOTONIC, &until);
    return true;
}

static dw_status await_room(dw_queue *queue, int timeout_ms) {
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    while (!queue->closed && queue->weight >= queue->limit)
        if (!wait_until(queue, &queue->not_full, deadline_ns))
            return DW_TIMEOUT;
    return queue->closed ? DW_END : DW_OK;
}

static dw_status await_item(dw_queue *queue, int timeout_ms) {
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    while (queue->length == 0) {
        if (queue->closed)
            return DW_END;
        if (timeout_ms != 0 && queue->interrupted) {
            queue->interrupted = false;
            return DW_TIMEOUT;
        }
        if (!wait_until(queue, &queue->not_empty, deadline_ns))
            return DW_TIMEOUT;
    }
    return DW_OK;
}

/* ---- The calls ---- */

dw_status dw_queue_push(dw_queue *queue, const void *item, size_t weight, int timeout_ms) {
    pthread_mutex_lock(&queue->lock);
    dw_status status = await_room(queue, timeout_ms);
    if (status == DW_OK)
        status = put(queue, item, weight);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

dw_status dw_queue_await_room(dw_queue *queue, int timeout_ms) {
    pthread_mutex_lock(&queue->lock);
    dw_status status = await_room(queue, timeout_ms);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

bool dw_queue_push_dropping(dw_queue *queue, const void *item, void *dropped) {
    pthread_mutex_lock(&queue->lock);
    bool drops = !queue->closed && queue->length > 0 && queue->weight >= queue->limit;
    if (drops)
        take(queue, dropped);
    if (queue->closed || put(queue, item, 1) != DW_OK) {
        memcpy(dropped, item, queue->item_size);
        drops = true;
    }
    pthread_mutex_unlock(&queue->lock);
    return drops;
}

dw_status dw_queue_pop(dw_queue *queue, void *item, int timeout_ms) {
    pthread_mutex_lock(&queue->lock);
    dw_status status = await_item(queue, timeout_ms);
    if (status == DW_OK)
        take(queue, item);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

void dw_queue_interrupt(dw_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->interrupted = true;
    pthread_cond_broadcast(&queue->not_empty);
    pthread_mutex_unlock(&queue->lock);
}

void dw_queue_close(dw_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    pthread_cond_broadcast(&queue->not_empty);
    pthread_cond_broadcast(&queue->not_full);
    pthread_mutex_unlock(&queue->lock);
}

size_t dw_queue_length(dw_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    size_t length = queue->length;
    pthread_mutex_unlock(&queue->lock);
    return length;
}

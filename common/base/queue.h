/* The bounded queue between threads. Items are copied in and out, oldest first. Every call but
 * create and destroy is safe on any thread.
 *
 * Each item has a weight: 1 to bound their number, or its bytes to bound memory. The queue is full
 * once the weights in it reach its limit. A timeout is in milliseconds, 0 or DW_FOREVER. */
#pragma once

#include "depthwire.h"

typedef struct dw_queue dw_queue;

/* NULL when out of memory. */
dw_queue *dw_queue_create(size_t item_size, size_t limit);
/* Accepts NULL. Items that own something must be popped first. */
void dw_queue_destroy(dw_queue *queue);

/* The item is taken only with DW_OK. Otherwise the queue stayed full (DW_TIMEOUT), is closed
 * (DW_END), or could not grow (DW_ERROR_MEMORY). */
dw_status dw_queue_push(dw_queue *queue, const void *item, size_t weight, int timeout_ms);

/* Waits as a push does, for a sole producer who must know before making the item. */
dw_status dw_queue_await_room(dw_queue *queue, int timeout_ms);

/* Pushes an item of weight 1 and never waits. Returns true if an item was copied to `dropped` for
 * the caller to release: the oldest of a full queue, or this one if it cannot be taken. */
bool dw_queue_push_dropping(dw_queue *queue, const void *item, void *dropped);

/* DW_TIMEOUT if the queue stayed empty, and DW_END once it is both closed and empty. */
dw_status dw_queue_pop(dw_queue *queue, void *item, int timeout_ms);

/* Makes the pop that is waiting, or else the next that would wait, give DW_TIMEOUT. */
void dw_queue_interrupt(dw_queue *queue);

/* Refuses further pushes and wakes everybody. What is queued can still be popped. */
void dw_queue_close(dw_queue *queue);

size_t dw_queue_length(dw_queue *queue);

#include "common/base/queue.h"

#include <criterion/criterion.h>
#include <pthread.h>

enum { COUNT = 2000 };

static void *produce(void *queue) {
    for (int item = 0; item < COUNT; item++)
        dw_queue_push(queue, &item, item % 7, DW_FOREVER);
    dw_queue_close(queue);
    return NULL;
}

Test(queue, hands_over_everything_in_order_and_then_ends) {
    dw_queue *queue = dw_queue_create(sizeof(int), 40);
    pthread_t producer;
    pthread_create(&producer, NULL, produce, queue);
    int item, count = 0;
    while (dw_queue_pop(queue, &item, DW_FOREVER) == DW_OK && item == count)
        count++;
    cr_assert_eq(count, COUNT);
    pthread_join(producer, NULL);
    cr_assert_eq(dw_queue_push(queue, &item, 1, 0), DW_END);
    dw_queue_destroy(queue);
}

Test(queue, a_full_one_refuses_or_drops_the_oldest) {
    dw_queue *queue = dw_queue_create(sizeof(int), 2);
    int item;
    for (int pushed = 0; pushed < 3; pushed++)
        cr_assert_eq(dw_queue_push_dropping(queue, &pushed, &item), pushed == 2);
    cr_assert_eq(item, 0);
    cr_assert_eq(dw_queue_push(queue, &item, 1, 1), DW_TIMEOUT);
    dw_queue_interrupt(queue);
    for (int expected = 1; expected < 3; expected++)
        cr_assert(dw_queue_pop(queue, &item, DW_FOREVER) == DW_OK && item == expected);
    cr_assert_eq(dw_queue_pop(queue, &item, DW_FOREVER), DW_TIMEOUT);
    dw_queue_destroy(queue);
}

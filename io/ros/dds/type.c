#include "io/ros/dds/type.h"

#include <dds/ddsi/q_radmin.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "io/ros/topics.h"

#define TYPE_NAME_CAPACITY 64
#define BURST_SIZE 64000
#define PAUSE_NS 50000

typedef struct cdr_type {
    struct ddsi_sertype base;
    dw_pool *pool;
} cdr_type;

typedef struct cdr_data {
    struct ddsi_serdata base;
    dw_buffer *buffer; /* that holds this */
    int64_t arrival_ns;
    size_t size;
    uint8_t bytes[];
} cdr_data;

/* ---- Samples ---- */

static cdr_data *take_data(const struct ddsi_sertype *type, enum ddsi_serdata_kind kind,
                           size_t size) {
    /* Cyclone sends whole words. */
    size_t padding = sizeof(uint32_t);
    dw_buffer *buffer =
        dw_pool_take(((const cdr_type *)type)->pool, sizeof(cdr_data) + size + padding);
    if (!buffer)
        return NULL;
    cdr_data *data = dw_buffer_data(buffer);
    *data = (cdr_data){.buffer = buffer, .arrival_ns = dw_clock_unix_ns(), .size = size};
    memset(data->bytes + size, 0, padding);
    ros_cyclone.ddsi_serdata_init(&data->base, type, kind);
    return data;
}

static void free_data(struct ddsi_serdata *data) {
    dw_buffer_release(((cdr_data *)data)->buffer);
}

/* The fragments are in order, and may overlap. */
static struct ddsi_serdata *from_fragments(const struct ddsi_sertype *type,
                                           enum ddsi_serdata_kind kind,
                                           const struct nn_rdata *fragment, size_t size) {
    cdr_data *data = take_data(type, kind, size);
    for (size_t filled = 0; data && fragment; fragment = fragment->nextfrag) {
        size_t end = DW_MIN(fragment->maxp1, size);
        if (end <= filled || fragment->min > filled)
            continue;
        const uint8_t *payload = NN_RMSG_PAYLOADOFF(fragment->rmsg, NN_RDATA_PAYLOAD_OFF(fragment));
        memcpy(data->bytes + filled, payload + (filled - fragment->min), end - filled);
        filled = end;
    }
    return (struct ddsi_serdata *)data;
}

static struct ddsi_serdata *from_pieces(const struct ddsi_sertype *type,
                                        enum ddsi_serdata_kind kind, ddsrt_msg_iovlen_t count,
                                        const ddsrt_iovec_t *pieces, size_t size) {
    cdr_data *data = take_data(type, kind, size);
    for (size_t i = 0, filled = 0; data && i < count && filled < size; i++) {
        size_t length = DW_MIN(pieces[i].iov_len, size - filled);
        memcpy(data->bytes + filled, pieces[i].iov_base, length);
        filled += length;
    }
    return (struct ddsi_serdata *)data;
}

static struct ddsi_serdata *from_key(const struct ddsi_sertype *type,
                                     const struct ddsi_keyhash *key) {
    (void)key;
    return (struct ddsi_serdata *)take_data(type, SDK_KEY, 0);
}

static struct ddsi_serdata *from_message(const struct ddsi_sertype *type,
                                         enum ddsi_serdata_kind kind, const void *sample) {
    const ros_message *message = sample;
    if (kind != SDK_DATA)
        return from_key(type, NULL);
    const ddsrt_iovec_t pieces[] = {{(void *)message->bytes, message->size},
                                    {(void *)message->pixels, message->pixels_size}};
    return from_pieces(type, kind, DW_COUNT(pieces), pieces, message->size + message->pixels_size);
}

static struct ddsi_serdata *to_key(const struct ddsi_serdata *data) {
    struct ddsi_serdata *key = from_key(data->type, NULL);
    if (key)
        key->type = NULL;
    return key;
}

static uint32_t size_of(const struct ddsi_serdata *data) {
    return ((const cdr_data *)data)->size;
}

static void copy_out(const struct ddsi_serdata *data, size_t offset, size_t size, void *to) {
    memcpy(to, ((const cdr_data *)data)->bytes + offset, size);
}

/* Cyclone borrows each fragment just before it sends it, and has no pacing of its own. A stock
 * subscriber's socket holds three bursts, so with no pauses it would never get a whole point cloud.
 */
static struct ddsi_serdata *lend(const struct ddsi_serdata *data, size_t offset, size_t size,
                                 ddsrt_iovec_t *piece) {
    if (offset > BURST_SIZE && offset % BURST_SIZE < size)
        dw_clock_sleep_until(dw_clock_monotonic_ns() + PAUSE_NS);
    *piece = (ddsrt_iovec_t){((cdr_data *)data)->bytes + offset, size};
    __atomic_add_fetch(&((struct ddsi_serdata *)data)->refc.v, 1, __ATOMIC_SEQ_CST);
    return (struct ddsi_serdata *)data;
}

static void release(struct ddsi_serdata *data) {
    if (__atomic_sub_fetch(&data->refc.v, 1, __ATOMIC_SEQ_CST) == 0)
        free_data(data);
}

static void take_back(struct ddsi_serdata *data, const ddsrt_iovec_t *piece) {
    (void)piece;
    release(data);
}

static bool have_same_key(const struct ddsi_serdata *a, const struct ddsi_serdata *b) {
    (void)a, (void)b;
    return true;
}

static size_t print(const struct ddsi_sertype *type, const struct ddsi_serdata *data, char *text,
                    size_t capacity) {
    (void)type;
    return snprintf(text, capacity, "%u bytes", size_of(data));
}

static void hash_key(const struct ddsi_serdata *data, struct ddsi_keyhash *hash, bool as_md5) {
    (void)data, (void)as_md5;
    *hash = (struct ddsi_keyhash){0};
}

/* Samples are only ever taken as CDR, so nothing turns them into structs. */
static const struct ddsi_serdata_ops DATA_OPS = {
    .eqkey = have_same_key,
    .get_size = size_of,
    .from_ser = from_fragments,
    .from_ser_iov = from_pieces,
    .from_keyhash = from_key,
    .from_sample = from_message,
    .to_ser = copy_out,
    .to_ser_ref = lend,
    .to_ser_unref = take_back,
    .to_untyped = to_key,
    .free = free_data,
    .print = print,
    .get_keyhash = hash_key,
};

ros_sample ros_sample_of(struct ddsi_serdata *data, uint64_t publisher) {
    const cdr_data *held = (const cdr_data *)data;
    return (ros_sample){{held->bytes, held->size}, held->arrival_ns, publisher, data};
}

void ros_sample_release(ros_sample *sample) {
    if (sample->owner)
        release(sample->owner);
    *sample = (ros_sample){0};
}

/* ---- Types ---- */

static void free_type(struct ddsi_sertype *type) {
    ros_cyclone.ddsi_sertype_fini(type);
    dw_pool_destroy(((cdr_type *)type)->pool);
    free(type);
}

/* Cyclone has compared their names. */
static bool are_equal(const struct ddsi_sertype *a, const struct ddsi_sertype *b) {
    (void)a, (void)b;
    return true;
}

static uint32_t hash_type(const struct ddsi_sertype *type) {
    (void)type;
    return 0;
}

static struct ddsi_sertype_ops type_ops = {
    .free = free_type, .equal = are_equal, .hash = hash_type};

static void finish_type_ops(void) {
    type_ops.version = ros_cyclone.ddsi_sertype_v0;
}

/* "a/msg/B" is "a::msg::dds_::B_". */
static void name_for_dds(ros_type type, char name[TYPE_NAME_CAPACITY]) {
    const char *own = ros_schemas[type].name;
    snprintf(name, TYPE_NAME_CAPACITY, "%.*s::msg::dds_::%s_", (int)strcspn(own, "/"), own,
             strrchr(own, '/') + 1);
}

ros_type ros_type_from_dds(const char *name) {
    ros_type type = 0;
    for (char known[TYPE_NAME_CAPACITY]; type < ROS_TYPE_COUNT; type++) {
        name_for_dds(type, known);
        if (strcmp(name, known) == 0)
            break;
    }
    return type;
}

dds_entity_t ros_topic_create(dds_entity_t participant, const char *topic, ros_type type,
                              const struct ddsi_sertype **type_used) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, finish_type_ops);
    cdr_type *made = calloc(1, sizeof *made);
    if (!made || !(made->pool = dw_pool_create())) {
        free(made);
        return DDS_RETCODE_OUT_OF_RESOURCES;
    }
    char type_name[TYPE_NAME_CAPACITY], topic_name[sizeof "rt" + ROS_TOPIC_CAPACITY];
    name_for_dds(type, type_name);
    snprintf(topic_name, sizeof topic_name, "rt%s", topic);
    struct ddsi_sertype *used = &made->base;
    ros_cyclone.ddsi_sertype_init_flags(used, type_name, &type_ops, &DATA_OPS,
                                        DDSI_SERTYPE_FLAG_TOPICKIND_NO_KEY);
    used->allowed_data_representation = DDS_DATA_REPRESENTATION_FLAG_XCDR1;
    dds_entity_t result =
        ros_cyclone.dds_create_topic_sertype(participant, topic_name, &used, NULL, NULL, NULL);
    if (result < 0)
        free_type(&made->base);
    else if (type_used)
        *type_used = used;
    return result;
}

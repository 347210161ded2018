#include "io/ros/tf_tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"

#define MAX_FRAMES 4096
#define MAX_DEPTH 64
#define HISTORY 512U
/* A frame whose transforms are further apart than this has been lost sight of. */
#define MAX_GAP_NS (2 * DW_NS_PER_SECOND)

typedef struct sample {
    int64_t stamp_ns;
    double translation[3], rotation[4];
} sample;

typedef struct edge {
    char child[DW_FRAME_ID_CAPACITY], parent[DW_FRAME_ID_CAPACITY];
    dw_pose fixed; /* known if it is static */
    size_t count;  /* of the samples ever added to the ring */
    sample *ring;
} edge;

struct ros_tf_tree {
    size_t count;
    edge *edges[MAX_FRAMES]; /* in the order of their children's names */
    bool taking_static;
    dw_status status; /* of the message that is being taken */
};

ros_tf_tree *ros_tf_tree_create(void) {
    return calloc(1, sizeof(ros_tf_tree));
}

void ros_tf_tree_destroy(ros_tf_tree *tree) {
    for (size_t i = 0; tree && i < tree->count; i++) {
        free(tree->edges[i]->ring);
        free(tree->edges[i]);
    }
    free(tree);
}

void ros_tf_tree_rewind(ros_tf_tree *tree) {
    for (size_t i = 0; i < tree->count; i++)
        tree->edges[i]->count = 0;
}

/* tf2 ignores a slash at the start. */
static const char *plain(const char *frame_id) {
    return frame_id + (*frame_id == '/');
}

/* `place` is where the edge is, or belongs. */
static edge *find(const ros_tf_tree *tree, const char *child, size_t *place) {
    size_t high = tree->count;
    for (*place = 0; *place < high;) {
        size_t middle = (*place + high) / 2;
        int order = strncmp(plain(child), tree->edges[middle]->child, DW_FRAME_ID_CAPACITY - 1);
        if (order == 0)
            return tree->edges[middle];
        if (order < 0)
            high = middle;
        else
            *place = middle + 1;
    }
    return NULL;
}

static edge *find_or_add(ros_tf_tree *tree, const char *child) {
    size_t place;
    edge *found = find(tree, child, &place);
    if (found || tree->count == MAX_FRAMES || !(found = calloc(1, sizeof *found)))
        return found;
    snprintf(found->child, sizeof found->child, "%s", plain(child));
    for (size_t i = tree->count++; i > place; i--)
        tree->edges[i] = tree->edges[i - 1];
    return tree->edges[place] = found;
}

static const sample *nth_newest(const edge *moving, size_t age) {
    return &moving->ring[(moving->count - 1 - age) % HISTORY];
}

static void add_sample(edge *moving, const ros_transform *transform) {
    sample added = {transform->header.stamp_ns};
    if (moving->count && added.stamp_ns < nth_newest(moving, 0)->stamp_ns - MAX_GAP_NS)
        moving->count = 0;
    if (moving->count && added.stamp_ns <= nth_newest(moving, 0)->stamp_ns)
        return;
    memcpy(added.translation, transform->pose.translation, sizeof added.translation);
    dw_pose_quaternion(&transform->pose, added.rotation);
    moving->ring[moving->count++ % HISTORY] = added;
}

static void add(void *context, const ros_transform *transform) {
    ros_tf_tree *tree = context;
    const char *parent = plain(transform->header.frame_id);
    if (!*parent || !*plain(transform->child))
        return;
    edge *to = find_or_add(tree, transform->child);
    if (to && !to->ring && !tree->taking_static)
        to->ring = malloc(HISTORY * sizeof *to->ring);
    if (!to || (!to->ring && !tree->taking_static)) {
        tree->status = DW_ERROR_LIMIT;
        return;
    }
    if (strncmp(to->parent, parent, sizeof to->parent - 1) != 0)
        to->count = 0;
    snprintf(to->parent, sizeof to->parent, "%s", parent);
    to->fixed = tree->taking_static ? transform->pose : (dw_pose){0};
    if (!tree->taking_static)
        add_sample(to, transform);
}

dw_status ros_tf_tree_take(ros_tf_tree *tree, ros_bytes message, bool is_static, dw_error *error) {
    tree->taking_static = is_static;
    tree->status = DW_OK;
    DW_TRY(ros_transforms_read(message, add, tree, error));
    if (tree->status != DW_OK)
        return dw_fail(error, tree->status, "there is no room for more than %zu frames",
                       tree->count);
    return DW_OK;
}

static dw_pose interpolate(const sample *before, const sample *after, int64_t stamp_ns) {
    double share =
        (double)(stamp_ns - before->stamp_ns) / (double)(after->stamp_ns - before->stamp_ns);
    dw_pose from = dw_pose_from_quaternion(before->translation, before->rotation);
    dw_pose to = dw_pose_from_quaternion(after->translation, after->rotation);
    return dw_pose_interpolate(&from, &to, share);
}

static dw_pose pose_at(const edge *moving, int64_t stamp_ns, bool *awaited) {
    for (size_t age = 0; age < moving->count && age < HISTORY; age++) {
        const sample *before = nth_newest(moving, age);
        if (before->stamp_ns == stamp_ns)
            return dw_pose_from_quaternion(before->translation, before->rotation);
        if (before->stamp_ns > stamp_ns)
            continue;
        *awaited |= age == 0 && stamp_ns - before->stamp_ns < MAX_GAP_NS;
        if (age > 0 && nth_newest(moving, age - 1)->stamp_ns - before->stamp_ns <= MAX_GAP_NS)
            return interpolate(before, nth_newest(moving, age - 1), stamp_ns);
        break;
    }
    return (dw_pose){0};
}

static ros_placement climb(const ros_tf_tree *tree, const char *frame_id, const int64_t *stamp_ns) {
    ros_placement placement = {plain(frame_id), DW_POSE_IDENTITY};
    for (unsigned depth = 0; depth < MAX_DEPTH; depth++) {
        const edge *up = find(tree, placement.frame_id, &(size_t){0});
        if (!up || (!up->fixed.known && !stamp_ns))
            return placement;
        dw_pose step = up->fixed.known ? up->fixed : pose_at(up, *stamp_ns, &placement.awaited);
        placement.pose = dw_pose_compose(&step, &placement.pose);
        placement.frame_id = up->parent;
    }
    return (ros_placement){plain(frame_id), DW_POSE_IDENTITY}; /* the transforms form a loop */
}

ros_placement ros_tf_tree_mount(const ros_tf_tree *tree, const char *frame_id) {
    return climb(tree, frame_id, NULL);
}

ros_placement ros_tf_tree_root(const ros_tf_tree *tree, const char *frame_id, int64_t stamp_ns) {
    return climb(tree, frame_id, &stamp_ns);
}

#include "tools/align/observe.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "tools/align/linear.h"

#define PATIENCE_SECONDS 10

/* Searching takes a frame's time or more, and a still tag needs only a few looks. */
#define SEARCH_EVERY 6

/* How far a corner may wander in the picture, as a share of the picture's width. */
#define MAX_WANDER 0.004F

typedef struct sightings {
    align_detection each[ALIGN_MAX_FRAMES / SEARCH_EVERY];
    size_t count;
    unsigned last_picture; /* in which it was seen, from 1 */
    bool repeated;         /* one picture has the tag twice */
} sightings;

typedef struct watch {
    dw_description description;
    dw_stream picture; /* in which tags are looked for */
    unsigned picture_count, depth_count;
    dw_image depths[ALIGN_MAX_FRAMES];
    sightings tags[ALIGN_MAX_TAGS];
    size_t tag_count;
} watch;

/* ---- Reading ---- */

static bool has_stream(const dw_description *description, dw_stream stream) {
    return description->streams[stream].format.pixel != DW_PIXEL_NONE;
}

static dw_status begin(watch *seen, const dw_description *description, dw_error *error) {
    seen->description = *description;
    seen->picture = has_stream(description, DW_COLOR) ? DW_COLOR : DW_INFRARED;
    if (!has_stream(description, DW_DEPTH))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "it has no depth to measure a tag with");
    if (!has_stream(description, seen->picture))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "it has neither colour nor infrared to see a tag in");
    return DW_OK;
}

static sightings *sightings_of(watch *seen, int id) {
    for (size_t i = 0; i < seen->tag_count; i++)
        if (seen->tags[i].each[0].id == id)
            return &seen->tags[i];
    return seen->tag_count < ALIGN_MAX_TAGS ? &seen->tags[seen->tag_count++] : NULL;
}

static dw_status search(watch *seen, align_detector *detector, const dw_image *picture,
                        dw_error *error) {
    align_detection found[ALIGN_MAX_TAGS];
    size_t count;
    DW_TRY(align_detect(detector, picture, found, &count, error));
    for (size_t i = 0; i < count; i++) {
        sightings *tag = sightings_of(seen, found[i].id);
        if (!tag)
            continue;
        if (tag->last_picture == seen->picture_count)
            tag->repeated = true;
        else
            tag->each[tag->count++] = found[i];
        tag->last_picture = seen->picture_count;
    }
    return DW_OK;
}

static bool is_usable(const watch *seen, const dw_frame *frame, dw_stream stream) {
    const dw_image *image = &frame->images[stream];
    return image->pixels &&
           dw_format_equal(&image->format, &seen->description.streams[stream].format);
}

static dw_status take(watch *seen, align_detector *detector, dw_frame *frame, dw_error *error) {
    if (is_usable(seen, frame, DW_DEPTH)) {
        seen->depths[seen->depth_count++] = frame->images[DW_DEPTH];
        frame->images[DW_DEPTH] = (dw_image){0};
    }
    if (is_usable(seen, frame, seen->picture) && seen->picture_count++ % SEARCH_EVERY == 0)
        return search(seen, detector, &frame->images[seen->picture], error);
    return DW_OK;
}

static dw_status read_frames(watch *seen, dw_source *source, unsigned frames,
                             align_detector *detector, dw_error *error) {
    for (unsigned i = 0; i < frames; i++) {
        dw_frame frame;
        dw_status status = dw_source_read(source, &frame, PATIENCE_SECONDS * 1000, error);
        if (status == DW_TIMEOUT)
            return dw_fail(error, DW_ERROR_DEVICE, "it gave no frame for %d s", PATIENCE_SECONDS);
        if (status == DW_END)
            break;
        if (status == DW_OK && i == 0)
            status = begin(seen, dw_source_describe(source), error);
        if (status == DW_OK)
            status = take(seen, detector, &frame, error);
        dw_frame_release(&frame);
        DW_TRY(status);
    }
    return seen->depth_count ? DW_OK : dw_fail(error, DW_ERROR_DATA, "it gave no depth");
}

/* ---- The still scene ---- */

static dw_status make_cloud(const watch *seen, dw_geometry *geometry, align_cloud *cloud,
                            dw_error *error) {
    const dw_format *format = &seen->depths[0].format;
    cloud->count = (size_t)format->width * format->height;
    cloud->points = calloc(cloud->count, sizeof *cloud->points);
    cloud->places = calloc(cloud->count, sizeof *cloud->places);
    uint16_t *depth = calloc(cloud->count, sizeof *depth);
    dw_status status = depth && cloud->points && cloud->places ? DW_OK : dw_fail_memory(error);
    if (status == DW_OK)
        status = align_still_depth(geometry, seen->depths, seen->depth_count, depth, error);
    if (status == DW_OK)
        status = dw_geometry_project(geometry, depth, seen->picture, (float *)cloud->places, error);
    if (status == DW_OK &&
        dw_geometry_points(geometry, depth, DW_VIEW_DEPTH, (float *)cloud->points) != DW_OK)
        status = dw_fail(error, DW_ERROR_UNSUPPORTED, "its depth lens is not known");
    free(depth);
    return status;
}

static dw_status steady_corners(const sightings *tag, float max_wander, align_detection *steady,
                                dw_error *error) {
    *steady = tag->each[0];
    if (tag->repeated)
        return dw_fail(error, DW_ERROR_DATA, "it sees tag %d twice; take one away", steady->id);
    for (int corner = 0; corner < 4; corner++)
        for (int axis = 0; axis < 2; axis++) {
            float values[DW_COUNT(tag->each)];
            for (size_t i = 0; i < tag->count; i++)
                values[i] = tag->each[i].corners[corner][axis];
            steady->corners[corner][axis] = align_median(values, tag->count);
            size_t quarter = tag->count / 4;
            if (values[tag->count - 1 - quarter] - values[quarter] > max_wander)
                return dw_fail(error, DW_ERROR_DATA,
                               "it or tag %d moved; fix both in place, and try again", steady->id);
        }
    return DW_OK;
}

/* One tag that can be measured is enough. With none, the error is that of the last. */
static dw_status measure_tags(const watch *seen, const align_cloud *cloud, align_view *view,
                              dw_error *error) {
    float max_wander = MAX_WANDER * (float)seen->description.streams[seen->picture].format.width;
    dw_status status = dw_fail(error, DW_ERROR_DATA,
                               "it sees no tag in its %s picture; put one where it is in full view "
                               "and well lit ('depthwire align --write-tag tag.svg' gives one)",
                               dw_stream_word(seen->picture));
    for (size_t i = 0; i < seen->tag_count; i++) {
        align_detection steady;
        status = steady_corners(&seen->tags[i], fmaxf(max_wander, 2), &steady, error);
        if (status == DW_OK)
            status = align_tag_measure(&steady, cloud, &view->tags[view->tag_count], error);
        view->tag_count += status == DW_OK;
    }
    return view->tag_count ? DW_OK : status;
}

static dw_status interpret(const watch *seen, align_view *view, dw_error *error) {
    dw_geometry *geometry;
    align_cloud cloud = {0};
    DW_TRY(dw_geometry_create(&seen->description, &geometry, error));
    view->on_device = dw_camera_pose(&seen->description, DW_DEPTH);
    dw_status status = make_cloud(seen, geometry, &cloud, error);
    if (status == DW_OK)
        status = measure_tags(seen, &cloud, view, error);
    if (status == DW_OK)
        status = align_surface_create(&view->surface, &cloud,
                                      seen->description.calibration.intrinsics[DW_DEPTH].fx, error);
    free(cloud.points);
    free(cloud.places);
    dw_geometry_destroy(geometry);
    return status;
}

dw_status align_observe(dw_source *source, unsigned frames, align_detector *detector,
                        align_view *view, dw_error *error) {
    watch *seen = calloc(1, sizeof *seen);
    if (!seen)
        return dw_fail_memory(error);
    dw_status status = read_frames(seen, source, frames, detector, error);
    if (status == DW_OK)
        status = interpret(seen, view, error);
    for (unsigned i = 0; i < seen->depth_count; i++)
        dw_image_release(&seen->depths[i]);
    free(seen);
    return status;
}

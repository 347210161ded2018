#include "client/viewer/scene/gauges.h"

#include <math.h>
#include <stdio.h>

#include "client/viewer/scene/actions.h"
#include "common/base/util.h"
#include "common/filter/bound.h"

#define FIGURES_WIDTH 196.0F
#define LINE_HEIGHT 18.0F
#define ROOMY_TIMELINE 420.0F
#define HANDLE_RADIUS 7.0F
#define TRACK_COLOR 0x30353fffU

static dw_rect upper_half(dw_rect box) {
    return (dw_rect){box.x, box.y + box.height / 2 - LINE_HEIGHT, box.width, LINE_HEIGHT};
}

static dw_rect lower_half(dw_rect box) {
    return (dw_rect){box.x, box.y + box.height / 2, box.width, LINE_HEIGHT};
}

static void describe_error(const dw_stream_info *stream, const char *name, char *text,
                           size_t capacity) {
    if (!stream->format.pixel)
        text[0] = '\0';
    else if (stream->max_error > 0)
        snprintf(text, capacity, " · %s ±%.24s", name, dw_bound_to_text(stream).text);
    else
        snprintf(text, capacity, " · %s %s", name, stream->max_error ? "lossy" : "exact");
}

void dw_gauge_source(dw_viewer *viewer, dw_rect box) {
    const dw_scene_camera *camera = dw_viewer_camera(viewer);
    const dw_description *source = &camera->picture.description;
    if (*camera->name)
        dw_sketch_text(&viewer->sketch, upper_half(box), DW_ALIGN_LEFT, DW_STYLE_TITLE,
                       "%s · camera %u of %u", camera->name, viewer->current + 1,
                       viewer->camera_count);
    else
        dw_sketch_text(&viewer->sketch, upper_half(box), DW_ALIGN_LEFT, DW_STYLE_TITLE, "%s",
                       source->name);
    unsigned streams = dw_description_streams(source);
    if (!streams)
        return;

    const dw_stream_info *depth = &source->streams[DW_DEPTH], *color = &source->streams[DW_COLOR];
    const dw_format *format = &source->streams[dw_first_stream(streams)].format;
    bool assumed = depth->format.pixel && dw_origin_is_assumed(source->calibration.origin);
    char depth_error[40], color_error[40];
    describe_error(depth, "depth", depth_error, sizeof depth_error);
    describe_error(color, "colour", color_error, sizeof color_error);
    dw_sketch_text(&viewer->sketch, lower_half(box), DW_ALIGN_LEFT, DW_STYLE_NOTE, "%u×%u%s%s%s%s",
                   format->width, format->height,
                   streams == DW_STREAM_BIT(DW_DEPTH) ? " · depth only" : "", depth_error,
                   color_error, assumed ? " · lens assumed" : "");
}

/* Colour stands on depth. */
static void graph(dw_sketch *sketch, const dw_meter *meter, dw_rect box) {
    dw_sketch_shape(sketch, box, 5, DW_WELL_COLOR);
    box = dw_rect_grow(box, -3);
    float step = box.width / DW_METER_BARS, peak = dw_meter_peak(meter);
    for (unsigned bar = 0; bar < DW_METER_BARS; bar++) {
        dw_rect part = {box.x + step * (float)bar, box.y + box.height, step, 0};
        for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
            if (meter->bars[bar][stream] == 0)
                continue;
            part.height = box.height * meter->bars[bar][stream] / peak;
            part.y -= part.height;
            dw_sketch_shape(sketch, part, 0, stream == DW_DEPTH ? DW_WARM_COLOR : DW_ACCENT_COLOR);
        }
    }
}

void dw_gauge_bandwidth(dw_viewer *viewer, dw_rect box) {
    dw_sketch *sketch = &viewer->sketch;
    const dw_meter *meter = &dw_viewer_camera(viewer)->meter;
    /* A whole number of units for each bar keeps their edges sharp. */
    float graph_width =
        floorf((box.width - FIGURES_WIDTH - 16) / DW_METER_BARS) * DW_METER_BARS + 6;
    graph(sketch, meter, (dw_rect){box.x, box.y, graph_width, box.height});

    dw_rect figures = {box.x + graph_width + 10, box.y, box.width - graph_width - 10, box.height};
    dw_sketch_text(sketch, upper_half(figures), DW_ALIGN_LEFT, DW_STYLE_TITLE, "%.1f Mbit/s",
                   dw_meter_rate(meter, DW_METER_BARS - 1));
    dw_sketch_text(sketch, lower_half(figures), DW_ALIGN_LEFT, DW_STYLE_NOTE,
                   "%.0f fps · %.0f ms · %llu skipped", meter->frame_rate, meter->latency_ms,
                   (unsigned long long)meter->skipped);
}

static void handle(dw_sketch *sketch, dw_rect track, float position) {
    dw_rect centre = {track.x + track.width * position, track.y + track.height / 2, 0, 0};
    dw_sketch_shape(sketch, dw_rect_grow(centre, HANDLE_RADIUS + 1.5F), INFINITY, DW_PANEL_COLOR);
    dw_sketch_shape(sketch, dw_rect_grow(centre, HANDLE_RADIUS), INFINITY, DW_TEXT_COLOR);
}

/* It lies outside the span that it keeps, so the two never cover each other. */
static void clip_handle(dw_sketch *sketch, dw_rect track, float x, const char *name) {
    dw_rect box = {roundf(x), track.y - 5, DW_CLIP_HANDLE_WIDTH, track.height + 10};
    dw_sketch_shape(sketch, box, 5, DW_TEXT_COLOR);
    dw_sketch_text(sketch, box, DW_ALIGN_CENTRE, (dw_style){11, false, DW_PANEL_COLOR}, "%s", name);
}

void dw_gauge_scale(dw_viewer *viewer, dw_rect box) {
    static const float ticks[] = {0.5F, 1, 2, 3, 5, 10};
    dw_sketch *sketch = &viewer->sketch;
    dw_rect track = {box.x + DW_CLIP_HANDLE_WIDTH, box.y + 10, box.width - 2 * DW_CLIP_HANDLE_WIDTH,
                     8};
    dw_shape *bar = dw_sketch_shape(sketch, track, 4, TRACK_COLOR);
    bar->log_near = log2f(DW_SCALE_NEAR);
    bar->log_far = log2f(DW_SCALE_FAR);
    for (size_t i = 0; i < DW_COUNT(ticks); i++) {
        float x = roundf(track.x + track.width * dw_scale_position(ticks[i]));
        dw_sketch_shape(sketch, (dw_rect){x, track.y + 10, 1, 3}, 0, DW_DIM_COLOR);
        dw_sketch_text(sketch, (dw_rect){x - 20, track.y + 14, 41, 16}, DW_ALIGN_CENTRE,
                       (dw_style){11, false, DW_DIM_COLOR}, "%g%s", ticks[i],
                       i + 1 == DW_COUNT(ticks) ? " m" : "");
    }
    float near = track.x + track.width * dw_scale_position(viewer->clip.near);
    float far = track.x + track.width * dw_scale_position(viewer->clip.far);
    clip_handle(sketch, track, near - DW_CLIP_HANDLE_WIDTH, "near");
    clip_handle(sketch, track, far, "far");
    viewer->scale = track;
}

/* Returns the width that it took, at the right of the box. */
static float counter(dw_viewer *viewer, dw_rect box) {
    const dw_description *source = &dw_viewer_picture(viewer)->description;
    unsigned long long number = viewer->index, last = source->frame_count - 1;
    bool roomy = box.width >= ROOMY_TIMELINE && source->frame_rate > 0;
    float width = roomy ? (last < 10000 ? 190 : 240) : 56;
    dw_rect place = {box.x + box.width - width, box.y, width, box.height};
    if (roomy) {
        unsigned long long seconds =
            (unsigned long long)DW_MIN((double)viewer->index / source->frame_rate, UINT32_MAX);
        dw_sketch_text(&viewer->sketch, place, DW_ALIGN_RIGHT, DW_STYLE_NOTE,
                       "%llu:%02llu · frame %llu of 0–%llu", seconds / 60, seconds % 60, number,
                       last);
    } else {
        dw_sketch_text(&viewer->sketch, place, DW_ALIGN_RIGHT, DW_STYLE_NOTE, "%llu", number);
    }
    return width;
}

void dw_gauge_timeline(dw_viewer *viewer, dw_rect box) {
    dw_sketch *sketch = &viewer->sketch;
    uint64_t count = dw_viewer_picture(viewer)->description.frame_count;
    float position = count > 1 ? DW_MIN((float)viewer->index / (float)(count - 1), 1) : 0;
    dw_rect track = {box.x + HANDLE_RADIUS, box.y + box.height / 2 - 2,
                     box.width - counter(viewer, box) - 2 * HANDLE_RADIUS, 4};
    dw_sketch_shape(sketch, track, 2, TRACK_COLOR);
    dw_sketch_shape(sketch, (dw_rect){track.x, track.y, track.width * position, track.height}, 2,
                    DW_ACCENT_COLOR);
    handle(sketch, track, position);
    viewer->timeline = track;
}

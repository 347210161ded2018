#include "sink/ros2/cloud.h"

#include "common/base/error.h"

#define UNSEEN_GRAY 128

static bool has_lens(const ros_camera *camera, dw_stream stream) {
    return camera->description.streams[stream].format.pixel &&
           ros_lens(&camera->description, stream).intrinsics.fx != 0;
}

void ros_cloud_destroy(ros_cloud *cloud) {
    dw_image_release(&cloud->color);
    dw_scratch_destroy(cloud->scratch);
    cloud->scratch = NULL;
}

dw_status ros_cloud_describe(ros_cloud *cloud, ros_camera *camera, dw_error *error) {
    ros_cloud_destroy(cloud);
    if (cloud->writer || !has_lens(camera, DW_DEPTH))
        return DW_OK;
    return ros_camera_add_writer(camera, DW_DEPTH, "points", ROS_POINT_CLOUD, &cloud->writer,
                                 error);
}

/* `places` has the column and row of each point in the image. */
static void paint(ros_point *points, size_t count, const float *places, const dw_format *format,
                  const uint8_t *rgb) {
    for (size_t i = 0; i < count; i++) {
        float x = places[2 * i] + 0.5F, y = places[2 * i + 1] + 0.5F;
        if (!(x >= 0 && x < (float)format->width && y >= 0 && y < (float)format->height))
            continue;
        const uint8_t *pixel = rgb + 3 * ((size_t)(int)y * format->width + (int)x);
        points[i].red = pixel[0];
        points[i].green = pixel[1];
        points[i].blue = pixel[2];
    }
}

static dw_status send_cloud(ros_cloud *cloud, const ros_camera *camera, const dw_image *depth,
                            int64_t stamp_ns, dw_error *error) {
    const dw_format *color = &camera->description.streams[DW_COLOR].format;
    size_t count = (size_t)depth->format.width * depth->format.height;
    size_t size = (count + 1) * sizeof(ros_point) + count * 3 * sizeof(float) +
                  (size_t)color->width * color->height * 3;
    if (!cloud->scratch && !(cloud->scratch = dw_scratch_create(size)))
        return dw_fail_memory(error);
    ros_point *points = cloud->scratch;
    float *floats = (float *)(points + count + 1);
    uint8_t *rgb = (uint8_t *)(floats + 3 * count);

    dw_status status = dw_geometry_points(camera->geometry, depth->pixels, DW_VIEW_DEPTH, floats);
    if (status != DW_OK)
        return dw_fail(error, status, "the depth cannot be made points");
    for (size_t i = 0; i < count; i++)
        points[i] = (ros_point){floats[3 * i], floats[3 * i + 1], floats[3 * i + 2], UNSEEN_GRAY,
                                UNSEEN_GRAY,   UNSEEN_GRAY,       UINT8_MAX};
    bool colored = has_lens(camera, DW_COLOR) && camera->frames.on_body[DW_COLOR].known;
    if (colored && cloud->color.pixels) {
        DW_TRY(dw_geometry_project(camera->geometry, depth->pixels, DW_COLOR, floats, error));
        dw_image_to_rgb(&cloud->color, rgb);
        paint(points, count, floats, color, rgb);
    }
    ros_header header = {stamp_ns, camera->frames.cameras[DW_DEPTH]};
    ros_message message = ros_point_cloud(header, &depth->format, colored, points);
    return ros_writer_send(cloud->writer, &message, error);
}

dw_status ros_cloud_publish(ros_cloud *cloud, ros_camera *camera, const dw_frame *frame,
                            int64_t stamp_ns, dw_error *error) {
    if (frame->images[DW_COLOR].pixels) {
        dw_image_release(&cloud->color);
        cloud->color = dw_image_share(&frame->images[DW_COLOR]);
    }
    if (!frame->images[DW_DEPTH].pixels || !has_lens(camera, DW_DEPTH) ||
        !ros_writer_subscribers(cloud->writer).present)
        return DW_OK;
    DW_TRY(ros_camera_need_geometry(camera, error));
    return send_cloud(cloud, camera, &frame->images[DW_DEPTH], stamp_ns, error);
}

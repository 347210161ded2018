#include "io/ros/messages.h"

#include "common/base/clock.h"
#include "common/base/error.h"

static ros_cdr begin(ros_message *message) {
    *message = (ros_message){0};
    return ros_cdr_writer(message->bytes, sizeof message->bytes);
}

static dw_status finish_reading(const ros_cdr *cdr, ros_type type, dw_error *error) {
    if (cdr->failed)
        return dw_fail(error, DW_ERROR_DATA, "the message is cut short, or is no %s",
                       ros_schemas[type].name);
    return DW_OK;
}

static void header_layout(ros_cdr *cdr, ros_header *header) {
    int64_t rest_ns = (header->stamp_ns % DW_NS_PER_SECOND + DW_NS_PER_SECOND) % DW_NS_PER_SECOND;
    int32_t seconds = (int32_t)((header->stamp_ns - rest_ns) / DW_NS_PER_SECOND);
    uint32_t nanoseconds = rest_ns;
    ROS_CDR_NUMBER(cdr, seconds);
    ROS_CDR_NUMBER(cdr, nanoseconds);
    header->stamp_ns = seconds * DW_NS_PER_SECOND + nanoseconds;
    ros_cdr_string(cdr, &header->frame_id);
}

/* ---- Image and CompressedImage ---- */

static void image_layout(ros_cdr *cdr, ros_type type, ros_image_fields *image) {
    header_layout(cdr, &image->header);
    if (type == ROS_IMAGE) {
        ROS_CDR_NUMBER(cdr, image->height);
        ROS_CDR_NUMBER(cdr, image->width);
    }
    ros_cdr_string(cdr, &image->encoding);
    if (type == ROS_IMAGE) {
        ROS_CDR_NUMBER(cdr, image->is_bigendian);
        ROS_CDR_NUMBER(cdr, image->step);
    }
    ros_cdr_bulk(cdr, &image->data);
}

static ros_message write_image(ros_type type, ros_image_fields image) {
    ros_message message;
    ros_cdr cdr = begin(&message);
    image_layout(&cdr, type, &image);
    message.size = cdr.position;
    message.pixels = image.data.data;
    message.pixels_size = image.data.size;
    return message;
}

ros_message ros_image(ros_header header, const dw_format *format, const void *pixels) {
    const char *color = format->pixel == DW_PIXEL_RGB ? "rgb8" : "mono8";
    return write_image(
        ROS_IMAGE, (ros_image_fields){header, dw_pixel_is_depth(format->pixel) ? "16UC1" : color,
                                      format->height, format->width,
                                      format->width * dw_pixel_size(format->pixel),
                                      .data = {pixels, dw_format_size(format)}});
}

ros_message ros_compressed_image(ros_header header, const char *format, ros_bytes data) {
    return write_image(ROS_COMPRESSED_IMAGE, (ros_image_fields){header, format, .data = data});
}

dw_status ros_image_read(ros_type type, ros_bytes message, ros_image_fields *image,
                         dw_error *error) {
    ros_cdr cdr = ros_cdr_reader(message);
    *image = (ros_image_fields){0};
    image_layout(&cdr, type, image);
    return finish_reading(&cdr, type, error);
}

/* ---- CameraInfo ---- */

static void camera_info_layout(ros_cdr *cdr, ros_camera_info_fields *info) {
    header_layout(cdr, &info->header);
    ROS_CDR_NUMBER(cdr, info->height);
    ROS_CDR_NUMBER(cdr, info->width);
    ros_cdr_string(cdr, &info->distortion_model);
    ROS_CDR_NUMBER(cdr, info->coefficient_count);
    cdr->failed |= info->coefficient_count > ROS_MAX_COEFFICIENTS;
    ros_cdr_numbers(cdr, info->d, sizeof *info->d, info->coefficient_count);
    ROS_CDR_ARRAY(cdr, info->k);
    ROS_CDR_ARRAY(cdr, info->r);
    ROS_CDR_ARRAY(cdr, info->p);
    ROS_CDR_ARRAY(cdr, info->binning);
    ROS_CDR_NUMBER(cdr, info->region.x);
    ROS_CDR_NUMBER(cdr, info->region.y);
    ROS_CDR_NUMBER(cdr, info->region.height);
    ROS_CDR_NUMBER(cdr, info->region.width);
    ROS_CDR_NUMBER(cdr, info->region.do_rectify);
}

/* ROS has no name for RealSense's two models, and its own driver calls them plumb_bob too. */
static void set_distortion(ros_camera_info_fields *info, const dw_distortion *distortion) {
    const double *k = distortion->coefficients;
    bool fisheye = distortion->model == DW_DISTORTION_FISHEYE;
    bool rational = k[5] != 0 || k[6] != 0 || k[7] != 0;
    info->distortion_model = fisheye    ? "equidistant"
                             : rational ? "rational_polynomial"
                                        : "plumb_bob";
    info->coefficient_count = fisheye ? 4 : rational ? 8 : 5;
    for (unsigned i = 0; i < info->coefficient_count; i++)
        info->d[i] = k[i];
}

ros_message ros_camera_info(ros_header header, const dw_format *format, const dw_lens *lens) {
    const dw_intrinsics *camera = &lens->intrinsics;
    const double known = camera->fx != 0;
    ros_camera_info_fields info = {
        .header = header,
        .height = format->height,
        .width = format->width,
        .k = {camera->fx, 0, camera->cx, 0, camera->fy, camera->cy, 0, 0, known},
        .r = {known, 0, 0, 0, known, 0, 0, 0, known},
        .p = {camera->fx, 0, camera->cx, 0, 0, camera->fy, camera->cy, 0, 0, 0, known, 0},
    };
    set_distortion(&info, &lens->distortion);
    ros_message message;
    ros_cdr cdr = begin(&message);
    camera_info_layout(&cdr, &info);
    message.size = cdr.position;
    return message;
}

dw_status ros_camera_info_read(ros_bytes message, ros_camera_info_fields *info, dw_error *error) {
    ros_cdr cdr = ros_cdr_reader(message);
    *info = (ros_camera_info_fields){0};
    camera_info_layout(&cdr, info);
    return finish_reading(&cdr, ROS_CAMERA_INFO, error);
}

/* ---- TFMessage ---- */

static void transform_layout(ros_cdr *cdr, ros_transform *transform) {
    double rotation[4] = {0};
    if (cdr->output)
        dw_pose_quaternion(&transform->pose, rotation);
    header_layout(cdr, &transform->header);
    ros_cdr_string(cdr, &transform->child);
    ROS_CDR_ARRAY(cdr, transform->pose.translation);
    ROS_CDR_ARRAY(cdr, rotation);
    if (cdr->input)
        transform->pose = dw_pose_from_quaternion(transform->pose.translation, rotation);
}

ros_message ros_transforms(const ros_transform *transforms, unsigned count) {
    ros_message message;
    ros_cdr cdr = begin(&message);
    ROS_CDR_NUMBER(&cdr, count);
    for (unsigned i = 0; i < count; i++) {
        ros_transform transform = transforms[i];
        transform_layout(&cdr, &transform);
    }
    message.size = cdr.position;
    return message;
}

dw_status ros_transforms_read(ros_bytes message, ros_transform_visitor *visit, void *context,
                              dw_error *error) {
    ros_cdr cdr = ros_cdr_reader(message);
    uint32_t count = 0;
    ROS_CDR_NUMBER(&cdr, count);
    for (; count > 0 && !cdr.failed; count--) {
        ros_transform transform = {0};
        transform_layout(&cdr, &transform);
        if (!cdr.failed && dw_pose_check(&transform.pose, NULL) == DW_OK)
            visit(context, &transform);
    }
    return finish_reading(&cdr, ROS_TRANSFORMS, error);
}

/* ---- PointCloud2 ---- */

static void put_point_fields(ros_cdr *cdr, uint32_t count) {
    const char *names[] = {"x", "y", "z", "rgb"};
    uint8_t float32 = 7;
    ROS_CDR_NUMBER(cdr, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t offset = i * sizeof(float), values = 1;
        ros_cdr_string(cdr, &names[i]);
        ROS_CDR_NUMBER(cdr, offset);
        ROS_CDR_NUMBER(cdr, float32);
        ROS_CDR_NUMBER(cdr, values);
    }
}

ros_message ros_point_cloud(ros_header header, const dw_format *format, bool colored,
                            ros_point *points) {
    uint32_t shape[] = {format->height, format->width};
    uint32_t steps[] = {sizeof *points, format->width * sizeof *points};
    uint8_t is_bigendian = false;
    ros_bytes data = {.size = (size_t)format->height * steps[1]};
    ros_message message;
    ros_cdr cdr = begin(&message);
    header_layout(&cdr, &header);
    ROS_CDR_ARRAY(&cdr, shape);
    put_point_fields(&cdr, colored ? 4 : 3);
    ROS_CDR_NUMBER(&cdr, is_bigendian);
    ROS_CDR_ARRAY(&cdr, steps);
    ros_cdr_bulk(&cdr, &data);
    ((uint8_t *)points)[data.size] = false; /* is_dense */
    message.size = cdr.position;
    message.pixels = points;
    message.pixels_size = data.size + 1;
    return message;
}

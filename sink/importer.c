#include "sink/importer.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/geometry/calibration.h"
#include "common/geometry/kinect.h"
#include "io/input_image.h"
#include "io/lens.h"
#include "source/driver.h"

#define DEFAULT_UNIT 0.001
#define MAX_FRAME_RATE 1e6
#define MAX_SKIPPED UINT32_MAX

struct dw_importer {
    dw_description description;
    dw_format depth; /* its unit and hole */
    dw_pool *pools[DW_STREAM_COUNT];
    uint64_t next_sequence;
    bool had_color;
    uint16_t frames_without[DW_STREAM_COUNT];
    int64_t start_ns; /* monotonic, at the first frame */
};

/* ---- Streams ---- */

/* A stream in the depth camera's view shares its lens. Any other is taken for a Kinect's. */
static void assume_lens(dw_description *description, dw_stream stream) {
    dw_calibration *calibration = &description->calibration;
    const dw_format *own = &description->streams[stream].format;
    const dw_format *depth = &description->streams[DW_DEPTH].format;
    bool shares = stream == DW_CONFIDENCE || (stream == DW_COLOR && calibration->registered);
    if (shares && depth->width) {
        calibration->intrinsics[stream] = dw_intrinsics_scale(&calibration->intrinsics[DW_DEPTH],
                                                              (double)own->width / depth->width,
                                                              (double)own->height / depth->height);
        calibration->distortions[stream] = calibration->distortions[DW_DEPTH];
        calibration->origins[stream] = calibration->origins[DW_DEPTH];
        return;
    }
    calibration->intrinsics[stream] = dw_typical_intrinsics(own);
    calibration->origins[stream] = DW_CALIBRATION_NOMINAL;
}

static void describe_stream(dw_description *description, dw_stream stream,
                            const dw_format *format) {
    dw_calibration *calibration = &description->calibration;
    description->streams[stream].format = *format;
    if (calibration->intrinsics[stream].fx == 0)
        assume_lens(description, stream);
    if (format->pixel == DW_PIXEL_DISPARITY && !dw_kinect_is_plausible(&calibration->kinect)) {
        calibration->kinect = dw_kinect_nominal;
        calibration->scale_origin = DW_CALIBRATION_NOMINAL;
    }
}

static dw_status find_format(const dw_importer *self, dw_stream stream, const dw_input_image *image,
                             dw_format *format, dw_error *error) {
    const dw_format *known = &self->description.streams[stream].format;
    dw_pixel usual = stream == DW_DEPTH   ? DW_PIXEL_METRIC
                     : stream == DW_COLOR ? DW_PIXEL_RGB
                                          : DW_PIXEL_GRAY;
    dw_pixel pixel = image->pixel ? image->pixel : usual;
    if ((unsigned)pixel > DW_LAST_PIXEL || !dw_stream_takes(stream, pixel))
        return dw_fail(error, DW_ERROR_USAGE, "it cannot have pixels of type %d", (int)pixel);
    if (image->float_metres && pixel != DW_PIXEL_METRIC)
        return dw_fail(error, DW_ERROR_USAGE, "only metric depth can be floats");
    *format = pixel == DW_PIXEL_METRIC ? self->depth : (dw_format){0};
    format->hole = pixel == DW_PIXEL_DISPARITY ? DW_DISPARITY_HOLE : format->hole;
    format->pixel = pixel;
    format->width = image->width;
    format->height = image->height;
    if (dw_format_check(format, error) != DW_OK)
        return DW_ERROR_USAGE;
    /* A program that copies a camera's description often has its YUYV or mosaic as RGB. */
    bool fits = known->pixel == pixel || (stream == DW_COLOR && !self->had_color);
    if (known->width && (known->width != format->width || known->height != format->height || !fits))
        return dw_fail(error, DW_ERROR_USAGE, "it is %ux%u %s, but the stream is %ux%u %s",
                       format->width, format->height, dw_pixel_name(pixel), known->width,
                       known->height, dw_pixel_name(known->pixel));
    return DW_OK;
}

/* ---- The camera ---- */

static dw_status take_unit(dw_importer *self, double units_per_metre, dw_error *error) {
    const dw_format *stated = &self->description.streams[DW_DEPTH].format;
    dw_calibration_origin *origin = &self->description.calibration.scale_origin;
    bool has_unit = stated->units_per_metre || stated->metres_per_unit != 0;
    self->depth.hole = stated->pixel == DW_PIXEL_DISPARITY ? 0 : stated->hole;
    if (units_per_metre != 0) {
        *origin = DW_CALIBRATION_OPTIONS;
        return dw_format_set_unit(&self->depth, 1 / units_per_metre, error);
    }
    if (!has_unit && stated->pixel != DW_PIXEL_DISPARITY)
        *origin = DW_CALIBRATION_CONVENTION;
    return dw_format_set_unit(&self->depth, has_unit ? dw_format_unit(stated) : DEFAULT_UNIT,
                              error);
}

static dw_status take_lens(dw_calibration *calibration, const dw_intrinsics *lens,
                           dw_error *error) {
    if (lens->fx == 0 && lens->fy == 0 && lens->cx == 0 && lens->cy == 0)
        return DW_OK;
    if (!dw_intrinsics_are_plausible(lens))
        return dw_fail(error, DW_ERROR_USAGE,
                       "the intrinsics are not a camera's; give fx, fy, cx and cy in pixels");
    calibration->intrinsics[DW_DEPTH] = *lens;
    calibration->origins[DW_DEPTH] = DW_CALIBRATION_OPTIONS;
    return DW_OK;
}

/* A stream that is stated in full is there before its first image, as an export needs. */
static dw_status take_format(dw_importer *self, dw_stream stream, dw_error *error) {
    dw_format *format = &self->description.streams[stream].format, checked;
    dw_input_image shape = {
        .width = format->width, .height = format->height, .pixel = format->pixel};
    *format = (dw_format){0};
    if (!shape.width && !shape.height)
        return DW_OK;
    dw_error fault;
    if (find_format(self, stream, &shape, &checked, &fault) != DW_OK)
        return dw_fail(error, DW_ERROR_USAGE, "the camera's %s: %s", dw_stream_word(stream),
                       fault.message);
    describe_stream(&self->description, stream, &checked);
    return DW_OK;
}

static dw_status take_camera(dw_importer *self, const dw_sink_options *options, dw_error *error) {
    dw_description *own = &self->description;
    if (options->camera)
        *own = *options->camera;
    own->frame_count = own->duration_ns = 0;
    own->seekable = own->has_motor = false;
    own->name[sizeof own->name - 1] = '\0';
    if (!own->name[0])
        strcpy(own->name, "a program's frames");
    if (own->frame_rate != 0 &&
        !(own->frame_rate >= DW_MIN_RATE && own->frame_rate <= MAX_FRAME_RATE))
        return dw_fail(error, DW_ERROR_USAGE, "the frame rate must be from %g to %.0f, or 0",
                       DW_MIN_RATE, MAX_FRAME_RATE);
    DW_TRY(take_unit(self, options->units_per_metre, error));
    DW_TRY(take_lens(&own->calibration, &options->intrinsics, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        own->streams[stream].pipeline = (dw_pipeline){0};
        DW_TRY(take_format(self, stream, error));
        if (!(self->pools[stream] = dw_pool_create()))
            return dw_fail_memory(error);
    }
    return dw_calibration_check(&own->calibration, error);
}

dw_status dw_importer_create(const dw_sink_options *options, dw_importer **importer,
                             dw_error *error) {
    if (!(*importer = calloc(1, sizeof **importer)))
        return dw_fail_memory(error);
    dw_status status = take_camera(*importer, options, error);
    if (status != DW_OK) {
        dw_importer_destroy(*importer);
        *importer = NULL;
    }
    return status;
}

void dw_importer_destroy(dw_importer *importer) {
    for (dw_stream stream = 0; importer && stream < DW_STREAM_COUNT; stream++)
        dw_pool_destroy(importer->pools[stream]);
    free(importer);
}

const dw_description *dw_importer_description(const dw_importer *importer) {
    return &importer->description;
}

/* ---- Frames ---- */

static bool is_time(int64_t ns) {
    return ns >= -DW_MAX_TIME_NS && ns <= DW_MAX_TIME_NS;
}

static dw_status take_image(dw_importer *self, dw_stream stream, const dw_input_image *input,
                            dw_image *image, dw_error *error) {
    dw_format format;
    DW_TRY(find_format(self, stream, input, &format, error));
    if (!is_time(input->delay_ns))
        return dw_fail(error, DW_ERROR_USAGE, "its delay is out of range");
    void *pixels = dw_image_take(image, self->pools[stream], &format);
    return pixels ? dw_input_image_copy(input, &format, pixels, error) : dw_fail_memory(error);
}

static dw_status take_images(dw_importer *self, const dw_input_frame *input, dw_frame *frame,
                             dw_error *error) {
    for (unsigned stream = 0; stream < DW_MAX_STREAMS; stream++) {
        if (!input->images[stream].pixels)
            continue;
        if (stream >= DW_STREAM_COUNT)
            return dw_fail(error, DW_ERROR_USAGE, "there is no stream %u", stream);
        dw_error fault;
        dw_status status =
            take_image(self, stream, &input->images[stream], &frame->images[stream], &fault);
        if (status != DW_OK)
            return dw_fail(error, status, "the %s image: %s", dw_stream_word(stream),
                           fault.message);
    }
    return dw_frame_streams(frame) ? DW_OK
                                   : dw_fail(error, DW_ERROR_USAGE, "the frame has no image");
}

static dw_status check_frame(const dw_input_frame *input, dw_error *error) {
    if (!is_time(input->device_time_ns) || !is_time(input->host_time_ns) || input->host_time_ns < 0)
        return dw_fail(error, DW_ERROR_USAGE, "the frame's time is out of range; give nanoseconds");
    if (input->skipped > MAX_SKIPPED)
        return dw_fail(error, DW_ERROR_USAGE, "at most %u frames can be skipped", MAX_SKIPPED);
    if (!input->timed && input->device_time_ns)
        return dw_fail(error, DW_ERROR_USAGE, "the frame has a device time; set `timed` too");
    return dw_pose_check(&input->pose, error);
}

static void date(dw_importer *self, const dw_input_frame *input, dw_frame *frame) {
    double rate = self->description.frame_rate;
    int64_t device_ns = input->device_time_ns, host_ns = input->host_time_ns;
    frame->issued_time_ns = dw_clock_unix_ns();
    if (!self->start_ns)
        self->start_ns = dw_clock_monotonic_ns();
    if (!input->timed && rate > 0) {
        device_ns = (int64_t)DW_MIN((double)frame->sequence * DW_NS_PER_SECOND / rate,
                                    (double)DW_MAX_TIME_NS / 2);
    } else if (!input->timed) {
        device_ns = dw_clock_monotonic_ns() - self->start_ns;
        host_ns = host_ns ? host_ns : frame->issued_time_ns;
    }
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!frame->images[stream].pixels)
            continue;
        frame->images[stream].device_time_ns = device_ns + input->images[stream].delay_ns;
        frame->images[stream].host_time_ns = host_ns ? host_ns + input->images[stream].delay_ns : 0;
    }
}

dw_status dw_importer_take(dw_importer *importer, const dw_input_frame *input, dw_frame *frame,
                           dw_error *error) {
    *frame =
        (dw_frame){importer->next_sequence + input->skipped, input->skipped, .pose = input->pose};
    DW_TRY(check_frame(input, error));
    dw_status status = take_images(importer, input, frame, error);
    if (status != DW_OK) {
        dw_frame_release(frame);
        return status;
    }
    /* The unit is a guess only for whole numbers; we scale metres ourselves. */
    dw_calibration_origin *unit = &importer->description.calibration.scale_origin;
    if (!importer->start_ns && input->images[DW_DEPTH].float_metres &&
        *unit == DW_CALIBRATION_CONVENTION)
        *unit = DW_CALIBRATION_OPTIONS;
    date(importer, input, frame);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_image *image = &frame->images[stream];
        uint16_t *without = &importer->frames_without[stream];
        if (image->pixels) {
            describe_stream(&importer->description, stream, &image->format);
            image->frames_without = *without;
        }
        *without = image->pixels ? 0 : DW_MIN(*without + 1, UINT16_MAX);
    }
    importer->had_color |= frame->images[DW_COLOR].pixels != NULL;
    importer->next_sequence = frame->sequence + 1;
    return DW_OK;
}

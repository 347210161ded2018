/* From the name and the options to a capture. */
#include "source/kinect/kinect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/geometry/kinect.h"
#include "source/folder/calibration.h"
#include "source/kinect/camera.h"
#include "source/kinect/library.h"

#define HIGH_RESOLUTION_RATE 10
#define INFRARED_HEIGHT 488

static dw_status read_name(const char *name, dw_kinect_request *request, dw_error *error) {
    const char *colon = strchr(name, ':'), *choice = colon ? colon + 1 : "";
    size_t length = strlen(choice);
    request->index = -1;
    if (colon && (length == 0 || length >= sizeof request->serial))
        return dw_fail(error, DW_ERROR_USAGE,
                       "'%s' names no Kinect; write kinect, kinect:NUMBER or kinect:SERIAL", name);
    /* A serial may be all digits, but has a dozen of them. */
    if (colon && length <= 2 && strspn(choice, "0123456789") == length)
        request->index = (int)strtol(choice, NULL, 10);
    else
        memcpy(request->serial, choice, length + 1);
    return DW_OK;
}

static dw_status plan_streams(const dw_kinect_options *options, unsigned streams,
                              dw_capture_plan *plan, dw_error *error) {
    bool depth = streams & DW_STREAM_BIT(DW_DEPTH), high = options->high_resolution;
    dw_pixel video = (dw_pixel[]){DW_PIXEL_RGB, DW_PIXEL_BAYER, DW_PIXEL_GRAY}[options->video];
    bool infrared = video == DW_PIXEL_GRAY;
    if (!(streams & DW_DEPTH_AND_COLOR))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "a Kinect has only the streams depth and color; for infrared, add --video "
                       "infrared");
    if (depth) {
        plan->mode.description.streams[DW_DEPTH].format = (dw_format){
            DW_PIXEL_DISPARITY, DW_KINECT_WIDTH, DW_KINECT_HEIGHT, .hole = DW_DISPARITY_HOLE};
        plan->mode.periods_ns[DW_DEPTH] = DW_NS_PER_SECOND / DW_KINECT_FRAME_RATE;
    }
    if (!(streams & DW_STREAM_BIT(DW_COLOR)))
        return DW_OK;
    if (depth && high && infrared)
        return dw_fail(error, DW_ERROR_USAGE,
                       "a Kinect cannot send depth with high-resolution infrared; add --streams "
                       "color");
    plan->mode.description.streams[DW_COLOR].format =
        high ? (dw_format){video, 1280, 1024}
             : (dw_format){video, DW_KINECT_WIDTH, infrared ? INFRARED_HEIGHT : DW_KINECT_HEIGHT};
    plan->mode.periods_ns[DW_COLOR] =
        DW_NS_PER_SECOND / (high ? HIGH_RESOLUTION_RATE : DW_KINECT_FRAME_RATE);
    return DW_OK;
}

/* fakenect tells neither its calibration, nor which streams it has, nor where it ends: its dump
 * does. */
static dw_status study_dump(dw_directory *dump, const dw_source_options *options,
                            dw_capture_mode *mode, uint64_t *image_count, dw_error *error) {
    dw_listing listing = {0};
    dw_folder_layout layout;
    dw_status status = dw_layout_list(&(dw_folder_reader){dump, options}, &layout, &listing, error);
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (listing.series[stream].count == 0) {
            mode->description.streams[stream].format = (dw_format){0};
            mode->periods_ns[stream] = 0;
        }
        *image_count += mode->periods_ns[stream] ? listing.series[stream].count : 0;
    }
    dw_listing_destroy(&listing);
    DW_TRY(status);
    return dw_folder_calibrate(&(dw_folder_reader){dump, options}, DW_LAYOUT_DUMP,
                               &(dw_metadata){0}, &(dw_format){0}, &mode->description, error);
}

static dw_status plan_replay(const dw_source_options *options, dw_capture_mode *mode,
                             uint64_t *image_count, dw_error *error) {
    dw_description *description = &mode->description;
    const dw_format *color = &description->streams[DW_COLOR].format;
    if (color->pixel && (color->pixel != DW_PIXEL_RGB || color->width != DW_KINECT_WIDTH))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "fakenect plays only RGB at 640x480; drop --video and --high-resolution");
    dw_directory dump;
    dw_status status = dw_directory_open(&dump, getenv("FAKENECT_PATH"), error);
    if (status == DW_OK)
        status = study_dump(&dump, options, mode, image_count, error);
    dw_directory_close(&dump);
    snprintf(description->name, sizeof description->name, "Kinect played by fakenect");
    return status;
}

static void describe_typical(const dw_kinect_options *options, dw_description *description) {
    const dw_format *color = &description->streams[DW_COLOR].format;
    bool slow = options->high_resolution && !description->streams[DW_DEPTH].format.pixel;
    snprintf(description->name, sizeof description->name, "Kinect");
    description->calibration = dw_kinect_calibration(NULL, color->pixel ? color : NULL);
    description->frame_rate = slow ? HIGH_RESOLUTION_RATE : DW_KINECT_FRAME_RATE;
    description->has_motor = true;
}

dw_status dw_kinect_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    dw_kinect_options own = {0};
    dw_kinect_request request = {.motor = setup->uses_motor};
    dw_capture_plan plan = {&dw_kinect_ops};
    uint64_t replayed_images = 0;
    DW_TRY(dw_named_options_apply(dw_kinect_source.options, setup->options->named, &own, error));
    DW_TRY(read_name(setup->name, &request, error));
    DW_TRY(plan_streams(&own, setup->options->streams, &plan, error));
    describe_typical(&own, &plan.mode.description);
    DW_TRY(dw_freenect_load(error));
    if (dw_freenect.is_fake)
        DW_TRY(plan_replay(setup->options, &plan.mode, &replayed_images, error));
    plan.replays = dw_freenect.is_fake;
    plan.outlasts_replay = own.outlasts_dump;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        request.formats[stream] = plan.mode.description.streams[stream].format;
    if (!(plan.camera = dw_kinect_camera_create(&request, replayed_images)))
        return dw_fail_memory(error);
    return dw_capture_open(&plan, setup, driver, error);
}

dw_status dw_kinect_check_library(dw_error *error) {
    return dw_freenect_load(error);
}

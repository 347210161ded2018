#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/image/image.h"
#include "config.h"
#include "source/options.h"
#include "source/overrides.h"
#include "source/source_state.h"

const char *dw_version(void) {
    return DW_VERSION;
}

void dw_notify(const dw_source_options *options, dw_notice notice, const char *format, ...) {
    if (!options->on_notice)
        return;
    char message[sizeof(dw_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    options->on_notice(options->user, notice, message);
}

/* ---- Opening ---- */

dw_status dw_driver_create(const dw_source_type *type, const dw_driver_setup *setup,
                           dw_driver **driver, dw_error *error) {
    dw_driver *opened = NULL;
    dw_status status = type->open(setup, &opened, error);
    if (status == DW_OK)
        *driver = opened;
    else if (opened)
        opened->ops->close(opened);
    return status;
}

static dw_status move_motor(dw_source *source, const dw_motor_options *motor, dw_error *error) {
    if (!isnan(motor->tilt))
        DW_TRY(dw_source_tilt(source, motor->tilt, error));
    return motor->led >= 0 ? dw_source_led(source, motor->led, error) : DW_OK;
}

static dw_status set_up(dw_source *source, const dw_source_type *type, dw_driver_setup setup,
                        dw_error *error) {
    dw_source_options *options = &source->options;
    dw_motor_options motor;
    DW_TRY(dw_source_options_resolve(options, type->options, &motor, error));
    source->opened_complete = options->complete;
    options->streams = options->streams ? options->streams : DW_ALL_STREAMS;
    dw_text_append(source->default_profile, sizeof source->default_profile, "%s",
                   dw_text_is_empty(options->default_profile) ? "exact" : options->default_profile);

    DW_TRY(dw_workers_create(options->threads, &source->workers, error));
    setup.options = options;
    setup.workers = source->workers;
    setup.waiter = &source->waiter;
    setup.uses_motor = !isnan(motor.tilt) || motor.led >= 0;
    DW_TRY(dw_driver_create(type, &setup, &source->driver, error));
    dw_driver *driver = source->driver;
    if (!driver->live && !dw_description_streams(&driver->description))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "%s has no %s; ask for the other stream",
                       setup.name, dw_stream_word(dw_first_stream(options->streams)));
    DW_TRY(dw_overrides_check(options, &driver->description, error));
    dw_overrides_apply(options, &driver->description);
    DW_TRY(dw_playback_init(&source->playback, driver, options, &source->waiter, error));
    DW_TRY(dw_source_choose_here(source, &options->choice, error));

    options->choice = (dw_choice){0};
    options->default_profile = source->default_profile;
    options->token = NULL;
    options->named = NULL;
    dw_error failure;
    if (move_motor(source, &motor, &failure) == DW_OK)
        return DW_OK;
    /* To whoever waits for a camera, pictures matter more than a motor that cannot be had. */
    if (!options->wait || type->kind != DW_SOURCE_CAMERA)
        return dw_fail(error, failure.status, "%s", failure.message);
    dw_notify(options, DW_NOTICE_REMARK, "%s", failure.message);
    return DW_OK;
}

static dw_status open_type(const dw_source_type *type, dw_driver_setup setup, int watched,
                           const dw_source_options *options, dw_source **source, dw_error *error) {
    if (!(*source = calloc(1, sizeof **source)))
        return dw_fail_memory(error);
    if (options)
        (*source)->options = *options;
    dw_status status = dw_waiter_init(&(*source)->waiter, error);
    dw_source_watch(*source, watched);
    if (status == DW_OK)
        status = set_up(*source, type, setup, error);
    if (status != DW_OK) {
        dw_source_close(*source);
        *source = NULL;
    }
    return status;
}

dw_status dw_source_open_with(dw_driver_open *open, const char *name,
                              const dw_source_options *options, dw_source **source,
                              dw_error *error) {
    return open_type(&(dw_source_type){.open = open}, (dw_driver_setup){name}, -1, options, source,
                     error);
}

static dw_status check_exists(const char *path, dw_error *error) {
    if (access(path, F_OK) == 0)
        return DW_OK;
    if (errno != ENOENT)
        return dw_fail_errno(error, errno, "open", path);
    return dw_fail(error, DW_ERROR_NOT_FOUND,
                   "no such file or folder: %s; a source is kinect, tcp://HOST, demo, a .dwr file, "
                   "a folder of frames, or another that 'depthwire --help' lists",
                   path);
}

dw_status dw_source_open_watching(const char *name, const dw_source_options *options,
                                  int descriptor, dw_source **source, dw_error *error) {
    *source = NULL;
    if (dw_text_is_empty(name))
        return dw_fail(error, DW_ERROR_USAGE, "the source has no name; try 'demo'");
    const dw_source_type *type = dw_source_type_of(name);
    if (type->kind == DW_SOURCE_PATH)
        DW_TRY(check_exists(name, error));
    return open_type(type, (dw_driver_setup){name}, descriptor, options, source, error);
}

dw_status dw_source_open(const char *name, const dw_source_options *options, dw_source **source,
                         dw_error *error) {
    return dw_source_open_watching(name, options, -1, source, error);
}

void dw_source_join_rig(dw_source *source, dw_rig_member *member) {
    source->playback.member = member;
    source->playback.loop_start = source->driver->position;
    dw_source_update_description(source);
}

void dw_source_close(dw_source *source) {
    if (!source)
        return;
    dw_source_stop(source);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_recoder_close(&source->recoders[stream]);
    dw_playback_destroy(&source->playback);
    if (source->driver)
        source->driver->ops->close(source->driver);
    dw_workers_destroy(source->workers);
    dw_waiter_destroy(&source->waiter);
    free(source);
}

void dw_source_interrupt(dw_source *source) {
    dw_waiter_interrupt(&source->waiter);
}

void dw_source_watch(dw_source *source, int descriptor) {
    source->waiter.watched = descriptor;
}

/* ---- Asking ---- */

void dw_source_set_rate(dw_source *source, double rate) {
    dw_playback_set_rate(&source->playback, rate);
}

void dw_source_want_complete(dw_source *source, bool complete) {
    source->options.complete = source->opened_complete || complete;
}

bool dw_source_may_skip(const dw_source *source) {
    const dw_driver *driver = source->driver;
    return driver->ops->may_skip && driver->ops->may_skip(driver);
}

const dw_description *dw_source_describe(const dw_source *source) {
    return &source->description;
}

bool dw_source_is_live(const dw_source *source) {
    return source->driver->live;
}

dw_status dw_source_visit_files(dw_source *source, dw_file_visitor *visit, void *context,
                                dw_error *error) {
    dw_driver *driver = source->driver;
    return driver->ops->visit_files ? driver->ops->visit_files(driver, visit, context, error)
                                    : DW_OK;
}

void dw_source_survey(dw_source *source, dw_survey *survey) {
    *survey = (dw_survey){source->description};
    if (source->driver->ops->survey)
        source->driver->ops->survey(source->driver, survey);
}

/* ---- The motor ---- */

static dw_status fail_no_motor(dw_error *error) {
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "only a Kinect, or its server, has tilt and an LED");
}

dw_status dw_source_tilt(dw_source *source, double degrees, dw_error *error) {
    dw_driver *driver = source->driver;
    if (!(degrees >= -DW_MAX_TILT_DEGREES && degrees <= DW_MAX_TILT_DEGREES))
        return dw_fail(error, DW_ERROR_USAGE, "the tilt must be from -%d to %d degrees",
                       DW_MAX_TILT_DEGREES, DW_MAX_TILT_DEGREES);
    return driver->ops->tilt ? driver->ops->tilt(driver, degrees, error) : fail_no_motor(error);
}

dw_status dw_source_led(dw_source *source, dw_led led, dw_error *error) {
    dw_driver *driver = source->driver;
    if ((unsigned)led > DW_LED_BLINK_GREEN && led != DW_LED_BLINK_RED_YELLOW)
        return dw_fail(error, DW_ERROR_USAGE, "there is no LED state %d", (int)led);
    return driver->ops->led ? driver->ops->led(driver, led, error) : fail_no_motor(error);
}

/* The named options that are not one driver's own. */
#pragma once

#include "source/driver.h"

/* These set the fields of a dw_source_options. */
extern const dw_named_option dw_source_common_options[];

/* These are carried out once a source is open. They set a dw_motor_options. */
extern const dw_named_option dw_source_motor_options[];

typedef struct dw_motor_options {
    double tilt; /* NAN if it was not given */
    int led;     /* a dw_led; -1 if it was not given */
} dw_motor_options;

/* Moves the common named values into their fields, and checks all fields. A name that is neither
 * common nor among `own`, the driver's options, is refused. */
dw_status dw_source_options_resolve(dw_source_options *options, const dw_named_option *own,
                                    dw_motor_options *motor, dw_error *error);

/* Whether it is one of the common options that a sink takes too: the pipeline, the threads, the
 * lens and the unit. */
bool dw_source_option_suits_sinks(const char *named);

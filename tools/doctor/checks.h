/* What stands between this machine and a working camera. The checks read /sys, /dev and the udev
 * rules, and open no device. */
#pragma once

#include <stdint.h>
#include <stdio.h>

typedef struct doctor {
    const char *root; /* goes before every system path; "" for this machine */
    FILE *report;
    unsigned problems, realsenses;
} doctor;

/* Call it first: a machine with a RealSense needs no Kinect. */
void doctor_check_realsense(doctor *self);
void doctor_check_build(doctor *self);
void doctor_check_usb(doctor *self);
void doctor_check_port(doctor *self, uint16_t port);

typedef enum doctor_verdict { DOCTOR_OK, DOCTOR_NOTE, DOCTOR_PROBLEM } doctor_verdict;

/* One finding on a line of its own. */
void doctor_find(doctor *self, doctor_verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A line of the remedy, under the last finding. */
void doctor_advise(doctor *self, const char *advice);

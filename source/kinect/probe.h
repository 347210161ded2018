#pragma once

#include "source/kinect/library.h"

/* Whether another program has the Kinect of this index open. Ask before libfreenect does, which
 * resets a later model's audio device, under its owner, before it finds the camera busy. */
bool dw_kinect_is_held(libusb_context *usb, int index);

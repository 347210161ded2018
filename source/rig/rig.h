/* What the command and Python need from a dw_rig, beyond the public header. */
#pragma once

#include "source/rig/cameras.h"

dw_rig_cameras *dw_rig_cameras_of(dw_rig *rig);

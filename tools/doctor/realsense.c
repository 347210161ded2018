#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "source/realsense/library.h"
#include "tools/doctor/checks.h"
#include "tools/doctor/sysfs.h"

#define INTEL 0x8086
#define SUPER_SPEED_MBPS 5000

/* Its makers keep adding product numbers, but each product says what it is. */
static bool is_realsense(const char *folder, char *product, size_t capacity) {
    doctor_read_attribute(folder, "product", product, capacity);
    return strcasestr(product, "RealSense") &&
           (doctor_read_number(folder, "idVendor", 16) == INTEL || strcasestr(product, "Camera"));
}

static void check_library(doctor *self) {
    dw_error failure;
    if (dw_rs2_load(&failure) == DW_OK)
        doctor_find(self, DOCTOR_OK, "librealsense %d.%d.%d is installed", dw_rs2.version / 10000,
                    dw_rs2.version / 100 % 100, dw_rs2.version % 100);
    else
        doctor_find(self, DOCTOR_PROBLEM, "%s", failure.message);
}

static bool may_open(const char *node) {
    return faccessat(AT_FDCWD, node, R_OK | W_OK, AT_EACCESS) == 0;
}

/* librealsense reaches a camera through the kernel's video devices, or through USB itself. */
static void check_permission(doctor *self, const char *folder) {
    char node[PATH_MAX];
    glob_t videos = {0};
    snprintf(node, sizeof node, "%s:*/video4linux/video*", folder);
    glob(node, 0, NULL, &videos);
    snprintf(node, sizeof node, "%s/dev/bus/usb/%03u/%03u", self->root,
             doctor_read_number(folder, "busnum", 10), doctor_read_number(folder, "devnum", 10));
    for (size_t i = 0; i < videos.gl_pathc && (i == 0 || may_open(node)); i++)
        snprintf(node, sizeof node, "%s/dev/%s", self->root, basename(videos.gl_pathv[i]));
    globfree(&videos);
    if (may_open(node)) {
        doctor_find(self, DOCTOR_OK, "you have permission to open it (%s)", node);
        return;
    }
    doctor_find(self, DOCTOR_PROBLEM, "no permission to open the RealSense (%s)", node);
    doctor_advise(self, "Install librealsense's 99-realsense-libusb.rules, and plug it in again.");
    doctor_advise(self, "Join the groups and log in again: sudo usermod -aG video,plugdev $USER");
}

static void check_camera(doctor *self, const char *folder, const char *product) {
    doctor_find(self, DOCTOR_OK, "%s on USB bus %u; its source is 'realsense'", product,
                doctor_read_number(folder, "busnum", 10));
    check_permission(self, folder);
    if (doctor_read_number(folder, "speed", 10) < SUPER_SPEED_MBPS) {
        doctor_find(self, DOCTOR_NOTE, "it is on a USB 2 link, which offers fewer sizes and rates");
        doctor_advise(self, "Use a USB 3 port and a USB 3 cable.");
    }
}

void doctor_check_realsense(doctor *self) {
    glob_t folders;
    doctor_find_paths(self, "/sys/bus/usb/devices/*", &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        char product[128];
        if (!is_realsense(folders.gl_pathv[i], product, sizeof product))
            continue;
        check_camera(self, folders.gl_pathv[i], product);
        self->realsenses++;
    }
    globfree(&folders);
    if (self->realsenses)
        check_library(self);
}

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/base/util.h"
#include "io/whole_file.h"
#include "source/kinect/kinect.h"
#include "tools/doctor/sysfs.h"

#define MICROSOFT 0x045e
#define HIGH_SPEED_MBPS 480
#define MODEL_1414_REVISION 0x010b
#define MAX_BUSES 256

typedef enum part_kind {
    CAMERA,
    CAMERA_FOR_WINDOWS,
    MOTOR,
    AUDIO,
    KINECT_2,
    AZURE_KINECT
} part_kind;

static const struct {
    unsigned product;
    part_kind kind;
} PRODUCTS[] = {
    {0x02ae, CAMERA},       {0x02bf, CAMERA_FOR_WINDOWS},
    {0x02b0, MOTOR},        {0x02c2, MOTOR},
    {0x02ad, AUDIO},        {0x02be, AUDIO},
    {0x02bb, AUDIO},        {0x02c3, AUDIO},
    {0x02c4, KINECT_2},     {0x02d8, KINECT_2},
    {0x097c, AZURE_KINECT},
};

/* One USB device. A Kinect is three, behind a hub. */
typedef struct part {
    const char *folder; /* in sysfs */
    unsigned product, bus;
    part_kind kind;
} part;

typedef struct tally {
    unsigned cameras, others, motors_and_audio;
    bool bus_has_camera[MAX_BUSES];
} tally;

static bool is_camera(part_kind kind) {
    return kind == CAMERA || kind == CAMERA_FOR_WINDOWS;
}

static bool is_first_generation(part_kind kind) {
    return kind != KINECT_2 && kind != AZURE_KINECT;
}

static bool identify(const char *folder, part *found) {
    *found = (part){folder, doctor_read_number(folder, "idProduct", 16),
                    doctor_read_number(folder, "busnum", 10)};
    for (size_t i = 0; i < DW_COUNT(PRODUCTS); i++)
        if (PRODUCTS[i].product == found->product) {
            found->kind = PRODUCTS[i].kind;
            return doctor_read_number(folder, "idVendor", 16) == MICROSOFT;
        }
    return false;
}

/* ---- Permission ---- */

/* Gives the path of a rules file that names the product, or "". */
static void find_rule(const doctor *self, unsigned product, char rule[PATH_MAX]) {
    char number[8];
    glob_t files;
    snprintf(number, sizeof number, "%04x", product);
    doctor_find_paths(self, "/{etc,run,lib,usr/lib,usr/local/lib}/udev/rules.d/*.rules", &files);
    rule[0] = '\0';
    for (size_t i = 0; !rule[0] && i < files.gl_pathc; i++) {
        char *text = NULL, *rest;
        size_t size;
        dw_whole_file_read(files.gl_pathv[i], 1 << 20, &text, &size, NULL);
        for (char *line = text ? strtok_r(text, "\n", &rest) : NULL; line;
             line = strtok_r(NULL, "\n", &rest))
            if (line[0] != '#' && strstr(line, "045e") && strstr(line, number))
                snprintf(rule, PATH_MAX, "%s", files.gl_pathv[i]);
        free(text);
    }
    globfree(&files);
}

static void advise_rule(doctor *self) {
    char command[400] = "echo 'SUBSYSTEM==\"usb\", ATTR{idVendor}==\"045e\", ATTR{idProduct}==\"";
    for (size_t i = 0; is_first_generation(PRODUCTS[i].kind); i++)
        dw_text_append(command, sizeof command, "%s%04x", i ? "|" : "", PRODUCTS[i].product);
    dw_text_append(command, sizeof command,
                   "\", GROUP=\"plugdev\", MODE=\"0660\", TAG+=\"uaccess\"' | sudo tee "
                   "/etc/udev/rules.d/60-depthwire.rules");
    doctor_advise(self, "Add a udev rule, then plug the Kinect in again:");
    doctor_advise(self, command);
}

static void advise_permission(doctor *self, const part *device) {
    char rule[PATH_MAX], advice[PATH_MAX + 64];
    find_rule(self, device->product, rule);
    snprintf(advice, sizeof advice, "%s covers it. If that is new, plug the Kinect in again.",
             rule);
    if (rule[0])
        doctor_advise(self, advice);
    else
        advise_rule(self);
    doctor_advise(self, "Join the rule's group and log in again: sudo usermod -aG plugdev $USER");
}

static void check_permission(doctor *self, const part *device) {
    char node[PATH_MAX];
    bool camera = is_camera(device->kind);
    doctor_verdict failure = camera ? DOCTOR_PROBLEM : DOCTOR_NOTE;
    const char *name = camera ? "camera" : device->kind == MOTOR ? "motor" : "audio device";
    snprintf(node, sizeof node, "%s/dev/bus/usb/%03u/%03u", self->root, device->bus,
             doctor_read_number(device->folder, "devnum", 10));
    if (faccessat(AT_FDCWD, node, R_OK | W_OK, AT_EACCESS) == 0) {
        if (camera)
            doctor_find(self, DOCTOR_OK, "you have permission to open it (%s)", node);
    } else if (errno == ENOENT) {
        doctor_find(self, failure, "the %s has no device file %s", name, node);
        doctor_advise(self, "In a container, pass /dev/bus/usb in.");
    } else {
        doctor_find(self, failure, "no permission to open the %s (%s)%s", name, node,
                    camera                  ? ""
                    : device->kind == MOTOR ? ", which tilt and the LED may need"
                                            : ", which later models need to tilt and stay awake");
        advise_permission(self, device);
    }
}

static void check_rule_ahead(doctor *self) {
    char rule[PATH_MAX];
    find_rule(self, PRODUCTS[0].product, rule);
    if (rule[0]) {
        doctor_find(self, DOCTOR_OK, "a udev rule gives permission for a Kinect (%s)", rule);
        return;
    }
    doctor_find(self, DOCTOR_NOTE, "no udev rule gives permission for a Kinect");
    advise_rule(self);
}

/* ---- A camera ---- */

static void check_kernel_driver(doctor *self, const part *camera) {
    char link[PATH_MAX], target[PATH_MAX] = "";
    snprintf(link, sizeof link, "%s:1.0/driver", camera->folder);
    const char *driver = readlink(link, target, sizeof target - 1) > 0 ? basename(target) : NULL;
    if (!driver) {
        doctor_find(self, DOCTOR_OK, "no kernel driver or program holds it");
    } else if (strcmp(driver, "usbfs") == 0) {
        doctor_find(self, DOCTOR_NOTE, "a program has it open");
        doctor_advise(self, "If that is not 'depthwire serve', stop it.");
    } else {
        doctor_find(self, DOCTOR_NOTE,
                    "the kernel driver '%s' holds it, and is detached to capture", driver);
        doctor_advise(self, "If that fails: sudo modprobe -r gspca_kinect");
    }
}

static void check_camera(doctor *self, const part *camera, tally *seen) {
    char serial[64], power[16];
    doctor_read_attribute(camera->folder, "serial", serial, sizeof serial);
    doctor_read_attribute(camera->folder, "power/control", power, sizeof power);
    bool original = doctor_read_number(camera->folder, "bcdDevice", 16) == MODEL_1414_REVISION;
    const char *model = camera->kind == CAMERA_FOR_WINDOWS ? "for Windows"
                        : original                         ? "model 1414"
                                                           : "model 1473";
    bool has_serial = serial[strspn(serial, "0")];
    doctor_find(self, DOCTOR_OK, "Kinect %s on USB bus %u%s%s", model, camera->bus,
                has_serial ? ", serial " : "", has_serial ? serial : "");
    if (camera->kind == CAMERA_FOR_WINDOWS || !original)
        doctor_find(self, DOCTOR_NOTE, "its tilt and LED need audios.bin in " DW_FIRMWARE_FOLDER);
    check_permission(self, camera);
    check_kernel_driver(self, camera);
    if (doctor_read_number(camera->folder, "speed", 10) < HIGH_SPEED_MBPS) {
        doctor_find(self, DOCTOR_PROBLEM, "it is on a USB 1 link, which is too slow");
        doctor_advise(self,
                      "Use a USB 2 or 3 port; in a virtual machine, turn on such a controller.");
    }
    if (seen->bus_has_camera[camera->bus % MAX_BUSES]) {
        doctor_find(self, DOCTOR_PROBLEM, "it shares bus %u with another Kinect", camera->bus);
        doctor_advise(self, "Each needs a USB controller of its own: try other ports.");
    }
    if (strcmp(power, "auto") == 0) {
        doctor_find(self, DOCTOR_NOTE, "USB autosuspend is on for it");
        doctor_advise(self, "If it keeps dropping out, boot with usbcore.autosuspend=-1.");
    }
    seen->bus_has_camera[camera->bus % MAX_BUSES] = true;
    seen->cameras++;
}

static void check_part(doctor *self, const part *device, tally *seen) {
    if (is_camera(device->kind)) {
        check_camera(self, device, seen);
    } else if (is_first_generation(device->kind)) {
        check_permission(self, device);
        seen->motors_and_audio++;
    } else {
        doctor_find(self, DOCTOR_NOTE, "%s is plugged in, which libfreenect cannot drive",
                    device->kind == KINECT_2 ? "a Kinect 2 (Xbox One)" : "an Azure Kinect");
        seen->others++;
    }
}

static void explain_absence(doctor *self, const tally *seen, bool has_usb) {
    if (seen->motors_and_audio) {
        doctor_find(self, DOCTOR_PROBLEM, "a Kinect is plugged in, but its camera has no power");
        doctor_advise(self, "Plug in its 12 V supply: USB alone runs only the motor.");
        return;
    }
    doctor_find(self, DOCTOR_PROBLEM, "no Kinect found, and no RealSense%s",
                has_usb ? "" : ": this system shows no USB");
    doctor_advise(self, seen->others ? "Use a first-generation Kinect: model 1414, 1473 or 1517."
                        : has_usb    ? "Plug in its USB cable and its 12 V supply."
                                     : "In a container or virtual machine, pass the device in.");
    doctor_advise(self, "Without one, try: depthwire view demo");
    check_rule_ahead(self);
}

void doctor_check_usb(doctor *self) {
    glob_t folders;
    tally seen = {0};
    doctor_find_paths(self, "/sys/bus/usb/devices/*", &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        part device;
        if (identify(folders.gl_pathv[i], &device))
            check_part(self, &device, &seen);
    }
    if (seen.cameras == 0 && (!self->realsenses || seen.motors_and_audio))
        explain_absence(self, &seen, folders.gl_pathc > 0);
    globfree(&folders);
}

/* The doctor's findings on made-up machines. */
#include <criterion/criterion.h>
#include <ftw.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/doctor/checks.h"

#define NOBODY 65534

static char root[] = "/tmp/depthwire-test-XXXXXX";
static char *report;
static size_t report_size;
static doctor checks;

static void set_up(void) {
    /* Root may open anything. */
    if (geteuid() == 0 && seteuid(NOBODY) != 0)
        cr_skip("cannot give up root");
    cr_assert(mkdtemp(root));
    checks = (doctor){root, open_memstream(&report, &report_size)};
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static void tear_down(void) {
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    fclose(checks.report);
    free(report);
    cr_assert_eq(seteuid(getuid()), 0);
}

TestSuite(doctor, .init = set_up, .fini = tear_down);

/* Makes the folders above a path under the root, and returns the whole path. */
static const char *place(const char *folder, const char *name) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return path;
}

static void put(const char *folder, const char *name, const char *text) {
    FILE *file = fopen(place(folder, name), "w");
    cr_assert(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}

/* On bus 1, with `number` of three digits. Returns its folder. */
static const char *plug(const char *number, const char *product, const char *revision,
                        mode_t mode) {
    static char folder[64];
    snprintf(folder, sizeof folder, "sys/bus/usb/devices/1-%s", number);
    put(folder, "idVendor", "045e");
    put(folder, "idProduct", product);
    put(folder, "bcdDevice", revision);
    put(folder, "busnum", "1");
    put(folder, "devnum", number);
    put(folder, "speed", "480");
    put("dev/bus/usb/001", number, "");
    chmod(place("dev/bus/usb/001", number), mode);
    return folder;
}

static void expect(unsigned problems, const char *finding, const char *more) {
    fflush(checks.report);
    cr_assert(checks.problems == problems && strstr(report, finding) && strstr(report, more), "%s",
              report);
}

Test(doctor, a_sound_kinect) {
    put(plug("005", "02ae", "010b", 0600), "serial", "A00364");
    plug("004", "02b0", "0107", 0600);
    doctor_check_usb(&checks);
    expect(0, "model 1414 on USB bus 1, serial A00364", "you have permission");
}

Test(doctor, a_realsense_on_usb_2_without_permission_and_no_kinect) {
    const char *folder = plug("007", "0b07", "5100", 0600);
    put(folder, "idVendor", "8086");
    put(folder, "product", "Intel(R) RealSense(TM) Depth Camera 435");
    put("sys/bus/usb/devices/1-007:1.0/video4linux", "video2", "");
    setenv("DEPTHWIRE_REALSENSE", place("absent", "librealsense2.so"), 1);
    doctor_check_realsense(&checks);
    doctor_check_usb(&checks);
    expect(2, "Depth Camera 435 on USB bus 1", "USB 2 link");
    expect(2, "/dev/video2", "cannot load the librealsense");
}

Test(doctor, no_kinect_but_a_mouse) {
    plug("002", "0040", "0300", 0600);
    doctor_check_usb(&checks);
    expect(1, "no Kinect found", "no udev rule");
}

Test(doctor, a_motor_without_a_camera_lacks_power) {
    plug("004", "02b0", "0107", 0600);
    doctor_check_usb(&checks);
    expect(1, "has no power", "12 V");
}

Test(doctor, a_later_generation) {
    plug("004", "02c4", "0100", 0600);
    doctor_check_usb(&checks);
    expect(1, "Kinect 2", "first-generation");
}

Test(doctor, no_permission_where_the_rule_leaves_this_model_out) {
    put("lib/udev/rules.d", "60-old.rules", "# 045e 02bf\nATTR{idVendor}==\"045e\", \"02ae\"");
    plug("005", "02bf", "0205", 0400);
    doctor_check_usb(&checks);
    expect(1, "no permission to open the camera", "02ae|02bf");
}

Test(doctor, no_permission_in_spite_of_a_rule) {
    put("etc/udev/rules.d", "51-kinect.rules", "ATTR{idVendor}==\"045e\", \"02ae\"");
    plug("005", "02ae", "0205", 0400);
    doctor_check_usb(&checks);
    expect(1, "model 1473", "51-kinect.rules covers it");
}

Test(doctor, two_kinects_on_a_bus_one_of_them_slow) {
    plug("005", "02ae", "010b", 0600);
    put(plug("009", "02ae", "010b", 0600), "speed", "12");
    doctor_check_usb(&checks);
    expect(2, "shares bus 1", "too slow");
}

Test(doctor, a_kernel_driver) {
    plug("005", "02ae", "010b", 0600);
    cr_assert_eq(symlink("../drivers/kinect", place("sys/bus/usb/devices/1-005:1.0", "driver")), 0);
    doctor_check_usb(&checks);
    expect(0, "kernel driver 'kinect'", "gspca_kinect");
}

Test(doctor, a_port_in_use) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0 &&
              getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    doctor_check_port(&checks, ntohs(address.sin_port));
    close(listener);
    expect(0, "is in use", "--listen");
}

/* A libusb with Kinects that follow a script, for the real libfreenect to drive. They answer its
 * commands and send their images as isochronous packets. A program that misuses it is aborted.
 *
 * KINECT_SERIALS  the Kinects that are plugged in, with spaces between
 * KINECT_MODEL    1414, 1473, 1473-no-firmware, or 1473-no-audio (as for a while after a reset)
 * KINECT_LOG      a file that gets a line for each opening, tilt and LED, and for each reset of
 *                 a Kinect that is busy
 * KINECT_SCRIPT   steps, with spaces between; after the last, frames come for ever
 *   while closed:     absent, deny (each for one context), busy, vanish (while being claimed),
 *                     lose-registration (the reply that holds it is cut short)
 *   at any time:      mute=MS (no command is answered and no image comes; then it is unplugged)
 *   when starting:    no-bandwidth
 *   while streaming:  frames=N, depth=N (no video), lose (a frame never arrives), ticks=N,
 *                     tear (the next image of video loses a packet), interrupt, pause=MS (the host
 *                     is held up), stall, stall-video, unplug, remove (unplug for good),
 *                     await-motor (frames until the device is opened with its motor),
 *                     await-interrupt (nothing, whatever the timeout, until another thread wakes
 * it) KINECT_REGISTRATION, KINECT_DEPTH   files of the 29 numbers, and of a packed image, to send
 *
 * Otherwise every sample of depth is the frame's number, and of video its low byte. */
#include <libusb-1.0/libusb.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FRAME_TICKS 2000000U
#define VIDEO_DELAY_TICKS 800000U
#define MAX_KINECTS 4
#define MAX_TRANSFERS 64
#define MAX_SILENT_WAITS 10

enum { CAMERA = 0x02ae, MOTOR = 0x02b0, AUDIO = 0x02ad };
enum { VIDEO_ENDPOINT = 0x81, DEPTH_ENDPOINT = 0x82 };
enum { VIDEO_SWITCH = 0x05, DEPTH_SWITCH = 0x06, BAYER_SIZE = 0x0d, INFRARED_SIZE = 0x1a };

// NOLINTBEGIN(*unused-parameter*,readability-inconsistent-declaration-parameter-name)
struct libusb_device {
    int kinect, product;
};

struct libusb_device_handle {
    libusb_device *device;
};

/* All that lasts from libusb_init to libusb_exit. */
static struct session {
    bool open, listed, absent, denied, motor, no_bandwidth, dead, stalled, video_stalled, tearing;
    int handles, kinect, silent_waits;
    sem_t interrupts;
    long mute_ms;
    uint16_t registers[0x200];
    uint8_t reply[0x200];
    int reply_size;
    struct libusb_transfer *transfers[MAX_TRANSFERS];
    int transfer_count;
    uint8_t packet_numbers[2];
} now;

static const char *script, *model;
static char *serials[MAX_KINECTS];
static libusb_device devices[MAX_KINECTS][2];
static int kinect_count;
static pthread_t owner;
static uint32_t ticks, frame_number;
static long frames_left;
static bool with_video;

static void require(bool condition, const char *complaint) {
    if (!condition) {
        fprintf(stderr, "scripted libusb: %s\n", complaint);
        abort();
    }
}

static void check_thread(void) {
    require(pthread_equal(owner, pthread_self()), "called from a second thread");
}

__attribute__((destructor)) static void check_all_closed(void) {
    require(!now.open || now.mute_ms, "a context was never shut down");
}

__attribute__((format(printf, 1, 2))) static void record(const char *format, ...) {
    FILE *log = fopen(getenv("KINECT_LOG"), "a");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fclose(log);
}

/* Consumes the next step if it is this one. */
static bool step(const char *word, long *number) {
    size_t length = strlen(word);
    char *end = (char *)script + length;
    if (strncmp(script, word, length) != 0 || !strchr(number ? "=" : " ", *end))
        return false;
    if (number)
        *number = strtol(end + 1, &end, 10);
    script = end + strspn(end, " ");
    return true;
}

static bool is_original(void) {
    return strcmp(model, "1414") == 0;
}

/* ---- The bus ---- */

int libusb_init(libusb_context **context) {
    static char list[256];
    if (!script) {
        owner = pthread_self();
        script = getenv("KINECT_SCRIPT");
        model = getenv("KINECT_MODEL");
        snprintf(list, sizeof list, "%s", getenv("KINECT_SERIALS"));
        for (char *rest = list; rest && *rest && kinect_count < MAX_KINECTS;)
            serials[kinect_count++] = strsep(&rest, " ");
    }
    check_thread();
    require(!now.open, "the last context is still open");
    now = (struct session){.open = true};
    sem_init(&now.interrupts, 0, 0);
    *context = (libusb_context *)&now;
    return 0;
}

void libusb_exit(libusb_context *context) {
    require(!now.handles && !now.transfer_count, "shut down with an open device");
    now.open = false;
}

ssize_t libusb_get_device_list(libusb_context *context, libusb_device ***list) {
    static libusb_device *found[2 * MAX_KINECTS];
    if (!now.listed)
        now.denied = !(now.absent = step("absent", NULL)) && step("deny", NULL);
    now.listed = true;
    int count = 0;
    for (int i = 0; i < kinect_count && !now.absent; i++) {
        devices[i][0] = (libusb_device){i, CAMERA};
        devices[i][1] = (libusb_device){i, is_original() ? MOTOR : AUDIO};
        for (int part = 0; part < (strstr(model, "no-audio") ? 1 : 2); part++)
            found[count++] = &devices[i][part];
    }
    *list = found;
    return count;
}

int libusb_get_device_descriptor(libusb_device *device, struct libusb_device_descriptor *out) {
    *out = (struct libusb_device_descriptor){.idVendor = 0x045e,
                                             .idProduct = device->product,
                                             .bcdDevice = is_original() ? 0x010b : 0x0205,
                                             .iSerialNumber = 3};
    return 0;
}

int libusb_get_string_descriptor_ascii(libusb_device_handle *handle, uint8_t index,
                                       unsigned char *text, int capacity) {
    bool blank = handle->device->product == CAMERA && !is_original();
    return snprintf((char *)text, capacity, "%s",
                    blank ? "0000000000000000" : serials[handle->device->kinect]);
}

int libusb_get_active_config_descriptor(libusb_device *device,
                                        struct libusb_config_descriptor **out) {
    static struct libusb_config_descriptor configuration;
    configuration.bNumInterfaces = strstr(model, "no-firmware") ? 1 : 2;
    *out = &configuration;
    return 0;
}

int libusb_open(libusb_device *device, libusb_device_handle **handle) {
    if (now.denied)
        return LIBUSB_ERROR_ACCESS;
    *handle = malloc(sizeof **handle);
    (*handle)->device = device;
    now.handles++;
    return 0;
}

void libusb_close(libusb_device_handle *handle) {
    now.handles--;
    free(handle);
}

int libusb_claim_interface(libusb_device_handle *handle, int interface) {
    if (handle->device->product != CAMERA) {
        now.motor = true;
        return 0;
    }
    now.motor = false; /* a later model's was claimed only to light its LED */
    now.kinect = handle->device->kinect;
    return step("busy", NULL)     ? LIBUSB_ERROR_BUSY
           : step("vanish", NULL) ? LIBUSB_ERROR_NO_DEVICE
                                  : 0;
}

int libusb_reset_device(libusb_device_handle *handle) {
    if (strncmp(script, "busy", strlen("busy")) == 0)
        record("reset under its owner\n");
    return 0;
}

const char *libusb_error_name(int code) {
    return code == LIBUSB_ERROR_BUSY ? "LIBUSB_ERROR_BUSY" : "LIBUSB_ERROR_NO_DEVICE";
}

#define ANSWER(type, name, value, ...)                                                             \
    type libusb_##name(__VA_ARGS__) {                                                              \
        return value;                                                                              \
    }
ANSWER(void, free_device_list, , libusb_device **list, int unref)
ANSWER(void, free_config_descriptor, , struct libusb_config_descriptor *configuration)
ANSWER(uint8_t, get_bus_number, device->kinect + 1, libusb_device *device)
ANSWER(libusb_device *, get_parent, devices[device->kinect], libusb_device *device)
ANSWER(libusb_device *, get_device, handle->device, libusb_device_handle *handle)
ANSWER(int, get_max_iso_packet_size, 1920, libusb_device *device, unsigned char endpoint)
ANSWER(int, release_interface, 0, libusb_device_handle *handle, int interface)
ANSWER(int, kernel_driver_active, 0, libusb_device_handle *handle, int interface)
ANSWER(int, attach_kernel_driver, 0, libusb_device_handle *handle, int interface)
ANSWER(int, detach_kernel_driver, 0, libusb_device_handle *handle, int interface)
ANSWER(int, set_interface_alt_setting, 0, libusb_device_handle *handle, int interface, int setting)

/* ---- Commands ---- */

/* Gives the size of the answer, which starts out as zeros. */
static bool read_named_file(const char *variable, void *bytes, size_t size) {
    const char *path = getenv(variable);
    FILE *file = path ? fopen(path, "rb") : NULL;
    bool whole = file && fread(bytes, size, 1, file) == 1;
    if (file)
        fclose(file);
    return whole;
}

static int obey(uint16_t command, const uint16_t *arguments, uint8_t *answer) {
    enum { WRITE_REGISTER = 0x03, FIXED_PARAMETERS = 0x04 };
    enum { SHIFT = 0x00, REGISTRATION = 0x40 };
    if (command == WRITE_REGISTER) {
        now.registers[arguments[0]] = arguments[1];
        return 2;
    }
    if (command == FIXED_PARAMETERS) {
        float plane[] = {7.5F, 2.3F, 120, 0.1F + 0.001F * (float)strlen(serials[now.kinect])};
        memcpy(answer + 94, plane, sizeof plane);
        record("open %s%s\n", serials[now.kinect], now.motor ? " with motor" : "");
        return is_original() ? 322 : 334;
    }
    if (arguments[0] == REGISTRATION && step("lose-registration", NULL))
        return 4;
    /* The registration starts with the resolution that it is for. */
    answer[2] = arguments[0] == SHIFT ? 200 : arguments[0] == REGISTRATION ? arguments[2] : 0;
    if (arguments[0] == REGISTRATION)
        read_named_file("KINECT_REGISTRATION", answer + 2, 116);
    return arguments[0] == SHIFT ? 4 : arguments[0] == REGISTRATION ? 118 : 8;
}

static int control_camera(bool reading, uint8_t *data, int size) {
    if (reading && (now.mute_ms || step("mute", &now.mute_ms))) {
        usleep(10000);
        now.dead = (now.mute_ms -= 10) == 0;
        return 0;
    }
    if (reading) {
        memcpy(data, now.reply, now.reply_size);
        return now.reply_size;
    }
    uint16_t words[16] = {0}; /* magic, length, command, tag, arguments */
    memcpy(words, data, size);
    memset(now.reply, 0, sizeof now.reply);
    int answer_size = obey(words[2], words + 4, now.reply + 8);
    memcpy(now.reply, (uint16_t[]){'R' | 'B' << 8, answer_size / 2, words[2], words[3]}, 8);
    now.reply_size = 8 + answer_size;
    return size;
}

int libusb_control_transfer(libusb_device_handle *handle, uint8_t type, uint8_t request,
                            uint16_t value, uint16_t index, unsigned char *data, uint16_t size,
                            unsigned timeout) {
    check_thread();
    if (now.dead)
        return LIBUSB_ERROR_NO_DEVICE;
    if (handle->device->product == CAMERA)
        return control_camera(type & LIBUSB_ENDPOINT_IN, data, size);
    if (request == 0x31)
        record("tilt %g\n", (int16_t)value / 2.0);
    else
        record("led %d\n", value);
    return 0;
}

/* A later model's motor. */
int libusb_bulk_transfer(libusb_device_handle *handle, unsigned char endpoint, unsigned char *data,
                         int size, int *done, unsigned timeout) {
    enum { READ_STATE = 0x8032, TILT = 0x803b, ACKNOWLEDGE = 0x0a6fe000 };
    static int32_t words[5]; /* magic, tag, size, command, argument */
    if (!(endpoint & LIBUSB_ENDPOINT_IN)) {
        memcpy(words, data, *done = size);
        if (words[3] == TILT)
            record("tilt %d\n", words[4]);
    } else if (words[3] == READ_STATE) {
        memcpy(data, (int32_t[26]){[5] = 819}, *done = 104);
        words[3] = 0;
    } else {
        memcpy(data, (int32_t[]){ACKNOWLEDGE, words[1], 0}, *done = 12);
    }
    return 0;
}

/* ---- Streams ---- */

struct libusb_transfer *libusb_alloc_transfer(int packets) {
    return calloc(1, sizeof(struct libusb_transfer) +
                         packets * sizeof(struct libusb_iso_packet_descriptor));
}

void libusb_free_transfer(struct libusb_transfer *transfer) {
    free(transfer);
}

int libusb_submit_transfer(struct libusb_transfer *transfer) {
    if ((now.no_bandwidth |= step("no-bandwidth", NULL)))
        return LIBUSB_ERROR_IO;
    transfer->status = LIBUSB_TRANSFER_COMPLETED;
    now.transfers[now.transfer_count++] = transfer;
    return 0;
}

int libusb_cancel_transfer(struct libusb_transfer *transfer) {
    transfer->status = LIBUSB_TRANSFER_CANCELLED;
    return 0;
}

static void complete(int place) {
    struct libusb_transfer *transfer = now.transfers[place];
    now.transfers[place] = now.transfers[--now.transfer_count];
    transfer->callback(transfer);
}

int libusb_handle_events(libusb_context *context) {
    for (int i = now.transfer_count - 1; i >= 0; i--)
        if (now.transfers[i]->status != LIBUSB_TRANSFER_COMPLETED)
            complete(i);
    return 0;
}

/* In a transfer whose other packets are empty. */
static void send_packet(int endpoint, const uint8_t head[12], const uint8_t *bytes, int size) {
    int place = 0;
    while (place < now.transfer_count && now.transfers[place]->endpoint != endpoint)
        place++;
    if (place == now.transfer_count)
        return;
    struct libusb_transfer *transfer = now.transfers[place];
    memcpy(transfer->buffer, head, 12);
    memcpy(transfer->buffer + 12, bytes, size);
    transfer->iso_packet_desc[0].actual_length = 12 + size;
    complete(place);
}

static void send_image(int endpoint, int pixels, int bits, unsigned value, uint32_t stamp) {
    enum { FIRST = 1, MIDDLE = 2, LAST = 5, MOST = 1908 };
    bool depth = endpoint == DEPTH_ENDPOINT;
    uint8_t packed[MOST + 11] = {0}; /* it repeats after `bits` bytes */
    for (int bit = 0; bit < 8 * bits; bit++)
        packed[bit / 8] |= (value >> (bits - 1 - bit % bits) & 1) << (7 - bit % 8);
    for (size_t i = bits; i < sizeof packed; i++)
        packed[i] = packed[i - bits];

    int size = pixels * bits / 8, room = depth ? 1748 : MOST;
    static uint8_t image[640 * 480 * 11 / 8];
    bool given = depth && read_named_file("KINECT_DEPTH", image, sizeof image);
    for (int at = 0; at < size; at += room) {
        int place = at == 0 ? FIRST : at + room < size ? MIDDLE : LAST;
        uint8_t head[12] = {
            'R', 'B', 0, (depth ? 0x70 : 0x80) | place, 0, now.packet_numbers[depth]++};
        memcpy(head + 8, &stamp, sizeof stamp);
        if (!depth && place == MIDDLE && now.tearing)
            now.tearing = false;
        else
            send_packet(endpoint, head, given ? image + at : packed + at % bits,
                        place == LAST ? size - at : room);
    }
}

static void send_frame(bool video, unsigned pause_us) {
    usleep(pause_us);
    if (now.registers[DEPTH_SWITCH])
        send_image(DEPTH_ENDPOINT, 640 * 480, 11, frame_number % 2047, ticks);
    bool infrared = now.registers[VIDEO_SWITCH] == 3;
    bool large = now.registers[infrared ? INFRARED_SIZE : BAYER_SIZE] == 2;
    int pixels = large ? 1280 * 1024 : infrared ? 640 * 488 : 640 * 480;
    if (now.registers[VIDEO_SWITCH] && video && (!large || frame_number % 3 == 0))
        send_image(VIDEO_ENDPOINT, pixels, infrared ? 10 : 8, frame_number % 256 << 2 * infrared,
                   ticks + VIDEO_DELAY_TICKS);
    frame_number++;
    ticks += FRAME_TICKS;
}

static void unplug(bool for_good) {
    now.dead = true;
    for (int i = 0; i < now.transfer_count; i++)
        now.transfers[i]->status = LIBUSB_TRANSFER_NO_DEVICE;
    libusb_handle_events(NULL);
    if (for_good)
        memmove(serials + now.kinect, serials + now.kinect + 1,
                (--kinect_count - now.kinect) * sizeof *serials);
}

static int follow_script(void) {
    long number;
    if ((with_video = step("frames", &frames_left)) || step("depth", &frames_left) ||
        (now.motor && step("await-motor", NULL)))
        return 0;
    if (step("interrupt", NULL))
        return LIBUSB_ERROR_INTERRUPTED;
    if (step("ticks", &number))
        ticks = (uint32_t)number;
    else if (step("pause", &number))
        usleep(number * 1000);
    else if (step("await-interrupt", NULL))
        sem_wait(&now.interrupts);
    else if (step("lose", NULL))
        frame_number++, ticks += FRAME_TICKS;
    else if (step("mute", &now.mute_ms))
        now.stalled = true;
    else if (step("tear", NULL))
        now.tearing = true;
    else if (step("remove", NULL))
        unplug(true);
    else if (step("unplug", NULL))
        unplug(false);
    else if (!(now.stalled = step("stall", NULL)) &&
             !(now.video_stalled = step("stall-video", NULL)))
        send_frame(true, 33000);
    return 0;
}

void libusb_interrupt_event_handler(libusb_context *context) {
    sem_post(&now.interrupts);
}

static void wait_in_silence(const struct timeval *timeout) {
    require(++now.silent_waits <= MAX_SILENT_WAITS, "a silent Kinect is polled");
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    long nanoseconds = end.tv_nsec + 1000 * timeout->tv_usec;
    end.tv_sec += timeout->tv_sec + nanoseconds / 1000000000;
    end.tv_nsec = nanoseconds % 1000000000;
    sem_timedwait(&now.interrupts, &end);
}

int libusb_handle_events_timeout(libusb_context *context, struct timeval *timeout) {
    check_thread();
    if (now.stalled || now.no_bandwidth)
        wait_in_silence(timeout);
    else if (now.video_stalled)
        send_frame(false, 33000);
    else if (frames_left > 0)
        frames_left--, send_frame(with_video, 2000);
    else
        return follow_script();
    return 0;
}
// NOLINTEND(*unused-parameter*,readability-inconsistent-declaration-parameter-name)

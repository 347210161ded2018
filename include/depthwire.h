/* libdepthwire: read depth and colour from a camera, a server or files; record and serve your own.
 *
 *     dw_source *source;
 *     dw_frame frame;
 *     dw_error error;
 *     if (dw_source_open("tcp://127.0.0.1", NULL, &source, &error) != DW_OK) ...
 *     while (dw_source_read(source, &frame, DW_FOREVER, &error) == DW_OK) {
 *         const uint16_t *depth = frame.images[DW_DEPTH].pixels;
 *         dw_frame_release(&frame);
 *     }
 *     dw_source_close(source);
 *
 * The library never prints or exits. Each object belongs to one thread at a time; frames may be
 * released on any thread. Every `error` argument may be NULL, and so may the argument of every
 * close and destroy call. */
#ifndef DEPTHWIRE_H
#define DEPTHWIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DW_API __attribute__((visibility("default")))

/* The library's version, as "MAJOR.MINOR.PATCH". */
DW_API const char *dw_version(void);

/* ---- Errors ---- */

/* The numbers travel on the wire and never change. */
typedef enum dw_status {
    DW_OK = 0,
    DW_END = 1,                /* the source has no more frames */
    DW_TIMEOUT = 2,            /* no frame yet; read again */
    DW_ERROR_USAGE = 3,        /* a wrong argument, option or chain */
    DW_ERROR_NOT_FOUND = 4,    /* no such file or folder */
    DW_ERROR_IO = 5,           /* the system refused a read or a write */
    DW_ERROR_DATA = 6,         /* damaged or foreign bytes */
    DW_ERROR_DENIED = 7,       /* token, fingerprint or permission */
    DW_ERROR_NETWORK = 8,      /* no server, or a lost connection */
    DW_ERROR_DEVICE = 9,       /* no camera, or a failing one */
    DW_ERROR_LIMIT = 10,       /* past a stated limit */
    DW_ERROR_UNSUPPORTED = 11, /* this source or build cannot do that */
    DW_ERROR_MEMORY = 12,
    DW_INTERRUPTED = 13, /* another thread ended the wait; the call may be made again */
    DW_ERROR_RIG = 14    /* the name is that of several cameras; see dw_rig_open */
} dw_status;

/* Filled in by a call that fails: one line that names the cause, and any remedy. */
typedef struct dw_error {
    dw_status status;
    char message[512];
} dw_error;

/* ---- Frames ---- */

/* The kinds of image that a camera can give. Later versions may add more. */
typedef enum dw_stream {
    DW_DEPTH = 0,
    DW_COLOR = 1,
    DW_INFRARED = 2,   /* DW_PIXEL_GRAY */
    DW_CONFIDENCE = 3, /* DW_PIXEL_GRAY: greater where the depth pixel is more to be trusted */
    DW_STREAM_COUNT
} dw_stream;

/* The length of every array that a dw_stream indexes, so that a new kind changes no struct. */
#define DW_MAX_STREAMS 8

#define DW_STREAM_BIT(stream) (1U << (stream))
#define DW_ALL_STREAMS (DW_STREAM_BIT(DW_STREAM_COUNT) - 1)

/* The largest width and height of a frame. */
#define DW_MAX_SIDE 4096

typedef enum dw_pixel {
    DW_PIXEL_NONE = 0,      /* the stream is absent */
    DW_PIXEL_DISPARITY = 1, /* uint16_t: the Kinect's raw 11-bit value */
    DW_PIXEL_METRIC = 2,    /* uint16_t: distance along the axis, in 1 / units_per_metre */
    DW_PIXEL_RGB = 3,       /* three bytes */
    DW_PIXEL_BAYER = 4,     /* one byte of a GRBG mosaic */
    DW_PIXEL_GRAY = 5,      /* one byte: infrared or confidence */
    DW_PIXEL_YUYV = 6       /* four bytes for each two pixels: Y, U, Y, V */
} dw_pixel;

/* Rows run from top to bottom, with no padding between them. */
typedef struct dw_format {
    dw_pixel pixel;
    uint32_t width, height;
    uint32_t units_per_metre; /* DW_PIXEL_METRIC only; rounded if `metres_per_unit` is set */
    uint16_t hole;            /* depth only: the value that means "no reading" */
    double metres_per_unit;   /* 0, unless the unit does not divide a metre */
} dw_format;

/* The length in metres of one unit of DW_PIXEL_METRIC, whichever field holds it. */
DW_API double dw_format_unit(const dw_format *format);

/* Sets both fields. A unit that divides a metre to the precision of a float is taken to do so
 * exactly. DW_ERROR_USAGE, with nothing changed, unless it is from a micrometre to a metre. */
DW_API dw_status dw_format_set_unit(dw_format *format, double metres, dw_error *error);

/* The bytes in one image. */
DW_API size_t dw_format_size(const dw_format *format);

typedef struct dw_image {
    const void *pixels; /* NULL when the frame has no image of this stream */
    dw_format format;
    int64_t device_time_ns;   /* the sensor's clock, unwrapped */
    int64_t host_time_ns;     /* Unix time at capture; 0 when the source does not say */
    size_t wire_bytes;        /* what it took on the wire or in the file; 0 if it was never coded */
    uint16_t frames_without;  /* how many frames just before had no image of this stream */
    struct dw_buffer *buffer; /* private: owns the pixels */
    struct dw_coded_image *coded; /* private */
} dw_image;

/* A rigid motion in metres: the point p of a camera or device is at rotation * p + translation in
 * the space that holds it. A camera's axes are x right, y down and z forward. */
typedef struct dw_pose {
    bool known;            /* if not, the rest means nothing */
    double rotation[3][3]; /* by rows */
    double translation[3];
} dw_pose;

/* Images taken at about the same device time. Any but one of them may be missing. */
typedef struct dw_frame {
    uint64_t sequence;
    uint64_t skipped;       /* frames missing between the previous one and this */
    int64_t issued_time_ns; /* when it entered the pipeline, as Unix time on this machine's clock */
    dw_image images[DW_MAX_STREAMS];
    dw_pose pose; /* of the device in the world */
} dw_frame;

/* Pixels never change, and stay valid until their last holder releases them, even after the
 * source is closed. To keep a frame, copy the struct and retain the copy. Releasing clears the
 * struct, so a second release does nothing. */
DW_API void dw_frame_retain(const dw_frame *frame);
DW_API void dw_frame_release(dw_frame *frame);
DW_API void dw_image_release(dw_image *image);

/* ---- What a source is ---- */

/* A pinhole camera, in pixels. Whole coordinates are the middles of pixels. */
typedef struct dw_intrinsics {
    double fx, fy, cx, cy;
} dw_intrinsics;

typedef enum dw_distortion_model {
    DW_DISTORTION_NONE = 0,
    /* k1, k2, p1, p2, k3, k4, k5, k6 of OpenCV; ROS's plumb_bob and rational_polynomial. */
    DW_DISTORTION_BROWN_CONRADY = 1,
    /* k1, k2, p1, p2, k3 of the two models that RealSense cameras state under these names. */
    DW_DISTORTION_MODIFIED_BROWN_CONRADY = 2,
    DW_DISTORTION_INVERSE_BROWN_CONRADY = 3,
    /* k1 to k4 of OpenCV's fisheye; ROS's equidistant; RealSense's Kannala-Brandt. */
    DW_DISTORTION_FISHEYE = 4
} dw_distortion_model;

/* How a lens departs from its pinhole. Coefficients that the model lacks are 0. */
typedef struct dw_distortion {
    dw_distortion_model model;
    double coefficients[8];
} dw_distortion;

/* A Kinect's factory calibration, as libfreenect's freenect_registration holds it. */
typedef struct dw_kinect_parameters {
    int32_t registration[29]; /* the fields of freenect_reg_info, in order */
    uint16_t start_lines, end_lines, cropping_lines;
    float emitter_distance, color_distance, reference_distance, reference_pixel_size;
    double const_shift;
} dw_kinect_parameters;

/* Where a number comes from. NOMINAL and CONVENTION are assumed; the others are stated. */
typedef enum dw_calibration_origin {
    DW_CALIBRATION_NOMINAL = 0,    /* typical values; this device's are not known */
    DW_CALIBRATION_DEVICE = 1,     /* read from the device */
    DW_CALIBRATION_CONVENTION = 2, /* what folders of this layout use */
    DW_CALIBRATION_OPTIONS = 3,    /* given by the user or the program */
    DW_CALIBRATION_FILE = 4,       /* stated by a file beside the frames */
    DW_CALIBRATION_GENERATED = 5   /* those that a generated scene was drawn with */
} dw_calibration_origin;

#define DW_FRAME_ID_CAPACITY 128

/* The arrays have an entry for each dw_stream. */
typedef struct dw_calibration {
    __extension__ union {
        dw_calibration_origin origin;                  /* of the depth lens */
        dw_calibration_origin origins[DW_MAX_STREAMS]; /* of each lens */
    };
    dw_calibration_origin scale_origin; /* of the depth unit */
    dw_intrinsics intrinsics[DW_MAX_STREAMS];
    bool registered;    /* depth is already in the colour camera's view */
    bool poses_assumed; /* nothing states the axes, unit or direction of the frames' poses */
    dw_kinect_parameters kinect; /* set when depth is DW_PIXEL_DISPARITY */

    dw_distortion distortions[DW_MAX_STREAMS];
    /* Of each camera on the device. If depth has none, the device's axes are the depth camera's. */
    dw_pose poses[DW_MAX_STREAMS];
    dw_calibration_origin pose_origin; /* of `poses` and `registered` */

    /* ROS's names for the axes of each camera, the device and the world. Empty if there is none. */
    char frame_ids[DW_MAX_STREAMS][DW_FRAME_ID_CAPACITY];
    char device_frame_id[DW_FRAME_ID_CAPACITY], world_frame_id[DW_FRAME_ID_CAPACITY];
} dw_calibration;

/* How a stream is filtered and coded, with every option spelt out. Both are empty for a source
 * whose frames were never coded. */
typedef struct dw_pipeline {
    char filter[512];
    char codec[128];
} dw_pipeline;

#define DW_EXACT 0
#define DW_LOSSY (-1)

/* A depth reading is at most the sum of the three from the sensor's. */
typedef struct dw_error_bound {
    double steps, mm, percent;
} dw_error_bound;

typedef struct dw_stream_info {
    dw_format format;
    dw_pipeline pipeline;
    /* DW_EXACT, DW_LOSSY, or the most steps that a sample is from the sensor's. */
    int32_t max_error;
    dw_error_bound bound; /* the bound as it was asked for; all 0 when exact or lossy */
} dw_stream_info;

typedef struct dw_description {
    char name[128]; /* what made the frames, for people: "Kinect A00364", "TUM folder" */
    dw_stream_info streams[DW_MAX_STREAMS];
    dw_calibration calibration;
    double frame_rate;
    uint64_t frame_count; /* 0 when endless or not known */
    int64_t duration_ns;  /* first frame to last; 0 when endless or not known */
    bool seekable;
    bool has_motor;    /* tilt and LED may be asked for */
    bool rate_assumed; /* nothing states `frame_rate`, nor any times that were made from it */
} dw_description;

/* ---- Sources ---- */

/* A choice of pipeline. Any field may be NULL. */
typedef struct dw_choice {
    const char *profile;                 /* "exact", "live", "thin" or "classic" */
    const char *filters[DW_MAX_STREAMS]; /* replace the profile's: "median:radius=3", "none" */
    const char *codecs[DW_MAX_STREAMS];  /* replace the profile's: "lz4", "jpeg:quality=90" */
} dw_choice;

/* Things that a source rides out by itself, but that a person may want to know. */
typedef enum dw_notice {
    DW_NOTICE_STREAMING = 0,    /* frames flow again */
    DW_NOTICE_NO_CAMERA = 1,    /* the camera is unplugged or stalled */
    DW_NOTICE_RECONNECTING = 2, /* the server went away */
    DW_NOTICE_DAMAGE = 3,       /* part of a recording could not be read and was passed over */
    DW_NOTICE_REMARK = 4,
    DW_NOTICE_INEXACT = 6 /* exact frames were asked for, and a stream is not exact from here on */
} dw_notice;

#define DW_RATE_MAX 0.0
#define DW_RATE_RECORDED (-1.0)

/* All zero is the default for every field. Strings are copied or used during the open call. */
typedef struct dw_source_options {
    unsigned streams; /* DW_STREAM_BIT of each stream wanted; 0 for all that there are */
    unsigned threads; /* 0: one for each core, up to 8 */

    /* A server is asked for this pipeline; any other source is passed through it. */
    dw_choice choice;
    /* Fills in what neither `choice` nor the server's operator names. NULL is "exact". */
    const char *default_profile;

    /* Both count from the start, or from the last seek. */
    uint64_t frames; /* end after this many */
    double seconds;  /* end after this long: by the clock for a server, else by device time */

    /* Recordings, folders and the demo scene. */
    double start; /* seconds to pass over */
    double rate;  /* DW_RATE_MAX, DW_RATE_RECORDED, or frames a second */
    bool loop;    /* sequence numbers and times keep rising from one round to the next */

    /* Replace what the source says of its depth unit and of the lens of its first stream. */
    uint32_t units_per_metre;
    dw_intrinsics intrinsics;

    /* Servers. */
    const char *token; /* NULL: from the link, DEPTHWIRE_TOKEN or the configuration folder */
    bool complete; /* a slow reader gets a queue, where by default it skips to the newest frame */
    bool no_reconnect; /* a lost connection is an error */

    /* Called from inside open and read, on the caller's thread. */
    void (*on_notice)(void *user, dw_notice notice, const char *message);
    void *user;

    double metres_per_unit; /* takes the place of `units_per_metre`, where that is not whole */

    bool paired; /* pass over frames that lack one of the source's streams */
    bool wait;   /* a camera that is not plugged in is waited for, and is no error */

    /* Any option of the command, and so each driver's own: {"video=bayer", "loop", NULL}. A named
     * value replaces the field that it stands for. */
    const char *const *named;
} dw_source_options;

typedef struct dw_source dw_source;

/* `name` is "tcp://HOST[:PORT]" or a server's link, "kinect", a .dwr file, a folder of frames,
 * "demo", or any other source that the command takes. `options` may be NULL. */
DW_API dw_status dw_source_open(const char *name, const dw_source_options *options,
                                dw_source **source, dw_error *error);
DW_API void dw_source_close(dw_source *source);

/* Owned by the source. A read may change it: after a new choice, or a server's restart. */
DW_API const dw_description *dw_source_describe(const dw_source *source);

#define DW_FOREVER (-1)

/* Waits up to `timeout_ms` for the next frame, which the caller must release. With any other
 * status than DW_OK the frame is empty. */
DW_API dw_status dw_source_read(dw_source *source, dw_frame *frame, int timeout_ms,
                                dw_error *error);

/* How many frames have been lost to this reader so far: every frame's `skipped`, and those lost
 * before the first frame or since the last. While a camera or server is away, and where it starts
 * again, the count goes by the clock and the frame rate. */
DW_API uint64_t dw_source_missing(const dw_source *source);

/* Makes the read in progress, or else the next one, give DW_INTERRUPTED at once. No frame is lost.
 * It may be called from any thread and from a signal handler, until the source is closed. */
DW_API void dw_source_interrupt(dw_source *source);

/* Reads on a thread of its own. `on_frame` borrows each frame; `on_end`, which may be NULL, is
 * called once if the source ends (DW_END) or fails. Until dw_source_stop returns, use the source
 * only from those callbacks; never stop or close it from them. Closing stops it too. */
DW_API dw_status dw_source_start(dw_source *source,
                                 void (*on_frame)(void *user, const dw_frame *frame),
                                 void (*on_end)(void *user, const dw_error *reason), void *user,
                                 dw_error *error);
DW_API void dw_source_stop(dw_source *source);

/* Makes frame `index` (from 0), or the first frame at or after `seconds`, the next one read. If
 * frame `index` is damaged, that read gives DW_ERROR_DATA, and the one after it goes on. */
DW_API dw_status dw_source_seek(dw_source *source, uint64_t index, dw_error *error);
DW_API dw_status dw_source_seek_time(dw_source *source, double seconds, dw_error *error);
/* The index of the next frame of a seekable source. */
DW_API uint64_t dw_source_tell(const dw_source *source);

/* Changes the pipeline of the frames to come. A wrong choice changes nothing. */
DW_API dw_status dw_source_choose(dw_source *source, const dw_choice *choice, dw_error *error);

/* The values are libfreenect's. */
typedef enum dw_led {
    DW_LED_OFF = 0,
    DW_LED_GREEN = 1,
    DW_LED_RED = 2,
    DW_LED_YELLOW = 3,
    DW_LED_BLINK_GREEN = 4,
    DW_LED_BLINK_RED_YELLOW = 6
} dw_led;

#define DW_MAX_TILT_DEGREES 30

/* DW_ERROR_UNSUPPORTED for a source with no motor. */
DW_API dw_status dw_source_tilt(dw_source *source, double degrees, dw_error *error);
DW_API dw_status dw_source_led(dw_source *source, dw_led led, dw_error *error);

/* ---- Rigs ---- */

#define DW_MAX_CAMERAS 64

/* Several cameras, each with a name, that are read as one. */
typedef struct dw_rig dw_rig;

/* Frames that were taken at about the same time. The arrays have an entry for each camera. */
typedef struct dw_frame_set {
    unsigned count;    /* of the rig's cameras */
    int64_t time_ns;   /* half way between the first and the last capture, as a host time */
    int64_t spread_ns; /* from the first capture to the last */
    bool present[DW_MAX_CAMERAS];    /* at least one is; the other frames are empty */
    dw_frame frames[DW_MAX_CAMERAS]; /* their host times are on one clock */
} dw_frame_set;

/* `name` is a RIG.json, a folder that holds rig.json, or the link of a served rig. The options
 * apply to every camera; `frames` counts sets. A camera that is not there is reported through
 * `on_notice` and waited for, and is an error only if none is there and `wait` is not set. */
DW_API dw_status dw_rig_open(const char *name, const dw_source_options *options, dw_rig **rig,
                             dw_error *error);
DW_API void dw_rig_close(dw_rig *rig);

/* As dw_source_read. A camera that is away, or whose frame is late, is absent from the set. A frame
 * has its camera's pose, if the rig gives one. The caller releases the set, or each of its frames.
 */
DW_API dw_status dw_rig_read(dw_rig *rig, dw_frame_set *set, int timeout_ms, dw_error *error);
DW_API void dw_frame_set_release(dw_frame_set *set);
DW_API void dw_rig_interrupt(dw_rig *rig);

/* Cameras are numbered from 0, in the order of the file. */
DW_API unsigned dw_rig_count(const dw_rig *rig);
DW_API const char *dw_rig_name(const dw_rig *rig, unsigned camera);
DW_API dw_pose dw_rig_pose(const dw_rig *rig, unsigned camera);
/* That of the camera's last frame. It has no streams while the camera has never been there. */
DW_API const dw_description *dw_rig_describe(const dw_rig *rig, unsigned camera);
/* As dw_source_missing, with the frames that were too late for their set, or before it came. */
DW_API uint64_t dw_rig_missing(const dw_rig *rig, unsigned camera);

/* ---- Sinks ---- */

/* The largest `key_every`. */
#define DW_MAX_KEY_EVERY 1000

/* All zero is the default for every field. Strings are copied or used during the open call. */
typedef struct dw_sink_options {
    /* "dwr", "raw", "png", "tum", "fakenect", "ply", "mcap", "server" or "ros2". NULL goes by the
     * end of the name: .dwr, .ply or .mcap. */
    const char *format;
    unsigned threads; /* 0: one for each core */
    bool force;       /* replace a file that is there, or the files of an earlier export */

    /* Recordings and servers: how frames that come uncoded are coded. Exactly, by default. */
    dw_choice choice;
    /* Recordings: frames from one key to the next; 0 for a second's. 1 is the quickest to seek. */
    uint32_t key_every;
    /* Exports: warp depth into the colour camera's view. */
    bool registered;
    /* Servers: let other machines in, over TLS. */
    bool lan;

    /* What takes the frames that are written; may be NULL. Its name, frame rate, calibration and
     * depth unit are used as they stand. The first image of each stream sets its size and type. A
     * lens that is not given is assumed, and says so. */
    const dw_description *camera;
    /* Short for the same in `camera`: the depth lens, and the unit (by default millimetres). */
    dw_intrinsics intrinsics;
    double units_per_metre;

    /* Any of the above by its name in the command, and each driver's own: {"key-every=1", NULL}. */
    const char *const *named;

    /* Called from inside the sink's calls, or from its own threads. */
    void (*on_notice)(void *user, dw_notice notice, const char *message);
    void *user;
} dw_sink_options;

typedef struct dw_sink dw_sink;

/* `name` is a file, a folder, "-" for the standard output, or a server's "HOST:PORT". Nothing that
 * is there is replaced before the first frame. `options` may be NULL. */
DW_API dw_status dw_sink_open(const char *name, const dw_sink_options *options, dw_sink **sink,
                              dw_error *error);

/* An image in the caller's memory, at any alignment. */
typedef struct dw_input_image {
    const void *pixels; /* the top left one; NULL if the frame has no image of this stream */
    uint32_t width, height;
    dw_pixel
        pixel; /* 0 is DW_PIXEL_METRIC for depth, DW_PIXEL_RGB for colour, else DW_PIXEL_GRAY */
    /* Depth as floats in metres, which are rounded to the unit. NaN, infinity, 0 and less are
     * holes. A distance of more than 65534 units is an error. */
    bool float_metres;
    /* In bytes, and 0 where there is no padding. They may be negative: BGR starts at its red byte,
     * with a `channel_stride` of -1. */
    ptrdiff_t row_stride, pixel_stride, channel_stride;
    int64_t delay_ns; /* how long after the frame's time it was taken */
} dw_input_image;

typedef struct dw_input_frame {
    dw_input_image images[DW_MAX_STREAMS]; /* at least one */
    /* If not, frames are dated by the camera's frame rate or, if it has none, by the clock. */
    bool timed;
    int64_t device_time_ns;
    int64_t host_time_ns; /* Unix time; 0 if it is not known */
    uint64_t skipped;     /* frames that were lost just before this one */
    dw_pose pose;         /* of the device in the world */
} dw_input_frame;

/* Copies the frame, so its memory is free again on return. A file waits for a slow disk and loses
 * nothing. A wrong frame gives DW_ERROR_USAGE and changes nothing. After a failure of the output
 * itself, every later call gives that error, and the frames so far are kept. */
DW_API dw_status dw_sink_write(dw_sink *sink, const dw_input_frame *frame, dw_error *error);

/* Where clients, or browsers, find a server; NULL for any other sink. The sink owns the text. */
DW_API const char *dw_sink_link(const dw_sink *sink);
DW_API const char *dw_sink_web_link(const dw_sink *sink);

/* Waits until all is written, and frees the sink even if that fails. One that got no frame leaves
 * its path as it found it. */
DW_API dw_status dw_sink_close(dw_sink *sink, dw_error *error);

/* ---- Real units ---- */

/* From a stream's camera to the device: as stated, or as follows from `registered` or a Kinect's
 * parameters. That of depth is always known. */
DW_API dw_pose dw_camera_pose(const dw_description *description, dw_stream stream);

typedef struct dw_geometry dw_geometry;

/* Whose view a depth image or a cloud of points is in. */
typedef enum dw_view { DW_VIEW_DEPTH, DW_VIEW_COLOR } dw_view;

/* Builds the tables for a source's depth stream. */
DW_API dw_status dw_geometry_create(const dw_description *description, dw_geometry **geometry,
                                    dw_error *error);
DW_API void dw_geometry_destroy(dw_geometry *geometry);

/* DW_ERROR_UNSUPPORTED, with the reason, if the source does not say enough for that view. */
DW_API dw_status dw_geometry_check_view(const dw_geometry *geometry, dw_view view, dw_error *error);

/* Each reads one depth image and writes as many pixels; if it fails, they are all holes. In
 * DW_VIEW_COLOR a pixel lies over the same place in the colour image, once that is scaled to the
 * depth image's size. Millimetres are 0 for a hole, and floats are NaN. Points are three floats a
 * pixel: x (right), y (down), z (forward) in metres. They need the source's lens. */
DW_API dw_status dw_geometry_millimetres(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                                         uint16_t *millimetres);
DW_API dw_status dw_geometry_metres(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                                    float *metres);
DW_API dw_status dw_geometry_points(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                                    float *points);

/* The same points in the world, by the frame's `pose`. */
DW_API dw_status dw_geometry_world_points(dw_geometry *geometry, const uint16_t *depth,
                                          dw_view view, const dw_pose *pose, float *points,
                                          dw_error *error);

/* Where another stream's camera sees each depth pixel: two floats, its column and row, or NaN. The
 * place may be outside that image, or hidden there behind something nearer. */
DW_API dw_status dw_geometry_project(dw_geometry *geometry, const uint16_t *depth, dw_stream stream,
                                     float *pixels, dw_error *error);

/* Writes any colour image as RGB, three bytes a pixel. Bayer is demosaiced as libfreenect does,
 * and YUYV is taken to be BT.601 of limited range. */
DW_API void dw_image_to_rgb(const dw_image *image, uint8_t *rgb);

/* ---- The codecs by themselves ---- */

typedef struct dw_packer dw_packer;
typedef struct dw_unpacker dw_unpacker;

/* Compresses images of one format. NULL for `filter` and `codec` means "none" and "native". */
DW_API dw_status dw_packer_create(const dw_format *format, const char *filter, const char *codec,
                                  unsigned threads, dw_packer **packer, dw_error *error);
DW_API void dw_packer_destroy(dw_packer *packer);

/* The bytes describe themselves, carry a checksum, and are valid until the next call. The first
 * image, and any with `key`, unpacks alone; the others need the one before. */
DW_API dw_status dw_pack(dw_packer *packer, const void *pixels, bool key, const void **bytes,
                         size_t *size, dw_error *error);

DW_API dw_status dw_unpacker_create(unsigned threads, dw_unpacker **unpacker, dw_error *error);
DW_API void dw_unpacker_destroy(dw_unpacker *unpacker);

/* The caller releases the image. Damaged or out-of-order bytes give DW_ERROR_DATA. */
DW_API dw_status dw_unpack(dw_unpacker *unpacker, const void *bytes, size_t size, dw_image *image,
                           dw_error *error);

#ifdef __cplusplus
}
#endif

#endif

#include "common/geometry/kinect.h"

/* The sensor adds this to disparities and shifts, in pixels. */
#define PIXEL_OFFSET 0.375
#define DISPARITIES_PER_PIXEL 4
#define MILLIMETRES_PER_CM 10
#define CM_PER_METRE 100
#define WARP_ONE (1 << 17) /* a pixel, in the warp's fixed point */

/* The figures of one real device, which early versions of libfreenect fell back on. */
const dw_kinect_parameters dw_kinect_nominal = {
    .registration = {0,         1964, 56,        -26,       600,       6161,
                     -13,       2825, 684,       5,         6434,      10062,
                     130801,    0,    0,         170,       136,       2095986,
                     890,       763,  2096378,   134215474, 134217093, 134216989,
                     134216925, 0,    134216984, 0,         134214659},
    .emitter_distance = 7.5F,
    .color_distance = 2.3F,
    .reference_distance = 120,
    .reference_pixel_size = 0.1042F,
    .const_shift = 200,
};

/* False for NaN. */
static bool within(double value, double low, double high) {
    return value >= low && value <= high;
}

bool dw_kinect_is_plausible(const dw_kinect_parameters *kinect) {
    return within(kinect->emitter_distance, 0.01, 1000) &&
           within(kinect->color_distance, -1000, 1000) &&
           within(kinect->reference_distance, 1, 10000) &&
           within(kinect->reference_pixel_size, 0.001, 10) && within(kinect->const_shift, 0, 2048);
}

dw_kinect_parameters dw_kinect_imitate(double focal_length) {
    dw_kinect_parameters kinect = {
        .reference_distance = dw_kinect_nominal.reference_distance,
        .const_shift = dw_kinect_nominal.const_shift,
    };
    /* The warp adds a pixel to each axis. */
    kinect.registration[DW_KINECT_DX_START] = -DW_KINECT_SUBPIXELS;
    kinect.registration[DW_KINECT_DY_START] = -DW_KINECT_SUBPIXELS;
    /* Raw values depend only on the ratio of these two. */
    kinect.reference_pixel_size = (float)(kinect.reference_distance / (2 * focal_length));
    kinect.emitter_distance = dw_kinect_nominal.emitter_distance * kinect.reference_pixel_size /
                              dw_kinect_nominal.reference_pixel_size;
    return kinect;
}

/* ---- Distance ---- */

uint16_t dw_kinect_millimetres(const dw_kinect_parameters *kinect, unsigned disparity) {
    double pixels =
        (disparity - DISPARITIES_PER_PIXEL * kinect->const_shift) / DISPARITIES_PER_PIXEL;
    double offset = (pixels - PIXEL_OFFSET) * kinect->reference_pixel_size;
    double reference = kinect->reference_distance, room = kinect->emitter_distance - offset;
    if (disparity >= DW_DISPARITY_HOLE || !(room > 0))
        return 0;
    double millimetres = MILLIMETRES_PER_CM * (offset * reference / room + reference);
    return within(millimetres, 1, UINT16_MAX) ? (uint16_t)millimetres : 0;
}

uint16_t dw_kinect_disparity(const dw_kinect_parameters *kinect, double millimetres) {
    if (!(millimetres > 0))
        return DW_DISPARITY_HOLE;
    /* Millimetres are rounded down, so the middle of one is half a millimetre further. */
    double nearness = MILLIMETRES_PER_CM * kinect->reference_distance / (millimetres + 0.5);
    double pixels = kinect->emitter_distance * (1 - nearness) / kinect->reference_pixel_size;
    double disparity = (pixels + PIXEL_OFFSET + kinect->const_shift) * DISPARITIES_PER_PIXEL + 0.5;
    return within(disparity, 0, DW_DISPARITY_HOLE) ? (uint16_t)disparity : DW_DISPARITY_HOLE;
}

/* The size is that of the sensor's own pixels, which are binned two by two. */
static double pixels_per_millimetre(const dw_kinect_parameters *kinect) {
    return 1.0 / (kinect->reference_pixel_size * 2 * MILLIMETRES_PER_CM);
}

static double centimetres_to_pixels(const dw_kinect_parameters *kinect, float centimetres) {
    return centimetres * pixels_per_millimetre(kinect) * MILLIMETRES_PER_CM;
}

int32_t dw_kinect_shift(const dw_kinect_parameters *kinect, unsigned millimetres) {
    double baseline = centimetres_to_pixels(kinect, kinect->color_distance);
    double reference = centimetres_to_pixels(kinect, kinect->reference_distance);
    double distance = millimetres * pixels_per_millimetre(kinect);
    double shift =
        (baseline * (distance - reference) / distance + PIXEL_OFFSET) * DW_KINECT_SUBPIXELS;
    return within(shift, INT32_MIN, INT32_MAX) ? (int32_t)shift : INT32_MIN;
}

/* ---- The warp ---- */

/* A cubic that is evaluated step by step, with the device's own roundings. */
typedef struct cubic {
    int64_t value, slope, bend, twist;
} cubic;

static void step(cubic *curve) {
    curve->value += curve->slope >> 6;
    curve->slope += curve->bend >> 8;
    curve->bend += curve->twist;
}

/* The terms that give one axis of the warp. */
typedef struct axis {
    dw_kinect_term a, b, c, d, start, dx, dy, dxdx, dydx, dydy;
} axis;

static const axis axes[2] = {
    {DW_KINECT_AX, DW_KINECT_BX, DW_KINECT_CX, DW_KINECT_DX, DW_KINECT_DX_START,
     DW_KINECT_DXDX_START, DW_KINECT_DYDX_START, DW_KINECT_DXDXDX_START, DW_KINECT_DYDXDX_START,
     DW_KINECT_DYDYDX_START},
    {DW_KINECT_AY, DW_KINECT_BY, DW_KINECT_CY, DW_KINECT_DY, DW_KINECT_DY_START,
     DW_KINECT_DXDY_START, DW_KINECT_DYDY_START, DW_KINECT_DXDXDY_START, DW_KINECT_DYDXDY_START,
     DW_KINECT_DYDYDY_START},
};

/* The device keeps signed numbers in fields of `bits`; they count 2^`scale` each. */
static int64_t field(int32_t word, unsigned bits, unsigned scale) {
    int32_t value = (int32_t)((uint32_t)word << (32 - bits)) >> (32 - bits);
    return (int64_t)value * (1 << scale);
}

/* How far the pixels of row `y` move along one axis, from the first pixel on. */
static cubic row_curve(const dw_kinect_parameters *kinect, const axis *terms, unsigned y) {
    const int32_t *words = kinect->registration;
    cubic down = {field(words[terms->start], 19, 9), field(words[terms->dy], 21, 8),
                  field(words[terms->dydy], 24, 8), words[terms->b]};
    cubic slopes = {0, field(words[terms->dx], 21, 8), field(words[terms->dydx], 24, 8),
                    words[terms->d]};
    for (unsigned row = 0; row <= y; row++) {
        step(&down);
        step(&slopes);
    }
    int64_t bend = field(words[terms->dxdx], 24, 8) + (int64_t)words[terms->c] * (y + 1);
    return (cubic){down.value, slopes.slope, bend, words[terms->a]};
}

/* Where each pixel of a row goes, in units of 1 / WARP_ONE. */
static void warp(const dw_kinect_parameters *kinect, unsigned y,
                 int64_t moved[DW_KINECT_WIDTH][2]) {
    cubic across = row_curve(kinect, &axes[0], y), down = row_curve(kinect, &axes[1], y);
    for (int64_t x = 0; x < DW_KINECT_WIDTH; x++) {
        moved[x][0] = across.value + (x + 1) * WARP_ONE;
        moved[x][1] = down.value + ((int64_t)y + 1) * WARP_ONE;
        step(&across);
        step(&down);
    }
}

void dw_kinect_warp_row(const dw_kinect_parameters *kinect, unsigned y,
                        int32_t places[DW_KINECT_WIDTH][2]) {
    int64_t moved[DW_KINECT_WIDTH][2];
    warp(kinect, y, moved);
    for (unsigned x = 0; x < DW_KINECT_WIDTH; x++) {
        bool seen = (uint64_t)moved[x][0] < DW_KINECT_WIDTH * WARP_ONE &&
                    (uint64_t)moved[x][1] < DW_KINECT_HEIGHT * WARP_ONE;
        places[x][0] = seen ? moved[x][0] / (WARP_ONE / DW_KINECT_SUBPIXELS) : DW_KINECT_OUTSIDE;
        places[x][1] = (int32_t)(moved[x][1] / WARP_ONE);
    }
}

/* ---- The two cameras ---- */

enum { MIDDLE_X = DW_KINECT_WIDTH / 2, MIDDLE_Y = DW_KINECT_HEIGHT / 2 };

typedef struct point {
    double x, y;
} point;

/* Where the colour image shows a depth pixel that is infinitely far. */
static point sight(const dw_kinect_parameters *kinect, unsigned x, unsigned y) {
    int64_t moved[DW_KINECT_WIDTH][2];
    warp(kinect, y, moved);
    double shift = centimetres_to_pixels(kinect, kinect->color_distance) + PIXEL_OFFSET;
    /* Registration rounds down, so the middle of a colour pixel is at a half. */
    return (point){(double)moved[x][0] / WARP_ONE + shift - 0.5,
                   (double)moved[x][1] / WARP_ONE - kinect->start_lines - 0.5};
}

/* How far that place moves for each depth pixel in one direction, about the middle of the image. */
static point sight_slope(const dw_kinect_parameters *kinect, unsigned right, unsigned down) {
    enum { REACH = 200 };
    point from = sight(kinect, MIDDLE_X - REACH * right, MIDDLE_Y - REACH * down);
    point to = sight(kinect, MIDDLE_X + REACH * right, MIDDLE_Y + REACH * down);
    return (point){(to.x - from.x) / (2 * REACH), (to.y - from.y) / (2 * REACH)};
}

static double focal_length(const dw_kinect_parameters *kinect) {
    return kinect->reference_distance / (2.0 * kinect->reference_pixel_size);
}

typedef struct color_camera {
    dw_intrinsics lens;
    double roll;     /* radians that its x axis is turned towards the depth camera's y axis */
    double baseline; /* metres from the depth camera, along that x axis */
} color_camera;

/* The device does not state the colour camera, but the warp holds it: it is nearly a change of
 * scale and centre, and a roll so slight that it equals its tangent. */
static color_camera color_camera_of(const dw_kinect_parameters *kinect) {
    point across = sight_slope(kinect, 1, 0), down = sight_slope(kinect, 0, 1);
    point centre = sight(kinect, MIDDLE_X, MIDDLE_Y);
    if (!within(across.x, 0.5, 2) || !within(down.y, 0.5, 2) ||
        !within(centre.x, 0, DW_KINECT_WIDTH) || !within(centre.y, 0, DW_KINECT_HEIGHT)) {
        across = (point){1, 0};
        down = (point){0, 1};
        centre = (point){MIDDLE_X, MIDDLE_Y};
    }
    double focal = focal_length(kinect);
    /* The shift is reckoned in depth pixels, and then applied in colour pixels. */
    double baseline = kinect->color_distance / across.x / CM_PER_METRE;
    return (color_camera){{focal * across.x, focal * down.y, centre.x, centre.y},
                          (down.x - across.y) / (across.x + down.y),
                          baseline};
}

dw_pose dw_kinect_color_pose(const dw_kinect_parameters *kinect) {
    color_camera camera = color_camera_of(kinect);
    dw_pose turn = dw_pose_from_quaternion((double[3]){0}, (double[]){0, 0, camera.roll / 2, 1});
    dw_pose shift = DW_POSE_IDENTITY;
    shift.translation[0] = camera.baseline;
    return dw_pose_compose(&turn, &shift);
}

dw_calibration dw_kinect_calibration(const dw_kinect_parameters *kinect, const dw_format *color) {
    bool known = kinect && dw_kinect_is_plausible(kinect);
    dw_calibration calibration = {
        .origin = known ? DW_CALIBRATION_DEVICE : DW_CALIBRATION_NOMINAL,
        .registered = color && color->pixel == DW_PIXEL_GRAY,
        .kinect = known ? *kinect : dw_kinect_nominal,
    };
    calibration.origins[DW_COLOR] = calibration.origin;
    calibration.scale_origin = calibration.pose_origin = calibration.origin;
    kinect = &calibration.kinect;

    double focal = focal_length(kinect);
    dw_intrinsics depth = {focal, focal, MIDDLE_X, MIDDLE_Y};
    dw_intrinsics seen = calibration.registered ? depth : color_camera_of(kinect).lens;
    /* A taller picture has more rows at the bottom, and the same shape of pixel. */
    double scale = color && color->width ? color->width / (double)DW_KINECT_WIDTH : 1;
    calibration.intrinsics[DW_DEPTH] = depth;
    calibration.intrinsics[DW_COLOR] = dw_intrinsics_scale(&seen, scale, scale);
    return calibration;
}

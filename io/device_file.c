#include "io/device_file.h"

#include "common/base/util.h"

/* In the order of dw_kinect_parameters.registration. libfreenect neither uses nor saves those that
 * are not required. */
static const struct {
    const char *name;
    bool required;
} REGISTRATION[] = {
    {"dx_center", false},
    {"ax", true},
    {"bx", true},
    {"cx", true},
    {"dx", true},
    {"dx_start", true},
    {"ay", true},
    {"by", true},
    {"cy", true},
    {"dy", true},
    {"dy_start", true},
    {"dx_beta_start", true},
    {"dy_beta_start", true},
    {"rollout_blank", false},
    {"rollout_size", false},
    {"dx_beta_inc", true},
    {"dy_beta_inc", true},
    {"dxdx_start", true},
    {"dxdy_start", true},
    {"dydx_start", true},
    {"dydy_start", true},
    {"dxdxdx_start", true},
    {"dydxdx_start", true},
    {"dxdxdy_start", true},
    {"dydxdy_start", true},
    {"back_comp1", false},
    {"dydydx_start", true},
    {"back_comp2", false},
    {"dydydy_start", true},
};

json_t *dw_device_to_json(const dw_kinect_parameters *kinect) {
    json_t *info =
        json_pack("{s{sisisi}s{sfsfsfsf}}", "pad_info", "start_lines", kinect->start_lines,
                  "end_lines", kinect->end_lines, "cropping_lines", kinect->cropping_lines,
                  "zero_plane_info", "dcmos_emitter_distance", kinect->emitter_distance,
                  "dcmos_rcmos_distance", kinect->color_distance, "reference_distance",
                  kinect->reference_distance, "reference_pixel_size", kinect->reference_pixel_size);
    for (size_t i = 0; i < DW_COUNT(REGISTRATION); i++)
        json_object_set_new(info, REGISTRATION[i].name, json_integer(kinect->registration[i]));
    return json_pack("{sosf}", "reg_info", info, "const_shift", kinect->const_shift);
}

void dw_take_kinect(dw_json_reader *from, const json_t *object, dw_kinect_parameters *kinect) {
    const json_t *info = dw_json_field(object, "reg_info");
    for (size_t i = 0; i < DW_COUNT(REGISTRATION); i++) {
        const char *name = REGISTRATION[i].name;
        bool given = REGISTRATION[i].required || dw_json_field(info, name);
        kinect->registration[i] =
            given ? dw_take_number(from, info, name, INT32_MIN, INT32_MAX) : 0;
    }
    const json_t *pad = dw_json_field(info, "pad_info");
    kinect->start_lines = dw_take_number(from, pad, "start_lines", 0, UINT16_MAX);
    kinect->end_lines = dw_take_number(from, pad, "end_lines", 0, UINT16_MAX);
    kinect->cropping_lines = dw_take_number(from, pad, "cropping_lines", 0, UINT16_MAX);
    const json_t *plane = dw_json_field(info, "zero_plane_info");
    kinect->emitter_distance = dw_take_number(from, plane, "dcmos_emitter_distance", 1e-3, 1e4);
    kinect->color_distance = dw_take_number(from, plane, "dcmos_rcmos_distance", -1e4, 1e4);
    kinect->reference_distance = dw_take_number(from, plane, "reference_distance", 1e-3, 1e4);
    kinect->reference_pixel_size = dw_take_number(from, plane, "reference_pixel_size", 1e-3, 1e4);
    kinect->const_shift = dw_take_number(from, object, "const_shift", -1e4, 1e4);
}

dw_status dw_device_parse(const char *text, dw_kinect_parameters *kinect, dw_error *error) {
    json_t *root;
    DW_TRY(dw_parse_json(text, &root, error));
    dw_json_reader from = {DW_OK, error};
    dw_take_kinect(&from, root, kinect);
    json_decref(root);
    return from.status;
}

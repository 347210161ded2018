/* Other programs' lens and pose files. The first byte chooses the parser, and the rest is the
 * text. */
#include "source/folder/stated_lens.h"
#include "tests/fuzz/fuzz.h"

#define MATRIX "1 0 0 2\n0 1 0 3\n0 0 1 4\n0 0 0 1\n"
#define ROWS "[[1,0,0,2],[0,1,0,3],[0,0,1,4],[0,0,0,1]]"
#define BOP_IMAGE                                                                                  \
    "{\"cam_K\":[50,0,32,0,50,24,0,0,1],\"depth_scale\":0.1,\"cam_R_w2c\":[1,0,0,0,1,0,0,0,1],"    \
    "\"cam_t_w2c\":[1,2,3]}"

static const struct {
    dw_text_parser *parse;
    const char *sample;
} PARSERS[] = {
    {dw_lens_text_parse, "title\n50,5;0;32\n0;50;24\n0;0;1\n"},
    {dw_lens_text_parse, "fx = 500\nfy: 500\ncx 320\ncy=240\nk1 0.1\nwidth 640\nheight 480\n"},
    {dw_lens_json_parse, "{\"depth\":{\"K\":[[50,0,32],[0,50,24],[0,0,1]],\"D\":[0.1,0,0,0]},"
                         "\"depth_scale\":4000,\"fps\":15}"},
    {dw_lens_yaml_parse,
     "%YAML:1.0\nK: !!opencv-matrix\n  data: [50,0,32,0,50,24,0,0,1]\nd: &a\n- 0.1\n"
     "- 0\n- 0\n- 0\ne: *a\nCamera.width: 64\n---\n"},
    {dw_sens_info_parse,
     "m_depthShift = 1000\nm_calibrationDepthIntrinsic = 50 0 32 0 50 24 0 0 1\n"},
    {dw_pincam_parse, "256 192 212 212 127 95"},
    {dw_bop_parse, "{\"0\":" BOP_IMAGE ",\"2\":" BOP_IMAGE "}"},
    {dw_transforms_parse,
     "{\"fl_x\":50,\"k1\":0.1,\"frames\":[{\"file_path\":\"a/0.png\",\"transform_matrix\":" ROWS
     "},{\"file_path\":\"2\",\"fl_x\":60}]}"},
    {dw_scannetpp_parse, "{\"frame_0\":{\"timestamp\":1,\"pose\":" ROWS "},"
                         "\"frame_2\":{\"timestamp\":2,\"pose\":" ROWS "}}"},
    {dw_record3d_parse, "{\"K\":[50,0,0,0,50,0,32,24,1],\"poses\":[[0,0,0,1,1,2,3]],\"fps\":60}"},
    {dw_focal_length_parse, "50.5"},
    {dw_icl_trajectory_parse, "0 1 2 3 0 0 0 1\n2 1 2 3 0 0 1 0\n"},
    {dw_frame_pose_parse, MATRIX},
    {dw_extrinsics_parse, MATRIX},
    {dw_trajectory_parse, "0 0 1\n" MATRIX "1 1 2\n" MATRIX MATRIX},
    {dw_trajectory_parse, "# t\n0.9 1 2 3 0 0 0 1\n1.01 1 2 3 0 0 1 0\n"},
    {dw_arkit_trajectory_parse, "0.9 0.1 0.2 0.3 1 2 3\n1.01 0 0 0 1 2 3\n"},
    {dw_odometry_parse, "timestamp, frame\n1.5, 000000, 1, 2, 3, 0, 0, 0, 1\n1.6, 2\n"},
};

static void check(const dw_metadata *metadata) {
    const dw_format formats[] = {{DW_PIXEL_METRIC, 64, 48}, {DW_PIXEL_RGB, 130, 97}};
    dw_lens lenses[2] = {0};
    dw_stated_lenses_fit(metadata, formats, &(dw_source_options){0}, lenses);
    for (size_t i = 0; metadata->poses && i < metadata->listing->frame_count; i++)
        if (dw_pose_check(&metadata->poses[i], NULL) != DW_OK)
            abort();
}

void make_seeds(void) {
    for (size_t kind = 0; kind < DW_COUNT(PARSERS); kind++)
        seed_text_of_kind(kind, PARSERS[kind].sample);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    size_t kind = data[0] % DW_COUNT(PARSERS);
    char *text = strndup((const char *)data + 1, size - 1);

    dw_listing listing = {0};
    dw_metadata metadata;
    dw_series_add(&listing.series[DW_DEPTH], "0.png", 5, 1000000000, 0, NULL);
    dw_series_add(&listing.series[DW_DEPTH], "2.png", 5, 1033000000, 0, NULL);
    dw_listing_pair(&listing, NULL);
    dw_metadata_init(&metadata, &listing, &(dw_format){DW_PIXEL_METRIC, 64, 48}, NULL);
    metadata.file = "pose/2.txt";
    PARSERS[kind].parse(text, &metadata, NULL);
    check(&metadata);
    dw_metadata_destroy(&metadata);
    dw_listing_destroy(&listing);
    free(text);
    return 0;
}

/* The lists, tables and JSON in a folder, and the names of its images. The first byte chooses the
 * parser, and the rest is the text. */
#include "common/geometry/kinect.h"
#include "io/array.h"
#include "io/camera_file.h"
#include "io/device_file.h"
#include "source/folder/lists.h"
#include "source/folder/names.h"
#include "tests/fuzz/fuzz.h"

enum { INDEX, LIST, ASSOCIATIONS, TABLE, NAME, CAMERA, DEVICE, KIND_COUNT };

static const char *const SAMPLES[] = {
    [INDEX] = "d-1.5-4294967000.pgm\na-1.5-7.dump\nr-1.6-800000.ppm\r\nd-99.5-12.pgm\n",
    [LIST] = "# depth\ntime file\n1.25 depth/a b.png\n1,5;\"c.PNG\" # d\n1.3e+09\te.jpg\n",
    [ASSOCIATIONS] = "1.5 rgb/1.png 1.6 depth/1.png\n2 depth/2.png 2 rgb/2.png\n",
    [TABLE] = ("frame,depth_device_ns,depth_host_ns,color_device_ns,color_host_ns,depth_file,"
               "color_file,sequence,missing,tx,ty,tz,qx,qy,qz,qw\n"
               "0,5,-6,7,8,a.png,b.png,4,0,1,2,3,0,0,0,1\n1,9,9,,,\"c.png\",,6,1,,,,,,,\n"),
    [NAME] = "depth/Frame-1305031229.50_2.color.PNG",
};

static void seed_json(int kind, const json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    seed_text_of_kind(kind, text);
    free(text);
}

static void seed_camera(const char *name) {
    dw_source *source;
    require(dw_source_open(name, NULL, &source, NULL) == DW_OK);
    dw_description description = *dw_source_describe(source);
    description.calibration.distortions[DW_DEPTH] =
        (dw_distortion){DW_DISTORTION_BROWN_CONRADY, {0.1, 0.01}};
    json_t *camera = dw_camera_to_json(&description);
    seed_json(CAMERA, camera);
    json_decref(camera);
    dw_source_close(source);
}

void make_seeds(void) {
    for (int kind = 0; kind < CAMERA; kind++)
        seed_text_of_kind(kind, SAMPLES[kind]);
    seed_camera("demo");
    seed_camera("demo:handheld:8x8");
    json_t *device = dw_device_to_json(&dw_kinect_nominal);
    seed_json(DEVICE, device);
    json_decref(device);
}

static void check_name(const char *name) {
    if (!dw_name_is_image(name))
        return;
    char *pattern = malloc(strlen(name)), *key = malloc(strlen(name));
    dw_name_label(name);
    dw_name_pattern(name, pattern);
    dw_name_key(name, key);
    dw_name_time_ns(key);
    int there = dw_name_compare(key, name), back = dw_name_compare(name, key);
    if (dw_name_compare(key, key) != 0 || DW_COMPARE(there, 0) != DW_COMPARE(0, back))
        abort();
    free(pattern);
    free(key);
}

static dw_status list(int kind, char *text, dw_listing *listing) {
    if (kind == INDEX)
        return dw_dump_index_parse(text, listing, NULL);
    if (kind != TABLE)
        return dw_tum_list_parse(text, kind == LIST ? DW_DEPTH : DW_STREAM_COUNT, listing, NULL);
    dw_series_add(&listing->series[DW_DEPTH], "a.png", 5, 0, 0, NULL);
    dw_series_add(&listing->series[DW_DEPTH], "c.png", 5, 0, 0, NULL);
    dw_series_add(&listing->series[DW_COLOR], "b.png", 5, 0, 0, NULL);
    return dw_frame_table_parse(text, listing, NULL);
}

static void check_list(int kind, char *text) {
    dw_listing listing = {0};
    if (list(kind, text, &listing) == DW_OK && dw_listing_pair(&listing, NULL) == DW_OK) {
        size_t used = 0;
        for (size_t i = 0; i < listing.frame_count; i++)
            used += !!listing.frames[i].entries[DW_DEPTH] + !!listing.frames[i].entries[DW_COLOR];
        if (used != listing.series[DW_DEPTH].count + listing.series[DW_COLOR].count)
            abort();
    }
    dw_listing_destroy(&listing);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    int kind = data[0] % KIND_COUNT;
    char *text = strndup((const char *)data + 1, size - 1);
    dw_description description = {0};
    if (kind == CAMERA)
        dw_camera_parse(text, &description, NULL);
    else if (kind == DEVICE)
        dw_device_parse(text, &description.calibration.kinect, NULL);
    else if (kind == NAME)
        check_name(text);
    else
        check_list(kind, text);
    free(text);
    return 0;
}

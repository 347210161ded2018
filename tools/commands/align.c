#include <errno.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/geometry/calibration.h"
#include "io/output_file.h"
#include "source/rig/file.h"
#include "tools/align/linear.h"
#include "tools/align/observe.h"
#include "tools/align/refine.h"
#include "tools/cli/console.h"
#include "tools/cli/source_options.h"

/* Past these the poses would be wrong, and are not written. */
#define MAX_SIDE_DIFFERENCE 0.1
#define MAX_OFFSET_IN_ERRORS 8
#define MAX_GAP_IN_ERRORS 5

static const char *tag_path, *anchor_name;
static bool dry_run;
static uint32_t frames = 30;

typedef struct alignment {
    dw_rig_file rig;
    align_view views[DW_MAX_CAMERAS];
    align_camera cameras[DW_MAX_CAMERAS];
} alignment;

static dw_status write_tag(align_detector *detector, dw_error *error) {
    dw_output output;
    FILE *page;
    dw_status status = dw_output_open(&output, tag_path, false, error);
    if (status == DW_OK)
        status = dw_output_begin_stream(&output, &page, error);
    if (status == DW_OK) {
        align_draw_tag(detector, page);
        if (fclose(page) != 0)
            status = dw_fail_errno(error, errno, "write", tag_path);
    }
    dw_output_close(&output);
    if (status == DW_OK)
        cli_say("wrote %s; print it at any size, the larger the better, and lay it flat", tag_path);
    return status;
}

/* ---- Looking ---- */

static dw_status observe(const dw_rig_entry *camera, align_detector *detector, align_view *view,
                         dw_error *error) {
    dw_source *source;
    dw_source_options options = cli_source;
    options.named = (const char *const *)camera->named;
    dw_status status = dw_source_open(camera->source, &options, &source, error);
    if (status == DW_OK)
        status = align_observe(source, frames, detector, view, error);
    char assumed[320];
    if (status != DW_OK)
        dw_error_prefix(error, "camera '%s'", camera->name);
    else if (dw_describe_assumptions(dw_source_describe(source), assumed, sizeof assumed))
        cli_say("camera '%s': %s", camera->name, assumed);
    dw_source_close(source);
    return status;
}

static const align_tag *find_tag(const align_view *view, int id) {
    for (size_t i = 0; i < view->tag_count; i++)
        if (view->tags[i].id == id)
            return &view->tags[i];
    return NULL;
}

static unsigned viewers_of(const alignment *work, int id) {
    unsigned count = 0;
    for (unsigned i = 0; i < work->rig.count; i++)
        count += find_tag(&work->views[i], id) != NULL;
    return count;
}

/* That which most cameras see; of several, the lowest number. */
static int commonest_tag(const alignment *work) {
    int best = work->views[0].tags[0].id;
    for (const align_view *view = work->views; view < work->views + work->rig.count; view++)
        for (size_t i = 0; i < view->tag_count; i++) {
            int id = view->tags[i].id;
            unsigned viewers = viewers_of(work, id), most = viewers_of(work, best);
            best = viewers > most || (viewers == most && id < best) ? id : best;
        }
    return best;
}

static dw_status choose_tag(alignment *work, dw_error *error) {
    int id = commonest_tag(work);
    float sides[DW_MAX_CAMERAS];
    for (unsigned i = 0; i < work->rig.count; i++) {
        work->cameras[i] = (align_camera){find_tag(&work->views[i], id), &work->views[i].surface};
        if (!work->cameras[i].tag)
            return dw_fail(error, DW_ERROR_DATA,
                           "camera '%s' sees tag %d but not tag %d; all must see the same one",
                           work->rig.cameras[i].name, work->views[i].tags[0].id, id);
        sides[i] = (float)work->cameras[i].tag->side;
    }
    double usual = align_median(sides, work->rig.count);
    for (unsigned i = 0; i < work->rig.count; i++)
        if (fabs(work->cameras[i].tag->side / usual - 1) > MAX_SIDE_DIFFERENCE)
            return dw_fail(error, DW_ERROR_DATA,
                           "camera '%s' finds the tag %.0f mm wide, and another %.0f mm; check "
                           "their lenses and depth units with 'depthwire info'",
                           work->rig.cameras[i].name, 1000 * work->cameras[i].tag->side,
                           1000 * usual);
    return DW_OK;
}

/* ---- The result ---- */

static double tag_distance(const align_camera *camera) {
    return align_length(dw_vec3_move(&camera->tag->pose, (dw_vec3){0}, 1));
}

static void print_agreement(const alignment *work) {
    printf("%-16s %12s %9s %10s %7s %11s\n", "camera", "tag distance", "tag size", "tag off by",
           "shared", "surface gap");
    for (unsigned i = 0; i < work->rig.count; i++) {
        const align_camera *camera = &work->cameras[i];
        printf("%-16s %10.2f m %6.1f mm %7.1f mm %6.0f%%", work->rig.cameras[i].name,
               tag_distance(camera), 1000 * camera->tag->side, 1000 * camera->tag_offset,
               100 * camera->shared);
        if (isnan(camera->gap))
            printf(" %11s\n", "-");
        else
            printf(" %8.1f mm\n", 1000 * camera->gap);
    }
    fflush(stdout);
}

/* Above 1, the camera disagrees with the others. */
static double disagreement(const align_camera *camera) {
    double in_errors = camera->tag_offset / align_depth_error((float)tag_distance(camera));
    return fmax(in_errors / MAX_OFFSET_IN_ERRORS, camera->wide_gap_in_errors / MAX_GAP_IN_ERRORS);
}

static dw_status check_agreement(const alignment *work, dw_error *error) {
    unsigned worst = 0;
    for (unsigned i = 1; i < work->rig.count; i++)
        if (disagreement(&work->cameras[i]) > disagreement(&work->cameras[worst]))
            worst = i;
    if (disagreement(&work->cameras[worst]) <= 1)
        return DW_OK;
    /* Of two cameras, nothing tells which is wrong. */
    const char *other = work->rig.count == 2 ? work->rig.cameras[1 - worst].name : "the others";
    return dw_fail(error, DW_ERROR_DATA,
                   "camera '%s' disagrees with %s, so no pose was written; keep the tag and the "
                   "scene still, and check the calibration",
                   work->rig.cameras[worst].name, other);
}

static dw_pose device_pose(const alignment *work, size_t index) {
    dw_pose to_camera = dw_pose_invert(&work->views[index].on_device);
    return dw_pose_compose(&work->cameras[index].pose, &to_camera);
}

/* A micrometre is finer than any camera, and keeps the file readable. */
static dw_pose rounded(dw_pose pose) {
    for (int row = 0; row < 3; row++) {
        pose.translation[row] = round(pose.translation[row] * 1e6) / 1e6;
        for (int column = 0; column < 3; column++)
            pose.rotation[row][column] = round(pose.rotation[row][column] * 1e7) / 1e7;
    }
    return pose;
}

static void set_poses(alignment *work, const dw_rig_entry *anchor) {
    dw_pose tag_to_world = DW_POSE_IDENTITY;
    if (anchor) {
        dw_pose *kept = &work->rig.cameras[anchor - work->rig.cameras].pose;
        *kept = kept->known ? *kept : DW_POSE_IDENTITY;
        dw_pose found = device_pose(work, anchor - work->rig.cameras);
        dw_pose to_anchor = dw_pose_invert(&found);
        tag_to_world = dw_pose_compose(kept, &to_anchor);
    }
    for (unsigned i = 0; i < work->rig.count; i++) {
        dw_pose found = device_pose(work, i);
        if (&work->rig.cameras[i] != anchor)
            work->rig.cameras[i].pose = rounded(dw_pose_compose(&tag_to_world, &found));
    }
}

static dw_status align(alignment *work, const char *name, align_detector *detector,
                       dw_error *error) {
    DW_TRY(dw_rig_file_load(&work->rig, name, NULL, error));
    dw_rig_file_hide_sourceless(&work->rig);
    const dw_rig_entry *anchor = anchor_name ? dw_rig_file_find(&work->rig, anchor_name) : NULL;
    if (anchor_name && !anchor)
        return dw_fail(error, DW_ERROR_USAGE, "--anchor: the rig has no camera '%s'", anchor_name);
    for (unsigned i = 0; i < work->rig.count; i++)
        DW_TRY(observe(&work->rig.cameras[i], detector, &work->views[i], error));
    DW_TRY(choose_tag(work, error));
    DW_TRY(align_refine(work->cameras, work->rig.count, error));
    print_agreement(work);
    DW_TRY(check_agreement(work, error));
    if (dry_run)
        return DW_OK;
    set_poses(work, anchor);
    DW_TRY(dw_rig_file_write(&work->rig, work->rig.path, error));
    cli_say("wrote %u pose%s to %s", work->rig.count, cli_plural(work->rig.count), work->rig.path);
    return DW_OK;
}

static dw_status align_named(const char *name, align_detector *detector, dw_error *error) {
    if (!dw_rig_file_is_named(name))
        return dw_fail(error, DW_ERROR_USAGE, "%s is not a rig's file; name one such as rig.json",
                       name);
    alignment *work = calloc(1, sizeof *work);
    if (!work)
        return dw_fail_memory(error);
    dw_status status = align(work, name, detector, error);
    for (unsigned i = 0; i < work->rig.count; i++)
        align_surface_destroy(&work->views[i].surface);
    dw_rig_file_destroy(&work->rig);
    free(work);
    return status;
}

static dw_status run(char **operands, dw_error *error) {
    if (!operands[0] == !tag_path)
        return dw_fail(error, DW_ERROR_USAGE,
                       "align needs either RIG.json or --write-tag; see 'depthwire align --help'");
    align_detector *detector;
    DW_TRY(align_detector_create(&detector, error));
    dw_status status =
        operands[0] ? align_named(operands[0], detector, error) : write_tag(detector, error);
    align_detector_destroy(detector);
    return status;
}

static const dw_named_option options[] = {
    {"write-tag", "FILE.svg", "write a tag to print, and do nothing else",
     DW_OPTION_VARIABLE(tag_path)},
    {"anchor", "NAME", "this camera keeps its pose, or becomes the origin (default: the tag does)",
     DW_OPTION_VARIABLE(anchor_name)},
    {"frames", "N", "how many frames of each camera to look at (default: 30)",
     DW_OPTION_VARIABLE(frames), .min = 1, .max = ALIGN_MAX_FRAMES},
    {"dry-run", NULL, "say how well the cameras agree, and write nothing",
     DW_OPTION_VARIABLE(dry_run)},
    {0},
};

const cli_command cli_command_align = {
    .name = "align",
    .operands = "[RIG.json]",
    .summary = "find the poses of a rig's cameras from a printed tag",
    .details =
        "Lay an AprilTag (36h11, of any size) where every camera sees it, and keep it still.\n"
        "The poses are refined on the surfaces that the cameras share, and written to the file.",
    .max_operands = 1,
    .options = options,
    .run = run,
};

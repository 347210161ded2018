/* The table of other programs' files, and the search for them in and around a folder. */
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "source/driver.h"
#include "source/folder/metadata.h"
#include "source/folder/names.h"

#define MAX_REMARKS 3

enum {
    SHARED = 1,     /* the file may lie one folder up, where several sequences share it */
    FIRST_ONLY = 2, /* there is one for each frame, and they differ only as the lens focuses */
    POSES = 4,      /* it is of no use unless it gives poses */
    PER_FRAME = 8,  /* all the files of the kind are one set of poses */
    BARE = 16,      /* nothing but a known layout says what its matrices mean */
};

typedef struct file_kind {
    const char *layout;  /* NULL for a form that many use */
    const char *pattern; /* for fnmatch, in any letter case, with at most one subfolder */
    dw_text_parser *parse;
    unsigned flags, traits;
} file_kind;

#define LENS_FOLDERS "?(intrinsic?(s)/|calib?(ration)/)"

/* A file is of the first kind that matches it. Files are read in this order, and the first to give
 * the layout's name, a lens or the poses is believed. */
static const file_kind KINDS[] = {
    {"Open3D", "?(camera_)intrinsic.json", dw_lens_json_parse, 0, DW_TRAIT_REGISTERED},
    {"3DMatch", "camera-intrinsics.txt", dw_lens_text_parse, SHARED},
    {"unpacked .sens", "?(_)info.txt", dw_sens_info_parse, SHARED, DW_TRAIT_REGISTERED},
    {"BOP", "scene_camera.json", dw_bop_parse, 0, DW_TRAIT_REGISTERED},
    {"ScanNet", "?(intrinsic/)intrinsic_@(depth|color).txt", dw_lens_text_parse, 0,
     DW_TRAIT_REGISTERED},
    {"ScanNet", "?(intrinsic/)extrinsic_@(depth|color).txt", dw_extrinsics_parse},
    {"ScanNet++", "pose_intrinsic_imu.json", dw_scannetpp_parse, 0, DW_TRAIT_REGISTERED},
    {"Replica", "cam_params.json", dw_lens_json_parse, SHARED, DW_TRAIT_REGISTERED},
    {"Nerfstudio", "transforms.json", dw_transforms_parse, 0,
     DW_TRAIT_REGISTERED | DW_TRAIT_OPENGL_AXES},
    {"Record3D", "metadata.json", dw_record3d_parse, 0, DW_TRAIT_REGISTERED | DW_TRAIT_OPENGL_AXES},
    {"Neural RGB-D", "focal.txt", dw_focal_length_parse, 0,
     DW_TRAIT_REGISTERED | DW_TRAIT_OPENGL_AXES},
    {"Stray Scanner", "camera_matrix.csv", dw_lens_text_parse, 0, DW_TRAIT_REGISTERED},
    {"Stray Scanner", "odometry.csv", dw_odometry_parse},
    {"ARKitScenes", "lowres_depth", NULL, 0, DW_TRAIT_REGISTERED | DW_TRAIT_TIMED_NAMES},
    {"ARKitScenes", "lowres_wide_intrinsics/*.pincam", dw_pincam_parse, FIRST_ONLY},
    {"ARKitScenes", "lowres_wide.traj", dw_arkit_trajectory_parse, POSES},
    {"ICL-NUIM", "*.gt.freiburg", dw_icl_trajectory_parse, POSES, DW_TRAIT_ICL_LENS},
    {"SUN3D", "extrinsics/20[01][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].txt", NULL,
     0, DW_TRAIT_REGISTERED | DW_TRAIT_ROTATED_BITS},
    {"Open3D", "?(scene/)trajectory.log", dw_trajectory_parse, POSES},
    {"Replica", "traj?(_w_c).txt", dw_trajectory_parse, POSES},
    {"7-Scenes", "frame-*.pose.txt", dw_frame_pose_parse, POSES | PER_FRAME, DW_TRAIT_RAW_KINECT},
    {NULL, "groundtruth.txt", dw_trajectory_parse, POSES},
    {NULL, "@(pose?(s)/*|pose[-_][0-9]*|*[0-9][-_.]pose).@(txt|npy)", dw_frame_pose_parse,
     POSES | PER_FRAME | BARE},
    {NULL, "@(?(cam?(era)_)pose?(s)|?(camera)trajectory|*-traj).@(txt|csv|npy)",
     dw_trajectory_parse, POSES | BARE},
    {NULL, LENS_FOLDERS "@(k|k_*|*_k|*intrinsic*|*calib*|cam*).@(txt|csv|npy)", dw_lens_text_parse,
     SHARED},
    {NULL, "intrinsic?(s)/*.@(txt|npy)", dw_lens_text_parse},
    {NULL, LENS_FOLDERS "@(*intrinsic*|*calib*|cam*).json", dw_lens_json_parse, SHARED},
    {NULL, LENS_FOLDERS "@(*intrinsic*|*calib*|cam*|*_camera?(_info)).y?(a)ml", dw_lens_yaml_parse,
     SHARED},
};

/* Those that the patterns above name, and others that hold only such files. */
#define SUBFOLDERS                                                                                 \
    "@(intrinsic?(s)|extrinsic?(s)|cam?(era)s|calib?(ration)|pose?(s)|scene|lowres_wide_"          \
    "intrinsics)"

/* A folder of this name holds the images, and the one above it the rest. */
#define IMAGE_FOLDERS "@(*depth*|rgb|colo?(u)r|results|images)"

typedef struct search {
    dw_metadata *metadata;
    const dw_source_options *options;
    bool shared_only;
    dw_series found[DW_COUNT(KINDS)]; /* the paths in one folder */
    size_t last_kind;
    size_t unused_count;
} search;

static bool has_lens(const dw_metadata *metadata) {
    for (int i = 0; i < DW_STATED_LENS_COUNT; i++)
        if (metadata->lenses[i].lens.intrinsics.fx > 0)
            return true;
    return false;
}

static void mention_unused(search *self, const char *path, const char *reason) {
    if (self->unused_count++ < MAX_REMARKS)
        dw_notify(self->options, DW_NOTICE_REMARK, "%s is not used: %s", path, reason);
}

/* ---- Reading the files ---- */

/* The parser sees its layout's traits, which stay only if the file is valid. */
static dw_status parse_file(dw_metadata *metadata, const file_kind *kind, const char *path,
                            dw_error *error) {
    char *text;
    DW_TRY(dw_text_file_read(path, &text, error));
    unsigned traits = metadata->traits;
    metadata->traits |= kind->traits;
    metadata->file = path;
    dw_status status = kind->parse(text, metadata, error);
    metadata->file = "";
    metadata->traits = traits;
    free(text);
    return status;
}

static void mention_unclear_scale(search *self, const char *path) {
    if (self->metadata->unclear_scale != 0)
        dw_notify(self->options, DW_NOTICE_REMARK,
                  "%s: its depth scale of %g is neither units in a metre nor metres in a unit, and "
                  "is not used; --depth-scale states one",
                  path, self->metadata->unclear_scale);
    self->metadata->unclear_scale = 0;
}

static dw_status use_file(search *self, const file_kind *kind, const char *path, dw_error *error) {
    dw_metadata *metadata = self->metadata;
    dw_error fault;
    bool had_lens = has_lens(metadata);
    dw_status status = kind->parse ? parse_file(metadata, kind, path, &fault) : DW_OK;
    if (status == DW_ERROR_MEMORY)
        return dw_fail_memory(error);
    if (status != DW_OK && status != DW_END)
        mention_unused(self, path, fault.message);
    if (status != DW_OK)
        return DW_OK;
    mention_unclear_scale(self, path);
    if (self->shared_only && !had_lens && has_lens(metadata))
        dw_notify(self->options, DW_NOTICE_REMARK, "the lens is taken from %s", path);
    if (kind->traits & DW_TRAIT_TIMED_NAMES)
        dw_metadata_date_by_names(metadata);
    if (kind->traits & DW_TRAIT_ROTATED_BITS)
        mention_unused(self, path, "depthwire cannot read SUN3D's poses");
    metadata->traits |= kind->traits;
    if (!metadata->layout)
        metadata->layout = kind->layout;
    return DW_OK;
}

/* Uses a set of files that should give the poses. */
static dw_status use_poses(search *self, const file_kind *kind, const dw_image_entry *files,
                           size_t count, dw_error *error) {
    dw_metadata *metadata = self->metadata;
    size_t unused = self->unused_count;
    if (metadata->poses) {
        mention_unused(self, files->name, "another file gives the poses");
        return DW_OK;
    }
    for (size_t i = 0; i < count; i++)
        DW_TRY(use_file(self, kind, files[i].name, error));
    if (!metadata->poses && self->unused_count == unused)
        mention_unused(self, files->name, "it has no pose with the number or time of an image");
    metadata->poses_assumed = metadata->poses && kind->flags & BARE && !metadata->layout;
    if (metadata->poses_assumed)
        dw_notify(self->options, DW_NOTICE_REMARK,
                  "%s: poses are assumed to go from the camera to the world, with x right, y down "
                  "and z forward, in metres",
                  files->name);
    return DW_OK;
}

static dw_status use_kind(search *self, const file_kind *kind, const dw_series *files,
                          dw_error *error) {
    size_t count =
        kind->flags & FIRST_ONLY || !kind->parse ? DW_MIN(files->count, 1) : files->count;
    if (kind->flags & PER_FRAME && count)
        return use_poses(self, kind, files->entries, count, error);
    for (size_t i = 0; i < count; i++)
        DW_TRY(kind->flags & POSES ? use_poses(self, kind, &files->entries[i], 1, error)
                                   : use_file(self, kind, files->entries[i].name, error));
    return DW_OK;
}

/* ---- Finding them ---- */

/* Files that come one for each frame follow one another, so their kind is tried first. */
static size_t kind_of(search *self, const char *name) {
    if (KINDS[self->last_kind].flags & (PER_FRAME | FIRST_ONLY) &&
        dw_name_matches(KINDS[self->last_kind].pattern, name))
        return self->last_kind;
    size_t kind = 0;
    while (kind < DW_COUNT(KINDS) && !dw_name_matches(KINDS[kind].pattern, name))
        kind++;
    self->last_kind = kind < DW_COUNT(KINDS) ? kind : self->last_kind;
    return kind;
}

/* `name` is the path from `folder`. */
static dw_status find_file(search *self, const char *folder, const char *name, dw_error *error) {
    char path[PATH_MAX];
    size_t kind = kind_of(self, name);
    DW_TRY(dw_path_join(path, folder, name, error));
    if (kind < DW_COUNT(KINDS) && (!self->shared_only || KINDS[kind].flags & SHARED))
        return dw_series_add(&self->found[kind], path, strlen(path), 0, 0, error);
    bool in_own_folder = strchr(name, '/') && !dw_name_matches("scene/*", name);
    if (!self->shared_only && (dw_name_is_calibration(name) ||
                               (in_own_folder && dw_name_matches("*/*.@(txt|json|np[yz])", name))))
        mention_unused(self, path, "depthwire cannot read that form of calibration or poses");
    return DW_OK;
}

static dw_status find_in_subfolder(search *self, const char *folder, const char *name,
                                   dw_error *error) {
    char path[PATH_MAX];
    dw_directory subfolder;
    DW_TRY(dw_path_join(path, folder, name, error));
    dw_status status = DW_OK;
    if (dw_directory_open(&subfolder, path, NULL) == DW_OK)
        for (int i = 0; status == DW_OK && i < subfolder.count; i++)
            if ((status = dw_path_join(path, name, subfolder.entries[i]->d_name, error)) == DW_OK)
                status = find_file(self, folder, path, error);
    dw_directory_close(&subfolder);
    return status;
}

static dw_status find_files(search *self, const dw_directory *folder, dw_error *error) {
    for (int i = 0; i < folder->count; i++) {
        const char *name = folder->entries[i]->d_name;
        if (dw_name_is_image(name))
            continue;
        bool is_folder = folder->entries[i]->d_type != DT_REG && dw_name_matches(SUBFOLDERS, name);
        DW_TRY(is_folder ? find_in_subfolder(self, folder->path, name, error)
                         : find_file(self, folder->path, name, error));
    }
    return DW_OK;
}

static dw_status visit_folder(search *self, const dw_directory *folder, dw_error *error) {
    dw_status status = find_files(self, folder, error);
    for (size_t kind = 0; kind < DW_COUNT(KINDS); kind++) {
        if (status == DW_OK)
            status = use_kind(self, &KINDS[kind], &self->found[kind], error);
        dw_series_clear(&self->found[kind]);
    }
    return status;
}

/* Cuts the last name off `path`. A folder above that cannot be listed states nothing. */
static dw_status visit_parent(search *self, char *path, dw_error *error) {
    char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return DW_OK;
    *slash = '\0';
    dw_directory parent;
    dw_status status = DW_OK;
    if (dw_directory_open(&parent, path, NULL) == DW_OK)
        status = visit_folder(self, &parent, error);
    dw_directory_close(&parent);
    return status;
}

dw_status dw_metadata_read(dw_metadata *metadata, const dw_folder_reader *reader, dw_error *error) {
    search self = {metadata, reader->options};
    char path[PATH_MAX];
    DW_TRY(visit_folder(&self, reader->folder, error));
    if (realpath(reader->folder->path, path)) {
        if (dw_name_matches(IMAGE_FOLDERS, strrchr(path, '/') + 1))
            DW_TRY(visit_parent(&self, path, error));
        self.shared_only = true;
        if (!has_lens(metadata) && self.unused_count == 0)
            DW_TRY(visit_parent(&self, path, error));
    }
    if (self.unused_count > MAX_REMARKS)
        dw_notify(reader->options, DW_NOTICE_REMARK, "%s: %zu more such files are not used",
                  reader->folder->path, self.unused_count - MAX_REMARKS);
    return DW_OK;
}

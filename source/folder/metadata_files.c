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
    REGISTERED = 1, /* the layout's depth and colour have one view */
    SHARED = 2,     /* the file may lie one folder up, where several sequences share it */
    FIRST_ONLY = 4, /* there is one for each frame, and they differ only as the lens focuses */
    TIMED_NAMES = 8 /* the names of the layout's images end in seconds */
};

typedef struct file_kind {
    const char *layout;  /* NULL for a form that many use */
    const char *pattern; /* for fnmatch, in any letter case, with at most one subfolder */
    dw_text_parser *parse;
    unsigned flags;
} file_kind;

/* The first row that matches a file is used. */
static const file_kind KINDS[] = {
    {"Open3D", "?(camera_)intrinsic.json", dw_lens_json_parse, REGISTERED},
    {"Open3D", "?(scene/)trajectory.log", dw_matrix_trajectory_parse},
    {"7-Scenes", "frame-*.pose.txt", dw_frame_pose_parse},
    {"3DMatch", "camera-intrinsics.txt", dw_lens_text_parse, SHARED},
    {"BOP", "scene_camera.json", dw_bop_parse, REGISTERED},
    {"ScanNet", "?(intrinsic/)intrinsic_@(depth|color).txt", dw_lens_text_parse, REGISTERED},
    {"ScanNet", "?(intrinsic/)extrinsic_@(depth|color).txt", dw_extrinsics_parse},
    {"Replica", "cam_params.json", dw_lens_json_parse, REGISTERED | SHARED},
    {"Replica", "traj?(_w_c).txt", dw_matrix_trajectory_parse},
    {"Stray Scanner", "camera_matrix.csv", dw_lens_text_parse, REGISTERED},
    {"Stray Scanner", "odometry.csv", dw_odometry_parse},
    {"ARKitScenes", "lowres_depth", NULL, REGISTERED | TIMED_NAMES},
    {"ARKitScenes", "lowres_wide_intrinsics/*.pincam", dw_pincam_parse, FIRST_ONLY},
    {"ARKitScenes", "lowres_wide.traj", dw_arkit_trajectory_parse},
    {NULL, "?(_)info.txt", dw_sens_info_parse},
    {NULL, "groundtruth.txt", dw_tum_trajectory_parse},
    {NULL, "pose?(s)/*.txt", dw_frame_pose_parse},
    {NULL, "?(intrinsic?(s)/|calib?(ration)/)@(k|k_*|*_k|*intrinsic*|*calib*|cam*).@(txt|csv)",
     dw_lens_text_parse, SHARED},
    {NULL, "?(intrinsic?(s)/|calib?(ration)/)@(*intrinsic*|*calib*|cam*|transforms).json",
     dw_lens_json_parse, SHARED},
    {NULL, "?(intrinsic?(s)/|calib?(ration)/)@(*intrinsic*|*calib*|cam*|*_camera?(_info)).y?(a)ml",
     dw_lens_yaml_parse, SHARED},
};

/* Those that the patterns above name. */
#define SUBFOLDERS "@(intrinsic?(s)|calib?(ration)|pose?(s)|scene|lowres_wide_intrinsics)"

/* A folder of this name holds the images, and the one above it the rest. */
#define IMAGE_FOLDERS "@(*depth*|rgb|colo?(u)r|results|images)"

typedef struct search {
    dw_metadata *metadata;
    const dw_source_options *options;
    bool shared_only;
    bool seen[DW_COUNT(KINDS)];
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

static dw_status parse_file(search *self, const file_kind *kind, const char *path,
                            dw_error *error) {
    char *text;
    DW_TRY(dw_text_file_read(path, &text, error));
    self->metadata->file = path;
    dw_status status = kind->parse(text, self->metadata, error);
    self->metadata->file = "";
    free(text);
    return status;
}

static dw_status use_file(search *self, const file_kind *kind, const char *path, dw_error *error) {
    dw_error fault;
    bool had_lens = has_lens(self->metadata);
    dw_status status = kind->parse ? parse_file(self, kind, path, &fault) : DW_OK;
    if (status == DW_ERROR_MEMORY)
        return dw_fail_memory(error);
    if (status != DW_OK) {
        mention_unused(self, path, fault.message);
        return DW_OK;
    }
    if (self->metadata->unclear_scale != 0)
        dw_notify(self->options, DW_NOTICE_REMARK,
                  "%s: its depth scale of %g is neither units in a metre nor metres in a unit, and "
                  "is not used; --depth-scale states one",
                  path, self->metadata->unclear_scale);
    self->metadata->unclear_scale = 0;
    if (self->shared_only && !had_lens && has_lens(self->metadata))
        dw_notify(self->options, DW_NOTICE_REMARK, "the lens is taken from %s", path);
    if (kind->flags & TIMED_NAMES)
        dw_metadata_date_by_names(self->metadata);
    self->metadata->registered |= (kind->flags & REGISTERED) != 0;
    if (!self->metadata->layout)
        self->metadata->layout = kind->layout;
    return DW_OK;
}

/* `name` is the path from `folder`. */
static dw_status visit_file(search *self, const char *folder, const char *name, dw_error *error) {
    char path[PATH_MAX];
    if (dw_name_is_image(name))
        return DW_OK;
    DW_TRY(dw_path_join(path, folder, name, error));
    for (size_t i = 0; i < DW_COUNT(KINDS); i++) {
        if (!dw_name_matches(KINDS[i].pattern, name))
            continue;
        bool wanted = !(self->shared_only && !(KINDS[i].flags & SHARED)) &&
                      !(self->seen[i] && KINDS[i].flags & FIRST_ONLY);
        self->seen[i] |= wanted;
        return wanted ? use_file(self, &KINDS[i], path, error) : DW_OK;
    }
    if (!self->shared_only && dw_name_is_calibration(name))
        mention_unused(self, path, "depthwire cannot read that form of calibration or poses");
    return DW_OK;
}

static dw_status visit_subfolder(search *self, const char *folder, const char *name,
                                 dw_error *error) {
    char path[PATH_MAX];
    dw_directory subfolder;
    DW_TRY(dw_path_join(path, folder, name, error));
    dw_status status = DW_OK;
    if (dw_directory_open(&subfolder, path, NULL) == DW_OK)
        for (int i = 0; status == DW_OK && i < subfolder.count; i++)
            if ((status = dw_path_join(path, name, subfolder.entries[i]->d_name, error)) == DW_OK)
                status = visit_file(self, folder, path, error);
    dw_directory_close(&subfolder);
    return status;
}

static dw_status visit_folder(search *self, const dw_directory *folder, dw_error *error) {
    for (int i = 0; i < folder->count; i++) {
        const char *name = folder->entries[i]->d_name;
        if (!dw_name_is_image(name) && dw_name_matches(SUBFOLDERS, name))
            DW_TRY(visit_subfolder(self, folder->path, name, error));
        else
            DW_TRY(visit_file(self, folder->path, name, error));
    }
    return DW_OK;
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

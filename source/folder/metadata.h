/* What other programs' files state about a folder's images: lenses, unit, times and poses. */
#pragma once

#include "source/folder/directory.h"
#include "source/folder/lens_fields.h"
#include "source/folder/listing.h"

/* A lens whose file does not say which stream it is for comes after depth's and colour's. */
enum { DW_EITHER_STREAM = DW_COLOR + 1, DW_STATED_LENS_COUNT };

typedef struct dw_stated_lens {
    dw_lens lens;           /* fx is 0 where none is stated */
    uint32_t width, height; /* of the images that it was made for; 0 if not stated */
    char file[PATH_MAX];
} dw_stated_lens;

typedef struct dw_numbered_frame {
    double number; /* the last one in its name */
    size_t index;
} dw_numbered_frame;

/* What a layout's own documents say of all its folders. */
enum {
    DW_TRAIT_REGISTERED = 1,   /* depth and colour have one view */
    DW_TRAIT_RAW_KINECT = 2,   /* they are a Kinect's two views, and no file states a lens */
    DW_TRAIT_ICL_LENS = 4,     /* the lens is that of ICL-NUIM's renderer */
    DW_TRAIT_ROTATED_BITS = 8, /* each depth value is rotated left by three bits */
    DW_TRAIT_OPENGL_AXES = 16, /* its poses are of a camera with y up and z back */
    DW_TRAIT_TIMED_NAMES = 32, /* the names of its images end in seconds */
};

typedef struct dw_metadata {
    const char *layout; /* whose files these are, if that is known */
    unsigned traits;
    dw_stated_lens lenses[DW_STATED_LENS_COUNT];
    double unit, frame_rate;   /* in metres and hertz; 0 if not stated */
    double unclear_scale;      /* one that the last file gave, of no known meaning; or 0 */
    dw_pose *poses;            /* for each frame, or NULL */
    bool poses_assumed;        /* they come from a file of no known layout */
    dw_intrinsics *intrinsics; /* for each frame, as the file has them; NULL if one serves all */

    dw_listing *listing;    /* whose times are set where the files state them */
    uint32_t width, height; /* of its first stream's images */
    dw_numbered_frame *by_number;
    const char *file; /* the path of the one that is being parsed */
} dw_metadata;

/* The listing has been paired. Destroy the metadata even after a failure. */
dw_status dw_metadata_init(dw_metadata *metadata, dw_listing *listing, const dw_format *first,
                           dw_error *error);
void dw_metadata_destroy(dw_metadata *metadata);

/* Reads the files of the table in metadata_files.c. One that cannot be used gets a remark. */
dw_status dw_metadata_read(dw_metadata *metadata, const dw_folder_reader *reader, dw_error *error);

/* ---- For the parsers ---- */

/* Each takes a dw_metadata as its result, and gives DW_END for a namesake of another kind. */
dw_text_parser dw_lens_text_parse, dw_lens_json_parse, dw_lens_yaml_parse, dw_sens_info_parse,
    dw_pincam_parse, dw_focal_length_parse;
dw_text_parser dw_frame_pose_parse, dw_extrinsics_parse, dw_trajectory_parse,
    dw_arkit_trajectory_parse, dw_icl_trajectory_parse;
dw_text_parser dw_bop_parse, dw_transforms_parse, dw_scannetpp_parse, dw_record3d_parse,
    dw_odometry_parse;

/* 12 or 16 numbers by rows. One that is not finite means that tracking was lost. */
dw_status dw_pose_from_numbers(const dw_number_row *row, dw_pose *pose, dw_error *error);
/* A position and a quaternion, which give an unknown pose unless they are valid. */
dw_pose dw_pose_from_position(const double position[3], const double quaternion[4]);

/* Takes the depth unit and the frame rate, if the object has them. */
void dw_metadata_read_scales(dw_metadata *metadata, const json_t *object);

/* Takes the times from ARKitScenes' names, which end in seconds. */
void dw_metadata_date_by_names(dw_metadata *metadata);

#define DW_NO_FRAME SIZE_MAX
#define DW_MAX_FILE_SECONDS 4e9

/* The index of the one frame whose name has that number, or DW_NO_FRAME. */
size_t dw_metadata_find_frame(const dw_metadata *metadata, double number);

/* Turns the pose to our axes, by the layout's traits. One that is unknown or unsound is left out.
 */
dw_status dw_metadata_set_pose(dw_metadata *metadata, size_t frame, dw_pose pose, dw_error *error);
void dw_metadata_set_time(dw_metadata *metadata, size_t frame, double seconds);

/* `stream` may be DW_EITHER_STREAM. Fails for a lens that no camera has, or that is not the one
 * that an earlier file states. */
dw_status dw_metadata_add_lens(dw_metadata *metadata, unsigned stream, const dw_lens *lens,
                               double width, double height, dw_error *error);

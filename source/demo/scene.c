#include "source/demo/scene.h"

#include <math.h>

#include "common/base/util.h"

const dw_solid dw_scene_still[] = {
    {DW_SHAPE_WALL, {0, 0, 2.35F}, {4, 0, 2}, .pattern = DW_PATTERN_FLOOR},
    {DW_SHAPE_WALL, {0, 1.5F, 3.6F}, {12, 1.5F, 0}, .pattern = DW_PATTERN_BACK_WALL},

    /* A table, with a bottle and an orange on it. */
    {DW_SHAPE_BOX, {0.95F, 0.56F, 2.7F}, {0.45F, 0.025F, 0.3F}, WOOD},
    {DW_SHAPE_COLUMN, {0.57F, 0.27F, 2.47F}, {0.025F, 0.27F, 0.025F}, CREAM},
    {DW_SHAPE_COLUMN, {1.33F, 0.27F, 2.47F}, {0.025F, 0.27F, 0.025F}, CREAM},
    {DW_SHAPE_COLUMN, {0.57F, 0.27F, 2.93F}, {0.025F, 0.27F, 0.025F}, CREAM},
    {DW_SHAPE_COLUMN, {1.33F, 0.27F, 2.93F}, {0.025F, 0.27F, 0.025F}, CREAM},
    {DW_SHAPE_COLUMN, {1.1F, 0.71F, 2.7F}, {0.08F, 0.125F, 0.08F}, TEAL},
    {DW_SHAPE_BALL, {1.1F, 0.835F, 2.7F}, {0.08F, 0.08F, 0.08F}, TEAL},
    {DW_SHAPE_COLUMN, {1.1F, 0.96F, 2.7F}, {0.028F, 0.06F, 0.028F}, TEAL},
    {DW_SHAPE_BALL, {0.78F, 0.66F, 2.6F}, {0.075F, 0.075F, 0.075F}, {252, 140, 40}},

    /* A stack of blocks. */
    {DW_SHAPE_BOX, {-0.82F, 0.19F, 2.3F}, {0.19F, 0.19F, 0.19F}, CORAL, 0.5F},
    {DW_SHAPE_BOX, {-0.83F, 0.51F, 2.3F}, {0.13F, 0.13F, 0.13F}, AMBER, 1.0F},
    {DW_SHAPE_BOX, {-0.81F, 0.725F, 2.3F}, {0.085F, 0.085F, 0.085F}, TEAL, 0.3F},

    /* A potted tree. */
    {DW_SHAPE_COLUMN, {-1.45F, 0.16F, 3.15F}, {0.17F, 0.16F, 0.17F}, CREAM},
    {DW_SHAPE_COLUMN, {-1.45F, 0.55F, 3.15F}, {0.025F, 0.25F, 0.025F}, WOOD},
    {DW_SHAPE_BALL, {-1.45F, 0.92F, 3.15F}, {0.25F, 0.25F, 0.25F}, LEAF},
    {DW_SHAPE_BALL, {-1.45F, 1.24F, 3.15F}, {0.15F, 0.15F, 0.15F}, LEAF},

    {DW_SHAPE_BOX, {0, 0, DW_SCENE_TAG_Z}, {0.22F, 0.001F, 0.22F}, .pattern = DW_PATTERN_TAG},
};
const size_t dw_scene_still_count = DW_COUNT(dw_scene_still);

/* A beach ball bounces round the rug, and a block tumbles in the air above it. */
void dw_scene_moving(double seconds, dw_solid solids[DW_SCENE_MOVING_COUNT]) {
    double lap = seconds * 0.9 - 1.2, hop = fmod(seconds * 0.83 + 0.3, 1);
    float spin = (float)fmod(seconds * 1.7, 2 * M_PI);
    solids[0] = (dw_solid){
        DW_SHAPE_BALL,
        {0.3 * cos(lap) - 0.03, 0.19 + 1.5 * hop * (1 - hop), 2.2 + 0.3 * sin(lap)},
        {0.19F, 0.19F, 0.19F},
        .turn = spin,
        .pattern = DW_PATTERN_BEACH_BALL,
    };
    solids[1] = (dw_solid){
        DW_SHAPE_BOX,
        {-0.22 - 0.15 * sin(seconds * 0.61), 0.85 + 0.06 * sin(seconds * 1.3), 2.95},
        {0.1F, 0.1F, 0.1F},
        {178, 112, 226},
        .turn = 0.6F - spin,
    };
}

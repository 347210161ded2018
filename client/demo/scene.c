#include "client/demo/scene.h"

#include <math.h>
#include <stdbool.h>

#include "common/util.h"

// clang-format off
#define CREAM  {244, 234, 212}
#define CORAL  {242, 96, 76}
#define AMBER  {250, 186, 58}
#define TEAL   {34, 176, 168}
#define NAVY   {38, 66, 116}
#define LEAF   {92, 184, 92}
#define WOOD   {186, 128, 80}

static const char LETTERING[][48] = {
    "    #              #   #           #           ",
    "    #              #   #                       ",
    " ####  ###  ####  #### ####  #   # # # ##  ### ",
    "#   # #   # #   #  #   #   # #   # # ##   #   #",
    "#   # ##### #   #  #   #   # # # # # #    #####",
    "#   # #     #   #  #   #   # # # # # #    #    ",
    " ####  #### ####    ## #   #  # #  # #     ####",
    "            #                                  ",
    "            #                                  ",
};
// clang-format on

static dw_vec3 mix(dw_vec3 from, dw_vec3 to, float share) {
    share = DW_CLAMP(share, 0, 1);
    return dw_vec3_step(dw_vec3_step(from, from, -share), to, share);
}

/* Rounds down, for anything in the room. */
static int cell(float position) {
    return (int)(position + 1024) - 1024;
}

/* Floorboards, with a chequered rug on them. */
static dw_vec3 floor_pattern(dw_vec3 at) {
    float from_edge = DW_MIN(1.1F - fabsf(at.x), 0.7F - fabsf(at.z));
    if (from_edge > 0.1F) {
        bool light = (cell(at.x * 5) + cell(at.z * 5)) & 1;
        return mix((dw_vec3)NAVY, light ? (dw_vec3)CREAM : (dw_vec3){132, 170, 196},
                   (from_edge - 0.1F) * 100);
    }
    unsigned board = (unsigned)cell(at.x * 7) * 2654435761U;
    dw_vec3 wood = mix((dw_vec3)WOOD, (dw_vec3){140, 92, 58}, (float)(board >> 29) / 8);
    return mix(wood, (dw_vec3)NAVY, from_edge * 100);
}

/* The name in round lamps. */
static dw_vec3 back_wall_pattern(dw_vec3 at) {
    enum { ROWS = DW_COUNT(LETTERING), COLUMNS = sizeof LETTERING[0] - 1, COLUMNS_OF_DEPTH = 29 };
    if (at.y < -1.4F)
        return (dw_vec3)CREAM;
    dw_vec3 wall = mix((dw_vec3){58, 104, 150}, (dw_vec3)NAVY, (at.y + 1.4F) * 0.6F);
    float across = at.x * 19 + COLUMNS / 2.0F, down = (0.12F - at.y) * 19;
    int column = cell(across), row = cell(down);
    if (row < 0 || row >= ROWS || column < 0 || column >= COLUMNS || LETTERING[row][column] == ' ')
        return wall;
    float x = across - column - 0.5F, y = down - row - 0.5F;
    return mix(wall, column < COLUMNS_OF_DEPTH ? (dw_vec3)CREAM : (dw_vec3)AMBER,
               (0.3F - x * x - y * y) * 8);
}

static dw_vec3 beach_ball_pattern(dw_vec3 at) {
    static const dw_vec3 PANELS[] = {CORAL, CREAM, AMBER, CREAM, CREAM, TEAL, CREAM, NAVY};
    float across = 0.87F * at.x + 0.5F * at.y;
    return PANELS[(across > 0) * 4 + (at.z > 0) * 2 + (fabsf(across) > fabsf(at.z))];
}

const dw_solid dw_scene_still[] = {
    {DW_SHAPE_WALL, {0, 0, 2.35F}, {4, 0, 2}, .pattern = floor_pattern},
    {DW_SHAPE_WALL, {0, 1.5F, 3.6F}, {4, 1.5F, 0}, .pattern = back_wall_pattern},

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
        .pattern = beach_ball_pattern,
    };
    solids[1] = (dw_solid){
        DW_SHAPE_BOX,
        {-0.22 - 0.15 * sin(seconds * 0.61), 0.85 + 0.06 * sin(seconds * 1.3), 2.95},
        {0.1F, 0.1F, 0.1F},
        {178, 112, 226},
        .turn = 0.6F - spin,
    };
}

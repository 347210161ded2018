/* What is painted on the solids, for render_kernels.c. A pattern gives the one channel that each
 * pixel of row `y` has in the mosaic, at points given along the solid's own axes. */
#pragma once

#include "source/demo/lanes.h"
#include "source/demo/scene.h"

// clang-format off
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

/* Number 0 of the AprilTag family 36h11. */
enum { TAG_CELLS = 8 };
static const char TAG[TAG_CELLS][TAG_CELLS + 1] = {
    "########",
    "#  # # #",
    "##   # #",
    "##  ####",
    "# # ####",
    "## #  ##",
    "#### ###",
    "########",
};
// clang-format on

/* A run of pixels starts at an even column. */
DW_INLINE vf32 paint(dw_vec3 color, int y) {
    vi32 green = ((columns_from(0) ^ y) & 1) == 0;
    return pick(green, vf32_splat(color.y), vf32_splat(y & 1 ? color.z : color.x));
}
#define PAINT(...) paint((dw_vec3)__VA_ARGS__, y)

DW_INLINE vf32 mix(vf32 from, vf32 to, vf32 share) {
    share = lesser(pick(share > 0, share, vf32_splat(0)), vf32_splat(1));
    return from - from * share + to * share;
}

/* Rounds down, for anything in the room. */
DW_INLINE vi32 cell(vf32 position) {
    return truncated(position + 1024) - 1024;
}

/* Floorboards, with a chequered rug on them. */
DW_INLINE vf32 floor_pattern(vvec3 at, int y) {
    vf32 from_edge = lesser(1.1F - magnitude(at.x), 0.7F - magnitude(at.z));
    vi32 light = ((cell(at.x * 5) + cell(at.z * 5)) & 1) != 0;
    vf32 square = pick(light, PAINT(CREAM), PAINT({132, 170, 196}));
    vf32 rug = mix(PAINT(NAVY), square, (from_edge - 0.1F) * 100);
    vu32 board = (vu32)cell(at.x * 7) * 2654435761U;
    vf32 wood = mix(PAINT(WOOD), PAINT({140, 92, 58}), to_float((vi32)(board >> 29)) / 8);
    return pick(from_edge > 0.1F, rug, mix(wood, PAINT(NAVY), from_edge * 100));
}

/* The name in round lamps, above a skirting board. */
DW_INLINE vf32 back_wall_pattern(vvec3 at, int y) {
    enum { ROWS = DW_COUNT(LETTERING), COLUMNS = sizeof LETTERING[0] - 1, COLUMNS_OF_DEPTH = 29 };
    vf32 wall = mix(PAINT({58, 104, 150}), PAINT(NAVY), (at.y + 1.4F) * 0.6F);
    wall = pick(at.y < -1.4F, PAINT(CREAM), wall);
    vf32 across = at.x * 19 + COLUMNS / 2.0F, down = (0.12F - at.y) * 19;
    vi32 column = cell(across), row = cell(down);
    vi32 lit = ((vu32)row < (uint32_t)ROWS) & ((vu32)column < (uint32_t)COLUMNS);
    if (!any(lit))
        return wall;
    for (int i = 0; i < LANES; i++)
        lit[i] = lit[i] && LETTERING[row[i]][column[i]] != ' ' ? -1 : 0;
    vf32 aside = across - to_float(column) - 0.5F, below = down - to_float(row) - 0.5F;
    vf32 lamp = pick(column < (int)COLUMNS_OF_DEPTH, PAINT(CREAM), PAINT(AMBER));
    return pick(lit, mix(wall, lamp, (0.3F - aside * aside - below * below) * 8), wall);
}

/* Eight panels, of which every other one is white. */
DW_INLINE vf32 beach_ball_pattern(vvec3 at, int y) {
    vf32 across = 0.87F * at.x + 0.5F * at.y;
    vi32 right = across > 0, back = at.z > 0, side = magnitude(across) > magnitude(at.z);
    vf32 panel =
        pick(right, pick(back, PAINT(NAVY), PAINT(TEAL)), pick(back, PAINT(AMBER), PAINT(CORAL)));
    return pick(right ^ side, PAINT(CREAM), panel);
}

DW_INLINE vf32 tag_ink(vf32 across, vf32 down) {
    vi32 column = cell(across + TAG_CELLS / 2.0F), row = cell(down + TAG_CELLS / 2.0F);
    vi32 inside = ((vu32)row < (uint32_t)TAG_CELLS) & ((vu32)column < (uint32_t)TAG_CELLS);
    vf32 ink = vf32_splat(0);
    for (int i = 0; i < LANES; i++)
        ink[i] = inside[i] && TAG[row[i]][column[i]] != ' ' ? 1 : 0;
    return ink;
}

/* Its edges are soft, as through a lens, so that they lie between pixels. */
DW_INLINE vf32 tag_pattern(vvec3 at) {
    const float cells_a_metre = TAG_CELLS / DW_SCENE_TAG_SIDE, blur = 0.03F;
    vf32 across = at.x * cells_a_metre, down = -at.z * cells_a_metre, ink = vf32_splat(0);
    for (int step = -3; step <= 3; step++)
        ink += tag_ink(across + blur * (float)step, down + blur * (float)step);
    return mix(vf32_splat(245), vf32_splat(20), ink / 7);
}

DW_INLINE vf32 color_of(const dw_solid *solid, vvec3 at, int y) {
    switch (solid->pattern) {
    case DW_PATTERN_FLOOR:
        return floor_pattern(at, y);
    case DW_PATTERN_BACK_WALL:
        return back_wall_pattern(at, y);
    case DW_PATTERN_BEACH_BALL:
        return beach_ball_pattern(at, y);
    case DW_PATTERN_TAG:
        return tag_pattern(at);
    default:
        return paint(solid->color, y);
    }
}

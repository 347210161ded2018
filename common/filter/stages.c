#include "common/filter/stage.h"

#define STAGES(X)                                                                                  \
    X(within)                                                                                      \
    X(median)                                                                                      \
    X(dct)                                                                                         \
    X(dwt)                                                                                         \
    X(dither)

#define DECLARE(name) extern const dw_stage_type dw_stage_##name;
#define LIST(name) &dw_stage_##name.syntax,

STAGES(DECLARE)

const dw_syntax *const dw_stage_table[] = {STAGES(LIST) NULL};

/* stopwatch < RECORDING: prints what stopwatch_decode_ms gives. */
#include <stdio.h>

#include "client/web/bench/stopwatch.h"

int main(void) {
    static uint8_t recording[256 << 20];
    double ms = stopwatch_decode_ms(recording, fread(recording, 1, sizeof recording, stdin));
    printf("%f\n", ms);
    return ms < 0;
}

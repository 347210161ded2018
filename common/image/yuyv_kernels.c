#include "common/base/encoding.h"
#include "common/image/yuyv_realsense_lanes.h"

DW_INLINE vrgb block_of(const channels halves[2]) {
    return (vrgb){clamped_bytes((vi16[]){halves[0].each[RED], halves[1].each[RED]}),
                  clamped_bytes((vi16[]){halves[0].each[GREEN], halves[1].each[GREEN]}),
                  clamped_bytes((vi16[]){halves[0].each[BLUE], halves[1].each[BLUE]})};
}

DW_INLINE vrgb block_to_rgb(const dw_yuv_formula *formula, const uint8_t *yuyv) {
    channels halves[2];
#pragma GCC unroll 2
    for (unsigned half = 0; half < 2; half++) {
        vu32 pairs = load_pairs(yuyv, half);
        halves[half] =
            channels_of(formula, (vi16)pairs & 255, offsets_of(formula, chroma_in(pairs)));
    }
    return block_of(halves);
}

/* `count` is of whole blocks. */
static void convert_blocks(dw_yuv_conversion conversion, const uint8_t *yuyv, size_t count,
                           uint8_t *rgb) {
    const dw_yuv_formula formula = simplified(conversion.rule);
    for (size_t x = 0; x < count; x += BLOCK) {
        const vrgb pixels = is_realsense(conversion.rule)
                                ? realsense_block_to_rgb(conversion.rule, yuyv + 2 * x)
                                : block_to_rgb(&formula, yuyv + 2 * x);
        vrgb_store(rgb + 3 * x, swapped_if(conversion.swapped, pixels));
    }
}

static void to_rgb(dw_yuv_conversion conversion, const uint8_t *yuyv, size_t count, uint8_t *rgb) {
    size_t rest = count % BLOCK, whole = count - rest;
    convert_blocks(conversion, yuyv, whole, rgb);
    if (rest == 0)
        return;
    uint8_t last_yuyv[2 * BLOCK] = {0}, last_rgb[3 * BLOCK];
    __builtin_memcpy(last_yuyv, yuyv + 2 * whole, 2 * rest);
    convert_blocks(conversion, last_yuyv, BLOCK, last_rgb);
    __builtin_memcpy(rgb + 3 * whole, last_rgb, 3 * rest);
}

DW_INLINE channels half_of_block(vrgb pixels, unsigned half) {
    const vu8 zero = {0};
    return (channels){{(vi16)interleave(pixels.red, zero, half),
                       (vi16)interleave(pixels.green, zero, half),
                       (vi16)interleave(pixels.blue, zero, half)}};
}

/* Each step is a long chain of instructions, which a processor overlaps only if one step is done
 * for several blocks before the next. */
enum { BATCH = 8 };

typedef struct batch {
    size_t count;
    vrgb blocks[BATCH];
    differences sums[2 * BATCH];
    chroma colors[2 * BATCH];
    word_chroma word_colors[BATCH];
} batch;

DW_INLINE void estimate_batch(const inverse *prepared, dw_yuv_conversion conversion,
                              const uint8_t *rgb, batch *made) {
    for (size_t i = 0; i < made->count; i++) {
        vrgb pixels = made->blocks[i] =
            swapped_if(conversion.swapped, vrgb_load(rgb + 3 * i * BLOCK));
        if (is_realsense(conversion.rule)) {
            made->word_colors[i] = realsense_estimate(prepared, conversion.rule, pixels);
            continue;
        }
#pragma GCC unroll 2
        for (unsigned half = 0; half < 2; half++) {
            channels wanted = half_of_block(pixels, half);
            made->sums[2 * i + half] = differences_in(&wanted);
            made->colors[2 * i + half] = estimate(prepared, made->sums[2 * i + half]);
        }
    }
    if (prepared->formula.shift > 0 && !is_realsense(conversion.rule))
        for (size_t i = 0; i < 2 * made->count; i++)
            made->colors[i] = refined(prepared, made->sums[i], made->colors[i]);
}

/* Tries the estimated chroma, and returns a bit for each pixel that it gets wrong. */
DW_INLINE uint64_t try_block(const inverse *prepared, vrgb pixels, const chroma colors[2],
                             uint8_t *yuyv) {
    channels given[2];
#pragma GCC unroll 2
    for (unsigned half = 0; half < 2; half++) {
        channels wanted = half_of_block(pixels, half);
        store_pairs(yuyv, half, pairs_for(prepared, &wanted, colors[half], false, &given[half]));
    }
    vrgb made = block_of(given);
    vu8 errors = (made.red ^ pixels.red) | (made.green ^ pixels.green) | (made.blue ^ pixels.blue);
    return vu8_top_bits((vu8)(errors != 0));
}

/* Two more tries, and with `above` the queue for the pairs that still miss. */
static __attribute__((noinline)) void search_block(search_queue *queue, const vrgb *pixels,
                                                   uint64_t wrong, const uint8_t *above,
                                                   uint8_t *yuyv) {
    for (unsigned half = 0; half < 2; half++) {
        if (!(wrong >> 8 * half & 0x00ff00ff00ff00ff))
            continue;
        search_state state = {queue->state.prepared, half_of_block(*pixels, half),
                              .fewest = vi32_splat(INT32_MAX)};
        if (try_chroma(&state, chroma_in(load_pairs(yuyv, half))))
            try_improving(&state);
        store_pairs(yuyv, half, state.best);
        if (!above) {
            queue->missed += count_lanes(state.fewest != 0);
            continue;
        }
        uint64_t bytes = vu8_top_bits((vu8)((state.fewest != 0) & 0xff));
        for (; bytes; bytes &= bytes - 1) {
            size_t byte = __builtin_ctzll(bytes), at = place_of_byte(half, byte);
            enqueue(queue, &state, byte / sizeof(uint32_t), dw_load32(above + at), yuyv + at);
        }
    }
}

DW_INLINE size_t invert_as(const inverse *prepared, dw_yuv_conversion conversion,
                           const uint8_t *rgb, size_t count, const uint8_t *above, uint8_t *yuyv) {
    const inverse own = *prepared;
    search_queue queue = {{prepared}};
    for (size_t x = 0; x < count;) {
        batch next;
        next.count = DW_MIN((count - x) / BLOCK, BATCH);
        estimate_batch(&own, conversion, rgb + 3 * x, &next);
        for (size_t i = 0; i < next.count; i++, x += BLOCK) {
            uint64_t wrong =
                is_realsense(conversion.rule)
                    ? realsense_try_block(conversion.rule, next.blocks[i], next.word_colors[i],
                                          yuyv + 2 * x)
                    : try_block(&own, next.blocks[i], &next.colors[2 * i], yuyv + 2 * x);
            if (wrong)
                search_block(&queue, &next.blocks[i], wrong, above ? above + 2 * x : NULL,
                             yuyv + 2 * x);
        }
    }
    empty_queue(&queue);
    return queue.missed;
}

/* `count` is of whole blocks. Each case is compiled for its own rules. */
static size_t invert_blocks(const inverse *prepared, dw_yuv_conversion conversion,
                            const uint8_t *rgb, size_t count, const uint8_t *above, uint8_t *yuyv) {
    const bool swapped = conversion.swapped;
    switch (conversion.rule) {
    case DW_YUV_REALSENSE:
        return invert_as(prepared, (dw_yuv_conversion){DW_YUV_REALSENSE, swapped}, rgb, count,
                         above, yuyv);
    case DW_YUV_REALSENSE_X86:
        return invert_as(prepared, (dw_yuv_conversion){DW_YUV_REALSENSE_X86, swapped}, rgb, count,
                         above, yuyv);
    default:
        return invert_as(prepared, conversion, rgb, count, above, yuyv);
    }
}

static size_t from_rgb(dw_yuv_conversion conversion, const uint8_t *rgb, size_t count,
                       const uint8_t *above, uint8_t *yuyv) {
    const inverse prepared = inverse_of(conversion.rule);
    size_t rest = count % BLOCK, whole = count - rest;
    size_t missed = invert_blocks(&prepared, conversion, rgb, whole, above, yuyv);
    if (rest == 0)
        return missed;
    uint8_t last_rgb[3 * BLOCK] = {0}, last_above[2 * BLOCK] = {0}, last_yuyv[2 * BLOCK];
    __builtin_memcpy(last_rgb, rgb + 3 * whole, 3 * rest);
    if (above)
        __builtin_memcpy(last_above, above + 2 * whole, 2 * rest);
    size_t with_padding =
        invert_blocks(&prepared, conversion, last_rgb, BLOCK, above ? last_above : NULL, last_yuyv);
    __builtin_memcpy(yuyv + 2 * whole, last_yuyv, 2 * rest);
    if (with_padding == 0)
        return missed;
    convert_blocks(conversion, last_yuyv, BLOCK, last_rgb);
    for (size_t x = 0; x < rest; x += 2)
        missed += __builtin_memcmp(last_rgb + 3 * x, rgb + 3 * (whole + x), 6) != 0;
    return missed;
}

const dw_yuyv_kernels DW_KERNEL_TABLE(dw_yuyv) = {to_rgb, DW_IF_ENCODING(from_rgb)};

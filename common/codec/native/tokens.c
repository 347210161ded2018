#include "common/codec/native/tokens.h"

const dw_token_range dw_token_ranges[DW_TOKEN_HOLE + 1] = {
    {0},        {1},        {2},        {3},        {4},         {5},         {6},
    {7},        {8},        {9},        {10},       {11},        {12},        {13},
    {14},       {15},       {16},       {17},       {18, 1},     {20, 2},     {24, 3},
    {32, 4},    {48, 4},    {64, 5},    {96, 5},    {128, 7},    {256, 8},    {512, 9},
    {1024, 10}, {2048, 11}, {4096, 12}, {8192, 13}, {16384, 14}, {32768, 15},
};

#define TIMES_4(token) token, token, token, token
#define TIMES_16(token) TIMES_4(token), TIMES_4(token), TIMES_4(token), TIMES_4(token)

const uint8_t dw_small_tokens[128 - DW_PLAIN_TOKENS] = {
    18,           18,           TIMES_4(19),  TIMES_4(20),  TIMES_4(20), TIMES_16(21),
    TIMES_16(22), TIMES_16(23), TIMES_16(23), TIMES_16(24), TIMES_16(24)};

enum { COUNT_SIZE = sizeof(uint32_t), STORE_SIZE = sizeof(uint64_t) };

dw_bit_writer dw_bits_start(dw_byte_writer *bytes) {
    bytes->full |= bytes->end - bytes->at <= COUNT_SIZE + STORE_SIZE;
    return (dw_bit_writer){.at = bytes->at + COUNT_SIZE, .limit = bytes->end - STORE_SIZE};
}

void dw_bits_finish(dw_bit_writer bits, dw_byte_writer *bytes) {
    uint8_t *end = bits.at + (bits.pending_bits > 0);
    dw_store32(bytes->at, end - bytes->at - COUNT_SIZE);
    bytes->at = end;
    bytes->full |= bits.at == bits.limit;
}

dw_bit_reader dw_bits_open(dw_byte_reader *bytes) {
    const uint8_t *count = dw_take_bytes(bytes, COUNT_SIZE);
    const uint8_t *start = count ? dw_take_bytes(bytes, dw_load32(count)) : NULL;
    return start ? (dw_bit_reader){start, dw_load32(count)} : (dw_bit_reader){bytes->at};
}

void dw_bits_close(dw_bit_reader bits, dw_byte_reader *bytes) {
    bytes->failed |= DW_DIVIDE_UP(bits.bits_taken, 8) != bits.size;
}

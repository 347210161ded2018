/* For the fuzzers of messages and stored frames. */
#include "proto/stream_messages.h"
#include "tests/fuzz/fuzz.h"

enum { SIZE_AT = 4, CHECKSUM_AT = 8, HEADER_CHECKSUM_AT = 12 };

#define SEEK_COUNT 4

static size_t payload_size(const uint8_t *header, size_t left) {
    return DW_MIN(dw_load32(header + SIZE_AT), left - DW_HEADER_SIZE);
}

uint8_t *seal_messages(const uint8_t *data, size_t size) {
    uint8_t *sealed = memcpy(malloc(size), data, size);
    for (size_t at = 0; at + DW_HEADER_SIZE <= size;) {
        uint8_t *header = sealed + at;
        size_t length = payload_size(header, size - at);
        dw_store32(header + CHECKSUM_AT, dw_crc32(0, header + DW_HEADER_SIZE, length));
        dw_store32(header + HEADER_CHECKSUM_AT, dw_crc32(0, header, HEADER_CHECKSUM_AT));
        at += DW_HEADER_SIZE + length;
    }
    return sealed;
}

static bool is_large(const uint8_t *bytes, size_t size) {
    dw_header header;
    dw_description description;
    if (dw_header_read_stored(bytes, &header, NULL) != DW_OK ||
        header.type != DW_MESSAGE_DESCRIPTION)
        return false;
    dw_message message = {header.type, .payload = bytes + DW_HEADER_SIZE, size,
                          .version1 = header.version1};
    if (dw_description_read(&message, &description, NULL) != DW_OK)
        return false;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (dw_format_size(&description.streams[stream].format) > MAX_FUZZED_IMAGE_SIZE)
            return true;
    return false;
}

bool describes_large_images(const uint8_t *messages, size_t size) {
    for (size_t at = 0; at + DW_HEADER_SIZE <= size;) {
        size_t length = payload_size(messages + at, size - at);
        if (is_large(messages + at, length))
            return true;
        at += DW_HEADER_SIZE + length;
    }
    return false;
}

void require_described(const dw_frame *frame, const dw_description *description) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_image *image = &frame->images[stream];
        require(!image->pixels ||
                dw_format_equal(&image->format, &description->streams[stream].format));
    }
}

static void read_frames(dw_source *source, unsigned count) {
    dw_frame frame;
    for (; count > 0 && dw_source_read(source, &frame, DW_FOREVER, NULL) == DW_OK; count--) {
        require_described(&frame, dw_source_describe(source));
        dw_frame_release(&frame);
    }
}

void read_and_seek(dw_source *source, unsigned count, const uint8_t *data, size_t size) {
    read_frames(source, count);
    for (size_t i = 0; i < DW_MIN(size, SEEK_COUNT); i++) {
        if (i % 2)
            dw_source_seek(source, data[i] % count, NULL);
        else
            dw_source_seek_time(source, data[i] * data[i] / 16384.0, NULL);
        read_frames(source, 2);
    }
}

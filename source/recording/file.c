#include "source/recording/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/util.h"

#define SCAN_STEP ((size_t)64 << 10)

/* A file with no mark this near its start is taken for some other kind. */
#define FIRST_MARK_WITHIN ((uint64_t)256 << 20)

static dw_status read_bytes(const dw_recording_file *file, uint64_t offset, uint8_t *bytes,
                            size_t size, dw_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file->descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (count == 0)
            return DW_END;
        if (count < 0 && errno == EIO)
            return dw_fail(error, DW_ERROR_DATA, "the disk cannot read it");
        if (count < 0 && errno != EINTR)
            return dw_fail_errno(error, errno, "read", file->path);
        done += count > 0 ? count : 0;
    }
    return DW_OK;
}

static dw_status read_payload(const dw_recording_file *file, uint64_t offset, uint64_t end,
                              const dw_header *header, dw_message *message, dw_error *error) {
    if (header->size >
        (header->type == DW_MESSAGE_IMAGE ? DW_MAX_IMAGE_PAYLOAD : DW_MAX_CONTROL_PAYLOAD))
        return dw_fail(error, DW_ERROR_DATA, "a message is too long");
    if (offset + header->size > end)
        return DW_END;
    dw_buffer *buffer = dw_pool_take(file->pool, header->size);
    if (!buffer)
        return dw_fail_memory(error);
    uint8_t *payload = dw_buffer_data(buffer);
    dw_status status = read_bytes(file, offset, payload, header->size, error);
    if (status == DW_OK)
        status = dw_header_verify(header, payload, error);
    if (status == DW_OK)
        *message = (dw_message){header->type, header->version1, payload, header->size, buffer};
    else
        dw_buffer_release(buffer);
    return status;
}

dw_status dw_recording_file_read(const dw_recording_file *file, dw_byte_range room,
                                 dw_message *message, dw_error *error) {
    uint8_t bytes[DW_HEADER_SIZE];
    dw_header header;
    *message = (dw_message){0};
    if (room.begin + DW_HEADER_SIZE > room.end)
        return DW_END;
    DW_TRY(read_bytes(file, room.begin, bytes, sizeof bytes, error));
    DW_TRY(dw_header_read_stored(bytes, &header, error));
    return read_payload(file, room.begin + DW_HEADER_SIZE, room.end, &header, message, error);
}

/* ---- Finding messages ---- */

typedef struct scan {
    const dw_recording_file *file;
    bool backwards;
    const uint64_t *recording_id; /* NULL takes any */
    dw_mark *mark;                /* NULL looks for an image */
    dw_image_fields *image;
} scan;

static bool take_fields(const scan *look, uint64_t offset, const dw_message *message) {
    if (look->mark)
        return dw_mark_read(message, offset, look->mark, NULL) == DW_OK &&
               (!look->recording_id || look->mark->recording_id == *look->recording_id);
    bool valid = dw_image_fields_read(message, look->image, NULL) == DW_OK;
    look->image->packet = (dw_packet){0};
    return valid;
}

/* Whether a whole, valid message of the wanted kind starts with the header at `offset`. */
static bool is_wanted(const scan *look, uint64_t offset, const uint8_t bytes[DW_HEADER_SIZE]) {
    dw_header header;
    dw_message message;
    if (bytes[1] != 'W' || dw_header_read_stored(bytes, &header, NULL) != DW_OK ||
        header.type != (look->mark ? DW_MESSAGE_MARK : DW_MESSAGE_IMAGE) ||
        read_payload(look->file, offset + DW_HEADER_SIZE, look->file->size, &header, &message,
                     NULL) != DW_OK)
        return false;
    bool valid = take_fields(look, offset, &message);
    dw_buffer_release(message.buffer);
    return valid;
}

/* Tries the `count` offsets from `offset`, which are at most SCAN_STEP. */
static dw_status scan_step(const scan *look, uint64_t offset, size_t count, uint8_t *bytes,
                           dw_error *error) {
    dw_status status = read_bytes(look->file, offset, bytes, count + DW_HEADER_SIZE - 1, error);
    DW_TRY(status == DW_ERROR_DATA ? DW_END : status);
    for (size_t low = 0, high = count; low < high;) {
        const uint8_t *hit = look->backwards ? memrchr(bytes + low, 'D', high - low)
                                             : memchr(bytes + low, 'D', high - low);
        if (!hit)
            break;
        if (is_wanted(look, offset + (hit - bytes), hit))
            return DW_OK;
        if (look->backwards)
            high = hit - bytes;
        else
            low = hit - bytes + 1;
    }
    return DW_END;
}

/* Finds the first or last message that starts from `low` up to but not at `high`; else DW_END. */
static dw_status scan_range(const scan *look, uint64_t low, uint64_t high, dw_error *error) {
    uint64_t size = look->file->size;
    high = DW_MIN(high, size < DW_HEADER_SIZE ? 0 : size - DW_HEADER_SIZE + 1);
    uint8_t *bytes = malloc(SCAN_STEP + DW_HEADER_SIZE);
    if (!bytes)
        return dw_fail_memory(error);
    dw_status status = DW_END;
    /* It is most often at the very first offset, so steps start small. */
    for (size_t step = DW_HEADER_SIZE; status == DW_END && low < high;) {
        size_t count = DW_MIN(high - low, step);
        status = scan_step(look, look->backwards ? high - count : low, count, bytes, error);
        if (look->backwards)
            high -= count;
        else
            low += count;
        step = DW_MIN(8 * step, SCAN_STEP);
    }
    free(bytes);
    return status;
}

dw_status dw_recording_file_find_mark(const dw_recording_file *file, dw_byte_range range,
                                      dw_scan_order order, const uint64_t *recording_id,
                                      dw_mark *mark, dw_error *error) {
    scan look = {file, order == DW_SCAN_LAST, recording_id, mark};
    return scan_range(&look, range.begin, range.end, error);
}

bool dw_recording_file_find_image(const dw_recording_file *file, dw_byte_range range,
                                  dw_scan_order order, dw_image_fields *image) {
    scan look = {file, order == DW_SCAN_LAST, .image = image};
    return scan_range(&look, range.begin, range.end, NULL) == DW_OK;
}

bool dw_recording_file_held_mark(const dw_recording_file *file, uint64_t offset,
                                 uint64_t recording_id) {
    enum { TYPE_BYTE = 3 };
    uint8_t bytes[DW_HEADER_SIZE + sizeof recording_id];
    return read_bytes(file, offset, bytes, sizeof bytes, NULL) == DW_OK &&
           (bytes[TYPE_BYTE] == DW_MESSAGE_MARK ||
            dw_load64(bytes + DW_HEADER_SIZE) == recording_id);
}

/* ---- Opening ---- */

/* Says why no mark could be found. */
static dw_status explain(const dw_recording_file *file, dw_error *error) {
    dw_message message;
    dw_status status =
        dw_recording_file_read(file, (dw_byte_range){0, file->size}, &message, error);
    dw_buffer_release(message.buffer);
    if (status == DW_ERROR_UNSUPPORTED) {
        dw_error_prefix(error, "%s", file->path);
        return status;
    }
    uint8_t first;
    if (file->size == 0)
        return dw_fail(error, DW_ERROR_DATA, "%s is empty", file->path);
    if (status == DW_END && read_bytes(file, 0, &first, 1, NULL) == DW_OK && first == 'D')
        return dw_fail(error, DW_ERROR_DATA, "%s is cut before its first frame", file->path);
    return dw_fail(error, DW_ERROR_DATA,
                   "%s is not a depthwire recording; name a .dwr file or a folder of frames",
                   file->path);
}

dw_status dw_recording_file_open(dw_recording_file *file, const char *path, dw_error *error) {
    *file = (dw_recording_file){.descriptor = -1};
    if (!(file->path = strdup(path)) || !(file->pool = dw_pool_create()))
        return dw_fail_memory(error);
    struct stat facts;
    /* Without O_NONBLOCK, a named pipe would hang here. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return dw_fail_errno(error, errno, "open", path);
    if (!S_ISREG(facts.st_mode))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "%s is not an ordinary file; save the recording as one first", path);
    file->size = facts.st_size;
    /* A recorder's flock does not meet this kind. A file system without it can still be read. */
    fcntl(file->descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});

    dw_mark first;
    dw_status status = scan_range(&(scan){file, false, NULL, &first}, 0, FIRST_MARK_WITHIN, error);
    return status == DW_END ? explain(file, error) : status;
}

bool dw_recording_is_in_use(const char *path) {
    struct flock lock = {.l_type = F_WRLCK};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool held = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return held;
}

void dw_recording_file_close(dw_recording_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    dw_pool_destroy(file->pool);
    free(file->path);
}

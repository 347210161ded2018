#include "sink/export/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "io/frame_table.h"

/* Where a file that will replace another is written first. */
#define DRAFT_FILE ".depthwire-draft"

dw_status dw_export_path(const dw_export *export, const char *name, char path[PATH_MAX],
                         dw_error *error) {
    bool itself = strcmp(name, ".") == 0;
    if (snprintf(path, PATH_MAX, "%s%s%s", export->path, itself ? "" : "/", itself ? "" : name) >=
        PATH_MAX)
        return dw_fail_errno(error, ENAMETOOLONG, "write", export->path);
    return DW_OK;
}

/* Whatever is in the way by now is not ours. */
static dw_status create(dw_export *export, const char *name, dw_fingerprint content,
                        char path[PATH_MAX], int *descriptor, dw_error *error) {
    DW_TRY(dw_export_path(export, name, path, error));
    *descriptor = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
    if (*descriptor < 0)
        return dw_fail_errno(error, errno, "write", path);
    dw_status status = dw_manifest_add(&export->manifest, name, content, error);
    if (status != DW_OK) {
        close(*descriptor);
        unlink(path);
    }
    return status;
}

/* Writing into blocks that were taken all at once is a fifth quicker on ext4. It may fail. */
static void reserve(int descriptor, uint64_t start, uint64_t size) {
    fallocate(descriptor, FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)size);
}

/* ---- Files that stay open ---- */

/* A failed write leaves its mark on the stream and its reason in errno. */
static dw_status flush_file(const dw_export_file *file, dw_error *error) {
    if (ferror(file->stream) || fflush(file->stream) != 0)
        return dw_fail_errno(error, errno, "write", file->path);
    return DW_OK;
}

static dw_status close_file(dw_export_file *file, dw_error *error) {
    dw_status status = flush_file(file, error);
    if (fclose(file->stream) != 0 && status == DW_OK)
        status = dw_fail_errno(error, errno, "write", file->path);
    file->stream = NULL;
    return status;
}

static dw_export_file *unused_file(dw_export *export) {
    dw_export_file *file = export->files;
    while (file->stream)
        file++;
    return file;
}

dw_status dw_export_open_temporary(dw_export *export, FILE **stream, dw_error *error) {
    dw_export_file *file = unused_file(export);
    *file = (dw_export_file){tmpfile(), NULL, "a temporary file"};
    *stream = file->stream;
    return *stream ? DW_OK : dw_fail_errno(error, errno, "write", file->path);
}

static dw_status open_in_folder(dw_export *export, dw_export_file *file, dw_error *error) {
    int descriptor;
    DW_TRY(create(export, file->name, DW_UNFINISHED, file->path, &descriptor, error));
    if ((file->stream = fdopen(descriptor, "wb")))
        return DW_OK;
    close(descriptor);
    return dw_fail_memory(error);
}

dw_status dw_export_open_file(dw_export *export, const char *name, FILE **stream, dw_error *error) {
    dw_export_file *file = unused_file(export);
    file->name = name;
    if (name) {
        DW_TRY(open_in_folder(export, file, error));
    } else {
        snprintf(file->path, sizeof file->path, "%s", export->output.path);
        DW_TRY(dw_output_begin_stream(&export->output, &file->stream, error));
    }
    *stream = file->stream;
    return DW_OK;
}

dw_status dw_export_open_frame_table(dw_export *export, dw_error *error) {
    DW_TRY(dw_export_open_file(export, DW_FRAME_TABLE_FILE, &export->frame_table, error));
    dw_frame_table_put_header(export->frame_table, dw_description_streams(&export->written));
    return DW_OK;
}

void dw_export_append(dw_export *export, FILE *stream, const void *bytes, dw_fingerprint content) {
    dw_export_file *file = export->files;
    while (file->stream != stream)
        file++;
    if (file->name)
        reserve(fileno(stream), file->appended.size, content.size);
    fwrite(bytes, 1, content.size, stream);
    file->appended = dw_fingerprint_join(file->appended, bytes, content);
}

dw_status dw_export_flush(dw_export *export, dw_error *error) {
    for (unsigned i = 0; i < DW_EXPORT_MAX_FILES && export->files[i].stream; i++)
        DW_TRY(flush_file(&export->files[i], error));
    return DW_OK;
}

static dw_status finish_file(dw_export *export, dw_export_file *file, dw_error *error) {
    DW_TRY(close_file(file, error));
    if (!file->name)
        return DW_OK;
    dw_fingerprint content = file->appended;
    if (!content.size)
        DW_TRY(dw_fingerprint_file(file->path, &content, error));
    return dw_manifest_add(&export->manifest, file->name, content, error);
}

dw_status dw_export_close(dw_export *export, dw_error *error) {
    dw_status status = DW_OK;
    for (unsigned i = 0; i < DW_EXPORT_MAX_FILES && export->files[i].stream; i++) {
        dw_status closed = finish_file(export, &export->files[i], status == DW_OK ? error : NULL);
        status = status == DW_OK ? closed : status;
    }
    return status;
}

/* ---- Whole files ---- */

typedef struct dw_export_content file_content;

/* Returns 0 or an errno value. */
static int write_content(int descriptor, const file_content *content) {
    int code = dw_write_all(descriptor, content->header.text, strlen(content->header.text));
    return code ? code : dw_write_all(descriptor, content->bytes, content->size);
}

/* Leaves no file when it fails. */
static dw_status fill(int descriptor, const char *path, const file_content *content,
                      dw_error *error) {
    int code = write_content(descriptor, content);
    if (close(descriptor) != 0 && code == 0)
        code = errno;
    if (code == 0)
        return DW_OK;
    unlink(path);
    return dw_fail_errno(error, code, "write", path);
}

static dw_status replace_text(dw_export *export, const char *name, const char *text,
                              dw_error *error) {
    char draft[PATH_MAX], path[PATH_MAX];
    size_t size = strlen(text);
    DW_TRY(dw_export_path(export, name, path, error));
    DW_TRY(dw_export_path(export, DRAFT_FILE, draft, error));
    DW_TRY(dw_manifest_add(&export->manifest, name, dw_fingerprint_of(text, size), error));
    int descriptor = open(draft, O_WRONLY | O_CLOEXEC | O_CREAT | O_TRUNC | O_NOFOLLOW, 0666);
    if (descriptor < 0)
        return dw_fail_errno(error, errno, "write", path);
    DW_TRY(fill(descriptor, draft, &(file_content){text, size}, error));
    return rename(draft, path) == 0 ? DW_OK : dw_fail_errno(error, errno, "write", path);
}

dw_status dw_export_save_json(dw_export *export, const char *name, json_t *value, dw_error *error) {
    char *text = value ? json_dumps(value, JSON_INDENT(2)) : NULL;
    dw_status status = text ? replace_text(export, name, text, error) : dw_fail_memory(error);
    free(text);
    json_decref(value);
    return status;
}

void dw_export_add_file(dw_export_job *job, dw_stream stream, const void *bytes, size_t size) {
    file_content *content = &job->contents[stream];
    content->bytes = bytes;
    content->size = size;
    dw_fingerprint header = dw_fingerprint_of(content->header.text, strlen(content->header.text));
    content->fingerprint = dw_fingerprint_join(header, bytes, dw_fingerprint_of(bytes, size));
}

dw_status dw_export_add_image(const dw_export *export, dw_export_job *job, dw_stream stream,
                              dw_image_file_type type, const void *pixels, dw_error *error) {
    if (!pixels)
        return DW_OK;
    const dw_format *format = &export->written.streams[stream].format;
    file_content *content = &job->contents[stream];
    if (type == DW_IMAGE_FILE_FAKENECT) {
        content->header = dw_pnm_header_of(format, true);
        dw_export_add_file(job, stream, pixels, dw_format_size(format));
        return DW_OK;
    }
    if (!content->memory)
        content->memory = open_memstream(&content->encoded, &content->encoded_size);
    if (!content->memory)
        return dw_fail_memory(error);
    rewind(content->memory);
    if (!dw_image_file_put(content->memory, type, format, pixels) || fflush(content->memory) != 0)
        return dw_fail_memory(error);
    dw_export_add_file(job, stream, content->encoded, content->encoded_size);
    return DW_OK;
}

/* Where this fails, as on a file system that has no such files, `save` writes the usual way. */
void dw_export_draft_contents(const dw_export *export, dw_export_job *job) {
    for (dw_stream stream = 0; export->to_folder && stream < DW_STREAM_COUNT; stream++) {
        file_content *content = &job->contents[stream];
        if (!content->bytes)
            continue;
        content->draft = open(export->path, O_WRONLY | O_CLOEXEC | O_TMPFILE, 0666);
        if (content->draft < 0)
            continue;
        reserve(content->draft, 0, content->fingerprint.size);
        content->drafted = write_content(content->draft, content) == 0;
        if (!content->drafted)
            close(content->draft);
    }
}

void dw_export_drop_contents(dw_export_job *job) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        file_content *content = &job->contents[stream];
        if (content->drafted)
            close(content->draft);
        content->drafted = false;
        content->bytes = NULL;
    }
}

static bool link_draft(dw_export *export, const char *name, const file_content *content) {
    char draft[32], path[PATH_MAX];
    snprintf(draft, sizeof draft, "/proc/self/fd/%d", content->draft);
    return dw_export_path(export, name, path, NULL) == DW_OK &&
           dw_manifest_add(&export->manifest, name, content->fingerprint, NULL) == DW_OK &&
           linkat(AT_FDCWD, draft, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static dw_status save(dw_export *export, const char *name, const file_content *content,
                      dw_error *error) {
    if (!export->to_folder) {
        DW_TRY(dw_output_begin(&export->output, error));
        int code = write_content(export->output.descriptor, content);
        return code ? dw_fail_errno(error, code, "write", export->output.path) : DW_OK;
    }
    if (content->drafted && link_draft(export, name, content))
        return DW_OK;
    char path[PATH_MAX];
    int descriptor;
    DW_TRY(create(export, name, content->fingerprint, path, &descriptor, error));
    return fill(descriptor, path, content, error);
}

static void remove_contents(const dw_export *export, const dw_export_job *job, dw_stream end) {
    char path[PATH_MAX];
    for (dw_stream stream = 0; export->to_folder && stream < end; stream++)
        if (job->contents[stream].bytes &&
            dw_export_path(export, job->names[stream], path, NULL) == DW_OK)
            unlink(path);
}

dw_status dw_export_save_contents(dw_export *export, const dw_export_job *job, dw_error *error) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const file_content *content = &job->contents[stream];
        dw_status status =
            content->bytes ? save(export, job->names[stream], content, error) : DW_OK;
        if (status != DW_OK) {
            remove_contents(export, job, stream);
            return status;
        }
    }
    return DW_OK;
}

#include "tools/export/files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "io/camera_file.h"
#include "io/frame_table.h"
#include "io/output_file.h"

static dw_status join(const char *folder, const char *name, char path[PATH_MAX], dw_error *error) {
    bool itself = !name || strcmp(name, ".") == 0;
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, itself ? "" : "/", itself ? "" : name) >=
        PATH_MAX)
        return dw_fail_errno(error, ENAMETOOLONG, "write", folder);
    return DW_OK;
}

/* ---- The folder ---- */

typedef dw_status file_action(const char *path, dw_error *error);

static dw_status for_each_match(const char *folder, const char *pattern, file_action *act,
                                dw_error *error) {
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT ? DW_OK : dw_fail_errno(error, errno, "write into", folder);
    dw_status status = DW_OK;
    for (const struct dirent *entry; status == DW_OK && (entry = readdir(listing));) {
        char path[PATH_MAX];
        if (fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        status = join(folder, entry->d_name, path, error);
        if (status == DW_OK)
            status = act(path, error);
    }
    closedir(listing);
    return status;
}

static dw_status refuse_other_format(const char *path, dw_error *error) {
    return dw_fail(error, DW_ERROR_IO,
                   "%s belongs to another format; give each a folder of its own", path);
}

static bool writes(const export_format *format, const char *name) {
    for (const export_pattern *pattern = format->patterns; pattern && pattern->name; pattern++)
        if (strcmp(pattern->name, name) == 0)
            return true;
    return false;
}

/* A new camera.json would give their images the wrong units. */
static dw_status check_no_other_format(const export_request *request, dw_error *error) {
    for (const export_format *const *other = export_formats; *other; other++) {
        if (!writes(request->format, DW_CAMERA_FILE) || !writes(*other, DW_CAMERA_FILE))
            continue;
        for (const export_pattern *pattern = (*other)->patterns; pattern->name; pattern++)
            if (strcmp(pattern->folder, ".") == 0 && !writes(request->format, pattern->name))
                DW_TRY(for_each_match(request->out, pattern->name, refuse_other_format, error));
    }
    return DW_OK;
}

dw_status export_check_output(const exporter *export, dw_error *error) {
    const export_request *request = &export->request;
    if (!export->to_folder)
        return dw_output_check(request->out, request->source, request->force, error);
    DW_TRY(dw_output_check_distinct(request->out, request->source, error));
    DW_TRY(check_no_other_format(request, error));
    for (const export_pattern *pattern = request->format->patterns; pattern->name; pattern++) {
        char folder[PATH_MAX];
        DW_TRY(join(request->out, pattern->folder, folder, error));
        DW_TRY(dw_output_check_distinct(folder, request->source, error));
        if (!request->force)
            DW_TRY(for_each_match(folder, pattern->name, dw_output_refuse, error));
    }
    return DW_OK;
}

static dw_status make_folders(char *path, dw_error *error) {
    for (char *slash = path; *path && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777); /* if this matters, the last one fails too */
        *slash = '/';
    }
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return dw_fail_errno(error, errno, "create", path);
    return DW_OK;
}

static dw_status remove_file(const char *path, dw_error *error) {
    return unlink(path) == 0 ? DW_OK : dw_fail_errno(error, errno, "replace", path);
}

dw_status export_make_folder(const exporter *export, const char *name, dw_error *error) {
    char folder[PATH_MAX];
    DW_TRY(join(export->request.out, name, folder, error));
    return make_folders(folder, error);
}

dw_status export_prepare_folder(const exporter *export, dw_error *error) {
    const export_request *request = &export->request;
    DW_TRY(export_make_folder(export, ".", error));
    for (const export_pattern *pattern = request->format->patterns; pattern->name; pattern++) {
        char folder[PATH_MAX];
        DW_TRY(join(request->out, pattern->folder, folder, error));
        DW_TRY(for_each_match(folder, pattern->name,
                              request->force ? remove_file : dw_output_refuse, error));
        if (strcmp(pattern->folder, ".") != 0)
            rmdir(folder); /* if it is empty now */
    }
    return DW_OK;
}

/* ---- Files ---- */

static dw_status open_file(const exporter *export, const char *name, export_file *file,
                           dw_error *error) {
    DW_TRY(join(export->request.out, name, file->path, error));
    if (dw_output_is_stdout(file->path)) {
        *file = (export_file){fdopen(dup(STDOUT_FILENO), "wb"), "the standard output"};
    } else {
        file->stream = fopen(file->path, "wbe");
    }
    return file->stream ? DW_OK : dw_fail_errno(error, errno, "write", file->path);
}

/* A failed write leaves its mark on the stream and its reason in errno. */
static dw_status flush_file(const export_file *file, dw_error *error) {
    if (ferror(file->stream) || fflush(file->stream) != 0)
        return dw_fail_errno(error, errno, "write", file->path);
    return DW_OK;
}

static dw_status close_file(export_file *file, dw_error *error) {
    dw_status status = flush_file(file, error);
    if (fclose(file->stream) != 0 && status == DW_OK)
        status = dw_fail_errno(error, errno, "write", file->path);
    file->stream = NULL;
    return status;
}

static export_file *unused_file(exporter *export) {
    export_file *file = export->files;
    while (file->stream)
        file++;
    return file;
}

dw_status export_open_temporary(exporter *export, FILE **stream, dw_error *error) {
    export_file *file = unused_file(export);
    *file = (export_file){tmpfile(), "a temporary file"};
    *stream = file->stream;
    return *stream ? DW_OK : dw_fail_errno(error, errno, "write", file->path);
}

dw_status export_open(exporter *export, const char *name, FILE **stream, dw_error *error) {
    export_file *file = unused_file(export);
    DW_TRY(open_file(export, name, file, error));
    *stream = file->stream;
    return DW_OK;
}

dw_status export_flush(exporter *export, dw_error *error) {
    for (unsigned i = 0; i < EXPORT_MAX_FILES && export->files[i].stream; i++)
        DW_TRY(flush_file(&export->files[i], error));
    return DW_OK;
}

dw_status export_close(exporter *export, dw_error *error) {
    dw_status status = DW_OK;
    for (unsigned i = 0; i < EXPORT_MAX_FILES && export->files[i].stream; i++) {
        dw_status closed = close_file(&export->files[i], status == DW_OK ? error : NULL);
        status = status == DW_OK ? closed : status;
    }
    return status;
}

dw_status export_save(const exporter *export, const char *name, const void *bytes, size_t size,
                      dw_error *error) {
    export_file file;
    DW_TRY(open_file(export, name, &file, error));
    fwrite(bytes, 1, size, file.stream);
    dw_status status = close_file(&file, error);
    if (status != DW_OK && name)
        unlink(file.path);
    return status;
}

dw_status export_save_image(const exporter *export, const export_job *job, dw_stream stream,
                            dw_image_file_type type, const void *pixels, dw_error *error) {
    if (!pixels)
        return DW_OK;
    char path[PATH_MAX];
    DW_TRY(join(export->request.out, job->names[stream], path, error));
    return dw_image_file_write(path, type, &export->written.streams[stream].format, pixels, error);
}

dw_status export_open_frame_table(exporter *export, dw_error *error) {
    DW_TRY(export_open(export, DW_FRAME_TABLE_FILE, &export->frame_table, error));
    dw_frame_table_put_header(export->frame_table);
    return DW_OK;
}

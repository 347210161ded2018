#include "source/tcp/known_servers.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "io/net/config_folder.h"

#define NAME_CAPACITY (DW_HOST_CAPACITY + 16)

static void name_file(const dw_link *server, char name[NAME_CAPACITY]) {
    snprintf(name, NAME_CAPACITY, "servers/%s_%u", server->host, server->port);
    for (; *name; name++)
        *name = (char)tolower((unsigned char)*name);
}

dw_status dw_known_server_find(const dw_link *server, dw_link *known, dw_error *error) {
    char name[NAME_CAPACITY], path[PATH_MAX], line[DW_LINK_CAPACITY];
    *known = (dw_link){0};
    name_file(server, name);
    if (dw_config_path(name, path, NULL) != DW_OK || access(path, F_OK) != 0)
        return DW_OK;
    DW_TRY(dw_config_read_line(name, line, sizeof line, error));
    if (dw_link_parse(line, known, NULL) != DW_OK)
        return dw_fail(error, DW_ERROR_DATA, "%s holds no link; delete it", path);
    return DW_OK;
}

dw_status dw_known_server_remember(const dw_link *link, dw_error *error) {
    char name[NAME_CAPACITY], old[DW_LINK_CAPACITY], line[DW_LINK_CAPACITY];
    name_file(link, name);
    dw_link_format(link, "tcp", line);
    if (dw_config_read_line(name, old, sizeof old, NULL) == DW_OK && strcmp(old, line) == 0)
        return DW_OK;
    size_t length = strlen(line);
    line[length] = '\n';
    return dw_config_write(name, line, length + 1, true, error);
}

dw_status dw_known_server_forget(const dw_link *server, dw_error *error) {
    char name[NAME_CAPACITY], path[PATH_MAX];
    name_file(server, name);
    DW_TRY(dw_config_path(name, path, error));
    if (unlink(path) == 0)
        return DW_OK;
    if (errno != ENOENT)
        return dw_fail_errno(error, errno, "delete", path);
    char address[DW_ADDRESS_CAPACITY];
    dw_address_format(server, address);
    return dw_fail(error, DW_ERROR_NOT_FOUND, "nothing is remembered of %s", address);
}

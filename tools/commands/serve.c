#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "server/server_sink.h"
#include "sink/transfer.h"
#include "source/source.h"
#include "tools/cli/console.h"
#include "tools/cli/file_limit.h"
#include "tools/cli/sink_options.h"
#include "tools/cli/transfer.h"
#include "tools/commands/serve_rig.h"

static dw_server_options settings;
static const char *record_path;
static bool once, or_demo;

static dw_server *server;
static dw_fanout *fanout;

/* A line is dropped if nobody reads the pipe, since waiting would stop the stream. */
static void log_line(void *user, const char *line) {
    (void)user;
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) == 1)
        cli_say("%s", line);
}

static void on_notice(void *user, dw_notice notice, const char *message) {
    log_line(user, message);
    dw_fanout_notify(fanout, notice, message);
}

static void stop_server(void) {
    dw_server_stop(server);
}

static void destroy_server(void) {
    cli_on_interrupt(NULL);
    dw_server_destroy(server);
}

static dw_status open_source(const char *name, dw_source **source, dw_error *error) {
    cli_source.on_notice = on_notice;
    cli_source.complete = once || record_path;
    cli_source_suggest(once ? NULL : "outlast-dump");
    /* A relay has the encoding done upstream. Otherwise it is done for each client's choice. */
    if (!name || !dw_source_name_is_remote(name))
        cli_source.choice = (dw_choice){0};

    if (name && settings.lan)
        DW_TRY(cli_source_allow_lan(name, error));
    dw_status status = cli_source_open(name ? name : "kinect", source, error);
    if (!or_demo || name || (status != DW_ERROR_DEVICE && status != DW_ERROR_UNSUPPORTED))
        return status;
    int cause_length = (int)strcspn(error->message, ";");
    cli_say("%.*s, so the demo scene is served instead; 'depthwire doctor' says what to check",
            cause_length, error->message);
    return cli_source_open("demo", source, error);
}

static void print_links(const dw_server_address *address, const char *source_name) {
    printf("%s\n", address->link);
    if (*address->web_link)
        printf("%s\n", address->web_link);
    fflush(stdout);
    cli_say("serving %s %s", source_name,
            !address->loopback ? "with TLS, to anyone who has a link above"
            : settings.lan     ? "to this machine only, since --listen names it"
                               : "to this machine only; --lan lets others in");
    if (!address->loopback && strstr(address->link, "//127.0.0.1:"))
        cli_say("this machine is on no network yet; once it is, put its address in the links");
    cli_say("to watch, %srun: depthwire view %s",
            *address->web_link ? "open the second link in a browser, or " : "",
            address->secure ? "LINK" : address->link);
}

static dw_pace choose_pace(const char *name) {
    bool endless = cli_source.loop || !name || !dw_source_name_is_path(name);
    bool runs_unwatched = record_path || (cli_source.seconds > 0 && endless);
    if (once)
        return DW_PACE_SLOWEST;
    if (cli_source.rate == DW_RATE_MAX)
        return runs_unwatched ? DW_PACE_QUICKEST_OR_NONE : DW_PACE_QUICKEST;
    return runs_unwatched ? DW_PACE_SOURCE : DW_PACE_WATCHED;
}

static void log_remark(void *user, dw_notice notice, const char *message) {
    (void)notice;
    log_line(user, message);
}

static dw_status open_sinks(dw_transfer *transfer, const char *name, dw_error *error) {
    dw_server_sink_setup setup = {fanout, choose_pace(name), cli_source.rate == DW_RATE_MAX};
    /* A recorder makes the same remarks. */
    dw_sink_options served = {.format = "server", .on_notice = record_path ? NULL : log_remark};
    DW_TRY(dw_sink_open_with(&setup, "", &served, &transfer->sink, error));
    if (!record_path)
        return DW_OK;
    transfer->keeps_pace = !once && !setup.unpaced;
    dw_sink_options options = {.format = "dwr"};
    DW_TRY(cli_sink_open(record_path, options, &transfer->copy, error));
    DW_TRY(dw_sink_work_in_background(transfer->copy, error));
    return dw_sink_attach(transfer->copy, transfer->source, error);
}

static dw_status start_server(const char *name, dw_error *error) {
    const dw_server_address *address = dw_server_address_of(server);
    cli_catch_interrupts();
    cli_on_interrupt(stop_server);
    DW_TRY(dw_server_start(server, error));
    print_links(address, name);
    dw_server_announce(server, name);
    return DW_OK;
}

/* The recording is finished first, since clients may take long over the last frames. */
static dw_status serve(dw_source *source, const char *name, dw_error *error) {
    const dw_description *description = dw_source_describe(source);
    dw_transfer transfer = {.source = source};
    dw_fanout_describe(fanout, description);
    dw_status status = open_sinks(&transfer, name, error);
    if (status == DW_OK)
        status = start_server(*description->name ? description->name : "a camera", error);
    if (status == DW_OK)
        status = dw_transfer_run(&transfer, error);
    dw_sink_close(transfer.sink, NULL);
    if (transfer.copy)
        status = cli_sink_close(transfer.copy, record_path, status, error);
    dw_server_wait(server);
    return status;
}

static dw_status check_options(dw_error *error) {
    const char *for_recording = cli_sink_values.items[0];
    if (for_recording && !record_path)
        return dw_fail(error, DW_ERROR_USAGE, "--%.*s needs --record FILE",
                       (int)strcspn(for_recording, "="), for_recording);
    if (record_path && record_path[0] == '-' && !record_path[1])
        return dw_fail(error, DW_ERROR_USAGE,
                       "the standard output carries the links; give --record a file");
    return DW_OK;
}

/* Encoders come and go with their clients, and take large buffers that they mostly leave untouched.
 * Once one has been freed, glibc would move them to the heap, and keep all their pages. */
static void keep_large_buffers_mapped(void) {
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
#endif
}

static dw_status create_server(dw_error *error) {
    DW_TRY(check_options(error));
    cli_raise_file_limit();
    keep_large_buffers_mapped();
    cli_default_rate(DW_RATE_RECORDED);
    settings.on_log = log_line;
    return dw_server_create(&settings, &server, error);
}

static dw_status run(char **operands, dw_error *error) {
    DW_TRY(create_server(error));
    dw_fanout_options camera = {cli_source.choice, .complete = once, .threads = cli_source.threads,
                                .title = cli_source_title(operands[0])};
    dw_source *source = NULL;
    dw_status status = dw_server_add_camera(server, "", &camera, &fanout, error);
    if (status == DW_OK)
        status = open_source(operands[0], &source, error);
    if (status == DW_OK)
        status = serve(source, operands[0], error);
    dw_source_close(source);
    destroy_server();
    return status;
}

static dw_status run_rig(char **operands, dw_error *error) {
    DW_TRY(create_server(error));
    served_rig *rig;
    served_rig_setup setup = {server, record_path, once, log_line};
    dw_status status = served_rig_open(operands[0], &setup, &rig, error);
    if (status == DW_OK)
        status = start_server("a rig", error);
    status = served_rig_finish(rig, status == DW_OK ? served_rig_run(rig, error) : status, error);
    dw_server_wait(server);
    destroy_server();
    return status;
}

static const dw_named_option options[] = {
    {"once", NULL, "wait for a client, skip no frame, and exit when all is sent",
     DW_OPTION_VARIABLE(once)},
    {"record", "FILE.dwr", "record the source as well; with --split, to a folder",
     DW_OPTION_VARIABLE(record_path)},
    {"or-demo", NULL, "with no SOURCE and no Kinect, serve the demo scene",
     DW_OPTION_VARIABLE(or_demo)},
    {0},
};

const cli_command cli_command_serve = {
    .name = "serve",
    .operands = "[SOURCE]",
    .summary = "share a Kinect, or any other source, with clients",
    .details =
        "SOURCE is kinect unless you name another; tcp://HOST makes a relay. The first line\n"
        "printed is the link for clients. A profile, filter or codec given here is what viewers\n"
        "get unless they name their own; recorders and libraries still get exact frames. By\n"
        "default it listens on 127.0.0.1:7440 and takes at most 256 clients.",
    .max_operands = 1,
    .options = options,
    .library_options = dw_server_option_table,
    .library_fields = &settings,
    .sink = CLI_SINK_RECORDING,
    .reads_source = true,
    .run = run,
    .run_rig = run_rig,
};

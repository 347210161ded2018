#include "tools/doctor/checks.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "source/kinect/kinect.h"

void doctor_find(doctor *self, doctor_verdict verdict, const char *format, ...) {
    static const char *const VERDICTS[] = {"ok", "note", "PROBLEM"};
    self->problems += verdict == DOCTOR_PROBLEM;
    fprintf(self->report, "%-8s", VERDICTS[verdict]);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(self->report, format, arguments);
    va_end(arguments);
    fputc('\n', self->report);
}

void doctor_advise(doctor *self, const char *advice) {
    fprintf(self->report, "          %s\n", advice);
}

void doctor_check_build(doctor *self) {
    dw_error failure;
    if (dw_kinect_check_library(&failure) == DW_OK)
        doctor_find(self, DOCTOR_OK, "this build can capture from a Kinect, through libfreenect");
    else
        doctor_find(self, self->realsenses ? DOCTOR_NOTE : DOCTOR_PROBLEM, "%s", failure.message);
}

/* Returns 0 or an errno value. The socket never listens. */
static int try_bind(uint16_t port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_ANY)}};
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), reuse = 1;
    if (probe < 0)
        return errno;
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
    int code = bind(probe, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
    close(probe);
    return code;
}

void doctor_check_port(doctor *self, uint16_t port) {
    int code = try_bind(port);
    if (code == 0) {
        doctor_find(self, DOCTOR_OK, "port %u is free", port);
    } else if (code == EADDRINUSE) {
        doctor_find(self, DOCTOR_NOTE, "port %u is in use, perhaps by a depthwire server", port);
        doctor_advise(self,
                      "To run another, give it a port: depthwire serve --listen 127.0.0.1:PORT");
    } else {
        doctor_find(self, DOCTOR_PROBLEM, "port %u cannot be used: %s", port, strerror(code));
        doctor_advise(self, "Serve on a port from 1024 up, with --listen.");
    }
}

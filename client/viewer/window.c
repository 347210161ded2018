#include "client/viewer/window.h"

#include <GLES3/gl3.h>
#include <errno.h>
#include <stdatomic.h>

#include "client/viewer/events.h"
#include "client/viewer/feeds.h"
#include "client/viewer/gpu.h"
#include "client/viewer/labels.h"
#include "client/viewer/scene/input.h"
#include "common/base/error.h"
#include "io/image_file.h"

static SDL_Window *window;
static dw_viewer viewer;
static atomic_bool news_waiting;

/* ---- The scene's shell ---- */

/* Into the current folder, never over another file. */
static void save(const char *stem, const char *extension, const void *bytes, size_t size) {
    char name[128];
    snprintf(name, sizeof name, "%s.%s", stem, extension);
    FILE *file;
    for (unsigned copy = 2; !(file = fopen(name, "wbx")) && errno == EEXIST; copy++)
        snprintf(name, sizeof name, "%s-%u.%s", stem, copy, extension);
    bool written = file && fwrite(bytes, 1, size, file) == size;
    if (file && fclose(file) == 0 && written) {
        dw_viewer_say(&viewer, "Saved %s", name);
        return;
    }
    dw_viewer_say(&viewer, "Cannot save %s: %s", name, strerror(errno));
    if (file)
        remove(name);
}

void dw_shell_save_ply(const char *stem, const void *bytes, size_t size) {
    save(stem, "ply", bytes, size);
}

void dw_shell_save_png(const char *stem) {
    int width, height;
    SDL_GL_GetDrawableSize(window, &width, &height);
    dw_format format = {DW_PIXEL_RGB, width, height};
    uint8_t *rgb = dw_gpu_read_window(width, height), *bytes = NULL;
    size_t size;
    dw_error error = {.message = "out of memory"};
    if (rgb &&
        dw_image_file_encode(DW_IMAGE_FILE_PNG, &format, rgb, &bytes, &size, &error) == DW_OK)
        save(stem, "png", bytes, size);
    else
        dw_viewer_say(&viewer, "Cannot save a PNG: %s", error.message);
    free(bytes);
    free(rgb);
}

/* ---- The window ---- */

static dw_status start_sdl(dw_error *error) {
    SDL_SetHint(SDL_HINT_TOUCH_MOUSE_EVENTS, "0");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    /* Asked where there is no sign of it, Wayland's library prints an error of its own. */
    if (!SDL_getenv("XDG_RUNTIME_DIR") && !SDL_getenv("WAYLAND_DISPLAY") &&
        !SDL_getenv("WAYLAND_SOCKET"))
        SDL_SetHint("SDL_VIDEODRIVER", "x11,kmsdrm");
    /* With no display, SDL would fall back on a window that nobody can see. */
    if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
        (!SDL_getenv("SDL_VIDEODRIVER") && strcmp(SDL_GetCurrentVideoDriver(), "offscreen") == 0))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "there is no display for a window; run 'depthwire serve' here and open its "
                       "link in a browser");
    return DW_OK;
}

static dw_status open_window(const dw_window_options *options, dw_error *error) {
    DW_TRY(start_sdl(error));
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_ES);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 0);
    SDL_GL_SetAttribute(SDL_GL_RED_SIZE, 8);
    SDL_GL_SetAttribute(SDL_GL_GREEN_SIZE, 8);
    SDL_GL_SetAttribute(SDL_GL_BLUE_SIZE, 8);
    SDL_GL_SetAttribute(SDL_GL_DEPTH_SIZE, 24);
    Uint32 flags = SDL_WINDOW_OPENGL | SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI |
                   (options->fullscreen ? SDL_WINDOW_FULLSCREEN_DESKTOP : 0);
    window = SDL_CreateWindow("depthwire", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                              options->width, options->height, flags);
    if (!window || !SDL_GL_CreateContext(window))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "cannot open a window with OpenGL ES 3 (%s); install a graphics driver, "
                       "such as libgl1-mesa-dri",
                       SDL_GetError());
    SDL_SetWindowMinimumSize(window, DW_WINDOW_LEAST_SIDE, DW_WINDOW_LEAST_SIDE);
    SDL_GL_SetSwapInterval(1);
    dw_gpu_init();
    return dw_labels_open(error);
}

/* A console needs its keyboard and screen back. On X11 the process's end closes the window: SDL
 * wakes itself through a second connection, and dies if that call finds the window gone. */
static void stop_sdl(void) {
    const char *driver = SDL_GetCurrentVideoDriver();
    if (!driver || strcmp(driver, "x11") != 0)
        SDL_Quit();
}

/* Returns when to draw next, as dw_viewer_draw does. */
static int draw(void) {
    int width, height, pixels_across, pixels_down;
    SDL_GetWindowSize(window, &width, &height);
    SDL_GL_GetDrawableSize(window, &pixels_across, &pixels_down);
    float density = (float)pixels_across / (float)width;
    glViewport(0, 0, pixels_across, pixels_down);
    dw_labels_set_density(density);
    int wait_ms = dw_viewer_draw(&viewer, (float)width, (float)height, density);
    dw_labels_draw(&viewer.sketch, pixels_across, pixels_down);
    SDL_GL_SwapWindow(window);
    /* Even the same title would wake the window manager. */
    if (strcmp(SDL_GetWindowTitle(window), viewer.title) != 0)
        SDL_SetWindowTitle(window, viewer.title);
    return wait_ms;
}

/* ---- Events ---- */

static void wake(void) {
    if (!atomic_exchange(&news_waiting, true))
        SDL_PushEvent(&(SDL_Event){.type = SDL_USEREVENT});
}

/* False if the user is done. */
static bool handle(const SDL_Event *event) {
    if (dw_events_pass(&viewer, event))
        return true;
    SDL_Keycode key = event->type == SDL_KEYDOWN ? event->key.keysym.sym : SDLK_UNKNOWN;
    bool fullscreen = SDL_GetWindowFlags(window) & SDL_WINDOW_FULLSCREEN;
    if (key == SDLK_F11 || (key == SDLK_ESCAPE && fullscreen))
        SDL_SetWindowFullscreen(window, fullscreen ? 0 : SDL_WINDOW_FULLSCREEN_DESKTOP);
    return event->type != SDL_QUIT && key != SDLK_q;
}

static bool wait_for_events(int wait_ms) {
    SDL_Event event;
    for (int got = SDL_WaitEventTimeout(&event, wait_ms); got; got = SDL_PollEvent(&event)) {
        if (!handle(&event))
            return false;
    }
    return true;
}

static dw_status watch(const dw_window_options *options, dw_error *error) {
    int wait_ms;
    do {
        if (atomic_exchange(&news_waiting, false))
            dw_feeds_deliver();
        wait_ms = SDL_GetWindowFlags(window) & SDL_WINDOW_MINIMIZED ? -1 : draw();
        DW_TRY(dw_gpu_check(error));
    } while (!(options->closes_at_end && dw_feeds_have_ended()) && wait_for_events(wait_ms));
    return dw_feeds_outcome(error);
}

dw_status dw_window_run(const dw_window_options *options, dw_error *error) {
    dw_viewer_init(&viewer);
    viewer.display = options->display;
    viewer.surface = options->surface;
    viewer.controls_hidden = viewer.bare = options->controls_hidden;
    viewer.shell_keys = &(dw_binding){"F11, q", "Full screen, quit"};

    SDL_Init(SDL_INIT_EVENTS);
    dw_status status = dw_feeds_start(options, &viewer, wake, error);
    if (status == DW_OK)
        status = open_window(options, error);
    if (status == DW_OK)
        status = watch(options, error);
    dw_feeds_stop();
    dw_viewer_destroy(&viewer);
    stop_sdl();
    return status;
}

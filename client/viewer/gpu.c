#include "client/viewer/gpu.h"

#include <GLES3/gl3.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"

static const struct {
    const char *sampler;
    GLint stored;
    GLenum format, type;
} TEXTURES[DW_TEXTURE_COUNT] = {
    [DW_TEXTURE_DEPTH] = {"depth_image", GL_R16UI, GL_RED_INTEGER, GL_UNSIGNED_SHORT},
    [DW_TEXTURE_COLOR] = {"color_image", GL_RGB8, GL_RGB, GL_UNSIGNED_BYTE},
    [DW_TEXTURE_GRAY] = {"gray_image", GL_R8, GL_RED, GL_UNSIGNED_BYTE},
    [DW_TEXTURE_RAYS] = {"ray_image", GL_R32F, GL_RED, GL_FLOAT},
};

static GLuint textures[DW_MAX_CAMERAS][DW_TEXTURE_COUNT];
static unsigned selected;
static dw_error failure;

unsigned dw_gpu_texture(bool smooth) {
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, smooth ? GL_LINEAR : GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, smooth ? GL_LINEAR : GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    return texture;
}

void dw_gpu_select(unsigned camera) {
    selected = camera;
    for (int unit = 0; unit < DW_TEXTURE_COUNT; unit++) {
        glActiveTexture(GL_TEXTURE0 + unit);
        if (textures[camera][unit])
            glBindTexture(GL_TEXTURE_2D, textures[camera][unit]);
        else
            textures[camera][unit] = dw_gpu_texture(TEXTURES[unit].type == GL_UNSIGNED_BYTE);
    }
}

void dw_gpu_init(void) {
    dw_gpu_select(0);
    GLuint uniforms;
    glGenBuffers(1, &uniforms);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, uniforms);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
}

static void attach(GLuint program, GLenum kind, const char *prelude, const char *source) {
    GLuint shader = glCreateShader(kind);
    glShaderSource(shader, 2, (const char *[]){prelude, source}, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    GLint compiled;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (!compiled)
        glGetShaderInfoLog(shader, sizeof failure.message, NULL, failure.message);
    glDeleteShader(shader);
}

unsigned dw_gpu_program(const char *prelude, const char *vertex, const char *fragment) {
    GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, prelude, vertex);
    attach(program, GL_FRAGMENT_SHADER, prelude, fragment);
    glLinkProgram(program);
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        failure.status = DW_ERROR_UNSUPPORTED;
        if (!failure.message[0])
            glGetProgramInfoLog(program, sizeof failure.message, NULL, failure.message);
    }
    glUseProgram(program);
    for (int unit = 0; unit < DW_TEXTURE_COUNT; unit++)
        glUniform1i(glGetUniformLocation(program, TEXTURES[unit].sampler), unit);
    glUniform1i(glGetUniformLocation(program, "spare_image"), DW_GPU_SPARE_UNIT);
    return program;
}

dw_status dw_gpu_check(dw_error *error) {
    if (failure.status == DW_OK)
        return DW_OK;
    return dw_fail(error, failure.status, "the graphics driver refused a shader: %.*s",
                   (int)strcspn(failure.message, "\n"), failure.message);
}

void dw_gpu_upload(dw_texture texture, unsigned width, unsigned height, const void *pixels) {
    glActiveTexture(GL_TEXTURE0 + texture);
    glTexImage2D(GL_TEXTURE_2D, 0, TEXTURES[texture].stored, (GLsizei)width, (GLsizei)height, 0,
                 TEXTURES[texture].format, TEXTURES[texture].type, pixels);
}

void dw_gpu_download_color(unsigned width, unsigned height, uint8_t *rgba) {
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
                           textures[selected][DW_TEXTURE_COLOR], 0);
    glReadPixels(0, 0, (GLsizei)width, (GLsizei)height, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
    glDeleteFramebuffers(1, &framebuffer);
}

uint8_t *dw_gpu_read_window(unsigned width, unsigned height) {
    size_t count = (size_t)width * height;
    uint8_t *rgb = malloc(count * (3 + 4));
    if (!rgb)
        return NULL;
    uint8_t *rgba = rgb + 3 * count;
    glReadPixels(0, 0, (GLsizei)width, (GLsizei)height, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++)
            memcpy(rgb + 3 * (y * width + x), rgba + 4 * ((height - 1 - y) * width + x), 3);
    }
    return rgb;
}

void dw_gpu_clear(float red, float green, float blue) {
    glClearColor(red, green, blue, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
}

void dw_gpu_draw(unsigned program, dw_gpu_mode mode, unsigned vertices, const void *uniforms,
                 size_t size) {
    glUseProgram(program);
    glEnable(mode == DW_GPU_OVERLAY ? GL_BLEND : GL_DEPTH_TEST);
    glDisable(mode == DW_GPU_OVERLAY ? GL_DEPTH_TEST : GL_BLEND);
    glBufferData(GL_UNIFORM_BUFFER, (GLsizeiptr)size, uniforms, GL_STREAM_DRAW);
    glDrawArrays(mode == DW_GPU_POINTS ? GL_POINTS : GL_TRIANGLES, 0, (GLsizei)vertices);
}

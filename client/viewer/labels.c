#include "client/viewer/labels.h"

#include <GLES3/gl3.h>
#include <SDL_ttf.h>
#include <fontconfig/fontconfig.h>
#include <math.h>

#include "client/viewer/gpu.h"
#include "common/base/error.h"

#define MAX_FONTS 16

#define PRELUDE                                                                                    \
    "#version 300 es\n"                                                                            \
    "precision highp float;\n"                                                                     \
    "layout(std140) uniform Label { vec4 box, color; };\n"
#define VERTEX                                                                                     \
    "out vec2 place;\n"                                                                            \
    "void main() {\n"                                                                              \
    "    place = vec2(0x32 >> gl_VertexID & 1, 0x2c >> gl_VertexID & 1);\n"                        \
    "    gl_Position = vec4((box.xy + place * box.zw) * vec2(2, -2) + vec2(-1, 1), 0, 1);\n"       \
    "}\n"
#define FRAGMENT                                                                                   \
    "uniform sampler2D spare_image;\n"                                                             \
    "in vec2 place;\n"                                                                             \
    "out vec4 result;\n"                                                                           \
    "void main() { result = color * texture(spare_image, place).a; }\n"

/* The glyphs of the label that last had this place in the list. */
typedef struct label_texture {
    char text[sizeof((dw_label *)0)->text];
    const TTF_Font *font;
    GLuint texture;
    int width, height;
} label_texture;

static char *font_paths[2]; /* regular and bold */
static struct {
    TTF_Font *font;
    int pixels;
    bool bold;
} fonts[MAX_FONTS];
static label_texture letterings[DW_MAX_LABELS];
static float pixels_per_unit = 1;
static unsigned program;

/* The caller frees the path. */
static char *find_font(const char *name) {
    FcPattern *wanted = FcNameParse((const FcChar8 *)name);
    if (!wanted)
        return NULL;
    FcConfigSubstitute(NULL, wanted, FcMatchPattern);
    FcDefaultSubstitute(wanted);
    FcResult result;
    FcPattern *found = FcFontMatch(NULL, wanted, &result);
    FcPatternDestroy(wanted);
    if (!found)
        return NULL;
    char *path = (char *)FcPatternFormat(found, (const FcChar8 *)"%{file}");
    FcPatternDestroy(found);
    return path;
}

static void close_fonts(void) {
    for (size_t i = 0; i < MAX_FONTS && fonts[i].font; i++)
        TTF_CloseFont(fonts[i].font);
    memset(fonts, 0, sizeof fonts);
    for (size_t i = 0; i < DW_MAX_LABELS; i++)
        letterings[i].font = NULL;
}

/* NULL if it cannot be opened. */
static TTF_Font *font_of(float size, bool bold) {
    int pixels = (int)lroundf(size * pixels_per_unit);
    for (size_t i = 0; i < MAX_FONTS; i++) {
        if (!fonts[i].font) {
            fonts[i].font = TTF_OpenFont(font_paths[bold], pixels);
            fonts[i].pixels = pixels;
            fonts[i].bold = bold;
            if (fonts[i].font)
                TTF_SetFontHinting(fonts[i].font, TTF_HINTING_LIGHT_SUBPIXEL);
        }
        if (fonts[i].pixels == pixels && fonts[i].bold == bold)
            return fonts[i].font;
    }
    return NULL;
}

dw_status dw_labels_open(dw_error *error) {
    font_paths[false] = find_font("sans-serif");
    font_paths[true] = find_font("sans-serif:bold");
    FcFini();
    if (TTF_Init() != 0 || !font_paths[false] || !font_paths[true] ||
        !font_of(DW_STYLE_TEXT.size, false))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "cannot open a sans-serif font; install one, such as fonts-dejavu-core");
    program = dw_gpu_program(PRELUDE, VERTEX, FRAGMENT);
    return DW_OK;
}

void dw_labels_set_density(float density) {
    if (density != pixels_per_unit)
        close_fonts();
    pixels_per_unit = density;
}

float dw_shell_text_width(const char *text, float size, bool bold) {
    TTF_Font *font = font_of(size, bold);
    int width = 0;
    if (font)
        TTF_SizeUTF8(font, text, &width, NULL);
    return (float)width / pixels_per_unit;
}

/* Binds the label's texture, and redraws it if the text has changed. */
static void letter(label_texture *glyphs, const dw_label *label) {
    if (glyphs->texture)
        glBindTexture(GL_TEXTURE_2D, glyphs->texture);
    else
        glyphs->texture = dw_gpu_texture(false);
    TTF_Font *font = font_of(label->style.size, label->style.bold);
    if (font == glyphs->font && strcmp(label->text, glyphs->text) == 0)
        return;

    *glyphs = (label_texture){.font = font, .texture = glyphs->texture};
    memcpy(glyphs->text, label->text, sizeof glyphs->text);
    SDL_Color white = {255, 255, 255, 255};
    SDL_Surface *drawn = font ? TTF_RenderUTF8_Blended(font, label->text, white) : NULL;
    if (!drawn)
        return;
    glyphs->width = drawn->w;
    glyphs->height = drawn->h;
    glPixelStorei(GL_UNPACK_ROW_LENGTH, drawn->pitch / 4);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, drawn->w, drawn->h, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 drawn->pixels);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
    SDL_FreeSurface(drawn);
}

void dw_labels_draw(const dw_sketch *sketch, int width, int height) {
    glActiveTexture(GL_TEXTURE0 + DW_GPU_SPARE_UNIT);
    for (unsigned i = 0; i < sketch->label_count; i++) {
        const dw_label *label = &sketch->labels[i];
        label_texture *glyphs = &letterings[i];
        letter(glyphs, label);
        /* On whole pixels, to stay sharp. */
        float x = roundf((label->box.x + label->inset) * pixels_per_unit);
        float y =
            roundf(dw_rect_centre(label->box).y * pixels_per_unit - (float)glyphs->height / 2);
        dw_shape quad = dw_shape_of((dw_rect){x / (float)width, y / (float)height,
                                              (float)glyphs->width / (float)width,
                                              (float)glyphs->height / (float)height},
                                    0, label->style.color);
        dw_gpu_draw(program, DW_GPU_OVERLAY, 6, &quad, sizeof quad);
    }
}

/* The input is the names of a folder's images, one on each line. Those with a 'd' hold depth. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "io/image_file.h"
#include "tests/fuzz/fuzz.h"

#define MAX_NAMES 12

void make_seeds(void) {
    seed_text("d1.png\nd2.png\nd10.png\n");
    seed_text("depth/7.png\ndepth/8.png\nrgb/7.png\nrgb/9.png\nconfidence/7.png\nir/7.png\n");
    seed_text("0.depth.png\n1.depth.png\n0.color.png\n1.color.png\nplot.png\n1.mp4\n");
    seed_text("a/depth/1305031229.50.png\na/depth/1305031229.53.png\na/rgb/1305031229.51.png\n");
    seed_text("d-1.5-4294967000.pgm\nr-1.6-800000.ppm\nd-1.7-1200000.pgm\n");
    seed_text("depth/0000001-000000000000.png\ndepth/0000002-000000033516.png\nraw_depth/1.png\n");
}

static void add_image(const char *folder, char *name) {
    static const uint16_t pixels[6] = {900, 901, 0, 903};
    char path[256];
    if (strstr(name, "..") || snprintf(path, sizeof path, "%s/%s", folder, name) >= 256)
        return;
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    dw_format format = {strchr(name, 'd') ? DW_PIXEL_METRIC : DW_PIXEL_RGB, 2, 2};
    dw_image_file_write(path, DW_IMAGE_FILE_PNM, &format, pixels, NULL);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char folder[] = "/tmp/depthwire-fuzz-XXXXXX";
    char *names = strndup((const char *)data, size), *rest = names;
    require(mkdtemp(folder));
    for (int i = 0; i < MAX_NAMES && rest; i++)
        add_image(folder, strsep(&rest, "\n"));
    dw_source *source;
    if (dw_source_open(folder, &(dw_source_options){.threads = 1}, &source, NULL) == DW_OK) {
        read_and_seek(source, MAX_NAMES, data, size);
        dw_source_close(source);
    }
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(names);
    return 0;
}

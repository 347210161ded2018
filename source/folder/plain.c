#include "source/folder/plain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "io/frame_table.h"
#include "io/image_file.h"
#include "source/folder/names.h"

#define UNLABELLED DW_STREAM_COUNT

typedef struct candidate {
    const char *name;
    char *pattern, *key; /* one allocation */
    dw_stream label;
    dw_stream use;
} candidate;

/* Candidates whose names follow one pattern. */
typedef struct family {
    candidate *first;
    size_t count;
    dw_pixel pixel; /* DW_PIXEL_NONE where it cannot be read */
    bool asked_for; /* by the option `series` */
    bool plain;     /* it is in depth/, say, and not in depth_filtered/ */
} family;

typedef struct survey {
    const char *folder, *series;
    dw_series found;
    candidate *candidates; /* by pattern, then by key */
    family *families;
    size_t family_count;
    bool names_color;  /* some image is labelled as colour */
    candidate *chosen; /* stream after stream, each by key */
    size_t chosen_count, depth_count;
    char unreadable[PATH_MAX], video[PATH_MAX]; /* the first such files, if there are any */
} survey;

/* ---- Finding the images ---- */

/* An export's other streams are listed by its frames.csv. */
static bool is_left_to_table(const dw_directory *directory, const char *name) {
    for (dw_stream stream = DW_COLOR + 1; stream < DW_STREAM_COUNT; stream++) {
        const char *word = strstr(name, dw_stream_name(stream));
        if (word && word > name && word[-1] == '.')
            return dw_directory_find(directory, DW_FRAME_TABLE_FILE);
    }
    return false;
}

static dw_status add_images(survey *self, const dw_directory *directory, const char *subfolder,
                            dw_error *error) {
    for (int i = 0; i < directory->count; i++) {
        const char *name = directory->entries[i]->d_name;
        char path[PATH_MAX];
        if (directory->entries[i]->d_type == DT_DIR || is_left_to_table(directory, name))
            continue;
        if (subfolder) {
            DW_TRY(dw_path_join(path, subfolder, name, error));
            name = path;
        }
        if (dw_name_is_image(name))
            DW_TRY(dw_series_add(&self->found, name, strlen(name), 0, 0, error));
        else if (!self->unreadable[0] && dw_name_is_unreadable_depth(name))
            snprintf(self->unreadable, sizeof self->unreadable, "%s", name);
        else if (!self->video[0] && dw_name_is_video(name))
            snprintf(self->video, sizeof self->video, "%s", name);
    }
    return DW_OK;
}

static dw_status add_subfolder(survey *self, const char *name, dw_error *error) {
    char path[PATH_MAX];
    struct stat facts;
    if (dw_name_label(name) == UNLABELLED && !dw_name_matches("@(image*|gr[ae]y)", name))
        return DW_OK;
    DW_TRY(dw_path_join(path, self->folder, name, error));
    if (stat(path, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return DW_OK;
    dw_directory subfolder;
    dw_status status = dw_directory_open(&subfolder, path, error);
    if (status == DW_OK)
        status = add_images(self, &subfolder, name, error);
    dw_directory_close(&subfolder);
    return status;
}

static int by_key(const void *left, const void *right) {
    return dw_name_compare(((const candidate *)left)->key, ((const candidate *)right)->key);
}

static int by_pattern(const void *left, const void *right) {
    int order = strcmp(((const candidate *)left)->pattern, ((const candidate *)right)->pattern);
    return order ? order : by_key(left, right);
}

static dw_pixel pixel_of(const survey *self, const candidate *file) {
    char path[PATH_MAX];
    if (file->label == DW_COLOR || dw_name_is_picture(file->name))
        return DW_PIXEL_RGB;
    return dw_path_join(path, self->folder, file->name, NULL) == DW_OK
               ? dw_image_file_format(path).pixel
               : DW_PIXEL_NONE;
}

static dw_status study_names(survey *self, dw_error *error) {
    size_t count = self->found.count;
    self->candidates = calloc(count + 1, sizeof *self->candidates);
    self->families = calloc(count + 1, sizeof *self->families);
    self->chosen = calloc(count + 1, sizeof *self->chosen);
    if (!self->candidates || !self->families || !self->chosen)
        return dw_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        const char *name = self->found.entries[i].name;
        char *pattern = malloc(2 * strlen(name));
        if (!pattern)
            return dw_fail_memory(error);
        self->candidates[i] = (candidate){name, pattern, pattern + strlen(name),
                                          dw_name_label(name), .use = UNLABELLED};
        self->names_color |= self->candidates[i].label == DW_COLOR;
        dw_name_pattern(name, pattern);
        dw_name_key(name, self->candidates[i].key);
    }
    qsort(self->candidates, count, sizeof(candidate), by_pattern);
    return DW_OK;
}

static void find_families(survey *self) {
    self->family_count = 0;
    for (size_t start = 0, end = 0; start < self->found.count; start = end) {
        candidate *first = &self->candidates[start];
        while (++end < self->found.count &&
               strcmp(self->candidates[end].pattern, first->pattern) == 0)
            continue;
        dw_pixel pixel = pixel_of(self, first);
        /* One bad file at the start must not turn a whole series into strays. */
        if (end - start > 1 && pixel != DW_PIXEL_METRIC)
            pixel = pixel_of(self, &self->candidates[end - 1]);
        self->families[self->family_count++] = (family){
            first, end - start, pixel, self->series && strcasestr(first->name, self->series),
            dw_name_matches("@(depth?(s)|rgb|colo?(u)r|image?(s))/*", first->name)};
    }
}

/* ---- Choosing a series for each stream ---- */

/* How strong a family's claim to be a stream is; 0 for none. */
typedef size_t claim(const survey *self, const family *group);

/* Length counts most, then a label, then a plain name. The lowest bit is left for the caller. */
static size_t weight(const family *group) {
    size_t by_length = group->first->label == UNLABELLED ? 2 * group->count : 4 * group->count + 1;
    return (group->asked_for ? SIZE_MAX / 2 : 0) + 4 * by_length + 2 * (size_t)group->plain;
}

static size_t claims_depth(const survey *self, const family *group) {
    (void)self;
    dw_stream label = group->first->label;
    bool other_kind = label == DW_INFRARED || label == DW_CONFIDENCE;
    return group->pixel == DW_PIXEL_METRIC && !other_kind ? weight(group) : 0;
}

/* With no real depth about, this is taken for it, so that reading it says what is wrong. */
static size_t passes_for_depth(const survey *self, const family *group) {
    const candidate *file = group->first;
    bool unlabelled = file->label == UNLABELLED && !dw_name_is_picture(file->name) &&
                      (group->count > 1 || !self->names_color);
    return file->label == DW_DEPTH || unlabelled ? weight(group) : 0;
}

static const candidate *depth_of(const survey *self, const candidate *file) {
    return bsearch(file, self->chosen, self->depth_count, sizeof *file, by_key);
}

/* A grey camera's images stand for colour, but masks and labels are grey too. */
static bool is_picture(const family *group) {
    const char *name = group->first->name;
    return group->pixel == DW_PIXEL_RGB ||
           (group->pixel == DW_PIXEL_GRAY && !strcasestr(name, "mask") &&
            !strcasestr(name, "label") && !strcasestr(name, "seg"));
}

static size_t claims_color(const survey *self, const family *group) {
    const candidate *file = group->first;
    if ((file->label != DW_COLOR && file->label != UNLABELLED) || file->use == DW_DEPTH ||
        !is_picture(group))
        return 0;
    if (file->label == DW_COLOR && (group->count > 1 || self->depth_count == 0))
        return weight(group);
    /* Anything less plain has to go with the depth. */
    bool partnered = dw_name_time_ns(file->key) >= 0 || depth_of(self, file);
    bool enough = file->label == DW_COLOR || 2 * group->count >= self->depth_count;
    return partnered && enough ? weight(group) + (group->pixel == DW_PIXEL_RGB) : 0;
}

static size_t claims_beside_depth(const survey *self, const family *group, dw_stream stream) {
    bool fits = group->first->label == stream && group->pixel == DW_PIXEL_GRAY;
    return fits && depth_of(self, group->first) ? weight(group) : 0;
}

static size_t claims_infrared(const survey *self, const family *group) {
    return claims_beside_depth(self, group, DW_INFRARED);
}

static size_t claims_confidence(const survey *self, const family *group) {
    return claims_beside_depth(self, group, DW_CONFIDENCE);
}

static const family *strongest(const survey *self, claim *claims) {
    const family *best = NULL;
    size_t best_claim = 0;
    for (size_t i = 0; i < self->family_count; i++) {
        size_t strength = claims(self, &self->families[i]);
        best = strength > best_claim ? &self->families[i] : best;
        best_claim = DW_MAX(strength, best_claim);
    }
    return best;
}

static dw_status use_family(survey *self, const family *group, dw_stream stream, dw_error *error) {
    for (candidate *file = group->first; file < group->first + group->count; file++) {
        if (file > group->first && by_key(file, file - 1) == 0)
            return dw_fail(error, DW_ERROR_DATA, "%s: %s and %s are the same frame; remove one",
                           self->folder, file[-1].name, file->name);
        if (stream > DW_COLOR && !depth_of(self, file))
            continue;
        file->use = stream;
        self->chosen[self->chosen_count++] = *file;
    }
    return DW_OK;
}

static int by_key_then_name(const void *left, const void *right) {
    int order = by_key(left, right);
    return order ? order
                 : strcmp(((const candidate *)left)->name, ((const candidate *)right)->name);
}

/* Whether nothing but a little length speaks for `best`. */
static bool is_rival(const family *group, const family *best) {
    return 2 * group->count > best->count && group->asked_for == best->asked_for &&
           (group->plain || !best->plain);
}

/* Takes the strongest family. Where no two names follow a pattern, it takes all of that kind. */
static dw_status choose(survey *self, dw_stream stream, claim *claims, dw_error *error) {
    const family *best = strongest(self, claims);
    size_t start = self->chosen_count;
    for (const family *group = self->families; best && group < self->families + self->family_count;
         group++) {
        bool alike = group->first->label == best->first->label && claims(self, group);
        if (group == best || (alike && best->count == 1 && is_rival(group, best)))
            DW_TRY(use_family(self, group, stream, error));
        else if (alike && claims == claims_depth && is_rival(group, best))
            return dw_fail(error, DW_ERROR_DATA,
                           "%s holds two series of depth images, like %s and like %s; choose with "
                           "--series and a word of its path",
                           self->folder, best->first->name, group->first->name);
    }
    qsort(self->chosen + start, self->chosen_count - start, sizeof(candidate), by_key_then_name);
    return DW_OK;
}

static void mention_strays(const survey *self, const dw_source_options *options) {
    size_t strays = self->found.count - self->chosen_count;
    const candidate *file = self->candidates;
    if (strays == 0 || self->chosen_count == 0)
        return;
    while (file->use != UNLABELLED)
        file++;
    if (strays == 1)
        dw_notify(options, DW_NOTICE_REMARK, "%s: %s is not like the frames and is left out",
                  self->folder, file->name);
    else
        dw_notify(options, DW_NOTICE_REMARK,
                  "%s: %s and %zu more images are not like the frames and are left out",
                  self->folder, file->name, strays - 1);
}

/* ---- Times ---- */

/* Gives images with equal keys one rank. Returns how many ranks have two images. */
static size_t rank_by_key(const survey *self, dw_listing *listing) {
    const candidate *depth = self->chosen, *color = depth + self->depth_count;
    dw_series *depths = &listing->series[DW_DEPTH], *colors = &listing->series[DW_COLOR];
    size_t d = 0, c = 0, rank = 0;
    for (; d < depths->count || c < colors->count; rank++) {
        int order = d == depths->count ? 1 : c == colors->count ? -1 : by_key(depth + d, color + c);
        if (order <= 0)
            depths->entries[d++].rank = rank;
        if (order >= 0)
            colors->entries[c++].rank = rank;
    }
    return depths->count + colors->count - rank;
}

static void match_by_name(const survey *self, dw_listing *listing) {
    dw_series *depths = &listing->series[DW_DEPTH], *colors = &listing->series[DW_COLOR];
    /* Two cameras' own counters or clocks need not agree, but for a few names by chance. */
    if (2 * rank_by_key(self, listing) < depths->count && depths->count == colors->count)
        for (size_t i = 0; i < depths->count; i++)
            depths->entries[i].rank = colors->entries[i].rank = i;
    listing->matched = listing->undated = true;
}

/* Takes the time and the rank of the depth image with its key. */
static dw_status list_beside_depth(const survey *self, const candidate *file, dw_listing *listing,
                                   dw_error *error) {
    const candidate *depth = depth_of(self, file);
    dw_series *series = &listing->series[file->use];
    const dw_image_entry *entry = &listing->series[DW_DEPTH].entries[depth - self->chosen];
    DW_TRY(dw_series_add(series, file->name, strlen(file->name), entry->device_time_ns,
                         entry->host_time_ns, error));
    series->entries[series->count - 1].rank = entry->rank;
    return DW_OK;
}

static dw_status list_chosen(const survey *self, dw_listing *listing, dw_error *error) {
    const candidate *file = self->chosen, *end = file + self->chosen_count;
    bool dated = true;
    for (size_t i = 0; dated && i < self->chosen_count; i++)
        dated = dw_name_time_ns(self->chosen[i].key) >= 0;
    for (; file < end && file->use <= DW_COLOR; file++)
        DW_TRY(dw_series_add(&listing->series[file->use], file->name, strlen(file->name),
                             dated ? dw_name_time_ns(file->key) : 0,
                             dated ? dw_name_unix_time_ns(file->key) : 0, error));
    if (!dated)
        match_by_name(self, listing);
    for (; file < end; file++)
        DW_TRY(list_beside_depth(self, file, listing, error));
    return DW_OK;
}

/* Depth that cannot be read is never passed over, unless other depth can be. */
static dw_status check_unreadable(const survey *self, const dw_source_options *options,
                                  dw_error *error) {
    if (self->video[0] && !self->names_color && self->found.count)
        dw_notify(options, DW_NOTICE_REMARK, "%s/%s is not used: depthwire reads no video",
                  self->folder, self->video);
    if (!self->unreadable[0] || (options->streams && !(options->streams & DW_STREAM_BIT(DW_DEPTH))))
        return DW_OK;
    const char *extension = strrchr(self->unreadable, '.');
    if (strongest(self, claims_depth)) {
        dw_notify(options, DW_NOTICE_REMARK, "%s/%s is not used: depthwire reads no %s files",
                  self->folder, self->unreadable, extension);
        return DW_OK;
    }
    return dw_fail(error, DW_ERROR_DATA,
                   "%s/%s seems to be depth, but %s; save it as 16-bit PNG or as .npy",
                   self->folder, self->unreadable,
                   strcasecmp(extension, ".raw") == 0 ? "nothing gives the size of the .raw files"
                                                      : "depthwire cannot read that kind of file");
}

static dw_status check_series(const survey *self, dw_error *error) {
    bool found = !self->series || self->family_count == 0;
    for (size_t i = 0; i < self->family_count; i++)
        found |= self->families[i].asked_for;
    return found ? DW_OK
                 : dw_fail(error, DW_ERROR_USAGE, "--series: no image of %s has '%s' in its path",
                           self->folder, self->series);
}

static dw_status list(survey *self, const dw_directory *folder, const dw_source_options *options,
                      dw_listing *listing, dw_error *error) {
    DW_TRY(add_images(self, folder, NULL, error));
    for (int i = 0; i < folder->count; i++)
        if (!dw_name_is_image(folder->entries[i]->d_name))
            DW_TRY(add_subfolder(self, folder->entries[i]->d_name, error));
    DW_TRY(study_names(self, error));
    find_families(self);
    DW_TRY(check_series(self, error));
    DW_TRY(check_unreadable(self, options, error));
    DW_TRY(choose(self, DW_DEPTH, strongest(self, claims_depth) ? claims_depth : passes_for_depth,
                  error));
    self->depth_count = self->chosen_count;
    DW_TRY(choose(self, DW_COLOR, claims_color, error));
    DW_TRY(choose(self, DW_INFRARED, claims_infrared, error));
    DW_TRY(choose(self, DW_CONFIDENCE, claims_confidence, error));
    return list_chosen(self, listing, error);
}

dw_status dw_plain_folder_list(const dw_folder_reader *reader, dw_listing *listing,
                               dw_error *error) {
    survey self = {reader->folder->path, reader->series};
    dw_status status = list(&self, reader->folder, reader->options, listing, error);
    if (status == DW_OK)
        mention_strays(&self, reader->options);
    for (size_t i = 0; self.candidates && i < self.found.count; i++)
        free(self.candidates[i].pattern);
    free(self.candidates);
    free(self.chosen);
    free(self.families);
    dw_series_clear(&self.found);
    return status;
}

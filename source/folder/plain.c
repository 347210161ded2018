#include "source/folder/plain.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "source/folder/families.h"
#include "source/folder/names.h"

typedef struct survey {
    const dw_families *families;
    dw_candidate *chosen; /* stream after stream, each by key */
    size_t chosen_count, depth_count;
} survey;

/* ---- Choosing a series for each stream ---- */

/* How strong a family's claim to be a stream is; 0 for none. */
typedef size_t claim(const survey *self, const dw_family *group);

/* Length counts most, then a label, then a plain name. The lowest bit is left for the caller. */
static size_t weight(const dw_family *group) {
    size_t by_length =
        group->first->label == DW_UNLABELLED ? 2 * group->count : 4 * group->count + 1;
    return (group->asked_for ? SIZE_MAX / 2 : 0) + 4 * by_length + 2 * (size_t)group->plain;
}

static size_t claims_depth(const survey *self, const dw_family *group) {
    (void)self;
    dw_stream label = group->first->label;
    bool other_kind = label == DW_INFRARED || label == DW_CONFIDENCE;
    return group->pixel == DW_PIXEL_METRIC && !other_kind ? weight(group) : 0;
}

/* With no real depth about, this is taken for it, so that reading it says what is wrong. */
static size_t passes_for_depth(const survey *self, const dw_family *group) {
    const dw_candidate *file = group->first;
    bool unlabelled = file->label == DW_UNLABELLED && !dw_name_is_picture(file->name) &&
                      (group->count > 1 || !self->families->names_color);
    return file->label == DW_DEPTH || unlabelled ? weight(group) : 0;
}

static const dw_candidate *depth_of(const survey *self, const dw_candidate *file) {
    return bsearch(file, self->chosen, self->depth_count, sizeof *file, dw_candidate_by_key);
}

/* A grey camera's images stand for colour, but masks and labels are grey too. */
static bool is_picture(const dw_family *group) {
    const char *name = group->first->name;
    return group->pixel == DW_PIXEL_RGB ||
           (group->pixel == DW_PIXEL_GRAY && !strcasestr(name, "mask") &&
            !strcasestr(name, "label") && !strcasestr(name, "seg"));
}

static size_t claims_color(const survey *self, const dw_family *group) {
    const dw_candidate *file = group->first;
    if ((file->label != DW_COLOR && file->label != DW_UNLABELLED) || file->use == DW_DEPTH ||
        !is_picture(group))
        return 0;
    if (file->label == DW_COLOR && (group->count > 1 || self->depth_count == 0))
        return weight(group);
    /* Anything less plain has to go with the depth. */
    bool partnered = dw_name_time_ns(file->key) >= 0 || depth_of(self, file);
    bool enough = file->label == DW_COLOR || 2 * group->count >= self->depth_count;
    return partnered && enough ? weight(group) + (group->pixel == DW_PIXEL_RGB) : 0;
}

static size_t claims_beside_depth(const survey *self, const dw_family *group, dw_stream stream) {
    bool fits = group->first->label == stream && group->pixel == DW_PIXEL_GRAY;
    return fits && depth_of(self, group->first) ? weight(group) : 0;
}

static size_t claims_infrared(const survey *self, const dw_family *group) {
    return claims_beside_depth(self, group, DW_INFRARED);
}

static size_t claims_confidence(const survey *self, const dw_family *group) {
    return claims_beside_depth(self, group, DW_CONFIDENCE);
}

static const dw_family *strongest(const survey *self, claim *claims) {
    const dw_family *best = NULL;
    size_t best_claim = 0;
    for (size_t i = 0; i < self->families->count; i++) {
        size_t strength = claims(self, &self->families->list[i]);
        best = strength > best_claim ? &self->families->list[i] : best;
        best_claim = DW_MAX(strength, best_claim);
    }
    return best;
}

static dw_status use_family(survey *self, const dw_family *group, dw_stream stream,
                            dw_error *error) {
    for (dw_candidate *file = group->first; file < group->first + group->count; file++) {
        if (file > group->first && dw_candidate_by_key(file, file - 1) == 0)
            return dw_fail(error, DW_ERROR_DATA, "%s: %s and %s are the same frame; remove one",
                           self->families->folder, file[-1].name, file->name);
        if (stream > DW_COLOR && !depth_of(self, file))
            continue;
        file->use = stream;
        self->chosen[self->chosen_count++] = *file;
    }
    return DW_OK;
}

static int by_key_then_name(const void *left, const void *right) {
    int order = dw_candidate_by_key(left, right);
    return order ? order
                 : strcmp(((const dw_candidate *)left)->name, ((const dw_candidate *)right)->name);
}

/* Whether nothing but a little length speaks for `best`. */
static bool is_rival(const dw_family *group, const dw_family *best) {
    return 2 * group->count > best->count && group->asked_for == best->asked_for &&
           (group->plain || !best->plain);
}

/* Takes the strongest family. Where no two names follow a pattern, it takes all of that kind. */
static dw_status choose(survey *self, dw_stream stream, claim *claims, dw_error *error) {
    const dw_families *families = self->families;
    const dw_family *best = strongest(self, claims);
    size_t start = self->chosen_count;
    for (const dw_family *group = families->list; best && group < families->list + families->count;
         group++) {
        bool alike = group->first->label == best->first->label && claims(self, group);
        if (group == best || (alike && best->count == 1 && is_rival(group, best)))
            DW_TRY(use_family(self, group, stream, error));
        else if (alike && claims == claims_depth && is_rival(group, best))
            return dw_fail(error, DW_ERROR_DATA,
                           "%s holds two series of depth images, like %s and like %s; choose with "
                           "--series and a word of its path",
                           families->folder, best->first->name, group->first->name);
    }
    qsort(self->chosen + start, self->chosen_count - start, sizeof(dw_candidate), by_key_then_name);
    return DW_OK;
}

static void mention_strays(const survey *self, const dw_source_options *options) {
    const dw_families *families = self->families;
    size_t strays = families->found.count - self->chosen_count;
    const dw_candidate *file = families->candidates;
    if (strays == 0 || self->chosen_count == 0)
        return;
    while (file->use != DW_UNLABELLED)
        file++;
    if (strays == 1)
        dw_notify(options, DW_NOTICE_REMARK, "%s: %s is not like the frames and is left out",
                  families->folder, file->name);
    else
        dw_notify(options, DW_NOTICE_REMARK,
                  "%s: %s and %zu more images are not like the frames and are left out; --series "
                  "WORD chooses others",
                  families->folder, file->name, strays - 1);
}

/* ---- Times ---- */

/* Gives images with equal keys one rank. Returns how many ranks have two images. */
static size_t rank_by_key(const survey *self, dw_listing *listing) {
    const dw_candidate *depth = self->chosen, *color = depth + self->depth_count;
    dw_series *depths = &listing->series[DW_DEPTH], *colors = &listing->series[DW_COLOR];
    size_t d = 0, c = 0, rank = 0;
    for (; d < depths->count || c < colors->count; rank++) {
        int order = d == depths->count   ? 1
                    : c == colors->count ? -1
                                         : dw_candidate_by_key(depth + d, color + c);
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
static dw_status list_beside_depth(const survey *self, const dw_candidate *file,
                                   dw_listing *listing, dw_error *error) {
    const dw_candidate *depth = depth_of(self, file);
    dw_series *series = &listing->series[file->use];
    const dw_image_entry *entry = &listing->series[DW_DEPTH].entries[depth - self->chosen];
    DW_TRY(dw_series_add(series, file->name, strlen(file->name), entry->device_time_ns,
                         entry->host_time_ns, error));
    series->entries[series->count - 1].rank = entry->rank;
    return DW_OK;
}

static dw_status list_chosen(const survey *self, dw_listing *listing, dw_error *error) {
    const dw_candidate *file = self->chosen, *end = file + self->chosen_count;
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
    const dw_families *families = self->families;
    if (families->video[0] && !families->names_color && families->found.count)
        dw_notify(options, DW_NOTICE_REMARK, "%s/%s is not used: depthwire reads no video",
                  families->folder, families->video);
    if (!families->unreadable[0] ||
        (options->streams && !(options->streams & DW_STREAM_BIT(DW_DEPTH))))
        return DW_OK;
    const char *extension = strrchr(families->unreadable, '.');
    if (strongest(self, claims_depth)) {
        dw_notify(options, DW_NOTICE_REMARK, "%s/%s is not used: depthwire reads no %s files",
                  families->folder, families->unreadable, extension);
        return DW_OK;
    }
    return dw_fail(error, DW_ERROR_DATA,
                   "%s/%s seems to be depth, but %s; save it as 16-bit PNG or as .npy",
                   families->folder, families->unreadable,
                   strcasecmp(extension, ".raw") == 0 ? "nothing gives the size of the .raw files"
                                                      : "depthwire cannot read that kind of file");
}

static dw_status check_series(const survey *self, dw_error *error) {
    const dw_families *families = self->families;
    bool found = !families->series || families->count == 0;
    for (size_t i = 0; i < families->count; i++)
        found |= families->list[i].asked_for;
    return found ? DW_OK
                 : dw_fail(error, DW_ERROR_USAGE, "--series: no image of %s has '%s' in its path",
                           families->folder, families->series);
}

static dw_status list(survey *self, const dw_source_options *options, dw_listing *listing,
                      dw_error *error) {
    if (!(self->chosen = calloc(self->families->found.count + 1, sizeof *self->chosen)))
        return dw_fail_memory(error);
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
    dw_families families;
    survey self = {&families};
    dw_status status = dw_families_find(&families, reader, error);
    if (status == DW_OK)
        status = list(&self, reader->options, listing, error);
    if (status == DW_OK)
        mention_strays(&self, reader->options);
    free(self.chosen);
    dw_families_destroy(&families);
    return status;
}

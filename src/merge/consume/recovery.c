#include "merge/consume/recovery.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/output.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

static bool exists(const char *path)
{
    return path && access(path, F_OK) == 0;
}

/* With its slash. */
static pgo_str directory_of(const char *path)
{
    return (pgo_str){path, (size_t)(basename(path) - path)};
}

static uint64_t name_key(const char *path)
{
    return pgo_md5(pgo_str_of(basename(path)));
}

/* The commit is the renaming of the new output, so it has happened if that has lost its hidden
 * name. Someone may have deleted the hidden file instead, which shows if the old output still
 * stands. In version 1, undoing deleted that file first, so only the content tells. */
static bool was_committed(const pgo_journal *journal, pgo_failure *err)
{
    pgo_digest digest = {0};
    if (access(journal->output, F_OK) == 0 || errno != ENOENT)
        pgo_digest_file(journal->output, journal->threads, &digest, err);
    char *temporary = pgo_output_locked_temporary(journal->output, err);
    bool is_unrenamed = exists(temporary);
    free(temporary);
    if (is_unrenamed)
        return false;
    if (pgo_digest_equal(digest, journal->new_digest))
        return true;
    return journal->version >= 2 && !pgo_digest_equal(digest, journal->old_digest);
}

typedef struct locator {
    pgo_journal *journal;
    PGO_VEC(pgo_str) seen;   /* the directories of the files that this merge's inputs lead to */
    pgo_map seen_of_name;    /* the key of a file name -> the last of those that has it */
    PGO_VEC(pgo_str) places; /* where the directory at hand may be now, the likeliest first */
    bool is_accounted_for;   /* that directory was found, with or without claimed files */
    pgo_failure *err;
} locator;

static void note_file(locator *l, pgo_str directory, const char *name)
{
    uint64_t *entry = pgo_map_insert(&l->seen_of_name, name_key(name), l->err);
    if (entry && PGO_PUSH(&l->seen, l->err, directory))
        *entry = l->seen.count - 1;
}

/* A named input need not exist, and nor need its directory. */
static void note_directory(locator *l, pgo_str directory)
{
    char *path = pgo_format(l->err, "%.*s.", (int)directory.size, directory.data);
    DIR *stream = path ? opendir(path) : NULL;
    free(path);
    if (!stream)
        return;
    for (const struct dirent *entry; pgo_ok(l->err) && (entry = readdir(stream));)
        note_file(l, directory, entry->d_name);
    closedir(stream);
}

/* Notes the neighbours of the named inputs, and then what the scans found. */
static void note_inputs(locator *l, const pgo_inputs *inputs)
{
    PGO_VEC(pgo_str) named = {0};
    for (size_t i = 0; i < inputs->list.count; i++)
        if (!inputs->list.items[i].scanned)
            (void)PGO_PUSH(&named, l->err, directory_of(inputs->list.items[i].path));
    named.count = pgo_sort_unique(named.items, named.count, sizeof(pgo_str), pgo_order_str);
    for (size_t i = 0; named.items && i < named.count; i++)
        note_directory(l, named.items[i]);
    free(named.items);
    for (size_t i = 0; i < inputs->list.count; i++) {
        const char *path = inputs->list.items[i].path;
        if (inputs->list.items[i].scanned)
            note_file(l, directory_of(path), path);
    }
}

static void add_place(locator *l, pgo_str start, pgo_str rest)
{
    char *path =
        pgo_format(l->err, "%.*s%.*s", (int)start.size, start.data, (int)rest.size, rest.data);
    if (exists(path)) {
        pgo_str place = pgo_arena_copy(&l->journal->arena, pgo_str_of(path), l->err);
        (void)PGO_PUSH(&l->places, l->err, place);
        l->is_accounted_for |= rest.size != 0;
    }
    free(path);
}

/* If the output and `directory` moved as parts of one tree, the end of its old path now follows a
 * directory above the output. Those nearest to the output come first, so that a copy of a tree
 * finds its own files and not the original's. The last, the root, gives the old path itself. */
static void list_places(locator *l, pgo_str directory)
{
    l->places.count = 0;
    l->is_accounted_for = false;
    const char *output = l->journal->output;
    for (size_t end = directory_of(output).size; end > 0; end--) {
        if (output[end - 1] != '/')
            continue;
        for (size_t start = 1; start <= directory.size; start++)
            if (directory.data[start - 1] == '/')
                add_place(l, (pgo_str){output, end}, pgo_str_after(directory, start));
    }
}

/* Moves the claim to `place` if its claimed file is there. The name of that file holds a hash of
 * the old path and of the new output, so no other file has it. */
static bool try_place(locator *l, size_t index, pgo_str place)
{
    pgo_claim *claim = &l->journal->claims.items[index];
    char *path = pgo_format(l->err, "%.*s%s", (int)place.size, place.data, basename(claim->path));
    char *claimed = path ? pgo_claimed_path(l->journal, index, path, l->err) : NULL;
    bool is_there = exists(claimed);
    if (path && is_there)
        claim->moved_to = pgo_arena_copy(&l->journal->arena, pgo_str_of(path), l->err).data;
    l->is_accounted_for |= is_there || exists(path);
    free(claimed);
    free(path);
    return is_there;
}

/* This merge's inputs may have led to the claimed file, or to the file itself. */
static void locate(locator *l, size_t index)
{
    const char *path = l->journal->claims.items[index].path;
    char *claimed = pgo_claimed_path(l->journal, index, path, l->err);
    const uint64_t *seen = claimed ? pgo_map_find(&l->seen_of_name, name_key(claimed)) : NULL;
    free(claimed);
    if (seen && l->seen.items && try_place(l, index, l->seen.items[*seen]))
        return;
    l->is_accounted_for |= pgo_map_find(&l->seen_of_name, name_key(path)) != NULL;
    for (size_t i = 0; i < l->places.count; i++)
        if (try_place(l, index, l->places.items[i]))
            return;
}

/* Dropping the journal would strand hidden files whose counts are in no output. */
static void refuse_lost_directory(const locator *l, pgo_str directory)
{
    char *journal = pgo_journal_path(l->journal, l->err);
    if (journal)
        pgo_failure_set_in(l->err, journal, PGO_SYSTEM,
                           "a killed --consume had claimed inputs in %.*s, which cannot be found; "
                           "give the directory's new place as an input or, if it is gone for good, "
                           "delete that journal",
                           PGO_STR_ARG(directory));
    free(journal);
}

static bool locate_claims(pgo_journal *journal, const pgo_inputs *inputs, bool committed,
                          pgo_failure *err)
{
    locator l = {.journal = journal, .err = err};
    const pgo_claim *claims = journal->claims.items;
    note_inputs(&l, inputs);
    for (size_t i = 0; i < journal->claims.count && pgo_ok(err);) {
        pgo_str directory = directory_of(claims[i].path);
        list_places(&l, directory);
        for (; i < journal->claims.count && pgo_str_equal(directory_of(claims[i].path), directory);
             i++)
            locate(&l, i);
        if (!committed && !l.is_accounted_for)
            refuse_lost_directory(&l, directory);
    }
    pgo_map_free(&l.seen_of_name);
    free(l.seen.items);
    free(l.places.items);
    return pgo_ok(err);
}

static void restore_input(pgo_input *input, const char *put_back, pgo_failure *err)
{
    pgo_str directory = directory_of(input->path);
    char *path = pgo_format(err, "%.*s%s", (int)directory.size, directory.data, basename(put_back));
    if (!path)
        return;
    free(input->path);
    input->path = path;
    pgo_input_reset(input);
}

/* The scan listed the claimed files under their hidden names. */
static bool update_inputs(const pgo_journal *journal, pgo_inputs *inputs, pgo_failure *err)
{
    pgo_map claim_of_name = {0};
    for (size_t i = 0; i < journal->claims.count && pgo_ok(err); i++) {
        char *claimed = pgo_claimed_path(journal, i, "", err);
        uint64_t *entry = claimed ? pgo_map_insert(&claim_of_name, name_key(claimed), err) : NULL;
        if (entry)
            *entry = i;
        free(claimed);
    }
    size_t kept = 0;
    for (size_t i = 0; i < inputs->list.count; i++) {
        pgo_input *input = &inputs->list.items[i];
        const uint64_t *index = pgo_map_find(&claim_of_name, name_key(input->path));
        if (index && !exists(input->path)) {
            const char *put_back = journal->claims.items[*index].put_back;
            if (!put_back) {
                pgo_input_free(input);
                continue;
            }
            restore_input(input, put_back, err);
        }
        inputs->list.items[kept++] = *input;
    }
    inputs->list.count = kept;
    pgo_map_free(&claim_of_name);
    return pgo_ok(err);
}

/* Inputs that add nothing leave the output as it was, so that it can look committed before the
 * claims were checked. Hence only unchanged files are deleted. */
bool pgo_recover(pgo_journal *journal, pgo_inputs *inputs, pgo_failure *err)
{
    if (!pgo_journal_read(journal, err))
        return pgo_ok(err);
    bool committed = was_committed(journal, err);
    if (!pgo_ok(err))
        return false;
    /* The commit must be durable before an input is deleted for it. */
    if (!pgo_sync_directory_of(journal->output, err))
        return false;
    if (!locate_claims(journal, inputs, committed, err))
        return false;
    if (!pgo_journal_settle(journal, committed ? PGO_DELETE_UNCHANGED : PGO_PUT_BACK, err))
        return false;
    return update_inputs(journal, inputs, err);
}

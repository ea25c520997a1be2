#include "coverage/llvm/choice.h"

#include "coverage/llvm/policy.h"
#include "coverage/path.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

static bool name_file(pgo_llvm_file_choice *choice, const char *directory, const char *path,
                      pgo_failure *err)
{
    pgo_buffer absolute = {.err = err};
    pgo_put_normal_path_under(&absolute, pgo_str_of(path[0] == '/' ? "" : directory),
                              pgo_str_of(path));
    pgo_str text = pgo_buffer_text(&absolute);
    if (!pgo_llvm_patterns_match(&choice->ignored, text.data, err))
        (void)PGO_PUSH(&choice->named, err, pgo_arena_copy(&choice->arena, text, err));
    pgo_buffer_free(&absolute);
    return pgo_ok(err);
}

static bool name_files_under(pgo_llvm_file_choice *choice, const char *directory, const char *path,
                             const pgo_observer *observer, pgo_failure *err)
{
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return pgo_fail_errno_in(err, path, NULL);
    for (const FTSENT *entry; pgo_ok(err) && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F)
            name_file(choice, directory, entry->fts_path, err);
        else if (entry->fts_errno)
            pgo_warn(observer, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
    }
    if (errno) /* which fts_read clears at the end */
        pgo_failure_set_errno_in(err, path, NULL);
    fts_close(walk);
    return pgo_ok(err);
}

bool pgo_llvm_name_source(pgo_llvm_file_choice *choice, const char *path,
                          const pgo_observer *observer, pgo_failure *err)
{
    char *directory = get_current_dir_name(); /* as the shell spells it, and so the compiler */
    if (!directory)
        return pgo_fail_errno(err, "cannot find the current directory");
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        name_files_under(choice, directory, path, observer, err);
    else if (exists || choice->equivalences.count) /* it may be spelled as the programs have it */
        name_file(choice, directory, path, err);
    else
        pgo_warn(observer, "%s: Source file doesn't exist, proceeded by ignoring it.", path);
    free(directory);
    return pgo_ok(err);
}

/* Normal, and with a slash at its end unless it is empty. */
static void put_prefix(pgo_buffer *out, pgo_str directory)
{
    out->size = 0;
    pgo_put_portable_path(out, directory);
    if (out->size && out->data[out->size - 1] != '/')
        pgo_put_char(out, '/');
}

const pgo_str *pgo_llvm_local_paths(pgo_llvm_file_choice *choice, const pgo_cov_programs *programs,
                                    pgo_failure *err)
{
    pgo_str *local = PGO_ARENA_NEW(&choice->arena, pgo_str, programs->paths.count, err);
    pgo_buffer path = {.err = err}, prefix = {.err = err};
    for (size_t i = 0; i < programs->paths.count && pgo_ok(err); i++) {
        local[i] = programs->paths.items[i];
        path.size = 0;
        pgo_put_portable_path(&path, local[i]);
        for (size_t e = 0; e < choice->equivalences.count; e++) {
            put_prefix(&prefix, choice->equivalences.items[e].from);
            if (!pgo_str_starts(pgo_buffer_text(&path), pgo_buffer_text(&prefix).data))
                continue;
            pgo_str rest = pgo_str_after(pgo_buffer_text(&path), prefix.size);
            put_prefix(&prefix, choice->equivalences.items[e].to);
            pgo_put_str(&prefix, rest);
            local[i] = pgo_arena_copy(&choice->arena, pgo_buffer_text(&prefix), err);
            break;
        }
    }
    pgo_buffer_free(&path);
    pgo_buffer_free(&prefix);
    return pgo_ok(err) ? local : NULL;
}

typedef struct moved_file {
    pgo_str local_path; /* first, for pgo_order_str */
    pgo_cov_file *file;
} moved_file;

bool pgo_llvm_list_named_files(const pgo_llvm_file_choice *choice, const pgo_coverage *coverage,
                               const pgo_str *local_paths, pgo_cov_files *files, pgo_failure *err)
{
    moved_file *moved = PGO_NEW(moved_file, coverage->file_count, err);
    if (!moved)
        return false;
    size_t count = 0;
    for (pgo_cov_file *f = coverage->files; f < coverage->files + coverage->file_count; f++)
        if (local_paths[f->path_index].data != f->path.data)
            moved[count++] = (moved_file){local_paths[f->path_index], f};
    pgo_sort(moved, count, sizeof *moved, pgo_order_str);
    for (size_t i = 0; i < choice->named.count; i++) {
        pgo_str name = choice->named.items[i];
        const moved_file *found = bsearch(&name, moved, count, sizeof *moved, pgo_order_str);
        pgo_cov_file *file = found ? found->file : pgo_cov_find_file(coverage, name);
        if (file)
            (void)PGO_PUSH(files, err, file);
    }
    free(moved);
    return pgo_ok(err);
}

bool pgo_llvm_list_all_files(const pgo_llvm_file_choice *choice, const pgo_coverage *coverage,
                             pgo_cov_files *files, pgo_failure *err)
{
    for (size_t i = 0; i < coverage->file_count; i++)
        if (!pgo_llvm_patterns_match(&choice->ignored, coverage->files[i].path.data, err))
            (void)PGO_PUSH(files, err, &coverage->files[i]);
    return pgo_ok(err);
}

void pgo_llvm_file_choice_free(pgo_llvm_file_choice *choice)
{
    pgo_llvm_patterns_free(&choice->ignored);
    free(choice->equivalences.items);
    free(choice->named.items);
    pgo_arena_free(&choice->arena);
}

static bool has_a_name(const pgo_llvm_function_choice *choice, pgo_str name, pgo_buffer *scratch)
{
    for (size_t i = 0; i < choice->name_part_count; i++)
        if (pgo_str_contains(name, pgo_str_of(choice->name_parts[i])))
            return true;
    scratch->size = 0;
    pgo_put_str(scratch, name);
    return pgo_llvm_patterns_match(&choice->name_patterns, pgo_buffer_text(scratch).data,
                                   scratch->err);
}

static bool is_within_a_bound(const pgo_llvm_function_choice *choice, pgo_cov_totals totals)
{
    for (size_t i = 0; i < choice->bound_count; i++) {
        const pgo_llvm_bound *bound = &choice->bounds[i];
        double percent = pgo_cov_percent(totals.of[bound->unit]);
        if (bound->is_upper ? percent < bound->percent : percent > bound->percent)
            return true;
    }
    return false;
}

bool *pgo_llvm_choose_instances(const pgo_llvm_function_choice *choice,
                                const pgo_coverage *coverage, pgo_failure *err)
{
    if (!choice->has_names && choice->bound_count == 0)
        return NULL;
    bool *is_chosen = PGO_NEW(bool, coverage->instances.count, err);
    pgo_buffer name = {.err = err};
    pgo_cov_segments scratch = {0};
    for (size_t i = 0; is_chosen && i < coverage->instances.count; i++) {
        const pgo_cov_instance *instance = &coverage->instances.items[i];
        is_chosen[i] = !choice->has_names || has_a_name(choice, instance->name, &name);
        if (is_chosen[i] && choice->bound_count)
            is_chosen[i] =
                is_within_a_bound(choice, pgo_llvm_instance_totals(instance, &scratch, err));
    }
    pgo_buffer_free(&name);
    pgo_cov_segments_free(&scratch);
    return is_chosen;
}

#include "analysis/report/sources.h"

#include "base/hash.h"
#include "base/lines.h"
#include "profile/inputs.h"

#include <sys/stat.h>

enum { LONGEST_LINE = 400 };

/* Leaves `directory`, a slash and `name` in `path`. */
static bool is_file_in(pgo_buffer *path, pgo_str directory, pgo_str name, struct stat *status)
{
    path->size = 0;
    pgo_put_str(path, directory);
    pgo_put_char(path, '/');
    pgo_put_str(path, name);
    return stat(pgo_buffer_text(path).data, status) == 0 && S_ISREG(status->st_mode);
}

/* A directory that the user named may be a checkout anywhere, so ever shorter ends of the name are
 * tried in it. Elsewhere that could find another file with the same name. */
static bool find(const pgo_render_options *options, const pgo_source_file *file, pgo_buffer *path,
                 struct stat *status)
{
    pgo_str name = file->name, end = name, dropped, binary_directory;
    do {
        for (size_t i = 0; i < options->source_dir_count; i++)
            if (is_file_in(path, pgo_str_of(options->source_dirs[i]), end, status))
                return true;
    } while (pgo_str_split(end, '/', &dropped, &end));
    if (pgo_str_starts(name, "/"))
        return is_file_in(path, pgo_str_of(""), name, status);
    if (file->base.size && is_file_in(path, file->base, name, status))
        return true;
    if (is_file_in(path, pgo_str_of("."), name, status))
        return true;
    if (pgo_str_split_last(pgo_str_of(options->binary), '/', &binary_directory, &dropped))
        return is_file_in(path, binary_directory, name, status);
    return false;
}

static void read_lines(pgo_source_files *files, pgo_source_file *file, const char *path,
                       pgo_failure *err)
{
    pgo_source source = {0};
    pgo_lines lines;
    if (pgo_source_open(&source, path, err) && pgo_lines_start(&lines, &source, err)) {
        for (pgo_str line; pgo_lines_next(&lines, &line);) {
            while (file->lines.count < lines.number && PGO_PUSH(&file->lines, err, pgo_str_of("")))
                continue;
            line.size = pgo_min(line.size, LONGEST_LINE);
            if (!PGO_PUSH(&file->lines, err, pgo_arena_copy(&files->arena, line, err)))
                break;
        }
    }
    pgo_source_free(&source);
}

static void load(pgo_source_files *files, pgo_source_file *file, pgo_failure *err)
{
    pgo_buffer path = {.err = err};
    struct stat status, binary;
    bool is_found = find(files->options, file, &path, &status) && pgo_ok(err);
    if (is_found && pgo_output_is_input(files->options->output, path.data)) {
        pgo_failure_set_in(err, path.data, PGO_INVALID,
                           "the report would replace this source; name another file for it");
    } else if (is_found) {
        file->is_newer =
            stat(files->options->binary, &binary) == 0 && status.st_mtime > binary.st_mtime;
        read_lines(files, file, path.data, err);
        if (!pgo_ok(err) && err->status != PGO_NO_MEMORY) {
            pgo_failure_in(err, path.data);
            pgo_warn_of(files->options->observer, err);
            pgo_failure_clear(err);
            file->lines.count = 0;
        }
    }
    pgo_buffer_free(&path);
}

const pgo_source_file *pgo_source_file_of(pgo_source_files *files, pgo_origin origin,
                                          pgo_failure *err)
{
    uint64_t hash = pgo_hash_bytes(origin.file.data, origin.file.size);
    pgo_probe probe = pgo_index_probe(&files->by_name, hash);
    for (uint32_t id; pgo_index_next(&files->by_name, &probe, &id);)
        if (pgo_str_equal(files->files.items[id].name, origin.file) &&
            pgo_str_equal(files->files.items[id].base, origin.base))
            return &files->files.items[id];
    size_t id = files->files.count;
    if (!PGO_PUSH(&files->files, err, (pgo_source_file){origin.file, origin.base}) ||
        !pgo_index_add(&files->by_name, hash, id, err))
        return NULL;
    load(files, &files->files.items[id], err);
    return pgo_ok(err) ? &files->files.items[id] : NULL;
}

void pgo_source_files_warn(const pgo_source_files *files)
{
    size_t missing = 0;
    pgo_str first = {0};
    for (size_t i = 0; i < files->files.count; i++)
        if (files->files.items[i].lines.count == 0 && missing++ == 0)
            first = files->files.items[i].name;
    if (missing)
        pgo_warn(files->options->observer,
                 "%zu of %zu source files could not be read, such as %.*s; say where they are with "
                 "--source-dir",
                 missing, files->files.count, PGO_STR_ARG(first));
}

void pgo_source_files_free(pgo_source_files *files)
{
    for (size_t i = 0; i < files->files.count; i++)
        free(files->files.items[i].lines.items);
    free(files->files.items);
    pgo_index_free(&files->by_name);
    pgo_arena_free(&files->arena);
}

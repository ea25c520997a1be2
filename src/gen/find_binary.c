#include "gen/find_binary.h"

#include "binary/probes.h"
#include "perf/image.h"

typedef struct search {
    const pgo_recording_file *file;
    const pgo_gen_options *options;
    pgo_found_binary best;
    pgo_failure *err;
} search;

static bool has_code(const pgo_binary *binary)
{
    for (size_t i = 0; i < binary->section_count; i++)
        if (binary->sections[i].is_code && binary->sections[i].stored.size)
            return true;
    return false;
}

static void take(search *s, const pgo_binary *binary)
{
    const pgo_gen_options *options = s->options;
    bool has_probes = !options->uses_lines && pgo_binary_has_probes(binary);
    bool has_lines = pgo_binary_has_debug_info(binary);
    pgo_binary *debug = NULL;
    if (!has_lines)
        debug =
            pgo_open_debug_file(binary, options->debug_directories, options->binary_access, s->err);
    free(s->best.path);
    s->best = (pgo_found_binary){
        has_probes || has_lines || debug ? PGO_BINARY_CONVERTED : PGO_BINARY_NO_DEBUG_INFO,
        pgo_format(s->err, "%s", binary->path), has_probes,
        debug && pgo_str_starts(pgo_str_of(debug->path), PGO_SYSTEM_DEBUG_DIRECTORY "/")};
    pgo_binary_close(debug);
}

/* Frees `path`. A stripped file does not end the search, since a whole copy may follow. */
static void consider(search *s, char *path, bool is_where_it_ran)
{
    if (s->best.status == PGO_BINARY_CONVERTED) {
        free(path);
        return;
    }
    pgo_binary *binary = pgo_binary_try(path, s->options->binary_access, s->err);
    if (!binary)
        return;
    pgo_build_match build = pgo_binary_is_build(binary, &s->file->fingerprint);
    if (is_where_it_ran && build == PGO_BUILD_OTHER)
        s->best.status = PGO_BINARY_OTHER_BUILD;
    else if (is_where_it_ran && binary->is_relocatable)
        s->best.status = PGO_BINARY_NOT_A_FILE;
    else if ((is_where_it_ran || build == PGO_BUILD_SAME) && !binary->is_relocatable &&
             has_code(binary))
        take(s, binary);
    pgo_binary_close(binary);
}

static void search_by_name(search *s, pgo_str path)
{
    pgo_str directory, name;
    if (!pgo_str_split_last(path, '/', &directory, &name))
        name = path;
    consider(s, pgo_format(s->err, "./%.*s", PGO_STR_ARG(name)), false);
    pgo_str last = {0};
    for (size_t i = 0; i < s->options->input_count; i++) {
        pgo_str recording;
        if (!pgo_str_split_last(pgo_str_of(s->options->inputs[i].path), '/', &directory,
                                &recording) ||
            pgo_str_equal(directory, last))
            continue;
        last = directory;
        consider(
            s,
            pgo_format(s->err, "%.*s/%.*s", (int)directory.size, directory.data, PGO_STR_ARG(name)),
            false);
    }
}

static void search_by_id(search *s, pgo_str id)
{
    const char *home = getenv("HOME");
    char *cache = home ? pgo_format(s->err, "%s/.debug", home) : NULL;
    if (cache)
        consider(s, pgo_build_id_path(cache, id, "/elf", s->err), false);
    free(cache);
    pgo_debug_directories directories = s->options->debug_directories;
    for (size_t i = 0; i <= directories.count; i++) {
        const char *directory = pgo_debug_directory(directories, i);
        consider(s, pgo_build_id_path(directory, id, "", s->err), false);
        consider(s, pgo_build_id_path(directory, id, ".debug", s->err), false);
    }
}

pgo_found_binary pgo_find_binary(const pgo_recording_file *file, const pgo_gen_options *options,
                                 pgo_failure *err)
{
    if (pgo_status_of_unnamed(file->path) == PGO_BINARY_NOT_A_FILE)
        return (pgo_found_binary){PGO_BINARY_NOT_A_FILE};
    search s = {file, options, {PGO_BINARY_NOT_FOUND}, err};
    pgo_str path = pgo_mapped_path(file->path);
    consider(&s, pgo_format(err, "%.*s", (int)path.size, path.data), true);
    if (file->fingerprint.size)
        search_by_name(&s, path);
    if (file->fingerprint.size && !file->fingerprint.is_checksum)
        search_by_id(&s, pgo_fingerprint_bytes(&file->fingerprint));
    return s.best;
}

#include "coverage/result/project.h"

#include "coverage/path.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

/* Patterns for what is not the project's. Those that start with a slash cannot match a file under
 * the root. The others can, since CI often keeps Cargo's home there. */
static const char *const foreign_patterns[] = {
    "/usr/include", "/usr/lib", "/usr/lib64", "/usr/share", "/usr/local/include", "/usr/local/lib",
    "/opt/rh", "/nix/store", "/Applications/Xcode*.app", "/Library/Developer", "?:/Program Files*",
    "/*/sysroot/usr/include", "/*/include/c++", "/*/lib/clang",
    /* Rust's own library, under the names that its builds give it, and other people's crates. */
    "/rustc", "/usr/src/rustc-*", "/build/*rustc-*/library", "/*/lib/rustlib/src",
    "*.rustup/toolchains", "*cargo/registry/src", "*cargo/git/checkouts",
    /* The programs with which CMake tries the compiler out. */
    "*CMakeFiles/[0-9]*/CompilerId*", "/*/Modules/CMake*CompilerABI.*"};

static bool is_absolute(pgo_str path)
{
    bool has_drive = path.size > 2 && isalpha((uint8_t)path.data[0]) && path.data[1] == ':';
    return has_drive || pgo_str_starts(path, "/");
}

/* Whether `path` is `directory` or lies under it. If so, `*rest` is the way from there. */
static bool is_under(pgo_str path, pgo_str directory, pgo_str *rest)
{
    if (directory.size == 0) {
        *rest = path;
        return !is_absolute(path);
    }
    if (path.size < directory.size || memcmp(path.data, directory.data, directory.size) != 0)
        return false;
    *rest = pgo_str_after(path, directory.size);
    if (rest->size == 0 || pgo_ends_in_separator(directory))
        return true;
    *rest = pgo_str_after(*rest, 1);
    return path.data[directory.size] == '/';
}

static pgo_str keep(pgo_project *project, pgo_str text, pgo_failure *err)
{
    pgo_str copy = pgo_arena_copy(&project->arena, text, err);
    return pgo_ok(err) ? copy : pgo_str_of("");
}

static pgo_str keep_and_free(pgo_project *project, pgo_buffer *text)
{
    pgo_str copy = keep(project, pgo_buffer_text(text), text->err);
    pgo_buffer_free(text);
    return copy;
}

static pgo_str joined(pgo_project *project, pgo_str directory, pgo_str path, pgo_failure *err)
{
    pgo_buffer text = {.err = err};
    pgo_put_normal_path_under(&text, is_absolute(path) ? (pgo_str){0} : directory, path);
    return keep_and_free(project, &text);
}

static pgo_str portable(pgo_project *project, pgo_str path, pgo_failure *err)
{
    pgo_buffer text = {.err = err};
    pgo_put_portable_path(&text, path);
    return keep_and_free(project, &text);
}

static pgo_str real_directory(pgo_project *project, const char *path, pgo_failure *err)
{
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(path, real) || stat(real, &status) != 0)
        pgo_failure_set_errno_in(err, path, NULL);
    else if (!S_ISDIR(status.st_mode))
        pgo_failure_set_in(err, path, PGO_INVALID, "the project's root must be a directory");
    return keep(project, pgo_str_of(pgo_ok(err) ? real : ""), err);
}

static pgo_str checkout_around(pgo_project *project, pgo_str directory, pgo_failure *err)
{
    pgo_str above = directory, name;
    do {
        if (access(joined(project, above, pgo_str_of(".git"), err).data, F_OK) == 0)
            return keep(project, above, err);
    } while (pgo_str_split_last(above, '/', &above, &name) && above.size);
    return directory;
}

static pgo_str *read_patterns(pgo_project *project, pgo_string_list texts, pgo_failure *err)
{
    pgo_str *patterns = PGO_ARENA_NEW(&project->arena, pgo_str, texts.count, err);
    for (size_t i = 0; patterns && i < texts.count; i++) {
        pgo_str pattern = joined(project, (pgo_str){0}, pgo_str_of(texts.items[i]), err), rest;
        patterns[i] = is_under(pattern, project->root, &rest) ? rest : pattern;
    }
    return patterns;
}

static void read_remappings(pgo_project *project, pgo_string_list texts, pgo_failure *err)
{
    project->remappings = PGO_ARENA_NEW(&project->arena, struct pgo_path_rule, texts.count, err);
    for (size_t i = 0; i < texts.count && pgo_ok(err); i++) {
        pgo_str from, to;
        if (!pgo_str_split(pgo_str_of(texts.items[i]), '=', &from, &to))
            pgo_failure_set(err, PGO_INVALID, "--remap-path takes OLD=NEW, not '%s'",
                            texts.items[i]);
        project->remappings[i] = (struct pgo_path_rule){portable(project, from, err),
                                                        joined(project, project->current, to, err)};
    }
}

bool pgo_project_open(pgo_project *project, const pgo_cov_request *request, pgo_failure *err)
{
    *project = (pgo_project){.request = request};
    project->current = real_directory(project, ".", err);
    if (request->root)
        project->root = real_directory(project, request->root, err);
    else
        project->root = checkout_around(project, project->current, err);
    project->included = read_patterns(project, request->included, err);
    project->excluded = read_patterns(project, request->excluded, err);
    read_remappings(project, request->remapped, err);
    return pgo_ok(err);
}

void pgo_project_free(pgo_project *project)
{
    pgo_arena_free(&project->arena);
}

/* A link in the project to a file outside of it keeps the name that the project knows. */
pgo_str pgo_project_name(pgo_project *project, pgo_str base, pgo_str path, pgo_failure *err)
{
    char storage[PATH_MAX];
    pgo_str other_base = pgo_str_equal(base, project->root) ? project->current : project->root;
    pgo_str absolute = joined(project, base, path, err), name;
    const char *real = realpath(absolute.data, storage);
    if (!real && !is_absolute(path)) {
        pgo_str other = joined(project, other_base, path, err);
        real = realpath(other.data, storage);
        absolute = real ? other : absolute;
    }
    if (real && is_under(pgo_str_of(real), project->root, &name))
        return keep(project, name, err);
    if (is_under(absolute, project->root, &name))
        return name;
    return real ? keep(project, pgo_str_of(real), err) : absolute;
}

pgo_str pgo_project_recorded_name(pgo_project *project, pgo_str path, pgo_failure *err)
{
    pgo_str normal = portable(project, path, err), rest;
    for (size_t i = 0; i < project->request->remapped.count; i++) {
        const struct pgo_path_rule *rule = &project->remappings[i];
        if (is_under(normal, rule->from, &rest))
            return pgo_project_name(project, rule->to, joined(project, rule->to, rest, err), err);
    }
    /* Here a backslash may be part of a file's name. */
    return pgo_project_name(project, project->root, pgo_str_starts(path, "/") ? path : normal, err);
}

pgo_str pgo_project_local_path(pgo_project *project, pgo_str name, pgo_failure *err)
{
    return joined(project, project->root, name, err);
}

/* The index of the first path that has the name of this one. */
static uint32_t rename_path(pgo_project *project, pgo_cov_programs *programs, pgo_index *named,
                            uint32_t index, pgo_failure *err)
{
    pgo_str *paths = programs->paths.items;
    paths[index] = pgo_project_recorded_name(project, paths[index], err);
    uint64_t hash = pgo_hash_bytes(paths[index].data, paths[index].size);
    pgo_probe probe = pgo_index_probe(named, hash);
    for (uint32_t other; pgo_index_next(named, &probe, &other);)
        if (pgo_str_equal(paths[other], paths[index]))
            return other;
    pgo_index_add(named, hash, index, err);
    return index;
}

bool pgo_project_rename_paths(pgo_project *project, pgo_cov_programs *programs, pgo_failure *err)
{
    uint32_t *numbers = PGO_NEW(uint32_t, programs->paths.count, err); /* the new index plus 1 */
    pgo_index named = {0};
    for (size_t m = 0; m < programs->stored_mappings.count && pgo_ok(err); m++) {
        pgo_cov_path_list list = programs->stored_mappings.items[m].encoded.paths;
        uint32_t *paths = (uint32_t *)list.items; /* each stored mapping has a list of its own */
        for (size_t i = 0; i < list.count; i++) {
            if (!numbers[paths[i]])
                numbers[paths[i]] = 1 + rename_path(project, programs, &named, paths[i], err);
            paths[i] = numbers[paths[i]] - 1;
        }
    }
    pgo_index_free(&named);
    free(numbers);
    return pgo_ok(err);
}

/* A pattern stands for what lies under its matches too. The root itself is the empty pattern. */
static bool matches(const char *pattern, pgo_str name)
{
    if (*pattern == '\0')
        return !is_absolute(name);
    return fnmatch(pattern, name.data, FNM_LEADING_DIR) == 0;
}

static bool matches_any(const pgo_str *patterns, size_t count, pgo_str name)
{
    for (size_t i = 0; i < count; i++)
        if (matches(patterns[i].data, name))
            return true;
    return false;
}

pgo_file_choice pgo_project_choose(const pgo_project *project, pgo_str name)
{
    const pgo_cov_request *request = project->request;
    if (matches_any(project->excluded, request->excluded.count, name))
        return PGO_FILE_FILTERED;
    if (request->included.count && !matches_any(project->included, request->included.count, name))
        return PGO_FILE_FILTERED;
    for (size_t i = 0; i < PGO_COUNT(foreign_patterns) && !request->keeps_foreign; i++)
        if (matches(foreign_patterns[i], name))
            return PGO_FILE_FOREIGN;
    return PGO_FILE_COUNTS;
}

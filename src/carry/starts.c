#include "carry/starts.h"

#include "binary/functions.h"
#include "coverage/path.h"

typedef struct scanner {
    pgo_function_starts *starts;
    pgo_source_stack stack;
    pgo_buffer directory, path;
    pgo_failure *err;
} scanner;

static uint32_t file_of(scanner *s)
{
    pgo_function_starts *starts = s->starts;
    s->directory.size = s->path.size = 0;
    pgo_put_source_path(&s->directory, s->stack.unit_directory, s->stack.directory);
    pgo_put_normal_path_under(&s->path, pgo_buffer_text(&s->directory), s->stack.file);
    pgo_str path = pgo_buffer_text(&s->path);
    uint64_t *id_plus =
        pgo_map_insert(&starts->file_ids, pgo_hash_bytes(path.data, path.size), s->err);
    if (id_plus && !*id_plus) {
        path = pgo_arena_copy(&starts->arena, path, s->err);
        if (path.data && PGO_PUSH(&starts->files, s->err, (pgo_started_file){path}))
            *id_plus = starts->files.count;
    }
    return id_plus ? (uint32_t)*id_plus - 1 : 0;
}

/* Only the last frame comes with its file. */
static void note_stack(scanner *s)
{
    pgo_function_starts *starts = s->starts;
    const pgo_source_frame *frame = &s->stack.frames.items[s->stack.frames.count - 1];
    if (!frame->start_line || frame->line < frame->start_line || !frame->function.size)
        return;
    uint64_t md5 = pgo_md5(pgo_coroutine_name(pgo_symbol_canonical_name(frame->function)));
    uint64_t *id_plus = pgo_map_insert(&starts->ids, md5, s->err);
    if (id_plus && !*id_plus &&
        PGO_PUSH(&starts->functions, s->err, (pgo_function_start){.nearest = UINT32_MAX}))
        *id_plus = starts->functions.count;
    if (!id_plus || !*id_plus)
        return;
    pgo_function_start *known = &starts->functions.items[*id_plus - 1];
    uint32_t offset = frame->line - frame->start_line;
    if (offset < known->nearest)
        *known = (pgo_function_start){frame->start_line, file_of(s), offset};
}

static void scan(scanner *s, pgo_debug *debug, const pgo_function_part *part)
{
    for (uint64_t address = part->start; address < part->end && pgo_ok(s->err);
         address = pgo_max(address + 1, s->stack.end))
        if (pgo_symbolize(debug, address, &s->stack, s->err) && s->stack.frames.count)
            note_stack(s);
}

bool pgo_add_function_starts(pgo_function_starts *starts, const pgo_binary *binary,
                             const pgo_observer *observer, pgo_failure *err)
{
    scanner s = {starts, .directory.err = err, .path.err = err, .err = err};
    pgo_symbols symbols = {0};
    pgo_functions table = {0};
    pgo_debug *debug = pgo_debug_open(binary, &(pgo_debug_options){.observer = observer}, err);
    if (debug && pgo_symbols_read(binary, &symbols, err))
        pgo_functions_read(&table, binary, &symbols, debug, &(pgo_functions_options){0}, err);
    for (size_t i = 0; i < table.part_count && pgo_ok(err); i++)
        scan(&s, debug, &table.parts[i]);
    if (starts->functions.count == 0)
        pgo_failure_set_in(err, binary->path, PGO_INCOMPATIBLE,
                           "it has no debug information that says where functions begin; give the "
                           "binary that gen was given");
    pgo_functions_free(&table);
    pgo_debug_close(debug);
    free(symbols.items);
    free(s.stack.frames.items);
    pgo_buffer_free(&s.directory);
    pgo_buffer_free(&s.path);
    return pgo_ok(err);
}

static const uint64_t *find_ending(const pgo_map *endings, pgo_str path)
{
    return pgo_map_find(endings, pgo_hash_bytes(path.data, path.size));
}

size_t pgo_assign_changes(pgo_function_starts *starts, const pgo_diff_files *diff, pgo_failure *err)
{
    pgo_map endings = {0}; /* to one more than the shortest path's file */
    pgo_started_file *files = starts->files.items;
    pgo_str first;
    for (size_t i = 0; i < starts->files.count; i++) {
        for (pgo_str rest = files[i].path; rest.size; pgo_str_split(rest, '/', &first, &rest)) {
            uint64_t *id_plus = pgo_map_insert(&endings, pgo_hash_bytes(rest.data, rest.size), err);
            if (id_plus && (!*id_plus || files[i].path.size < files[*id_plus - 1].path.size))
                *id_plus = i + 1;
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < diff->list.count && pgo_ok(err); i++) {
        const pgo_diff_file *changes = &diff->list.items[i];
        pgo_str path = changes->renamed_from.size ? changes->renamed_from : changes->path;
        const uint64_t *id_plus = find_ending(&endings, path);
        if (!id_plus && changes->may_have_prefix && pgo_str_split(path, '/', &first, &path))
            id_plus = find_ending(&endings, path);
        if (id_plus)
            files[*id_plus - 1].changes = changes;
        count += id_plus != NULL;
    }
    pgo_map_free(&endings);
    return count;
}

const pgo_function_start *pgo_function_start_of(const pgo_function_starts *starts, uint64_t md5)
{
    const uint64_t *id_plus = pgo_map_find(&starts->ids, md5);
    return id_plus ? &starts->functions.items[*id_plus - 1] : NULL;
}

void pgo_function_starts_free(pgo_function_starts *starts)
{
    pgo_map_free(&starts->ids);
    pgo_map_free(&starts->file_ids);
    free(starts->functions.items);
    free(starts->files.items);
    pgo_arena_free(&starts->arena);
}

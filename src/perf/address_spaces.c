#include "perf/address_spaces.h"

#include "perf/data/format.h"

static pgo_window span_with(pgo_window span, pgo_window more)
{
    if (span.size == 0)
        return more;
    uint64_t start = pgo_min(span.start, more.start);
    return (pgo_window){start, pgo_max(span.start + span.size, more.start + more.size) - start};
}

static bool push_mapping(pgo_spaces *spaces, const pgo_mapping **list, pgo_mapping mapping,
                         pgo_failure *err)
{
    /* Unused branch records hold zeros, and 1 means outside. */
    pgo_window *window = &mapping.window;
    uint64_t cut = window->start > PGO_OUTSIDE ? 0 : PGO_OUTSIDE + 1 - window->start;
    if (window->size <= cut)
        return true;
    window->start += cut;
    window->size = pgo_min(window->size - cut, UINT64_MAX - window->start);
    /* Every run of a program at a fixed address says the same. */
    if (*list && (*list)->file == mapping.file && (*list)->is_ours == mapping.is_ours &&
        memcmp(&(*list)->window, window, sizeof *window) == 0)
        return true;
    pgo_mapping *copy = PGO_ARENA_NEW(&spaces->history, pgo_mapping, 1, err);
    if (!copy)
        return false;
    mapping.older = *list;
    pgo_window span = *list ? (*list)->span : (pgo_window){0};
    mapping.span = mapping.is_ours ? span_with(span, *window) : span;
    *copy = mapping;
    *list = copy;
    return true;
}

static bool push_code(pgo_spaces *spaces, const pgo_mapping **list, const pgo_mmap *map,
                      pgo_failure *err)
{
    const pgo_binary *binary = spaces->image->binary;
    for (size_t i = 0; i < binary->segment_count; i++) {
        pgo_window window = pgo_image_window(spaces->image, &binary->segments[i], map);
        if (!push_mapping(spaces, list, (pgo_mapping){.window = window, .is_ours = true}, err))
            return false;
    }
    return true;
}

bool pgo_spaces_reset(pgo_spaces *spaces, pgo_failure *err)
{
    pgo_arena_free(&spaces->history);
    pgo_map_clear(&spaces->by_pid);
    spaces->newest.count = 0;
    spaces->horizon = (pgo_horizon){.mapped_at = PGO_NEVER};
    spaces->preferred = NULL;
    for (size_t i = 0; i < spaces->files.count; i++)
        spaces->files.items[i].announced = (pgo_fingerprint){0};
    return spaces->never_guesses || push_code(spaces, &spaces->preferred, NULL, err);
}

void pgo_spaces_free(pgo_spaces *spaces)
{
    free(spaces->newest.items);
    pgo_map_free(&spaces->by_pid);
    pgo_arena_free(&spaces->history);
    free(spaces->files.items);
    pgo_index_free(&spaces->by_path);
    pgo_arena_free(&spaces->paths);
}

pgo_mapped_file *pgo_spaces_file(pgo_spaces *spaces, pgo_str path, pgo_fingerprint fingerprint,
                                 pgo_failure *err)
{
    uint64_t hash = pgo_hash_pair(pgo_hash_bytes(path.data, path.size),
                                  pgo_hash_bytes(fingerprint.bytes, fingerprint.size));
    pgo_probe probe = pgo_index_probe(&spaces->by_path, hash);
    for (uint32_t id; pgo_index_next(&spaces->by_path, &probe, &id);)
        if (pgo_recording_file_is(&spaces->files.items[id].listed, path, &fingerprint))
            return &spaces->files.items[id];
    pgo_mapped_file file = {.listed = {pgo_arena_copy(&spaces->paths, path, err), fingerprint},
                            .build = pgo_image_compare_build(spaces->image, &fingerprint)};
    if (!file.listed.path.data || !PGO_PUSH(&spaces->files, err, file) ||
        !pgo_index_add(&spaces->by_path, hash, spaces->files.count - 1, err))
        return NULL;
    return &spaces->files.items[spaces->files.count - 1];
}

/* Of several ids for one path, the binary's own stands. */
bool pgo_spaces_announce(pgo_spaces *spaces, pgo_str path, pgo_fingerprint id, pgo_failure *err)
{
    pgo_mapped_file *file = pgo_spaces_file(spaces, path, (pgo_fingerprint){0}, err);
    if (file && pgo_image_compare_build(spaces->image, &file->announced) != PGO_BUILD_SAME)
        file->announced = id;
    return file != NULL;
}

static bool apply_checksum(pgo_spaces *spaces, const pgo_mmap *map, pgo_failure *err)
{
    pgo_str path = pgo_str_after(map->path, strlen(PGO_CHECKSUM_MARK));
    pgo_mapped_file *file = pgo_spaces_file(spaces, path, (pgo_fingerprint){0}, err);
    if (!file)
        return false;
    file->announced = map->fingerprint;
    file->announced.is_checksum = map->fingerprint.size != 0;
    return true;
}

static pgo_mapped_file *file_of(pgo_spaces *spaces, const pgo_mmap *map, pgo_failure *err)
{
    pgo_mapped_file *file = pgo_spaces_file(spaces, map->path, map->fingerprint, err);
    if (file && file->announced.size)
        return pgo_spaces_file(spaces, map->path, file->announced, err);
    return file;
}

static const pgo_space *newest_of(const pgo_spaces *spaces, int32_t pid)
{
    const uint64_t *place = pgo_map_find(&spaces->by_pid, (uint32_t)pid);
    return place && *place ? spaces->newest.items[*place - 1] : NULL;
}

static pgo_space copy_of(const pgo_spaces *spaces, int32_t pid)
{
    const pgo_space *space = newest_of(spaces, pid);
    return space ? *space : (pgo_space){0};
}

/* Makes the lists of `lists` those of the process from `time` on. */
static bool publish(pgo_spaces *spaces, int32_t pid, uint64_t time, pgo_space lists,
                    pgo_failure *err)
{
    pgo_space *space = PGO_ARENA_NEW(&spaces->history, pgo_space, 1, err);
    if (!space)
        return false;
    const pgo_space *before = newest_of(spaces, pid);
    *space = (pgo_space){before, pgo_max(time, before ? before->time : 0), ++spaces->horizon.serial,
                         lists.own, lists.foreign};
    bool is_wanted = !spaces->has_pid || pid == spaces->pid || pgo_image_is_kernel(spaces->image);
    if (space->own && is_wanted && spaces->horizon.mapped_at == PGO_NEVER)
        spaces->horizon.mapped_at = space->time;

    pthread_mutex_lock(&spaces->lock);
    uint64_t *place = pgo_map_insert(&spaces->by_pid, (uint32_t)pid, err);
    if (place && *place)
        spaces->newest.items[*place - 1] = space;
    else if (place && PGO_PUSH(&spaces->newest, err, space))
        *place = spaces->newest.count;
    pthread_mutex_unlock(&spaces->lock);
    return pgo_ok(err);
}

/* Programs move their own code to huge pages by mapping anonymous memory over it. */
static bool hides_code(const pgo_mmap *map, const pgo_mapping *own)
{
    if (pgo_str_starts(map->path, "//anon") || pgo_str_starts(map->path, "/anon_hugepage") ||
        pgo_str_starts(map->path, "/memfd:"))
        return false;
    for (; own; own = own->older)
        if (own->is_ours && (pgo_window_holds(&own->window, map->start) ||
                             own->window.start - map->start < map->size))
            return true;
    return false;
}

static bool apply_mmap(pgo_spaces *spaces, const pgo_event *event, pgo_failure *err)
{
    pgo_mmap map = event->map;
    /* Old releases of perf start the kernel's mapping near zero, and give the truth as offset. */
    if (pgo_str_starts(map.path, "[kernel.kallsyms]") && map.start >> 31 == 0 &&
        map.offset > map.start && map.offset - map.start < map.size) {
        map.size -= map.offset - map.start;
        map.start = map.offset;
    }
    pgo_mapped_file *file = file_of(spaces, &map, err);
    if (!file)
        return false;
    bool is_ours = pgo_image_matches(spaces->image, &map, file->build);
    file->is_foreign |= !is_ours;
    file->listed.is_ours |= is_ours;
    file->listed.is_other_build =
        file->build == PGO_BUILD_OTHER && pgo_image_has_name(spaces->image, map.path);

    pgo_mapping foreign = {.window = {map.start, map.size},
                           .file = (uint32_t)(file - spaces->files.items)};
    bool hides = !is_ours && hides_code(&map, copy_of(spaces, event->pid).own);
    const int32_t pids[] = {event->pid, PGO_ANY_PID};
    for (size_t i = 0; i < PGO_COUNT(pids); i++) {
        pgo_space lists = copy_of(spaces, pids[i]);
        if (is_ours)
            push_code(spaces, &lists.own, &map, err);
        else
            push_mapping(spaces, &lists.foreign, foreign, err);
        if (hides)
            push_mapping(spaces, &lists.own, foreign, err);
        if (!publish(spaces, pids[i], event->time, lists, err))
            return false;
    }
    return true;
}

bool pgo_spaces_apply(pgo_spaces *spaces, const pgo_event *event, pgo_failure *err)
{
    if (event->kind == PGO_EVENT_EXEC)
        return publish(spaces, event->pid, event->time, (pgo_space){0}, err);
    if (event->kind == PGO_EVENT_FORK) {
        if (event->pid == event->parent) /* a thread */
            return true;
        return publish(spaces, event->pid, event->time, copy_of(spaces, event->parent), err);
    }
    if (pgo_str_starts(event->map.path, PGO_CHECKSUM_MARK "/"))
        return apply_checksum(spaces, &event->map, err);
    pgo_buffer *log = spaces->mmap_log;
    if (log) {
        pgo_put(log, "Mmap: Binary ");
        pgo_put_str(log, event->map.path);
        pgo_putf(log, " loaded at 0x%" PRIx64 ": \n", event->map.start);
    }
    /* perf gives the kernel's own mappings no protection bits. */
    if (!event->is_code && event->pid != PGO_KERNEL_PID)
        return true;
    return apply_mmap(spaces, event, err);
}

pgo_period pgo_spaces_find(pgo_spaces *spaces, int32_t pid, uint64_t time, pgo_horizon horizon)
{
    pthread_mutex_lock(&spaces->lock);
    const pgo_space *space = newest_of(spaces, pid);
    pthread_mutex_unlock(&spaces->lock);
    uint64_t until = PGO_NEVER;
    for (; space && (space->serial > horizon.serial || space->time > time); space = space->before)
        if (space->serial <= horizon.serial)
            until = space->time;
    return (pgo_period){space, space ? space->time : 0, until};
}

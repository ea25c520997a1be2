#include "gen/unwind/chains.h"

/* A sequence of `length` that repeats holds exactly one position that is a multiple of `length`. */
static bool may_repeat(const pgo_path *path, size_t length)
{
    for (size_t i = 0; i + length < path->count; i += length)
        if (path->items[i] == path->items[i + length])
            return true;
    return false;
}

/* One pass that compacts the path in place. Once `length` items in a row have each equalled the
 * item `length` before, they are a repeat, and are taken back. */
static void fold(pgo_path *path, size_t length)
{
    uint64_t *items = path->items;
    size_t kept = length, matched = 0;
    for (size_t i = length; i < path->count; i++) {
        matched = items[i] == items[kept - length] ? matched + 1 : 0;
        items[kept++] = items[i];
        if (matched == length) {
            kept -= length;
            matched = 0;
        }
    }
    path->count = kept;
}

void pgo_path_shorten(pgo_path *path, int longest_cycle, int max_depth)
{
    size_t longest = longest_cycle < 0 ? SIZE_MAX : (size_t)longest_cycle;
    for (size_t length = 1; length <= longest && 2 * length <= path->count; length++)
        if (may_repeat(path, length))
            fold(path, length);
    if (max_depth >= 0 && (size_t)max_depth < path->count) {
        memmove(path->items, path->items + path->count - max_depth,
                (size_t)max_depth * sizeof *path->items);
        path->count = (size_t)max_depth;
    }
}

void pgo_path_reverse(pgo_path *path, size_t first)
{
    for (size_t end = path->count; first + 1 < end; first++) {
        uint64_t item = path->items[--end];
        path->items[end] = path->items[first];
        path->items[first] = item;
    }
}

void pgo_chains_free(pgo_chains *chains)
{
    pgo_count_table_free(&chains->frames);
    free(chains->folded.items);
    free(chains->previous.items);
    free(chains->trail.items);
}

uint32_t pgo_chains_frame(pgo_chains *chains, const pgo_sample_name *name, pgo_location at)
{
    return name ? pgo_count_table_add(&chains->frames, 0, (uintptr_t)name, at, 0, chains->err) : 0;
}

/* The context of `name` under the first `depth` frames of the previous chain. */
static pgo_sample_context *extend(pgo_chains *chains, size_t depth, const pgo_sample_name *name)
{
    if (depth == 0)
        return pgo_sample_add_context(chains->profile, NULL, 0, name, chains->err);
    pgo_location site =
        pgo_count_table_at(&chains->frames, (uint32_t)chains->previous.items[depth - 1])->b;
    return pgo_sample_add_context(chains->profile, chains->trail.items[depth - 1], site, name,
                                  chains->err);
}

pgo_sample_context *pgo_chains_context(pgo_chains *chains, const pgo_path *callers,
                                       const pgo_sample_name *name)
{
    pgo_path *folded = &chains->folded, *previous = &chains->previous;
    if (!pgo_ok(chains->err) || !PGO_RESERVE(folded, callers->count + 1, chains->err) ||
        !PGO_RESERVE(previous, callers->count, chains->err) ||
        !PGO_RESERVE(&chains->trail, callers->count, chains->err))
        return NULL;
    for (folded->count = 0; folded->count < callers->count; folded->count++)
        folded->items[folded->count] = callers->items[folded->count];
    pgo_path_shorten(folded, chains->options->longest_cycle, chains->options->max_callers);

    size_t depth = 0;
    while (depth < folded->count && depth < previous->count &&
           folded->items[depth] == previous->items[depth])
        depth++;
    for (; depth < folded->count; previous->count = ++depth) {
        uint32_t frame = (uint32_t)folded->items[depth];
        const pgo_sample_name *caller =
            pgo_count_table_pointer(pgo_count_table_at(&chains->frames, frame)->a);
        if (!(chains->trail.items[depth] = extend(chains, depth, caller)))
            return NULL;
        previous->items[depth] = frame;
    }
    return extend(chains, depth, name);
}

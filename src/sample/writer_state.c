#include "sample/writer_state.h"

#include "base/workers.h"

/* Threads that mark one name store the same value. They look first, so as to share the line. */
typedef struct marker {
    const pgo_sample_writer *w;
    _Atomic(const pgo_sample_name *) *used; /* by id */
    atomic_bool has_attributes;
} marker;

static void mark(const marker *m, const pgo_sample_name *name)
{
    if (!atomic_load_explicit(&m->used[name->id], memory_order_relaxed))
        atomic_store_explicit(&m->used[name->id], name, memory_order_relaxed);
}

static void mark_targets(const marker *m, pgo_sample_targets targets)
{
    for (uint32_t i = 0; i < targets.count; i++)
        mark(m, targets.items[i].name);
}

static void mark_node(marker *m, const pgo_sample_node *node, bool with_vtables)
{
    if (node->attributes && !m->has_attributes)
        m->has_attributes = true;
    mark(m, node->name);
    mark_targets(m, node->targets);
    if (with_vtables)
        mark_targets(m, pgo_sample_vtables(node));
    for (uint32_t i = 0; i < node->callees.count; i++)
        mark_node(m, node->callees.items[i], with_vtables);
}

/* The callers that `context` shares with the one before in the list are marked with that one. */
static void mark_callers(const marker *m, const pgo_sample_context *context,
                         const pgo_sample_context *before)
{
    for (context = context->caller; context; context = context->caller) {
        while (before && before->depth > context->depth)
            before = before->caller;
        if (before == context)
            return;
        mark(m, context->node.name);
    }
}

static bool mark_part(void *context, unsigned worker, size_t part, pgo_failure *err)
{
    (void)worker;
    marker *m = context;
    const pgo_sample_writer *w = m->w;
    size_t size = pgo_sample_part_size(w), end = pgo_min((part + 1) * size, w->list.count);
    for (size_t i = part * size; i < end; i++) {
        pgo_sample_fetch_ahead(&w->list, NULL, i);
        mark_node(m, &w->list.items[i]->node, pgo_sample_writes_vtables(w));
        mark_callers(m, w->list.items[i], i ? w->list.items[i - 1] : NULL);
    }
    return pgo_ok(err);
}

/* The set of names may be shared with other profiles, so only those in use are taken. They are
 * marked in an array by id, and then sorted to become the table. */
bool pgo_sample_collect_names(pgo_sample_writer *w, pgo_failure *err)
{
    size_t count = pgo_sample_name_count(w->profile->names);
    marker m = {w, pgo_alloc(count, sizeof *m.used, err)};
    if (m.used && pgo_parallel(w->options->threads, pgo_sample_part_count(w), mark_part, &m, err))
        for (size_t id = 0; id < count; id++)
            if (m.used[id] && !PGO_PUSH(&w->names, err, m.used[id]))
                break;
    free(m.used);
    w->has_attributes = m.has_attributes;
    w->place_of_name = PGO_NEW(uint32_t, count, err);
    if (!pgo_ok(err))
        return false;
    pgo_sort(w->names.items, w->names.count, sizeof *w->names.items, pgo_sample_name_order);
    for (size_t i = 0; i < w->names.count; i++)
        w->place_of_name[w->names.items[i]->id] = (uint32_t)i;
    return true;
}

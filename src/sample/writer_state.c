#include "sample/writer_state.h"

static void mark_targets(pgo_sample_targets targets, const pgo_sample_name **used)
{
    for (uint32_t i = 0; i < targets.count; i++)
        used[targets.items[i].name->id] = targets.items[i].name;
}

static void mark_node(pgo_sample_writer *w, const pgo_sample_node *node, bool with_vtables,
                      const pgo_sample_name **used)
{
    if (node->attributes)
        w->has_attributes = true;
    used[node->name->id] = node->name;
    mark_targets(node->targets, used);
    if (with_vtables)
        mark_targets(pgo_sample_vtables(node), used);
    for (uint32_t i = 0; i < node->callees.count; i++)
        mark_node(w, node->callees.items[i], with_vtables, used);
}

/* In the list's order, the callers that `context` shares with the one before are marked already. */
static void mark_callers(const pgo_sample_context *context, const pgo_sample_context *before,
                         const pgo_sample_name **used)
{
    for (context = context->caller; context; context = context->caller) {
        while (before && before->depth > context->depth)
            before = before->caller;
        if (before == context)
            return;
        used[context->node.name->id] = context->node.name;
    }
}

/* The set of names may be shared with other profiles, so only those in use are taken. They are
 * marked in an array by id, which is then packed and sorted to become the table. */
bool pgo_sample_collect_names(pgo_sample_writer *w, pgo_failure *err)
{
    size_t count = pgo_sample_name_count(w->profile->names);
    const pgo_sample_name **used = w->names.items = PGO_NEW(const pgo_sample_name *, count, err);
    w->place_of_name = PGO_NEW(uint32_t, count, err);
    if (!used || !w->place_of_name)
        return false;
    for (size_t i = 0; i < w->list.count; i++) {
        pgo_sample_fetch_ahead(&w->list, NULL, i);
        mark_node(w, &w->list.items[i]->node, pgo_sample_writes_vtables(w), used);
        mark_callers(w->list.items[i], i ? w->list.items[i - 1] : NULL, used);
    }
    for (size_t id = 0; id < count; id++)
        if (used[id])
            used[w->names.count++] = used[id];
    pgo_sort(used, w->names.count, sizeof *used, pgo_sample_name_order);
    for (size_t i = 0; i < w->names.count; i++)
        w->place_of_name[used[i]->id] = (uint32_t)i;
    return true;
}

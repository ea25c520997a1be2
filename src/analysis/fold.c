#include "analysis/fold.h"

#include "sample/list.h"

/* An inlined callee leaves a call behind, which adds nothing to the count of its line. */
static bool fold_node(pgo_sample_profile *into, const pgo_sample_node *node, pgo_failure *err)
{
    pgo_sample_node *sum = pgo_sample_add_function(into, node->name, err);
    if (!sum)
        return false;
    sum->checksum = sum->checksum ? sum->checksum : node->checksum;
    for (uint32_t i = 0; i < node->lines.count; i++) {
        pgo_sample_line line = node->lines.items[i];
        pgo_sample_bump(pgo_sample_add_line(into, sum, line.at, err), line.count);
        pgo_sample_bump(&sum->total, line.count);
    }
    for (uint32_t i = 0; i < node->targets.count; i++) {
        pgo_sample_target call = node->targets.items[i];
        pgo_sample_bump(pgo_sample_add_target(into, sum, call.at, call.name, err), call.count);
    }
    for (uint32_t i = 0; i < node->callees.count && pgo_ok(err); i++) {
        const pgo_sample_node *callee = node->callees.items[i];
        pgo_sample_bump(pgo_sample_add_target(into, sum, callee->site, callee->name, err),
                        pgo_sample_entry_count(callee, false));
        if (!(callee->attributes & PGO_SAMPLE_COPIED_TO_BASE))
            fold_node(into, callee, err);
    }
    return pgo_ok(err);
}

pgo_sample_profile *pgo_fold_copies(pgo_sample_profile *profile, pgo_failure *err)
{
    pgo_sample_contexts list = {0};
    pgo_sample_profile *folded = pgo_sample_new(profile->names, err);
    if (!folded)
        return NULL;
    folded->borrows_names = false;
    profile->borrows_names = true;
    folded->traits.has_probes = profile->traits.has_probes;
    pgo_sample_list(profile, &list, err);
    for (size_t i = 0; i < list.count && pgo_ok(err); i++)
        fold_node(folded, &list.items[i]->node, err);
    free(list.items);
    return folded;
}

#include "coverage/listing.h"

static void clear(pgo_cov_listing *listing)
{
    listing->expansions.count = listing->branches.count = listing->decisions.count = 0;
}

static void list_expansions(pgo_cov_listing *listing, const pgo_cov_instance *instance,
                            uint32_t fragment, pgo_failure *err)
{
    const pgo_cov_mapping *mapping = instance->mapping;
    const pgo_cov_fragment *f = &mapping->fragments[fragment];
    for (uint32_t i = f->first_region; i < f[1].first_region; i++)
        if (mapping->regions[i].kind == PGO_COV_EXPANSION)
            (void)PGO_PUSH(&listing->expansions, err, (pgo_cov_item){instance, i});
}

static void list_in_file(pgo_cov_listing *listing, const pgo_cov_instance *instance, uint32_t path,
                         unsigned wanted, pgo_failure *err)
{
    const pgo_cov_mapping *mapping = instance->mapping;
    const pgo_cov_fragment *fragments = mapping->fragments;
    bool has_macros = mapping->fragment_count > 1;
    if (wanted & PGO_COV_LIST_EXPANSIONS && has_macros && fragments[mapping->body].path == path)
        list_expansions(listing, instance, mapping->body, err);
    for (uint32_t i = 0; wanted & PGO_COV_LIST_BRANCHES && i < mapping->branch_count; i++)
        if (fragments[mapping->branches[i].fragment].path == path)
            (void)PGO_PUSH(&listing->branches, err, (pgo_cov_item){instance, i});
    for (uint32_t i = 0; wanted & PGO_COV_LIST_DECISIONS && i < mapping->decision_count; i++)
        if (fragments[mapping->decisions[i].fragment].path == path)
            (void)PGO_PUSH(&listing->decisions, err, (pgo_cov_item){instance, i});
}

bool pgo_cov_list_file(pgo_cov_listing *listing, const pgo_cov_file *file, unsigned wanted,
                       pgo_failure *err)
{
    clear(listing);
    for (size_t i = 0; wanted && i < file->instance_count; i++)
        list_in_file(listing, file->instances[i], file->path_index, wanted, err);
    return pgo_ok(err);
}

bool pgo_cov_list_sums(pgo_cov_listing *listing, const pgo_cov_file *file, unsigned wanted,
                       pgo_failure *err)
{
    clear(listing);
    wanted &= ~(unsigned)PGO_COV_LIST_DECISIONS;
    for (size_t i = 0; i < file->variant_count; i++) {
        pgo_cov_prefetch_variants(file, i);
        list_in_file(listing, &file->variants[i]->sum, file->path_index, wanted, err);
    }
    return pgo_ok(err);
}

bool pgo_cov_list_fragment(pgo_cov_listing *listing, const pgo_cov_instance *instance,
                           uint32_t fragment, unsigned wanted, pgo_failure *err)
{
    const pgo_cov_mapping *mapping = instance->mapping;
    const pgo_cov_fragment *f = &mapping->fragments[fragment];
    clear(listing);
    if (wanted & PGO_COV_LIST_EXPANSIONS)
        list_expansions(listing, instance, fragment, err);
    for (uint32_t i = f->first_branch; wanted & PGO_COV_LIST_BRANCHES && i < f[1].first_branch; i++)
        (void)PGO_PUSH(&listing->branches, err, (pgo_cov_item){instance, i});
    for (uint32_t i = 0; wanted & PGO_COV_LIST_DECISIONS && i < mapping->decision_count; i++)
        if (mapping->decisions[i].fragment == fragment)
            (void)PGO_PUSH(&listing->decisions, err, (pgo_cov_item){instance, i});
    return pgo_ok(err);
}

void pgo_cov_listing_free(pgo_cov_listing *listing)
{
    free(listing->expansions.items);
    free(listing->branches.items);
    free(listing->decisions.items);
    *listing = (pgo_cov_listing){0};
}

pgo_cov_ratio pgo_cov_count_conditions(pgo_cov_item item)
{
    const pgo_cov_decision *decision = pgo_cov_decision_of(item);
    pgo_cov_ratio conditions = {0};
    for (size_t i = 0; i < decision->condition_count; i++)
        if (!pgo_cov_is_constant(item.instance->mapping, &decision->conditions[i]))
            pgo_cov_tally(&conditions, pgo_cov_has_pair(pgo_cov_outcome_of(item), i), 1);
    return conditions;
}

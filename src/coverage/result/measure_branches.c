/* Branches and decisions are known by their *position*: where they stand, and through which uses of
 * macros a function's body leads there. Those of all variants are sorted by it, and equal ones are
 * joined. */
#include "coverage/result/measure.h"

typedef struct position {
    pgo_cov_place start, end; /* in the body */
    pgo_cov_place own_start;
    uint64_t route; /* a hash of the whole way */
} position;

/* A branch or a decision. */
typedef struct item {
    position at;
    const pgo_cov_variant *variant;
    uint32_t index;
    const pgo_cov_outcome *outcome; /* of a decision */
} item;

typedef PGO_VEC(item) item_list;

typedef struct branch_finder {
    pgo_cov_measuring *m;
    item_list branches, decisions;
    PGO_VEC(position) uses; /* of each fragment of the mapping at hand */
} branch_finder;

static position position_in(const branch_finder *f, const pgo_cov_mapping *mapping,
                            uint32_t fragment, pgo_cov_place start, pgo_cov_place end)
{
    uint64_t extent = pgo_hash_pair(start, end);
    if (fragment == mapping->body)
        return (position){start, end, start, extent};
    position use = f->uses.items[fragment];
    return (position){use.start, use.end, start, pgo_hash_pair(use.route, extent)};
}

/* Expansions nest no deeper than PGO_COV_MAX_DEPTH. */
static void find_in_fragment(branch_finder *f, const pgo_cov_variant *variant, uint32_t fragment)
{
    const pgo_cov_mapping *mapping = variant->sum.mapping;
    const pgo_cov_fragment *range = &mapping->fragments[fragment];
    for (uint32_t i = range->first_branch; i < range[1].first_branch; i++) {
        const pgo_cov_branch *branch = &mapping->branches[i];
        item found = {position_in(f, mapping, fragment, branch->start, branch->end), variant, i};
        if (!pgo_cov_is_folded(branch))
            (void)PGO_PUSH(&f->branches, f->m->err, found);
    }
    for (uint32_t i = range->first_region; i < range[1].first_region; i++) {
        const pgo_cov_region *region = &mapping->regions[i];
        if (region->kind != PGO_COV_EXPANSION)
            continue;
        if (!mapping->decision_count && !mapping->fragments[region->expanded].has_branches)
            continue;
        f->uses.items[region->expanded] =
            position_in(f, mapping, fragment, region->start, region->end);
        find_in_fragment(f, variant, region->expanded);
    }
}

static void find_decisions(branch_finder *f, const pgo_cov_variant *variant)
{
    pgo_cov_measuring *m = f->m;
    const pgo_cov_mapping *mapping = variant->sum.mapping;
    const pgo_cov_mapping_counts *counts =
        &m->attribution->mappings[pgo_cov_mapping_index(m, variant)];
    pgo_str bitmap = {(const char *)counts->bitmap, counts->bitmap_size};
    const pgo_cov_outcome *outcomes =
        pgo_cov_read_outcomes(mapping, bitmap, counts->is_llvm_18, m->arena, m->err);
    for (uint32_t i = 0; outcomes && i < mapping->decision_count; i++) {
        const pgo_cov_decision *decision = &mapping->decisions[i];
        if (!mapping->fragments[decision->fragment].is_in_body)
            continue;
        position at = position_in(f, mapping, decision->fragment, decision->start, decision->end);
        at.route = pgo_hash_pair(at.route, decision->condition_count);
        (void)PGO_PUSH(&f->decisions, m->err, (item){at, variant, i, &outcomes[i]});
    }
}

static int by_position(const void *a, const void *b)
{
    const position *x = a, *y = b;
    if (x->start != y->start)
        return pgo_compare(x->start, y->start);
    if (x->own_start != y->own_start)
        return pgo_compare(x->own_start, y->own_start);
    return x->end != y->end ? pgo_compare(y->end, x->end) : pgo_compare(x->route, y->route);
}

/* Returns how many positions there are. */
static size_t sort_items(item_list *list)
{
    pgo_sort(list->items, list->count, sizeof *list->items, by_position);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += i == 0 || by_position(&list->items[i - 1], &list->items[i]) != 0;
    return count;
}

static const item *end_of_equal(const item_list *list, const item *first)
{
    const item *end = first + 1;
    while (end < list->items + list->count && by_position(first, end) == 0)
        end++;
    return end;
}

static pgo_result_branch join_branch(pgo_cov_measuring *m, const item *first, const item *end)
{
    const pgo_cov_mapping *mapping = first->variant->sum.mapping;
    pgo_result_branch joined = {first->at.start, first->at.end, .point = m->point_count};
    joined.is_in_macro = mapping->branches[first->index].fragment != mapping->body;
    m->point_count += 2;
    for (uint32_t side = 0; side < 2; side++) {
        pgo_cov_partial count = {0};
        for (const item *i = first; i < end; i++) {
            uint32_t value = i->variant->sum.mapping->branches[i->index].values[side];
            joined.has_side[side] |= value != 0;
            pgo_cov_add_partial(&count, pgo_cov_partial_of(m, i->variant, value));
            pgo_cov_link link = {pgo_cov_mapping_index(m, i->variant), value, joined.point + side};
            if (m->links && i->variant->sum.values[value])
                (void)PGO_PUSH(m->links, m->err, link);
        }
        joined.counts[side] = pgo_cov_final_count(m, count);
    }
    return joined;
}

/* Returns how many of the conditions this variant covers. */
static uint32_t add_conditions(const item *source, pgo_result_condition *conditions, uint32_t count)
{
    const pgo_cov_mapping *mapping = source->variant->sum.mapping;
    const pgo_cov_decision *decision = &mapping->decisions[source->index];
    uint32_t covered = 0;
    for (uint32_t c = 0; c < count && c < decision->condition_count; c++) {
        const pgo_cov_branch *branch = &mapping->branches[decision->conditions[c].branch];
        bool is_in_body = branch->fragment == mapping->body;
        conditions[c].start = is_in_body ? branch->start : source->at.start;
        conditions[c].end = is_in_body ? branch->end : source->at.end;
        if (pgo_cov_is_constant(mapping, &decision->conditions[c]))
            continue;
        conditions[c].is_constant = false;
        conditions[c].is_covered |= pgo_cov_has_pair(source->outcome, c);
        covered += pgo_cov_has_pair(source->outcome, c);
    }
    return covered;
}

static pgo_result_decision join_decision(const branch_finder *f, const item *first, const item *end)
{
    uint32_t count = first->variant->sum.mapping->decisions[first->index].condition_count;
    pgo_result_condition *conditions =
        PGO_ARENA_NEW(f->m->arena, pgo_result_condition, count, f->m->err);
    pgo_result_decision joined = {first->at.start, first->at.end, conditions, count};
    if (!conditions)
        return joined;
    for (uint32_t c = 0; c < count; c++)
        conditions[c].is_constant = true;
    uint64_t best = 0;
    for (const item *i = first; i < end; i++) {
        uint64_t worth =
            (uint64_t)add_conditions(i, conditions, count) << 32 | i->outcome->vector_count;
        if (worth > best)
            joined.outcome = *i->outcome;
        best = pgo_max(best, worth);
    }
    return joined;
}

static void join_items(branch_finder *f)
{
    pgo_cov_measuring *m = f->m;
    pgo_result_items *items = &m->items;
    items->branches = PGO_ARENA_NEW(m->arena, pgo_result_branch, sort_items(&f->branches), m->err);
    items->decisions =
        PGO_ARENA_NEW(m->arena, pgo_result_decision, sort_items(&f->decisions), m->err);
    for (size_t i = 0; i < f->branches.count && pgo_ok(m->err);) {
        const item *first = &f->branches.items[i], *end = end_of_equal(&f->branches, first);
        items->branches[items->branch_count++] = join_branch(m, first, end);
        i += (size_t)(end - first);
    }
    for (size_t i = 0; i < f->decisions.count && pgo_ok(m->err);) {
        const item *first = &f->decisions.items[i], *end = end_of_equal(&f->decisions, first);
        items->decisions[items->decision_count++] = join_decision(f, first, end);
        i += (size_t)(end - first);
    }
}

bool pgo_cov_measure_branches(pgo_cov_measuring *m)
{
    branch_finder f = {m};
    for (size_t v = 0; v < m->file->body_count && pgo_ok(m->err); v++) {
        const pgo_cov_variant *variant = m->file->variants[v];
        const pgo_cov_mapping *mapping = variant->sum.mapping;
        if (!mapping->branch_count || !PGO_RESERVE(&f.uses, mapping->fragment_count, m->err))
            continue;
        find_in_fragment(&f, variant, mapping->body);
        if (mapping->decision_count)
            find_decisions(&f, variant);
    }
    join_items(&f);
    free(f.branches.items);
    free(f.decisions.items);
    free(f.uses.items);
    return pgo_ok(m->err);
}

#include "gen/forest.h"

#include "sample/combine.h"

#define DETACHED UINT32_MAX

static uint64_t hash_twig(uint32_t parent, pgo_location site, const pgo_sample_name *name)
{
    return pgo_hash_pair(pgo_hash_pair((uintptr_t)name, site), parent);
}

/* The index keeps the places that a twig has left, which then no longer match it. */
uint32_t pgo_forest_child(const pgo_forest *forest, uint32_t parent, pgo_location site,
                          const pgo_sample_name *name)
{
    pgo_probe probe = pgo_index_probe(&forest->index, hash_twig(parent, site, name));
    for (uint32_t id; pgo_index_next(&forest->index, &probe, &id);) {
        const pgo_twig *twig = &forest->twigs.items[id];
        if (twig->parent == parent && twig->site == site && twig->name == name)
            return id;
    }
    return 0;
}

static bool attach(pgo_forest *forest, uint32_t id, uint32_t parent)
{
    pgo_twig *twigs = forest->twigs.items, *twig = &twigs[id];
    twig->parent = parent;
    twig->previous = 0;
    twig->next = twigs[parent].first_child;
    twigs[twig->next].previous = id;
    twigs[parent].first_child = id;
    return pgo_index_add(&forest->index, hash_twig(parent, twig->site, twig->name), id,
                         forest->sizes->job->err);
}

static void detach(pgo_twig *twigs, uint32_t id)
{
    pgo_twig *twig = &twigs[id];
    *(twig->previous ? &twigs[twig->previous].next : &twigs[twig->parent].first_child) = twig->next;
    twigs[twig->next].previous = twig->previous;
    twig->parent = DETACHED;
}

static bool rank(pgo_forest *forest, void *item, const pgo_sample_name *name, pgo_location site)
{
    uint64_t key = pgo_frame_rank(pgo_sizes_md5(forest->sizes, name), site);
    return PGO_PUSH(&forest->ranked, forest->sizes->job->err, (struct pgo_ranked_twig){key, item});
}

static int compare_ranks(const void *left, const void *right)
{
    const struct pgo_ranked_twig *a = left, *b = right;
    return pgo_compare(a->rank, b->rank);
}

static void sort_ranked(pgo_forest *forest)
{
    pgo_sort(forest->ranked.items, forest->ranked.count, sizeof *forest->ranked.items,
             compare_ranks);
}

bool pgo_forest_rank_children(pgo_forest *forest, uint32_t twig)
{
    pgo_twig *twigs = forest->twigs.items;
    forest->ranked.count = 0;
    for (uint32_t child = twigs[twig].first_child; child; child = twigs[child].next)
        if (!rank(forest, &twigs[child], twigs[child].name, twigs[child].site))
            return false;
    sort_ranked(forest);
    return true;
}

/* Until its children are planted, a twig's node is that of its context, with or without samples. */
static bool plant_children(pgo_forest *forest, uint32_t parent)
{
    pgo_job *job = forest->sizes->job;
    const pgo_sample_context *caller = (pgo_sample_context *)forest->twigs.items[parent].node;
    forest->ranked.count = 0;
    for (size_t i = 0; i < (caller ? caller->children.count : job->profile->roots.count); i++) {
        pgo_sample_context *child =
            caller ? pgo_sample_child(caller, i) : job->profile->roots.items[i];
        if (!rank(forest, child, child->node.name, child->node.site))
            return false;
    }
    sort_ranked(forest);
    for (size_t i = 0; i < forest->ranked.count; i++) {
        pgo_sample_context *child = forest->ranked.items[i].item;
        uint32_t id = (uint32_t)forest->twigs.count, samples = child->has_samples ? id : 0;
        pgo_twig twig = {child->node.name, child->node.site, .holds = samples, .node = &child->node,
                         .holder = samples};
        if (!PGO_PUSH(&forest->twigs, job->err, twig) || !attach(forest, id, parent))
            return false;
    }
    return true;
}

bool pgo_forest_plant(pgo_forest *forest)
{
    if (!PGO_PUSH(&forest->twigs, forest->sizes->job->err, (pgo_twig){0}))
        return false;
    for (uint32_t id = 0; id < forest->twigs.count; id++)
        if (!plant_children(forest, id))
            return false;
    return true;
}

void pgo_forest_free(pgo_forest *forest)
{
    free(forest->twigs.items);
    free(forest->ranked.items);
    pgo_index_free(&forest->index);
}

static bool pour(pgo_forest *forest, pgo_twig *from, uint32_t to)
{
    pgo_twig *twigs = forest->twigs.items, *samples = &twigs[from->holds];
    if (!from->holds)
        return true;
    pgo_sample_node *sum = pgo_forest_samples(forest, to);
    samples->holder = sum ? 0 : to;
    if (!sum) {
        twigs[to].holds = from->holds;
        return true;
    }
    sum->attributes |= samples->node->attributes & PGO_SAMPLE_SHOULD_INLINE;
    return pgo_sample_combine(forest->sizes->job->profile, sum, samples->node,
                              forest->sizes->job->err);
}

static bool graft(pgo_forest *forest, uint32_t id, uint32_t parent)
{
    pgo_twig *twig = &forest->twigs.items[id];
    detach(forest->twigs.items, id);
    twig->site = parent ? twig->site : 0;
    uint32_t like = pgo_forest_child(forest, parent, twig->site, twig->name);
    if (!like)
        return attach(forest, id, parent);
    while (twig->first_child)
        if (!graft(forest, twig->first_child, like))
            return false;
    return pour(forest, twig, like);
}

bool pgo_forest_graft(pgo_forest *forest, uint32_t twig)
{
    return forest->twigs.items[twig].parent == 0 || graft(forest, twig, 0);
}

static bool is_kept(const pgo_twig *twigs, uint32_t id)
{
    return twigs[id].holds && (twigs[id].parent == 0 || twigs[twigs[id].holds].is_inlined);
}

static bool harvest(pgo_forest *forest, uint32_t parent, pgo_sample_context *caller)
{
    pgo_job *job = forest->sizes->job;
    const pgo_twig *twigs = forest->twigs.items;
    for (uint32_t id = twigs[parent].first_child; id; id = twigs[id].next) {
        pgo_sample_context *context =
            pgo_sample_add_context(job->profile, caller, twigs[id].site, twigs[id].name, job->err);
        if (!context)
            return false;
        if (is_kept(twigs, id)) {
            *pgo_sample_use(context) = *pgo_forest_samples(forest, id);
            context->node.site = twigs[id].site;
        }
        if (!harvest(forest, id, context))
            return false;
    }
    return true;
}

bool pgo_forest_harvest(pgo_forest *forest)
{
    free(pgo_sample_detach(forest->sizes->job->profile).items);
    return harvest(forest, 0, NULL);
}

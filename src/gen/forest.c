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

static uint64_t rank_of(const pgo_twig *twig)
{
    return pgo_frame_rank(twig->md5, twig->site);
}

static bool attach(pgo_forest *forest, uint32_t id, uint32_t parent)
{
    pgo_twig *twigs = forest->twigs.items, *twig = &twigs[id];
    uint32_t *link = &twigs[parent].first_child;
    twig->previous = 0;
    for (; parent && *link && rank_of(&twigs[*link]) < rank_of(twig); link = &twigs[*link].next)
        twig->previous = *link;
    twig->parent = parent;
    twig->next = *link;
    twigs[twig->next].previous = *link = id;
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

static int compare_ranks(const void *a, const void *b)
{
    return pgo_compare(rank_of(a), rank_of(b));
}

/* A twig's node is that of its context, with or without samples. */
static bool plant_children(pgo_forest *forest, uint32_t parent)
{
    pgo_job *job = forest->sizes->job;
    const pgo_sample_context *caller = (pgo_sample_context *)forest->twigs.items[parent].node;
    size_t first = forest->twigs.count;
    size_t count = caller ? caller->children.count : job->profile->roots.count;
    for (size_t i = 0; i < count; i++) {
        pgo_sample_context *child =
            caller ? pgo_sample_child(caller, i) : job->profile->roots.items[i];
        pgo_twig twig = {child->node.name, child->node.site,
                         pgo_sizes_md5(forest->sizes, child->node.name),
                         .holds = child->has_samples, .node = &child->node};
        if (!PGO_PUSH(&forest->twigs, job->err, twig))
            return false;
    }
    pgo_twig *twigs = forest->twigs.items;
    pgo_sort(twigs + first, count, sizeof *twigs, compare_ranks);
    for (uint32_t id = (uint32_t)forest->twigs.count; id-- > first;) {
        twigs[id].holds = twigs[id].holder = twigs[id].holds ? id : 0;
        if (!attach(forest, id, parent))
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
    pgo_index_free(&forest->index);
}

static bool pour(pgo_forest *forest, pgo_twig *from, uint32_t to)
{
    pgo_twig *twigs = forest->twigs.items, *samples = &twigs[from->holds];
    if (!from->holds)
        return true;
    while (twigs[to].heir && !twigs[to].holds)
        to = twigs[to].heir;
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

static bool graft(pgo_forest *forest, uint32_t id, uint32_t parent);

/* With recursion, children can arrive at a twig while its own are leaving. */
static bool graft_children(pgo_forest *forest, uint32_t id)
{
    pgo_twig *twigs = forest->twigs.items;
    for (bool again = true; again;) {
        again = false;
        for (uint32_t *link = &twigs[id].first_child; *link;) {
            if (twigs[*link].heir)
                link = &twigs[*link].next;
            else if (!(again = graft(forest, *link, twigs[id].heir)))
                return false;
        }
    }
    while (twigs[id].first_child)
        detach(twigs, twigs[id].first_child);
    twigs[id].is_bare = true;
    return true;
}

/* A twig that has an heir stays where it is until its parent is done. A recursive context can then
 * be added to one that was itself added already, and so count for nothing. LLVM's counts have that
 * flaw, and ours are to equal them. */
static bool graft(pgo_forest *forest, uint32_t id, uint32_t parent)
{
    pgo_twig *twigs = forest->twigs.items, *twig = &twigs[id];
    while (twigs[parent].is_bare)
        parent = twigs[parent].heir;
    pgo_location site = parent ? twig->site : 0;
    twig->heir = pgo_forest_child(forest, parent, site, twig->name);
    if (twig->heir)
        return pour(forest, twig, twig->heir) && graft_children(forest, id);
    detach(twigs, id);
    twig->site = site;
    return attach(forest, id, parent);
}

bool pgo_forest_graft(pgo_forest *forest, uint32_t twig)
{
    if (forest->twigs.items[twig].parent == 0)
        return true;
    bool ok = graft(forest, twig, 0);
    if (forest->twigs.items[twig].heir)
        detach(forest->twigs.items, twig);
    return ok;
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

#include "gen/preinline/context_trie.h"

#include "sample/combine.h"

/* The link that leads to the first child of that rank or more. Searches mostly go up in rank. */
static uint32_t *seek(pgo_trie_node *twigs, uint32_t parent, uint64_t rank)
{
    uint32_t before = twigs[parent].finger;
    if (before && twigs[before].rank >= rank)
        before = 0;
    uint32_t *link = before ? &twigs[before].next : &twigs[parent].first_child;
    for (; *link && twigs[*link].rank < rank; link = &twigs[before].next)
        before = *link;
    twigs[parent].finger = before;
    return link;
}

/* The child of `parent` that `twig` would be if it were there; 0 if there is none. */
static uint32_t find_like(pgo_context_trie *forest, uint32_t parent, const pgo_trie_node *twig)
{
    if (parent == 0)
        return forest->bases[twig->name->id];
    pgo_trie_node *twigs = forest->twigs.items;
    for (uint32_t id = *seek(twigs, parent, twig->rank); id && twigs[id].rank == twig->rank;
         id = twigs[id].next)
        if (twigs[id].name == twig->name && twigs[id].site == twig->site)
            return id;
    return 0;
}

static void attach(pgo_context_trie *forest, uint32_t id, uint32_t parent)
{
    pgo_trie_node *twigs = forest->twigs.items, *twig = &twigs[id];
    uint32_t *link = parent ? seek(twigs, parent, twig->rank) : &twigs[0].first_child;
    twig->parent = parent;
    twig->next = *link;
    *link = id;
    if (parent == 0) {
        twig->site = 0;
        forest->bases[twig->name->id] = id;
    }
}

static void detach(pgo_trie_node *twigs, uint32_t id)
{
    uint32_t *link = seek(twigs, twigs[id].parent, twigs[id].rank);
    while (*link != id)
        link = &twigs[*link].next;
    *link = twigs[id].next;
}

static int compare_ranks(const void *left, const void *right)
{
    const pgo_trie_node *a = left, *b = right;
    return pgo_compare(a->rank, b->rank);
}

/* A twig's node is that of its context, with or without samples. */
static bool plant_children(pgo_context_trie *forest, uint32_t parent)
{
    pgo_conversion *conversion = forest->sizes->conversion;
    const pgo_sample_context *caller = (pgo_sample_context *)forest->twigs.items[parent].node;
    uint32_t first = (uint32_t)forest->twigs.count;
    size_t count = caller ? caller->children.count : conversion->profile->roots.count;
    for (size_t i = 0; i < count; i++) {
        pgo_sample_context *child =
            caller ? pgo_sample_child(caller, i) : conversion->profile->roots.items[i];
        pgo_sample_node *node = &child->node;
        uint64_t rank =
            pgo_frame_rank(pgo_sizes_md5(forest->sizes, node->name, conversion->err), node->site);
        if (!PGO_PUSH(&forest->twigs, conversion->err,
                      (pgo_trie_node){node->name, node->site, rank, .holds = child->has_samples,
                                 .node = node, .depth = (uint16_t)child->depth}))
            return false;
    }
    pgo_trie_node *twigs = forest->twigs.items;
    pgo_sort(twigs + first, count, sizeof *twigs, compare_ranks);
    for (uint32_t id = first; id < first + count; id++) {
        twigs[id].holds = twigs[id].holder = twigs[id].holds ? id : 0;
        attach(forest, id, parent);
    }
    for (uint32_t id = first; id < first + count; id++)
        if (!plant_children(forest, id))
            return false;
    return true;
}

bool pgo_context_trie_build(pgo_context_trie *forest)
{
    pgo_conversion *conversion = forest->sizes->conversion;
    forest->bases = PGO_NEW(uint32_t, pgo_sample_name_count(conversion->profile->names), conversion->err);
    return forest->bases && PGO_PUSH(&forest->twigs, conversion->err, (pgo_trie_node){0}) &&
           plant_children(forest, 0);
}

void pgo_context_trie_free(pgo_context_trie *forest)
{
    free(forest->twigs.items);
    free(forest->bases);
}

static bool pour(pgo_context_trie *forest, pgo_trie_node *from, uint32_t to)
{
    pgo_trie_node *twigs = forest->twigs.items, *samples = &twigs[from->holds];
    if (!from->holds)
        return true;
    while (twigs[to].heir && !twigs[to].holds)
        to = twigs[to].heir;
    pgo_sample_node *sum = pgo_context_trie_samples(forest, to);
    samples->holder = sum ? 0 : to;
    if (!sum) {
        twigs[to].holds = from->holds;
        return true;
    }
    sum->attributes |= samples->node->attributes & PGO_SAMPLE_SHOULD_INLINE;
    return pgo_sample_combine(forest->sizes->conversion->profile, sum, samples->node,
                              forest->sizes->conversion->err);
}

static bool graft(pgo_context_trie *forest, uint32_t id, uint32_t parent);

/* With recursion, children can arrive at a twig while its own are leaving. */
static bool graft_children(pgo_context_trie *forest, uint32_t id)
{
    pgo_trie_node *twigs = forest->twigs.items;
    for (bool again = true; again;) {
        again = false;
        for (uint32_t *link = &twigs[id].first_child; *link;) {
            if (twigs[*link].heir)
                link = &twigs[*link].next;
            else if (!(again = graft(forest, *link, twigs[id].heir)))
                return false;
        }
    }
    twigs[id].is_bare = true;
    return true;
}

/* A twig that has an heir stays where it is until its parent is done. A recursive context can then
 * be added to one that was itself added already, and so count for nothing. LLVM's counts have that
 * flaw, and ours are to equal them. */
static bool graft(pgo_context_trie *forest, uint32_t id, uint32_t parent)
{
    pgo_trie_node *twigs = forest->twigs.items, *twig = &twigs[id];
    while (twigs[parent].is_bare)
        parent = twigs[parent].heir;
    twig->heir = find_like(forest, parent, twig);
    if (twig->heir)
        return pour(forest, twig, twig->heir) && graft_children(forest, id);
    detach(twigs, id);
    attach(forest, id, parent);
    return true;
}

bool pgo_context_trie_promote(pgo_context_trie *forest, uint32_t twig)
{
    if (forest->twigs.items[twig].parent == 0)
        return true;
    bool ok = graft(forest, twig, 0);
    if (forest->twigs.items[twig].heir)
        detach(forest->twigs.items, twig);
    return ok;
}

static bool is_kept(const pgo_trie_node *twigs, uint32_t id)
{
    return twigs[id].holds && (twigs[id].parent == 0 || twigs[twigs[id].holds].is_inlined);
}

static bool harvest(pgo_context_trie *forest, uint32_t parent, pgo_sample_context *caller)
{
    pgo_conversion *conversion = forest->sizes->conversion;
    const pgo_trie_node *twigs = forest->twigs.items;
    for (uint32_t id = twigs[parent].first_child; id; id = twigs[id].next) {
        pgo_sample_context *context =
            pgo_sample_add_context(conversion->profile, caller, twigs[id].site, twigs[id].name, conversion->err);
        if (!context)
            return false;
        if (is_kept(twigs, id)) {
            *pgo_sample_use(context) = *pgo_context_trie_samples(forest, id);
            context->node.site = twigs[id].site;
        }
        if (!harvest(forest, id, context))
            return false;
    }
    return true;
}

bool pgo_context_trie_store(pgo_context_trie *forest)
{
    free(pgo_sample_detach(forest->sizes->conversion->profile).items);
    return harvest(forest, 0, NULL);
}

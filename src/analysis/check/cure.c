/* The fewest rules for `merge --remap-path` that bring moved functions back and lose no others.
 *
 * Each source file of the profile goes where most of its counts are now, which may be where it
 * was. Files that moved together get one rule for their directory, if that suits every file. */
#include "analysis/check/check.h"

#include "profile/static_names.h"

enum { MAX_DIRECTORY_TRIALS = 64 }; /* each looks at every file */

typedef struct move {
    pgo_remap_rule rule; /* of a whole path, or of a mark */
    double counts;
    size_t rank; /* of its heaviest function */
    bool is_cured;
} move;

typedef PGO_VEC(move) moves;

static pgo_str place_of(pgo_str name)
{
    pgo_static_name parts = pgo_split_static_name(name);
    return parts.path.size ? parts.path : parts.mark;
}

static bool gather(const pgo_check *check, moves *all, pgo_failure *err)
{
    size_t next = 0;
    for (size_t i = 0; i < check->subject->ran; i++) {
        const pgo_view_function *f = &check->subject->view.functions.items[i];
        pgo_str from = place_of(f->name), to = from;
        if (next < check->mismatches.count && check->mismatches.items[next].function == f) {
            const pgo_mismatch *mismatch = &check->mismatches.items[next++];
            if (mismatch->cause != PGO_CAUSE_PATH)
                continue;
            to = place_of(mismatch->now);
        }
        if (from.size && !PGO_PUSH(all, err, (move){{from, to}, (double)f->total, i}))
            return false;
    }
    return true;
}

static int by_paths(const void *left, const void *right)
{
    const move *a = left, *b = right;
    int order = pgo_str_compare(a->rule.from, b->rule.from);
    if (order == 0)
        order = pgo_str_compare(a->rule.to, b->rule.to);
    if (order == 0)
        order = pgo_compare(a->rank, b->rank);
    return order;
}

static int by_rank(const void *a, const void *b)
{
    return pgo_compare(((const move *)a)->rank, ((const move *)b)->rank);
}

static bool stays(const move *m)
{
    return pgo_str_equal(m->rule.from, m->rule.to);
}

static bool is_same_rule(pgo_remap_rule a, pgo_remap_rule b)
{
    return pgo_str_equal(a.from, b.from) && pgo_str_equal(a.to, b.to);
}

/* Leaves one move for each file, and gives the counts that they win. */
static double elect(moves *all)
{
    pgo_sort(all->items, all->count, sizeof(move), by_paths);
    size_t kept = 0;
    double gain = 0;
    for (size_t i = 0; i < all->count;) {
        move sum = all->items[i++];
        for (; i < all->count && is_same_rule(all->items[i].rule, sum.rule); i++)
            sum.counts += all->items[i].counts;
        if (stays(&sum))
            gain -= sum.counts;
        if (!kept || !pgo_str_equal(all->items[kept - 1].rule.from, sum.rule.from))
            all->items[kept++] = sum;
        else if (sum.counts > all->items[kept - 1].counts)
            all->items[kept - 1] = sum;
    }
    all->count = kept;
    for (size_t i = 0; i < kept; i++)
        gain += all->items[i].counts;
    pgo_sort(all->items, all->count, sizeof(move), by_rank);
    return gain;
}

static bool ends_between_components(pgo_str path)
{
    return path.size == 0 || path.data[path.size - 1] == '/';
}

/* The rule without the last components that its sides share. */
static pgo_remap_rule widen(pgo_remap_rule rule)
{
    pgo_remap_rule wide = rule;
    while (rule.from.size && rule.to.size &&
           rule.from.data[rule.from.size - 1] == rule.to.data[rule.to.size - 1]) {
        rule.from.size--;
        rule.to.size--;
        if (ends_between_components(rule.from) && ends_between_components(rule.to))
            wide = rule;
    }
    return wide;
}

/* How many files the rule moves; 0 if it takes one to the wrong place. */
static size_t try_rule(moves *all, pgo_remap_rule rule, bool marks_cured, pgo_buffer *room)
{
    size_t count = 0;
    for (move *m = all->items; m < all->items + all->count; m++) {
        room->size = 0;
        if (!pgo_move_path(rule.from, rule.to, m->rule.from, room))
            continue;
        if (!pgo_str_equal(pgo_buffer_text(room), m->rule.to))
            return 0;
        m->is_cured |= marks_cured;
        count++;
    }
    return count;
}

bool pgo_find_cure(pgo_check *check, pgo_failure *err)
{
    moves all = {0};
    pgo_buffer room = {.err = err};
    if (check->functions[PGO_MOVED] && gather(check, &all, err))
        check->cured_counts = elect(&all);
    for (size_t i = 0, trials = 0; i < all.count && pgo_ok(err); i++) {
        if (all.items[i].is_cured || stays(&all.items[i]))
            continue;
        pgo_remap_rule rule = all.items[i].rule, wide = widen(rule);
        if (wide.from.size < rule.from.size && trials < MAX_DIRECTORY_TRIALS) {
            trials++;
            if (try_rule(&all, wide, false, &room) > 1) {
                try_rule(&all, wide, true, &room);
                rule = wide;
            }
        }
        (void)PGO_PUSH(&check->cure, err, rule);
    }
    pgo_buffer_free(&room);
    free(all.items);
    return pgo_ok(err);
}

/* Two functions are alike as far as their samples lie at the same locations in the same shares: 1
 * less half the sum of the differences between those shares. That is scaled down by how far the
 * function's share of the whole has moved. The similarity of the profiles is the mean over their
 * functions, each weighted by its mean share of the two. */
#include "analysis/overlap/sample.h"

#include "base/workers.h"
#include "sample/list.h"

#include <math.h>

/* Rounding leaves this much of a similarity that should be 0 or 1. */
static const double noise = 0.000005;

typedef struct comparer {
    pgo_sample_overlap *overlap;
    const pgo_sample_overlap_options *options;
    pgo_source *const *sources;
    pgo_sample_file files[2];
    uint64_t hot[2]; /* the least count that is hot */
    pgo_buffer name;
} comparer;

/* Of all the lines in a node and its callees. */
typedef struct line_totals {
    uint64_t sum, max, hot_lines;
} line_totals;

static line_totals sum_lines(const pgo_sample_node *node, uint64_t hot, line_totals b)
{
    for (uint32_t i = 0; i < node->lines.count; i++) {
        uint64_t count = node->lines.items[i].count;
        b = (line_totals){pgo_add_saturating(b.sum, count), pgo_max(b.max, count),
                          b.hot_lines + (count >= hot)};
    }
    for (uint32_t i = 0; i < node->callees.count; i++)
        b = sum_lines(node->callees.items[i], hot, b);
    return b;
}

static double distance(const uint64_t parts[2], const uint64_t wholes[2])
{
    return fabs(pgo_share(parts[PGO_BASE], wholes[PGO_BASE]) -
                pgo_share(parts[PGO_TEST], wholes[PGO_TEST]));
}

static void count_sides(pgo_sample_tally *t, bool in_base, bool in_test, uint64_t times)
{
    if (in_base)
        t->each[PGO_BASE] += times;
    if (in_test)
        t->each[PGO_TEST] += times;
    if (in_base && in_test)
        t->both += times;
}

/* Accounts for one location, which stands for `blocks` blocks, and returns how far apart its shares
 * of the function are. */
static double add_counts(comparer *c, pgo_sample_likeness *f, const uint64_t counts[2],
                         uint64_t blocks)
{
    f->common += pgo_min(counts[PGO_BASE], counts[PGO_TEST]);
    f->either += pgo_max(counts[PGO_BASE], counts[PGO_TEST]);
    count_sides(&c->overlap->hot_blocks, counts[PGO_BASE] >= c->hot[PGO_BASE],
                counts[PGO_TEST] >= c->hot[PGO_TEST], blocks);
    return distance(counts, f->samples);
}

static double add_unique(comparer *c, pgo_sample_likeness *f, int side, uint64_t count,
                         uint64_t blocks)
{
    uint64_t counts[2] = {0};
    f->unique[side] += counts[side] = count;
    return add_counts(c, f, counts, blocks);
}

static double add_unique_node(comparer *c, pgo_sample_likeness *f, int side,
                              const pgo_sample_node *node)
{
    line_totals b = sum_lines(node, c->hot[side], (line_totals){0});
    return add_unique(c, f, side, b.sum, b.hot_lines);
}

/* The sum of the distances at all locations: 0 to 2. */
static double compare_nodes(comparer *c, pgo_sample_likeness *f, const pgo_sample_node *base,
                            const pgo_sample_node *test)
{
    double sum = 0;
    for (uint32_t i = 0; i < base->lines.count; i++) {
        pgo_sample_line line = base->lines.items[i];
        const pgo_sample_line *twin = pgo_sample_find_line(test, line.at);
        sum += twin ? add_counts(c, f, (uint64_t[]){line.count, twin->count}, 1)
                    : add_unique(c, f, PGO_BASE, line.count, 1);
    }
    for (uint32_t i = 0; i < test->lines.count; i++)
        if (!pgo_sample_find_line(base, test->lines.items[i].at))
            sum += add_unique(c, f, PGO_TEST, test->lines.items[i].count, 1);
    for (uint32_t i = 0; i < base->callees.count; i++) {
        const pgo_sample_node *callee = base->callees.items[i];
        const pgo_sample_node *twin = pgo_sample_find_callee(test, callee->site, callee->name);
        sum += twin ? compare_nodes(c, f, callee, twin) : add_unique_node(c, f, PGO_BASE, callee);
    }
    for (uint32_t i = 0; i < test->callees.count; i++) {
        const pgo_sample_node *callee = test->callees.items[i];
        if (!pgo_sample_find_callee(base, callee->site, callee->name))
            sum += add_unique_node(c, f, PGO_TEST, callee);
    }
    return sum;
}

/* Either node may be NULL. Returns the largest count in `test`. */
static uint64_t compare_functions(comparer *c, const pgo_sample_node *base,
                                  const pgo_sample_node *test, pgo_sample_likeness *f)
{
    pgo_sample_overlap *o = c->overlap;
    pgo_sample_likeness *whole = &o->whole;
    line_totals b = base ? sum_lines(base, c->hot[PGO_BASE], (line_totals){0}) : (line_totals){0};
    line_totals t = test ? sum_lines(test, c->hot[PGO_TEST], (line_totals){0}) : (line_totals){0};
    *f = (pgo_sample_likeness){.samples = {b.sum, t.sum}};
    count_sides(&o->functions, base, test, 1);
    count_sides(&o->hot_functions, base && b.max >= c->hot[PGO_BASE],
                test && t.max >= c->hot[PGO_TEST], 1);
    if (base && test) {
        double inside = 1 - compare_nodes(c, f, base, test) / 2;
        f->similarity =
            (fabs(inside) < noise ? 0 : inside) * (1 - distance(f->samples, whole->samples));
    } else {
        add_unique(c, f, base ? PGO_BASE : PGO_TEST, b.sum + t.sum, b.hot_lines + t.hot_lines);
    }
    for (int side = 0; side < 2; side++) {
        whole->unique[side] += f->unique[side];
        whole->similarity += f->similarity * pgo_share(f->samples[side], whole->samples[side]) / 2;
    }
    whole->common += f->common;
    whole->either += f->either;
    return t.max;
}

/* The context of `profile` with the same frames as `model`. */
static const pgo_sample_context *find_twin(const pgo_sample_profile *profile,
                                           const pgo_sample_context *model)
{
    const pgo_sample_context *caller = NULL;
    if (model->caller) {
        caller = find_twin(profile, model->caller);
        if (!caller)
            return NULL;
    }
    return pgo_sample_find_context(profile, caller, model->node.site, model->node.name);
}

static const pgo_sample_node *twin_node(const comparer *c, int side,
                                        const pgo_sample_context *model)
{
    const pgo_sample_context *twin = find_twin(c->overlap->profiles[side], model);
    return twin && twin->has_samples ? &twin->node : NULL;
}

static bool is_named(comparer *c, const pgo_sample_context *context)
{
    if (!c->options->function || !*c->options->function)
        return false;
    c->name.size = 0;
    pgo_put_context(&c->name, context, false);
    return pgo_str_contains(pgo_buffer_text(&c->name), pgo_str_of(c->options->function));
}

static int by_falling_weight(const void *left, const void *right)
{
    const pgo_sample_overlap_row *a = left, *b = right;
    int order = pgo_compare(b->likeness.samples[PGO_BASE], a->likeness.samples[PGO_BASE]);
    if (order == 0)
        order = pgo_compare(b->likeness.samples[PGO_TEST], a->likeness.samples[PGO_TEST]);
    if (order == 0)
        order = pgo_compare(a->place, b->place);
    return order;
}

/* Every later sum is at most that of these two, so none wraps. */
static bool add_up(pgo_sample_overlap *o, const pgo_sample_contexts lists[2], pgo_failure *err)
{
    uint64_t *sums = o->whole.samples;
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < lists[side].count; i++)
            sums[side] = sum_lines(&lists[side].items[i]->node, 0, (line_totals){sums[side]}).sum;
    if (pgo_add_saturating(sums[PGO_BASE], sums[PGO_TEST]) < UINT64_MAX)
        return true;
    return pgo_fail_in(err, o->paths[sums[PGO_TEST] > sums[PGO_BASE]], PGO_UNSUPPORTED,
                       "Counter overflow: the counts of the two profiles add up past 2^64, so "
                       "their shares mean nothing; merge with smaller weights");
}

static bool compare_lists(comparer *c, const pgo_sample_contexts lists[2], pgo_failure *err)
{
    pgo_sample_overlap *o = c->overlap;
    for (size_t i = 0; i < lists[PGO_TEST].count; i++) {
        pgo_sample_overlap_row row = {lists[PGO_TEST].items[i], .place = i};
        const pgo_sample_node *base = twin_node(c, PGO_BASE, row.context);
        uint64_t max = compare_functions(c, base, &row.context->node, &row.likeness);
        bool is_unlike =
            row.likeness.similarity < pgo_share(c->options->similarity_cutoff, PGO_CUTOFF_SCALE);
        bool gets_row = max >= c->options->value_cutoff;
        if (base && !gets_row)
            gets_row = is_unlike || is_named(c, row.context);
        if (gets_row && !PGO_PUSH(&o->rows, err, row))
            return false;
    }
    for (size_t i = 0; i < lists[PGO_BASE].count; i++)
        if (!twin_node(c, PGO_TEST, lists[PGO_BASE].items[i]))
            compare_functions(c, &lists[PGO_BASE].items[i]->node, NULL, &(pgo_sample_likeness){0});
    if (fabs(o->whole.similarity - 1) < noise)
        o->whole.similarity = 1;
    pgo_sort(o->rows.items, o->rows.count, sizeof *o->rows.items, by_falling_weight);
    return pgo_ok(err);
}

static bool read_side(void *context, unsigned worker, size_t side, pgo_failure *err)
{
    (void)worker;
    comparer *c = context;
    pgo_sample_profile *profile = c->overlap->profiles[side];
    free(pgo_sample_detach(profile).items);
    pgo_sample_file_free(&c->files[side]);
    if (pgo_sample_read(c->sources[side], &c->options->read, profile, &c->files[side], err)) {
        c->overlap->made_summary[side] = !c->files[side].has_summary;
        pgo_sample_ensure_summary(profile, c->options->grouping, &c->files[side], err);
    }
    pgo_failure_in(err, c->overlap->paths[side]);
    c->hot[side] = pgo_sample_threshold_count(&c->files[side].summary, c->options->hot);
    return pgo_ok(err);
}

static bool read_both(comparer *c, pgo_failure *err)
{
    pgo_sample_profile **profiles = c->overlap->profiles;
    profiles[PGO_BASE] = pgo_sample_new(NULL, err);
    if (!profiles[PGO_BASE])
        return false;
    profiles[PGO_TEST] = pgo_sample_new(profiles[PGO_BASE]->names, err);
    if (!profiles[PGO_TEST] || !pgo_parallel(0, 2, read_side, c, err))
        return false;
    /* If only one side spells its names out, the other's hashes are read again as those names. */
    if (c->files[PGO_BASE].has_md5_names != c->files[PGO_TEST].has_md5_names) {
        size_t hashed = c->files[PGO_TEST].has_md5_names ? PGO_TEST : PGO_BASE;
        if (!pgo_sample_names_resolve(profiles[PGO_BASE]->names, err) ||
            !read_side(c, 0, hashed, err))
            return false;
    }
    return true;
}

static bool check_traits(const pgo_sample_overlap *o, pgo_failure *err)
{
    pgo_sample_traits base = o->profiles[PGO_BASE]->traits, test = o->profiles[PGO_TEST]->traits;
    if (base.has_probes != test.has_probes)
        return pgo_fail(err, PGO_INCOMPATIBLE,
                        "cannot compare probe-based profile with non-probe-based profile: only %s "
                        "has pseudo probes",
                        o->paths[test.has_probes]);
    if (base.has_contexts != test.has_contexts)
        return pgo_fail(
            err, PGO_INCOMPATIBLE,
            "cannot compare CS profile with non-CS profile: only %s has calling contexts",
            o->paths[test.has_contexts]);
    return true;
}

static bool read_and_compare(comparer *c, pgo_sample_contexts lists[2], pgo_failure *err)
{
    if (!read_both(c, err) || !check_traits(c->overlap, err))
        return false;
    for (int side = 0; side < 2; side++)
        if (!pgo_sample_list(c->overlap->profiles[side], &lists[side], err))
            return false;
    if (!add_up(c->overlap, lists, err))
        return false;
    return compare_lists(c, lists, err);
}

bool pgo_sample_compare(pgo_sample_overlap *overlap, pgo_source *const sources[2],
                        const pgo_sample_overlap_options *options, pgo_failure *err)
{
    comparer c = {overlap, options, sources, .name = {.err = err}};
    pgo_sample_contexts lists[2] = {0};
    bool ok = read_and_compare(&c, lists, err);
    for (int side = 0; side < 2; side++) {
        pgo_sample_file_free(&c.files[side]);
        free(lists[side].items);
    }
    pgo_buffer_free(&c.name);
    return ok;
}

void pgo_sample_overlap_free(pgo_sample_overlap *overlap)
{
    pgo_sample_free(overlap->profiles[PGO_TEST]);
    pgo_sample_free(overlap->profiles[PGO_BASE]);
    free(overlap->rows.items);
}

#include "analysis/diff/diff.h"

#include "analysis/rollup.h"
#include "profile/static_names.h"

#include <math.h>

enum { LEAST_EVIDENCE = 20 }; /* a ratio of fewer counts than this is mostly chance */

#define LEAST_SWING 0.2  /* of a bias, or of a target's share of its site */
#define LEAST_DRIFT 0.01 /* of a function's share, unless that is LEAST_POINTS of the whole */
#define LEAST_POINTS 0.001
#define ROUNDING 1e-12

/* One of the records of a function. */
typedef struct record {
    pgo_view_function function;
    uint32_t counters;            /* 0 if it is sampled */
    const struct record *partner; /* on the other side, of the same shape; or NULL */
} record;

typedef struct differ {
    pgo_diff *diff;
    pgo_rollup rollup;

    /* Of the function at hand. */
    PGO_VEC(record) records[2];
    pgo_view_body bodies[2];
    pgo_change untrained, flip;
    double unseen; /* its new counts on counters that were zero */
    pgo_failure *err;
} differ;

static bool check_kinds(const pgo_subject *const *sides, pgo_failure *err)
{
    for (int side = 0; side < 2; side++)
        if (!sides[side]->ran)
            return pgo_fail_in(err, sides[side]->label, PGO_INVALID,
                               "it has no counts, so there is nothing to compare");
    return pgo_subjects_are_comparable(sides[PGO_BEFORE], sides[PGO_AFTER], err);
}

typedef int record_order(const void *left, const void *right);

/* Samples without a checksum fit any shape. A function has only one record of those. */
static int by_shape(const void *left, const void *right)
{
    const record *a = left, *b = right;
    if (!a->counters && (!a->function.hash || !b->function.hash))
        return 0;
    int order = pgo_compare(a->function.hash, b->function.hash);
    return order ? order : pgo_compare(a->counters, b->counters);
}

static int by_shape_and_spelling(const void *left, const void *right)
{
    const record *a = left, *b = right;
    int order = by_shape(a, b);
    return order ? order : pgo_str_compare(a->function.name, b->function.name);
}

static bool list_records(differ *d, const pgo_rollup_function *function)
{
    d->records[PGO_BEFORE].count = d->records[PGO_AFTER].count = 0;
    for (uint32_t id = function->first_copy; id != PGO_ROLLUP_NONE;) {
        const pgo_rollup_copy *copy = &d->rollup.copies.items[id];
        int side = copy->side == PGO_CURRENT ? PGO_AFTER : PGO_BEFORE;
        const pgo_sample_profile *sample = d->diff->sides[side]->sample;
        record listed = {0};
        if (sample) /* whose copies are folded, so each is the node that a context starts with */
            listed.function = pgo_view_sample_function(sample, (const void *)copy->sampled);
        else
            listed = (record){*copy->counted, copy->counted->record->shape.counters};
        if (listed.function.total && !PGO_PUSH(&d->records[side], d->err, listed))
            return false;
        id = copy->next;
    }
    for (int side = 0; side < 2; side++)
        pgo_sort(d->records[side].items, d->records[side].count, sizeof(record),
                 by_shape_and_spelling);
    return true;
}

/* Walks the two sorted lists together, and passes over what is paired already. */
static void pair_records(differ *d, record_order *compare)
{
    for (size_t b = 0, a = 0;
         b < d->records[PGO_BEFORE].count && a < d->records[PGO_AFTER].count;) {
        record *before = &d->records[PGO_BEFORE].items[b], *after = &d->records[PGO_AFTER].items[a];
        int order = compare(before, after);
        if (before->partner || order < 0) {
            b++;
        } else if (after->partner || order > 0) {
            a++;
        } else {
            before->partner = after;
            after->partner = before;
        }
    }
}

static void add(differ *d, pgo_change_kind kind, pgo_change change)
{
    (void)PGO_PUSH(&d->diff->changes[kind], d->err, change);
}

static double share_in(const differ *d, int side, uint64_t count)
{
    return pgo_subject_share(d->diff->sides[side], (double)count);
}

/* Profiles do not say which counters belong to one branch. But a counter that goes from over half
 * of its function's largest to under half, or back, is on a branch that now goes the other way. */
static void weigh_bias(const differ *d, const pgo_view_function *const *pair,
                       const uint64_t *counts, pgo_location at, pgo_change *flip)
{
    double before = (double)counts[PGO_BEFORE] / (double)pair[PGO_BEFORE]->max;
    double after = (double)counts[PGO_AFTER] / (double)pair[PGO_AFTER]->max;
    double swing = fabs(after - before);
    if ((before - 0.5) * (after - 0.5) >= 0 || swing < LEAST_SWING - ROUNDING ||
        pgo_min(pair[PGO_BEFORE]->max, pair[PGO_AFTER]->max) < LEAST_EVIDENCE)
        return;
    double weight = swing * share_in(d, PGO_AFTER, pair[PGO_AFTER]->max);
    if (!flip->counters++ || weight > flip->weight + ROUNDING)
        *flip = (pgo_change){flip->name, weight, {before, after}, at, flip->counters};
}

/* Which side has the next location, as for pgo_compare. One that is used up comes last. */
static int next_side(const pgo_view_body *before, size_t b, const pgo_view_body *after, size_t a)
{
    if (b == before->counts.count)
        return 1;
    if (a == after->counts.count)
        return -1;
    return pgo_compare(before->counts.items[b].at, after->counts.items[a].at);
}

/* Joins the counts of both sides by location. Without an old record, its body is empty. */
static void compare_counts(differ *d, const pgo_view_function *const *pair)
{
    const pgo_view_body *before = &d->bodies[PGO_BEFORE], *after = &d->bodies[PGO_AFTER];
    for (size_t b = 0, a = 0; b < before->counts.count || a < after->counts.count;) {
        int order = next_side(before, b, after, a);
        pgo_location at = order < 0 ? before->counts.items[b].at : after->counts.items[a].at;
        uint64_t counts[2] = {0};
        if (order <= 0)
            counts[PGO_BEFORE] = before->counts.items[b++].count;
        if (order >= 0)
            counts[PGO_AFTER] = after->counts.items[a++].count;
        double was = share_in(d, PGO_BEFORE, counts[0]), is = share_in(d, PGO_AFTER, counts[1]);
        d->diff->overlap += was < is ? was : is;
        if (counts[PGO_AFTER] && !counts[PGO_BEFORE]) {
            d->unseen += (double)counts[PGO_AFTER];
            d->untrained.counters++;
        }
        if (pair[PGO_BEFORE])
            weigh_bias(d, pair, counts, at, &d->flip);
    }
}

/* The calls at one location, by falling count. */
typedef struct site {
    const pgo_view_call *calls;
    size_t count;
    double total;
} site;

static site site_from(const pgo_view_body *body, size_t first)
{
    site s = {&body->calls.items[first]};
    for (; first + s.count < body->calls.count && s.calls[s.count].at == s.calls->at; s.count++)
        s.total += (double)s.calls[s.count].count;
    return s;
}

static double share_of_target(site s, pgo_str name)
{
    uint64_t md5 = pgo_shown_name_md5(name);
    for (size_t i = 0; i < s.count; i++)
        if (pgo_names_agree(s.calls[i].name, name) || pgo_shown_name_md5(s.calls[i].name) == md5)
            return (double)s.calls[i].count / s.total;
    return 0;
}

/* A new main target matters by the mean of what the old one lost and what it gained. */
static void compare_site(differ *d, pgo_str name, site before, site after)
{
    pgo_str was = before.calls->name, is = after.calls->name;
    if (pgo_names_agree(was, is) || before.total < LEAST_EVIDENCE || after.total < LEAST_EVIDENCE)
        return;
    pgo_change change = {name, .at = after.calls->at,
                         .shares = {(double)before.calls->count / before.total,
                                    (double)after.calls->count / after.total}};
    double swing = (change.shares[PGO_BEFORE] - share_of_target(after, was) +
                    change.shares[PGO_AFTER] - share_of_target(before, is)) /
                   2;
    if (swing < LEAST_SWING - ROUNDING)
        return;
    pgo_str *targets = PGO_ARENA_NEW(&d->diff->arena, pgo_str, 2, d->err);
    if (!targets)
        return;
    targets[PGO_BEFORE] = was;
    targets[PGO_AFTER] = is;
    change.targets = targets;
    change.weight = swing * pgo_subject_share(d->diff->sides[PGO_AFTER], after.total);
    add(d, PGO_CHANGE_TARGET, change);
}

static void compare_calls(differ *d, pgo_str name)
{
    const pgo_view_body *bodies = d->bodies;
    for (size_t b = 0, a = 0;
         b < bodies[PGO_BEFORE].calls.count && a < bodies[PGO_AFTER].calls.count;) {
        int order =
            pgo_compare(bodies[PGO_BEFORE].calls.items[b].at, bodies[PGO_AFTER].calls.items[a].at);
        site before = order <= 0 ? site_from(&bodies[PGO_BEFORE], b) : (site){0};
        site after = order >= 0 ? site_from(&bodies[PGO_AFTER], a) : (site){0};
        if (order == 0)
            compare_site(d, name, before, after);
        b += before.count;
        a += after.count;
    }
}

static void compare_record(differ *d, const record *now)
{
    const pgo_view_function *pair[] = {now->partner ? &now->partner->function : NULL,
                                       &now->function};
    d->bodies[PGO_BEFORE].counts.count = d->bodies[PGO_BEFORE].calls.count = 0;
    for (int side = 0; side < 2; side++)
        if (pair[side] &&
            !pgo_view_load(&d->diff->sides[side]->view, pair[side], &d->bodies[side], d->err))
            return;
    compare_counts(d, pair);
    compare_calls(d, d->untrained.name);
}

/* A name may have two spellings, so records that agree in that too are paired first. */
static void compare_records(differ *d, const pgo_rollup_function *function)
{
    if (!list_records(d, function))
        return;
    pair_records(d, by_shape_and_spelling);
    pair_records(d, by_shape);
    for (size_t i = 0; i < d->records[PGO_AFTER].count; i++) {
        const record *now = &d->records[PGO_AFTER].items[i];
        d->untrained.is_reshaped |= !now->partner && function->self[PGO_BASELINE];
        compare_record(d, now);
    }
}

static void add_change_of_share(differ *d, pgo_change change)
{
    double before = change.shares[PGO_BEFORE], after = change.shares[PGO_AFTER];
    change.weight = fabs(after - before);
    if (before == 0)
        add(d, PGO_CHANGE_APPEARED, change);
    else if (after == 0)
        add(d, PGO_CHANGE_VANISHED, change);
    else if (change.weight >= LEAST_POINTS || change.weight >= LEAST_DRIFT * before)
        add(d, PGO_CHANGE_SHARE, change);
}

static void compare_function(differ *d, const pgo_rollup_function *function)
{
    const uint64_t *self = function->self;
    pgo_change change = {function->name,
                         .shares = {pgo_rollup_share(&d->rollup, self, PGO_BASELINE),
                                    pgo_rollup_share(&d->rollup, self, PGO_CURRENT)}};
    d->untrained = change;
    d->flip = (pgo_change){function->name};
    d->unseen = 0;
    if (!d->diff->is_mixed)
        compare_records(d, function);
    else if (!self[PGO_BASELINE])
        d->unseen = (double)self[PGO_CURRENT];

    change.is_reshaped = d->untrained.is_reshaped;
    add_change_of_share(d, change);
    d->diff->untrained += d->unseen;
    d->untrained.weight = pgo_subject_share(d->diff->sides[PGO_AFTER], d->unseen);
    if (d->unseen > 0)
        add(d, PGO_CHANGE_UNTRAINED, d->untrained);
    if (d->flip.counters)
        add(d, PGO_CHANGE_BIAS, d->flip);
}

static void compare_all(differ *d)
{
    d->diff->is_mixed = d->rollup.is_mixed;
    for (size_t i = 0; i < d->rollup.functions.count && pgo_ok(d->err); i++) {
        const pgo_rollup_function *function = &d->rollup.functions.items[i];
        if (function->self[PGO_CURRENT] || function->self[PGO_BASELINE])
            compare_function(d, function);
    }
    if (d->diff->is_mixed)
        d->diff->overlap = pgo_rollup_overlap(&d->rollup);
    d->diff->untrained = pgo_subject_share(d->diff->sides[PGO_AFTER], d->diff->untrained);
}

static int by_falling_weight(const void *left, const void *right)
{
    const pgo_change *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    int order = pgo_str_compare(a->name, b->name);
    return order ? order : pgo_compare(a->at, b->at);
}

/* The heaviest that vanished tells; the others moved with it or matter less. */
static bool has_moved_paths(const pgo_changes *vanished, const pgo_changes *appeared)
{
    if (!vanished->count)
        return false;
    pgo_static_name lost = pgo_split_static_name(vanished->items[0].name);
    for (size_t i = 0; (lost.path.size || lost.mark.size) && i < appeared->count; i++)
        if (pgo_str_equal(pgo_split_static_name(appeared->items[i].name).symbol, lost.symbol))
            return true;
    return false;
}

/* Most instrumented functions never ran, and need no pairing. */
static pgo_view those_that_ran(const pgo_subject *subject)
{
    pgo_view view = subject->view;
    if (view.instr)
        view.functions.count = subject->ran;
    return view;
}

bool pgo_diff_compute(pgo_diff *diff, unsigned threads, pgo_failure *err)
{
    if (!check_kinds(diff->sides, err))
        return false;
    differ d = {diff, .err = err};
    pgo_view before = those_that_ran(diff->sides[PGO_BEFORE]);
    pgo_view after = those_that_ran(diff->sides[PGO_AFTER]);
    if (pgo_rollup_build(&d.rollup, &after, &before, threads, err))
        compare_all(&d);
    for (pgo_changes *list = diff->changes; list < diff->changes + PGO_CHANGE_KINDS; list++)
        pgo_sort(list->items, list->count, sizeof *list->items, by_falling_weight);
    diff->has_moved_paths =
        has_moved_paths(&diff->changes[PGO_CHANGE_VANISHED], &diff->changes[PGO_CHANGE_APPEARED]);
    for (int side = 0; side < 2; side++) {
        pgo_view_body_free(&d.bodies[side]);
        free(d.records[side].items);
    }
    pgo_rollup_free(&d.rollup);
    return pgo_ok(err);
}

void pgo_diff_free(pgo_diff *diff)
{
    for (size_t kind = 0; kind < PGO_CHANGE_KINDS; kind++)
        free(diff->changes[kind].items);
    pgo_arena_free(&diff->arena);
}

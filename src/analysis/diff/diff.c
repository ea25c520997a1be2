#include "analysis/diff/diff.h"

#include "base/map.h"
#include "profile/static_names.h"

#include <math.h>

enum { LEAST_EVIDENCE = 20 }; /* a ratio of fewer counts than this is mostly chance */

#define LEAST_SWING 0.2  /* of a bias, or of a target's share of its site */
#define LEAST_DRIFT 0.01 /* of a function's share, unless that is LEAST_POINTS of the whole */
#define LEAST_POINTS 0.001
#define ROUNDING 1e-12

typedef struct differ {
    pgo_diff *diff;
    pgo_view_body bodies[2];
    uint64_t *nexts;                    /* for each old function that ran: see chain_unpaired */
    bool *is_paired;                    /* likewise */
    const pgo_view_function **partners; /* for each new function that ran: an old one, or NULL */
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

static bool is_same_shape(const differ *d, const pgo_view_function *a, const pgo_view_function *b)
{
    if (d->diff->sides[PGO_BEFORE]->sample)
        return a->hash == b->hash || !a->hash || !b->hash;
    return a->hash == b->hash && a->record->shape.counters == b->record->shape.counters;
}

/* A name may have several records and two spellings, so the closest are paired first. */
typedef enum likeness { SAME_SPELLING_AND_SHAPE, SAME_SHAPE, SAME_NAME } likeness;

static bool is_alike(const differ *d, const pgo_view_function *a, const pgo_view_function *b,
                     likeness wanted)
{
    if (wanted == SAME_NAME)
        return true;
    if (!is_same_shape(d, a, b))
        return false;
    return wanted == SAME_SHAPE || pgo_str_equal(a->name, b->name);
}

/* Functions that are alike share it. */
static uint64_t key_of(const pgo_subject *side, const pgo_view_function *f, likeness wanted)
{
    if (side->sample)
        return pgo_shown_name_md5(f->name);
    return pgo_hash_pair(pgo_agreeing_hash(f->name), wanted == SAME_NAME ? 0 : f->hash);
}

/* Links the old functions of each key in their order. A link is one more than a place, or 0. */
static bool chain_unpaired(differ *d, likeness wanted, pgo_map *firsts)
{
    const pgo_subject *before = d->diff->sides[PGO_BEFORE];
    for (size_t i = before->ran; i-- > 0;) {
        if (d->is_paired[i])
            continue;
        uint64_t *first = pgo_map_insert(
            firsts, key_of(before, &before->view.functions.items[i], wanted), d->err);
        if (!first)
            return false;
        d->nexts[i] = *first;
        *first = i + 1;
    }
    return true;
}

/* Each new function without a partner takes the first old one of its key that is alike. */
static void pair_functions(differ *d, likeness wanted)
{
    const pgo_view_function *olds = d->diff->sides[PGO_BEFORE]->view.functions.items;
    const pgo_subject *after = d->diff->sides[PGO_AFTER];
    pgo_map firsts = {0};
    if (wanted == SAME_SPELLING_AND_SHAPE) /* later rounds have few left */
        pgo_map_reserve(&firsts, d->diff->sides[PGO_BEFORE]->ran, d->err);
    chain_unpaired(d, wanted, &firsts);
    for (size_t i = 0; i < after->ran && pgo_ok(d->err); i++) {
        if (d->partners[i])
            continue;
        const pgo_view_function *f = &after->view.functions.items[i];
        uint64_t *link = pgo_map_find(&firsts, key_of(after, f, wanted));
        if (!link)
            continue;
        while (*link && !is_alike(d, &olds[*link - 1], f, wanted))
            link = &d->nexts[*link - 1];
        if (*link) {
            d->partners[i] = &olds[*link - 1];
            d->is_paired[*link - 1] = true;
            *link = d->nexts[*link - 1];
        }
    }
    pgo_map_free(&firsts);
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

/* Joins the counts of both sides by location. Without an old function, its body is empty. */
static void compare_counts(differ *d, const pgo_view_function *const *pair, pgo_change untrained)
{
    const pgo_view_body *before = &d->bodies[PGO_BEFORE], *after = &d->bodies[PGO_AFTER];
    pgo_change flip = {untrained.name};
    double unseen = 0;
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
            unseen += (double)counts[PGO_AFTER];
            untrained.counters++;
        }
        if (pair[PGO_BEFORE] && !untrained.is_reshaped)
            weigh_bias(d, pair, counts, at, &flip);
    }
    d->diff->untrained += unseen;
    untrained.weight = pgo_subject_share(d->diff->sides[PGO_AFTER], unseen);
    if (untrained.counters)
        add(d, PGO_CHANGE_UNTRAINED, untrained);
    if (flip.counters)
        add(d, PGO_CHANGE_BIAS, flip);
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

static void compare_functions(differ *d, const pgo_view_function *old, const pgo_view_function *f)
{
    pgo_change change = {
        f->name,
        .shares = {old ? share_in(d, PGO_BEFORE, old->total) : 0, share_in(d, PGO_AFTER, f->total)},
        .is_reshaped = old && !is_same_shape(d, old, f)};
    change.weight = fabs(change.shares[PGO_AFTER] - change.shares[PGO_BEFORE]);
    if (!old || change.weight >= LEAST_POINTS ||
        change.weight >= LEAST_DRIFT * change.shares[PGO_BEFORE])
        add(d, old ? PGO_CHANGE_SHARE : PGO_CHANGE_APPEARED, change);
    d->bodies[PGO_BEFORE].counts.count = d->bodies[PGO_BEFORE].calls.count = 0;
    if (old && !change.is_reshaped)
        pgo_view_load(&d->diff->sides[PGO_BEFORE]->view, old, &d->bodies[PGO_BEFORE], d->err);
    if (!pgo_view_load(&d->diff->sides[PGO_AFTER]->view, f, &d->bodies[PGO_AFTER], d->err))
        return;
    compare_counts(d, (const pgo_view_function *[]){old, f}, change);
    compare_calls(d, f->name);
}

static void compare_all(differ *d)
{
    const pgo_subject *before = d->diff->sides[PGO_BEFORE], *after = d->diff->sides[PGO_AFTER];
    for (likeness wanted = SAME_SPELLING_AND_SHAPE; wanted <= SAME_NAME; wanted++)
        pair_functions(d, wanted);
    for (size_t i = 0; i < after->ran && pgo_ok(d->err); i++)
        compare_functions(d, d->partners[i], &after->view.functions.items[i]);
    for (size_t i = 0; i < before->ran; i++) {
        const pgo_view_function *old = &before->view.functions.items[i];
        double share = share_in(d, PGO_BEFORE, old->total);
        if (!d->is_paired[i])
            add(d, PGO_CHANGE_VANISHED, (pgo_change){old->name, share, {share, 0}});
    }
    d->diff->untrained = pgo_subject_share(after, d->diff->untrained);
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

bool pgo_diff_compute(pgo_diff *diff, pgo_failure *err)
{
    if (!check_kinds(diff->sides, err))
        return false;
    size_t old_count = diff->sides[PGO_BEFORE]->ran;
    differ d = {diff, .nexts = PGO_NEW(uint64_t, old_count, err),
                .is_paired = PGO_NEW(bool, old_count, err),
                .partners = PGO_NEW(const pgo_view_function *, diff->sides[PGO_AFTER]->ran, err),
                .err = err};
    if (pgo_ok(err))
        compare_all(&d);
    for (pgo_changes *list = diff->changes; list < diff->changes + PGO_CHANGE_KINDS; list++)
        pgo_sort(list->items, list->count, sizeof *list->items, by_falling_weight);
    diff->has_moved_paths =
        has_moved_paths(&diff->changes[PGO_CHANGE_VANISHED], &diff->changes[PGO_CHANGE_APPEARED]);
    pgo_view_body_free(&d.bodies[PGO_BEFORE]);
    pgo_view_body_free(&d.bodies[PGO_AFTER]);
    free(d.nexts);
    free(d.is_paired);
    free((void *)d.partners);
    return pgo_ok(err);
}

void pgo_diff_free(pgo_diff *diff)
{
    for (size_t kind = 0; kind < PGO_CHANGE_KINDS; kind++)
        free(diff->changes[kind].items);
    pgo_arena_free(&diff->arena);
}

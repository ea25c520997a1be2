/* A few runs, weighted so that their sum is distributed like the sum of all.
 *
 * A run in the blend has its own share, with which it can never overshoot, and an extra part, with
 * which it stands in for runs that are left out. The blend starts empty, and takes in the run that
 * fills most of what is short. Now and then the extras are balanced: each grows by how
 * far its counters are short, and shrinks by how far they are over. Rating every run is the cost,
 * so that is done ever less often, and in between only the best few are looked at again.
 *
 * Taking in a run costs only its own counters. It shrinks all other extras and offers by a common
 * factor, which is noted and applied when the blend is next measured. Measuring and balancing
 * visit the counters that the blend reaches, so each is done when the blend has grown by a fixed
 * fraction. Their costs then form a geometric series, and the goal is overshot by no more than that
 * fraction of the runs. */
#include "analysis/minimize/minimize.h"

enum { SHORTLIST = 8, BALANCING_STEPS = 24, MAX_SCALE = 1 << 16 };
enum { MEASURING_FRACTION = 64 }; /* the blend is measured when it has grown by one in so many */

#define SEED 0.01 /* of the extras, for a newcomer that needs none yet: zero could never grow */
#define MIN_FACTOR 1e-30 /* a smaller one is applied at once, since values are divided by it */

typedef struct candidate {
    pgo_run *run;
    double own;   /* its share of all counts */
    double extra; /* a part of what is left out; in the blend, these sum to 1 */
    double score; /* how much of the shortfall it could fill */
    double pace;  /* by which its extra last grew */
} candidate;

typedef struct blender {
    pgo_runs *runs;
    candidate *items; /* those in the blend come first */
    size_t count, used;

    /* Shares of all counts: what the runs that are left out have, and how much of that is met. */
    double left_out, met;
    double *wanted, *offered; /* the same for each counter, and what the extras put there */
    double *pull;

    /* The counters that the blend reaches. Nothing is offered on the others. */
    uint32_t *reached;
    size_t reached_count;
    bool *is_reached;

    /* Yet to be applied: to the extras of those in the blend, and to `offered`. */
    double extra_factor, offer_factor;
} blender;

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

static double greater(double a, double b)
{
    return a > b ? a : b;
}

static void pour(double *shares, const pgo_run *run, double share)
{
    double scale = share / run->total;
    for (size_t i = 0; i < run->reached.count; i++)
        shares[run->reached.items[i].counter] += scale * run->reached.items[i].count;
}

static void apply_factors(blender *b)
{
    for (size_t i = 0; i < b->used; i++)
        b->items[i].extra *= b->extra_factor;
    for (size_t i = 0; i < b->reached_count; i++)
        b->offered[b->reached[i]] *= b->offer_factor;
    b->extra_factor = b->offer_factor = 1;
}

/* The share of the runs from place `first` on. */
static double share_from(const blender *b, size_t first)
{
    double share = 0;
    for (size_t i = first; i < b->count; i++)
        share += b->items[i].own;
    return share;
}

static void measure(blender *b)
{
    double met = 0;
    for (size_t i = 0; i < b->reached_count; i++)
        met += lesser(b->offered[b->reached[i]], b->wanted[b->reached[i]]);
    b->met = met;
}

/* What the run would displace is not held against it: balancing takes that from its likes. */
static void rate(const blender *b, candidate *c)
{
    double scale = greater(c->own, b->left_out / (double)(b->used + 1)) / c->run->total;
    c->score = 0;
    for (size_t i = 0; i < c->run->reached.count; i++) {
        pgo_reach reach = c->run->reached.items[i];
        double offered = b->offered[reach.counter] * b->offer_factor;
        double shortfall = greater(0, b->wanted[reach.counter] - offered);
        c->score += lesser(shortfall, scale * reach.count);
    }
}

static int by_run(const void *left, const void *right)
{
    const candidate *x = left, *y = right;
    return (x->run > y->run) - (x->run < y->run);
}

static int by_falling_score(const void *left, const void *right)
{
    const candidate *x = left, *y = right;
    if (x->score != y->score)
        return x->score > y->score ? -1 : 1;
    return by_run(left, right);
}

static void note_reached(blender *b, const pgo_run *run)
{
    for (size_t i = 0; i < run->reached.count; i++) {
        uint32_t counter = (uint32_t)run->reached.items[i].counter;
        if (!b->is_reached[counter])
            b->reached[b->reached_count++] = counter;
        b->is_reached[counter] = true;
    }
}

static void take_best_of(blender *b, size_t count)
{
    candidate *next = &b->items[b->used];
    for (size_t i = 0; i < count; i++)
        rate(b, &next[i]);
    pgo_sort(next, count, sizeof *next, by_falling_score);
    double before = b->left_out;
    /* Subtracting most of a sum would leave mainly its rounding errors. */
    b->left_out = next->own < before / 2 ? before - next->own : share_from(b, b->used + 1);
    double extra = 1;
    if (b->used) {
        extra = lesser(0.5, (next->score - next->own) / b->left_out);
        extra = greater(extra, SEED / (double)b->used);
    }
    b->extra_factor *= 1 - extra;
    b->offer_factor *= (1 - extra) * b->left_out / before;
    if (b->offer_factor < MIN_FACTOR)
        apply_factors(b);
    next->extra = extra / b->extra_factor;
    note_reached(b, next->run);
    pour(b->wanted, next->run, -next->own);
    pour(b->offered, next->run, extra * b->left_out / b->offer_factor);
    b->used++;
}

static void balance(blender *b)
{
    for (size_t i = 0; i < b->reached_count; i++) {
        uint32_t c = b->reached[i];
        b->pull[c] = b->wanted[c] > 0 ? b->wanted[c] / (b->wanted[c] + b->offered[c]) : 0;
        b->offered[c] = 0; /* is poured anew below */
    }
    double sum = 0;
    for (candidate *c = b->items; c < b->items + b->used; c++) {
        double pull = 0;
        for (size_t i = 0; i < c->run->reached.count; i++)
            pull += c->run->reached.items[i].count * b->pull[c->run->reached.items[i].counter];
        pull = greater(pull / c->run->total, SEED);
        /* Squared, it evens out a small error in one step. Between runs that are much alike the
         * pull is faint, so a part that keeps going one way gathers pace. */
        double step = 4 * pull * pull;
        bool keeps_on = (step - 1) * (c->pace - 1) > 0;
        c->pace = keeps_on ? lesser(2, greater(0.5, step * c->pace)) : step;
        sum += c->extra *= c->pace;
    }
    for (candidate *c = b->items; c < b->items + b->used; c++) {
        c->extra /= sum;
        pour(b->offered, c->run, c->extra * b->left_out);
    }
}

/* Counters are numbered in the order of the runs, so in that order the steps walk through memory.
 */
static void rebalance(blender *b)
{
    pgo_sort(b->items, b->used, sizeof *b->items, by_run);
    b->reached_count = 0;
    for (uint32_t c = 0; c < b->runs->counter_count; c++)
        if (b->is_reached[c])
            b->reached[b->reached_count++] = c;
    for (int step = 0; step < BALANCING_STEPS; step++)
        balance(b);
}

/* Weights are whole numbers. They keep the sum as large as that of all runs, unless rounding then
 * costs too much. */
static bool round_weights(blender *b, double goal, pgo_failure *err)
{
    for (unsigned scale = 1; scale <= MAX_SCALE; scale *= 4) {
        if (scale * b->runs->total > 0x1p62)
            break;
        for (candidate *c = b->items; c < b->items + b->used; c++)
            c->run->weight = (uint64_t)((c->own + c->extra * b->left_out) * scale * b->runs->total /
                                            c->run->total +
                                        0.5);
        if (!pgo_runs_assess(b->runs, err) || b->runs->overlap >= goal)
            return true;
    }
    return false;
}

static bool blend(blender *b, double goal, pgo_failure *err)
{
    size_t next_rating = 0, next_measuring = 0;
    while (b->used + 1 < b->count) {
        size_t rated = b->count - b->used;
        if (b->used >= next_rating)
            next_rating = b->used + 1 + b->used / 4;
        else
            rated = pgo_min(rated, SHORTLIST);
        take_best_of(b, rated);
        bool balances = b->used > 1 && b->used == next_rating;
        bool is_last = b->used + 1 == b->count;
        if (b->used < next_measuring && !balances && !is_last)
            continue;
        next_measuring = b->used + b->used / MEASURING_FRACTION;
        apply_factors(b);
        b->left_out = share_from(b, b->used);
        if (balances)
            rebalance(b);
        measure(b);
        if (1 - b->left_out + b->met >= goal - 1e-9 && round_weights(b, goal, err))
            return true;
    }
    return false;
}

bool pgo_runs_blend(pgo_runs *runs, double goal, pgo_failure *err)
{
    blender b = {runs,
                 PGO_NEW(candidate, runs->count, err),
                 .left_out = 1,
                 .wanted = PGO_NEW(double, runs->counter_count, err),
                 .offered = PGO_NEW(double, runs->counter_count, err),
                 .pull = PGO_NEW(double, runs->counter_count, err),
                 .reached = PGO_NEW(uint32_t, runs->counter_count, err),
                 .is_reached = PGO_NEW(bool, runs->counter_count, err),
                 .extra_factor = 1,
                 .offer_factor = 1};
    if (pgo_ok(err))
        memcpy(b.wanted, runs->shares, runs->counter_count * sizeof *b.wanted);
    for (pgo_run *run = runs->items; pgo_ok(err) && run < runs->items + runs->count; run++)
        if (run->total > 0)
            b.items[b.count++] = (candidate){run, pgo_run_share(runs, run), .pace = 1};
    if (pgo_ok(err) && !blend(&b, goal, err)) {
        for (size_t i = 0; i < b.count; i++)
            b.items[i].run->weight = b.items[i].run->input->weight;
        pgo_runs_assess(runs, err);
    }
    free(b.items);
    free(b.wanted);
    free(b.offered);
    free(b.pull);
    free(b.reached);
    free(b.is_reached);
    return pgo_ok(err);
}

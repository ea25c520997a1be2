/* A few runs, weighted so that their sum is distributed like the sum of all.
 *
 * The blend starts empty, and takes in the run, at the dose, that raises the overlap most. Now and
 * then the parts are balanced: each grows by how far its counters are short, and shrinks by how far
 * they are over. Rating every run is the cost, so that is done ever less often as the blend grows,
 * and in between only the best few of the last rating are looked at again. */
#include "report/minimize/minimize.h"

enum { DOSES = 4, SHORTLIST = 8, BALANCING_STEPS = 3, MOST_SCALE = 1 << 16 };

typedef struct candidate {
    pgo_run *run;
    double part;          /* of the blend's counts */
    double dose, overlap; /* the best part to give it, and the overlap that would follow */
} candidate;

typedef struct blender {
    pgo_runs *runs;
    candidate *items; /* those in the blend come first */
    size_t count, used;
    double *shares; /* of each counter, in the blend */
    double *pull;
    double overlap;

    /* For each dose: the overlap of what would stay, and how far each counter would be short. */
    double doses[DOSES], staying[DOSES];
    float (*shortfall)[DOSES];
} blender;

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

static void pour(blender *b, const pgo_run *run, double part)
{
    double scale = part / run->total;
    for (size_t i = 0; i < run->reached.count; i++)
        b->shares[run->reached.items[i].counter] += scale * run->reached.items[i].count;
}

static void measure(blender *b)
{
    double overlap = 0;
    for (size_t c = 0; c < b->runs->counter_count; c++)
        overlap += lesser(b->shares[c], b->runs->shares[c]);
    b->overlap = overlap;
}

static void prepare_doses(blender *b)
{
    double doses[DOSES], staying[DOSES] = {0};
    for (int d = 0; d < DOSES; d++)
        doses[d] = !b->used ? 1 : d ? doses[d - 1] / 3 : lesser(0.5, 1.5 * (1 - b->overlap));
    for (size_t c = 0; c < b->runs->counter_count; c++) {
        for (int d = 0; d < DOSES; d++) {
            double met = lesser(b->runs->shares[c], (1 - doses[d]) * b->shares[c]);
            staying[d] += met;
            b->shortfall[c][d] = (float)(b->runs->shares[c] - met);
        }
    }
    memcpy(b->doses, doses, sizeof doses);
    memcpy(b->staying, staying, sizeof staying);
}

static void rate(const blender *b, candidate *c)
{
    float gains[DOSES] = {0}, scales[DOSES];
    for (int d = 0; d < DOSES; d++)
        scales[d] = (float)(b->doses[d] / c->run->total);
    for (size_t i = 0; i < c->run->reached.count; i++) {
        const float *shortfall = b->shortfall[c->run->reached.items[i].counter];
        float count = (float)c->run->reached.items[i].count;
        for (int d = 0; d < DOSES; d++)
            gains[d] += shortfall[d] < count * scales[d] ? shortfall[d] : count * scales[d];
    }
    c->overlap = -1;
    for (int d = 0; d < DOSES; d++)
        if (b->staying[d] + gains[d] > c->overlap)
            *c = (candidate){c->run, 0, b->doses[d], b->staying[d] + gains[d]};
}

static int by_falling_overlap(const void *left, const void *right)
{
    const candidate *x = left, *y = right;
    if (x->overlap != y->overlap)
        return x->overlap > y->overlap ? -1 : 1;
    return (x->run > y->run) - (x->run < y->run);
}

static void take_best_of(blender *b, size_t count)
{
    candidate *next = &b->items[b->used];
    prepare_doses(b);
    for (size_t i = 0; i < count; i++)
        rate(b, &next[i]);
    pgo_sort(next, count, sizeof *next, by_falling_overlap);
    for (size_t i = 0; i < b->used; i++)
        b->items[i].part *= 1 - next->dose;
    for (size_t c = 0; c < b->runs->counter_count; c++)
        b->shares[c] *= 1 - next->dose;
    pour(b, next->run, next->part = next->dose);
    b->used++;
}

static void balance(blender *b)
{
    const double *wanted = b->runs->shares;
    for (size_t c = 0; c < b->runs->counter_count; c++)
        b->pull[c] = wanted[c] > 0 ? wanted[c] / (wanted[c] + b->shares[c]) : 0;
    double sum = 0;
    for (candidate *c = b->items; c < b->items + b->used; c++) {
        double pull = 0;
        for (size_t i = 0; i < c->run->reached.count; i++)
            pull += c->run->reached.items[i].count * b->pull[c->run->reached.items[i].counter];
        pull /= c->run->total;
        sum += c->part *= pull * pull; /* squared, it evens out a small error in one step */
    }
    memset(b->shares, 0, b->runs->counter_count * sizeof *b->shares);
    for (candidate *c = b->items; c < b->items + b->used; c++)
        pour(b, c->run, c->part /= sum);
}

/* Weights are whole numbers. They keep the sum as large as that of all runs, unless rounding then
 * costs too much. */
static bool round_weights(blender *b, double goal, pgo_error *err)
{
    for (unsigned scale = 1; scale <= MOST_SCALE; scale *= 4) {
        if (scale * b->runs->total > 0x1p62)
            break;
        for (candidate *c = b->items; c < b->items + b->used; c++)
            c->run->weight = (uint64_t)(c->part * scale * b->runs->total / c->run->total + 0.5);
        if (!pgo_runs_assess(b->runs, err) || b->runs->overlap >= goal)
            return true;
    }
    return false;
}

static bool blend(blender *b, double goal, pgo_error *err)
{
    for (size_t next_rating = 0; b->used + 1 < b->count;) {
        size_t left = b->count - b->used;
        bool rates_all = b->used >= next_rating;
        next_rating = rates_all ? b->used + 1 + b->used / 4 : next_rating;
        take_best_of(b, rates_all ? left : pgo_min(left, SHORTLIST));
        for (int step = 0; b->used > 1 && b->used == next_rating && step < BALANCING_STEPS; step++)
            balance(b);
        measure(b);
        if (b->overlap >= goal - 1e-9 && round_weights(b, goal, err))
            return true;
    }
    return false;
}

bool pgo_runs_blend(pgo_runs *runs, double goal, pgo_error *err)
{
    blender b = {runs, PGO_NEW(candidate, runs->count, err),
                 .shares = PGO_NEW(double, runs->counter_count, err),
                 .pull = PGO_NEW(double, runs->counter_count, err),
                 .shortfall = pgo_alloc(runs->counter_count, sizeof *b.shortfall, err)};
    for (size_t i = 0; pgo_ok(err) && i < runs->count; i++)
        if (runs->items[i].total > 0)
            b.items[b.count++].run = &runs->items[i];
    if (pgo_ok(err) && !blend(&b, goal, err)) {
        for (size_t i = 0; i < b.count; i++)
            b.items[i].run->weight = b.items[i].run->input->weight;
        pgo_runs_assess(runs, err);
    }
    free(b.items);
    free(b.shares);
    free(b.pull);
    free(b.shortfall);
    return pgo_ok(err);
}

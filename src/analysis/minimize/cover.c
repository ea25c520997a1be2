/* A small set of runs that reaches every counter. The smallest is hard to find, so: first the runs
 * that alone reach some counter, then greedily the one that adds most, and at last out with any
 * that later choices made needless. */
#include "analysis/minimize/minimize.h"

typedef struct bid {
    size_t gain; /* what the run added when it was last looked at; it can only have fallen */
    pgo_run *run;
} bid;

typedef struct coverer {
    uint32_t *times; /* for each counter, how many chosen runs reach it */
    PGO_VEC(bid) heap;
    PGO_VEC(pgo_run *) chosen;
} coverer;

static size_t count_reached(const coverer *c, const pgo_run *run, uint32_t times)
{
    size_t count = 0;
    for (size_t i = 0; i < run->reached.count; i++)
        count += c->times[run->reached.items[i].counter] == times;
    return count;
}

static void choose(coverer *c, pgo_run *run, bool is_in)
{
    run->weight = is_in ? run->input->weight : 0;
    for (size_t i = 0; i < run->reached.count; i++)
        c->times[run->reached.items[i].counter] += is_in ? 1 : UINT32_MAX;
}

static bool beats(bid a, bid b)
{
    return a.gain != b.gain ? a.gain > b.gain : a.run < b.run;
}

static void sink(coverer *c, size_t at)
{
    bid *heap = c->heap.items, sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < c->heap.count; at = child) {
        child += child + 1 < c->heap.count && beats(heap[child + 1], heap[child]);
        if (!beats(heap[child], sinking))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

/* A run that is still first once its gain is brought up to date is the best. */
static void choose_greedily(coverer *c)
{
    for (size_t i = c->heap.count; i--;)
        sink(c, i);
    for (bid *top = c->heap.items; c->heap.count && top->gain; sink(c, 0)) {
        size_t gain = count_reached(c, top->run, 0);
        if (gain != top->gain) {
            top->gain = gain;
            continue;
        }
        choose(c, top->run, true);
        c->chosen.items[c->chosen.count++] = top->run;
        top->gain = 0;
    }
}

bool pgo_runs_cover(pgo_runs *runs, pgo_failure *err)
{
    coverer c = {PGO_NEW(uint32_t, runs->counter_count, err)};
    if (c.times && PGO_RESERVE(&c.heap, runs->count, err) &&
        PGO_RESERVE(&c.chosen, runs->count, err)) {
        for (pgo_run *run = runs->items; run < runs->items + runs->count; run++) {
            if (run->own)
                choose(&c, run, true);
            else
                c.heap.items[c.heap.count++] = (bid){run->reached.count, run};
        }
        choose_greedily(&c);
        for (size_t i = c.chosen.count; i--;)
            if (count_reached(&c, c.chosen.items[i], 1) == 0)
                choose(&c, c.chosen.items[i], false);
    }
    free(c.times);
    free(c.heap.items);
    free((void *)c.chosen.items);
    return pgo_ok(err) && pgo_runs_assess(runs, err);
}

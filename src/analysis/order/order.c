/* Pages are filled one by one from the end of the order, the least needed functions first: those
 * are the ones that can spare a trace a page, so they get the pick of company. Each page starts
 * near where the last ended, so the order is also good where real pages begin elsewhere.
 *
 * Only the least needed of the functions that are left are looked at, which makes the time linear.
 * The sums are of integers, so no instruction set changes the result. The weights in the costs are
 * the best of a search over the families of traces in the tests; near values do about as well. */
#include "analysis/order/order.h"

#include "analysis/order/needs.h"

#include "base/number.h"

enum {
    WINDOW = 4096,      /* how many of the functions that are left may join a page */
    SHORTLIST = 64,     /* the best of those, which are weighed again after each one joins */
    SHORTLIST_LIFE = 8, /* how many join before the next is drawn up */
    TAKEN = -1,         /* the total of a function that has joined the current page */
};

/* Needs to measure a distance to. */
typedef struct target {
    uint8_t row[PGO_MAX_NEEDS];
    int32_t prior;
} target;

typedef struct candidate {
    int64_t cost;
    size_t at; /* in `functions` */
} candidate;

typedef struct page {
    pgo_needed_function members[PGO_FUNCTIONS_IN_PAGE];
    uint32_t size;
    uint32_t sums[PGO_MAX_NEEDS], prior_sum;
    target most, mean;
    candidate shortlist[SHORTLIST];
    size_t listed;
} page;

typedef struct packer {
    const uint8_t *rows;
    size_t width;
    pgo_needed_function *functions; /* those placed, in order; then the rest, least needed first */
    size_t count, placed;
    page page;
} packer;

static const uint8_t *row_of(const packer *p, const pgo_needed_function *function)
{
    return p->rows + function->row * p->width;
}

static int64_t distance(const packer *p, const pgo_needed_function *function, const target *to)
{
    const uint8_t *row = row_of(p, function);
    int sum = 0;
    for (size_t block = 0; block < p->width; block += PGO_NEED_BLOCK)
        for (size_t i = 0; i < PGO_NEED_BLOCK; i++) /* a fixed count makes it vector code */
            sum += abs(row[block + i] - to->row[block + i]);
    return (int64_t)sum * PGO_NEED_FRACTION + abs(function->prior - to->prior);
}

static size_t window_end(const packer *p)
{
    return pgo_min(p->count, p->placed + WINDOW);
}

/* A function that is little needed, and like the last one placed. */
static size_t choose_seed(const packer *p)
{
    if (p->placed == 0)
        return 0;
    const pgo_needed_function *last = &p->functions[p->placed - 1];
    target from = {.prior = last->prior};
    memcpy(from.row, row_of(p, last), p->width);
    candidate best = {INT64_MAX};
    for (size_t at = p->placed; at < window_end(p) && p->functions[at].total < best.cost; at++) {
        int64_t cost = p->functions[at].total + 2 * distance(p, &p->functions[at], &from);
        if (cost < best.cost)
            best = (candidate){cost, at};
    }
    return best.at;
}

/* How far the function would raise the page's greatest needs, which is what the page costs these
 * traces; and how unlike the members it is, which is what it may cost others. The first is half of
 * the distance plus the total, but for a term that all functions share. */
static int64_t cost_of_joining(const packer *p, const pgo_needed_function *function)
{
    return 4 * (distance(p, function, &p->page.most) + function->total) +
           3 * distance(p, function, &p->page.mean);
}

static bool is_worse(candidate a, candidate b)
{
    return a.cost != b.cost ? a.cost > b.cost : a.at > b.at;
}

/* Replaces the worst candidate, at the top of their heap. */
static void replace_worst(candidate *heap, size_t count, candidate better)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_worse(heap[child + 1], heap[child]);
        if (!is_worse(heap[child], better))
            break;
        heap[at] = heap[child];
    }
    heap[at] = better;
}

static void draw_shortlist(packer *p)
{
    candidate *heap = p->page.shortlist;
    size_t end = window_end(p), count = pgo_min(SHORTLIST, end - p->placed - p->page.size);
    for (size_t i = 0; i < count; i++)
        heap[i] = (candidate){INT64_MAX};
    /* A function costs at least 4 times its total, so the rest cannot do better. */
    for (size_t at = p->placed; at < end && 4 * (int64_t)p->functions[at].total < heap->cost;
         at++) {
        if (p->functions[at].total == TAKEN)
            continue;
        candidate next = {cost_of_joining(p, &p->functions[at]), at};
        if (next.cost < heap->cost)
            replace_worst(heap, count, next);
    }
    p->page.listed = count;
}

static size_t choose_next(packer *p)
{
    if (p->page.size % SHORTLIST_LIFE == 1)
        draw_shortlist(p);
    candidate *list = p->page.shortlist, *best = list;
    for (candidate *next = list; next < list + p->page.listed; next++) {
        next->cost = cost_of_joining(p, &p->functions[next->at]);
        if (is_worse(*best, *next))
            best = next;
    }
    size_t at = best->at;
    *best = list[--p->page.listed];
    return at;
}

static void join(packer *p, pgo_needed_function *function)
{
    page *to = &p->page;
    const uint8_t *row = row_of(p, function);
    to->members[to->size++] = *function;
    for (size_t i = 0; i < p->width; i++) {
        to->sums[i] += row[i];
        to->mean.row[i] = (uint8_t)(to->sums[i] / to->size);
        to->most.row[i] = (uint8_t)pgo_max(row[i], to->most.row[i]);
    }
    to->prior_sum += (uint32_t)function->prior;
    to->mean.prior = (int32_t)(to->prior_sum / to->size);
    to->most.prior = function->prior > to->most.prior ? function->prior : to->most.prior;
    function->total = TAKEN;
}

static void fill_page(packer *p, size_t size)
{
    p->page = (page){0};
    size_t end = 0;
    while (p->page.size < size) {
        size_t at = p->page.size ? choose_next(p) : choose_seed(p);
        join(p, &p->functions[at]);
        end = pgo_max(end, at + 1);
    }
    for (size_t from = end; from-- > p->placed;)
        if (p->functions[from].total != TAKEN)
            p->functions[--end] = p->functions[from];
    memcpy(p->functions + p->placed, p->page.members, size * sizeof *p->functions);
    p->placed += size;
}

bool pgo_order_functions(const pgo_temporal_trace *traces, size_t count, pgo_function_order *order,
                         pgo_failure *err)
{
    pgo_needs needs = {0};
    if (pgo_needs_measure(&needs, traces, count, err) &&
        PGO_RESERVE(order, needs.functions.count, err)) {
        packer p = {needs.rows.items, needs.width, needs.functions.items, needs.functions.count};
        while (p.placed < p.count) /* a short page comes first, to be the last of the order */
            fill_page(&p, (p.count - p.placed - 1) % PGO_FUNCTIONS_IN_PAGE + 1);
        for (size_t i = p.count; i--;)
            order->items[order->count++] = p.functions[i].md5;
    }
    pgo_needs_free(&needs);
    return pgo_ok(err);
}

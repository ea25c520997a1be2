/* Pages are filled one by one from the end of the order, the least needed functions first: those
 * are the ones that can spare a trace a page, so they get the pick of company. Each page starts
 * near where the last ended, so the order is also good where real pages begin elsewhere.
 *
 * Only a window of the least needed functions that are left is looked at, which makes the time
 * linear. A page weighs all of it twice, and keeps the cheapest as its long list. Every few joins
 * it weighs those again for a short list, and that at every join. A large program is cut into bands
 * of functions by how much they are needed, which are filled on different threads.
 *
 * The sums are of integers, so no instruction set changes the result. The weights in the costs are
 * the best of a search over the families of traces in the tests; near values do about as well. */
#include "analysis/order/order.h"

#include "analysis/order/needs.h"

#include "base/number.h"
#include "base/workers.h"

enum {
    BAND = 16384, /* at most. Where one ends its pages have little choice, so they are not small */
    WINDOW = 4096,
    LONG_LIST = 512,
    SHORT_LIST = 64,
    LONG_LIST_LIFE = 16, /* how many join before the next is drawn up */
    SHORT_LIST_LIFE = 4,
    SEEDS = 256,     /* how many of the least needed may start a page, besides the long list */
    BATCH = 64,      /* how many are weighed at once; a fixed count makes it vector code */
    TAKEN = 1 << 27, /* as the total of a member of the page, it outweighs any real cost */
};

/* Functions that might join a page, with a column for each field. */
typedef struct candidates {
    size_t count;
    const uint8_t *rows[WINDOW];
    int32_t priors[WINDOW], totals[WINDOW], costs[WINDOW];
    uint32_t places[WINDOW]; /* in the window; for the window itself, in `needs` */
} candidates;

typedef struct page {
    pgo_need_target most, mean;
    uint32_t members[PGO_FUNCTIONS_IN_PAGE]; /* places in the window */
    uint32_t size, prior_sum;
    uint16_t sums[PGO_MAX_NEEDS];
} page;

/* Fills the pages of one band. */
typedef struct packer {
    const pgo_needs *needs;
    const uint32_t *ranks;  /* the numbers of its functions, the least needed first */
    size_t count, admitted; /* how many there are, and have entered the window */
    uint64_t *order;        /* is filled backwards from here */
    candidates window, long_list, short_list;
} packer;

/* A cost is a sum of the function's total and of its distances to two targets, with these weights.
 */
typedef struct weights {
    int32_t total, to_a, to_b;
} weights;

/* A seed is little needed, and like the last function placed. */
static const weights SEEDING = {1, 2, 0};

/* How far the function would raise the page's greatest needs, which is what the page costs these
 * traces; and how unlike the members it is, which is what it may cost others. The first is half of
 * the distance plus the total, but for a term that all functions share. */
static const weights JOINING = {7, 8, 6};

/* Sets the costs, and pads them to whole batches. Inlined, the weights become shifts. */
static inline __attribute__((always_inline)) void weigh(const pgo_needs *needs, candidates *list,
                                                        weights by, const pgo_need_target *a,
                                                        const pgo_need_target *b)
{
    int32_t prior_a = a->prior, prior_b = b->prior;
    for (size_t i = list->count; i % BATCH; i++)
        list->rows[i] = a->row;
    for (size_t first = 0; first < list->count; first += BATCH) {
        pgo_distances found[BATCH];
        needs->kernels->distances(list->rows + first, BATCH, needs->width, a->row, b->row, found);
        for (size_t i = 0; i < BATCH; i++) {
            int32_t prior = list->priors[first + i];
            int32_t to_a = (int32_t)found[i].to_a * PGO_NEED_FRACTION + abs(prior - prior_a);
            int32_t to_b = (int32_t)found[i].to_b * PGO_NEED_FRACTION + abs(prior - prior_b);
            list->costs[first + i] =
                by.total * list->totals[first + i] + by.to_a * to_a + by.to_b * to_b;
        }
    }
    for (size_t i = list->count; i % BATCH; i++)
        list->costs[i] = INT32_MAX;
}

/* Unless it is taken. */
static void add_candidate(candidates *list, const candidates *window, uint32_t place)
{
    size_t at = list->count;
    list->rows[at] = window->rows[place];
    list->priors[at] = window->priors[place];
    list->totals[at] = window->totals[place];
    list->places[at] = place;
    list->count += window->totals[place] != TAKEN;
}

/* Deals the weighed candidates out to `size` lanes, and lists the cheapest of each. That takes no
 * sorting and no branches, and loses few of the best: like functions have like totals, so they lie
 * side by side and go to different lanes. */
static void narrow(packer *p, const candidates *from, candidates *to, size_t size)
{
    to->count = 0;
    for (size_t lane = 0; lane < pgo_min(size, from->count); lane += BATCH) {
        int32_t least[BATCH];
        uint32_t best[BATCH];
        for (size_t i = 0; i < BATCH; i++) {
            least[i] = INT32_MAX;
            best[i] = 0;
        }
        for (size_t first = lane; first < from->count; first += size) {
            for (size_t i = 0; i < BATCH; i++) {
                int32_t cost = from->costs[first + i];
                best[i] = cost < least[i] ? (uint32_t)first : best[i];
                least[i] = cost < least[i] ? cost : least[i];
            }
        }
        for (uint32_t i = 0; i < BATCH && least[i] != INT32_MAX; i++) {
            uint32_t at = best[i] + i;
            add_candidate(to, &p->window, from == &p->window ? at : from->places[at]);
        }
    }
}

static size_t cheapest(const candidates *list)
{
    uint64_t best = UINT64_MAX;
    for (size_t i = 0; i < list->count; i++)
        best = pgo_min(best, (uint64_t)list->costs[i] << 32 | i);
    return (uint32_t)best;
}

static void drop_taken(candidates *list, const candidates *window)
{
    size_t count = list->count;
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        add_candidate(list, window, list->places[i]);
}

static uint32_t choose_next(packer *p, const page *to)
{
    if (to->size % LONG_LIST_LIFE == 1) {
        weigh(p->needs, &p->window, JOINING, &to->most, &to->mean);
        narrow(p, &p->window, &p->long_list, LONG_LIST);
    }
    if (to->size % SHORT_LIST_LIFE == 1) {
        drop_taken(&p->long_list, &p->window);
        weigh(p->needs, &p->long_list, JOINING, &to->most, &to->mean);
        narrow(p, &p->long_list, &p->short_list, SHORT_LIST);
    }
    candidates *list = &p->short_list;
    weigh(p->needs, list, JOINING, &to->most, &to->mean);
    size_t best = cheapest(list);
    list->totals[best] = TAKEN;
    return list->places[best];
}

/* From the last page's long list, and the least needed of all. */
static uint32_t choose_seed(packer *p, uint32_t last)
{
    pgo_need_target from = {.prior = p->window.priors[last]};
    memcpy(from.row, p->window.rows[last], p->needs->width);
    candidates *list = &p->long_list;
    drop_taken(list, &p->window);
    for (uint32_t place = 0; place < pgo_min(SEEDS, p->window.count); place++)
        add_candidate(list, &p->window, place);
    weigh(p->needs, list, SEEDING, &from, &from);
    return list->places[cheapest(list)];
}

/* Multiplying by the reciprocal, rounded up, divides exactly while a sum times the size is below
 * 2^20. Unlike a division, it becomes vector code. */
static void add_row(page *restrict to, const uint8_t *restrict row, size_t width)
{
    uint32_t reciprocal = (1 << 20) / to->size + 1;
    for (size_t block = 0; block < width; block += PGO_ROW_BLOCK) {
        for (size_t i = 0; i < PGO_ROW_BLOCK; i++) {
            size_t at = block + i;
            to->sums[at] += row[at];
            to->mean.row[at] = (uint8_t)(to->sums[at] * reciprocal >> 20);
            to->most.row[at] = row[at] > to->most.row[at] ? row[at] : to->most.row[at];
        }
    }
}

static void join(packer *p, page *to, uint32_t place)
{
    const pgo_needed_function *function = pgo_needed(p->needs, p->window.places[place]);
    *--p->order = function->md5;
    p->window.totals[place] = TAKEN;
    to->members[to->size++] = place;
    add_row(to, function->row, p->needs->width);
    to->prior_sum += (uint32_t)function->prior;
    to->mean.prior = (int32_t)(to->prior_sum / to->size);
    to->most.prior = function->prior > to->most.prior ? function->prior : to->most.prior;
}

static void admit(packer *p)
{
    candidates *window = &p->window;
    for (; window->count < WINDOW && p->admitted < p->count; window->count++, p->admitted++) {
        const pgo_needed_function *function = pgo_needed(p->needs, p->ranks[p->admitted]);
        window->rows[window->count] = function->row;
        window->priors[window->count] = function->prior;
        window->totals[window->count] = function->total;
        window->places[window->count] = p->ranks[p->admitted];
    }
}

static int compare_places(const void *a, const void *b)
{
    return pgo_compare(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Closes the gaps that the page's members leave in the window. Returns where `place` is now. */
static uint32_t remove_members(candidates *window, page *full, uint32_t place)
{
    pgo_sort(full->members, full->size, sizeof *full->members, compare_places);
    uint32_t below = 0;
    for (size_t i = 0; i < full->size; i++) {
        size_t from = full->members[i] + 1, to = from - (i + 1);
        size_t count = (i + 1 < full->size ? full->members[i + 1] : window->count) - from;
        memmove(window->rows + to, window->rows + from, count * sizeof *window->rows);
        memmove(window->priors + to, window->priors + from, count * sizeof *window->priors);
        memmove(window->totals + to, window->totals + from, count * sizeof *window->totals);
        memmove(window->places + to, window->places + from, count * sizeof *window->places);
        below += full->members[i] < place;
    }
    window->count -= full->size;
    return place - below;
}

static void fill_pages(packer *p)
{
    uint32_t seed = 0;
    for (size_t left = p->count; left;) {
        /* A short page comes first, to be the last of the order. */
        size_t size = (left - 1) % PGO_FUNCTIONS_IN_PAGE + 1;
        page next = {0};
        admit(p);
        join(p, &next, seed);
        while (next.size < size)
            join(p, &next, choose_next(p, &next));
        left -= size;
        if (left)
            seed = remove_members(&p->window, &next, choose_seed(p, next.members[size - 1]));
    }
}

typedef struct ordering {
    pgo_needs needs;
    size_t band_count;
    uint64_t *order;
} ordering;

/* How many functions the order has before the band. Bands are whole pages, but for the last. */
static size_t band_start(const ordering *o, size_t band)
{
    size_t count = o->needs.count;
    if (band == o->band_count)
        return count;
    return count / PGO_FUNCTIONS_IN_PAGE * band / o->band_count * PGO_FUNCTIONS_IN_PAGE;
}

static bool fill_band(void *context, unsigned worker, size_t band, pgo_failure *err)
{
    (void)worker;
    const ordering *o = context;
    packer *p = PGO_NEW(packer, 1, err);
    if (!p)
        return false;
    size_t end = band_start(o, band + 1);
    p->needs = &o->needs;
    p->ranks = o->needs.ranks + (o->needs.count - end);
    p->count = end - band_start(o, band);
    p->order = o->order + end;
    fill_pages(p);
    free(p);
    return true;
}

bool pgo_order_functions(const pgo_temporal_trace *traces, size_t count, pgo_function_order *order,
                         pgo_failure *err)
{
    ordering o = {0};
    if (pgo_needs_measure(&o.needs, traces, count, err) && PGO_RESERVE(order, o.needs.count, err)) {
        o.band_count = (o.needs.count + BAND - 1) / BAND;
        o.order = order->items;
        if (pgo_parallel(0, o.band_count, fill_band, &o, err))
            order->count = o.needs.count;
    }
    pgo_needs_free(&o.needs);
    return pgo_ok(err);
}

/* The functions are divided into shards by their MD5s. One task passes over all traces for a shard,
 * so nothing is shared, and the shard's table stays in the cache. */
#include "analysis/order/needs.h"

#include "base/map.h"
#include "base/number.h"
#include "base/radix_sort.h"
#include "base/workers.h"

#include <math.h>

/* A fault at the very end of a trace still costs this share of one at its start. */
static const double LAST_CALL_SHARE = 0.2;

/* The lightest trace keeps this share of the heaviest's range, so that its order still shows. */
static const double LEAST_WEIGHT = 1.0 / 16;

/* The unseen trace weighs this much, plus the square root of the weight of the others, which is how
 * their noise grows. */
static const double PRIOR_WEIGHT = 4;

enum { ROWS_IN_SLAB = 64, BATCH = 1024 };

typedef struct ranked_trace {
    const pgo_temporal_trace *trace;
    uint64_t lot;
} ranked_trace;

typedef struct measuring {
    ranked_trace *ranked;
    size_t trace_count, width;
    double first_prior;
    pgo_need_shard *shards;
} measuring;

/* The heaviest first, and among equals by a lot that only their content decides. */
static int compare_traces(const void *left, const void *right)
{
    const ranked_trace *a = left, *b = right;
    if (a->trace->weight != b->trace->weight)
        return pgo_compare(b->trace->weight, a->trace->weight);
    return pgo_compare(a->lot, b->lot);
}

static void rank_traces(const pgo_temporal_trace *traces, size_t count, ranked_trace *ranked)
{
    for (size_t t = 0; t < count; t++) {
        uint64_t lot = 0;
        for (size_t i = 0; i < traces[t].count; i++)
            lot += pgo_hash_u64(traces[t].md5s[i] + i);
        ranked[t] = (ranked_trace){&traces[t], lot};
    }
    pgo_sort(ranked, count, sizeof *ranked, compare_traces);
}

static double weight_of(const ranked_trace *ranked, size_t t)
{
    double heaviest = (double)ranked[0].trace->weight;
    return heaviest ? fmax((double)ranked[t].trace->weight / heaviest, LEAST_WEIGHT) : 1;
}

/* A need that falls evenly over the calls of a trace. */
typedef struct ramp {
    uint64_t first, step; /* the step in units of 2^-32 */
} ramp;

static ramp ramp_over(size_t calls, double first, double last)
{
    return (ramp){(uint64_t)first, (((uint64_t)first - (uint64_t)last) << 32) / pgo_max(calls, 1)};
}

static uint64_t need_at(ramp need, size_t call)
{
    return need.first - (need.step * call >> 32);
}

/* A row of zeros for the shard's next function. It starts a cache line. */
static uint8_t *new_row(pgo_need_shard *s, size_t width, pgo_failure *err)
{
    if (s->functions.count % ROWS_IN_SLAB)
        return s->functions.items[s->functions.count - 1].row + width;
    uint8_t *slab = pgo_arena_alloc(&s->rows, 1, ROWS_IN_SLAB * width + PGO_ROW_BLOCK, err);
    return slab ? slab + -(uintptr_t)slab % PGO_ROW_BLOCK : NULL;
}

/* Finds or adds. */
static pgo_needed_function *function_of(pgo_need_shard *s, pgo_map *numbers, uint64_t md5,
                                        size_t width, pgo_failure *err)
{
    uint64_t *number = pgo_map_insert(numbers, md5, err);
    if (!number)
        return NULL;
    if (*number == 0) {
        uint8_t *row = new_row(s, width, err);
        if (!row || !PGO_PUSH(&s->functions, err, (pgo_needed_function){md5, .row = row}))
            return NULL;
        *number = s->functions.count;
    }
    return &s->functions.items[*number - 1];
}

/* Which of up to BATCH calls are of the shard. A branch here would be mispredicted. */
static size_t select_calls(const uint64_t *md5s, size_t count, size_t number, uint32_t *selected)
{
    size_t found = 0;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i++) {
        selected[found] = i;
        found += md5s[i] % PGO_NEED_SHARDS == number;
    }
    return found;
}

static void add_call(pgo_needed_function *function, size_t t, uint8_t need, int32_t prior)
{
    function->prior = prior > function->prior ? prior : function->prior;
    if (t < PGO_MAX_NEEDS && function->row[t] == 0) {
        function->row[t] = need;
        function->total += need * PGO_NEED_FRACTION;
    }
}

static bool measure_shard(void *context, unsigned worker, size_t number, pgo_failure *err)
{
    (void)worker;
    measuring *m = context;
    pgo_need_shard s = {0};
    pgo_map numbers = {0};
    for (size_t t = 0; t < m->trace_count; t++) {
        const pgo_temporal_trace *trace = m->ranked[t].trace;
        double first = UINT8_MAX * weight_of(m->ranked, t);
        ramp need = ramp_over(trace->count, first, first * LAST_CALL_SHARE);
        ramp prior = ramp_over(trace->count, m->first_prior, 0);
        for (size_t start = 0; start < trace->count && pgo_ok(err); start += BATCH) {
            uint32_t calls[BATCH];
            size_t count = select_calls(trace->md5s + start, pgo_min(BATCH, trace->count - start),
                                        number, calls);
            for (size_t i = 0; i < count; i++) {
                size_t at = start + calls[i];
                pgo_needed_function *function =
                    function_of(&s, &numbers, trace->md5s[at], m->width, err);
                if (function)
                    add_call(function, t, (uint8_t)need_at(need, at), (int32_t)need_at(prior, at));
            }
        }
    }
    for (size_t i = 0; i < s.functions.count; i++)
        s.functions.items[i].total += s.functions.items[i].prior;
    pgo_map_free(&numbers);
    m->shards[number] = s;
    return pgo_ok(err);
}

/* Equals stay in the order of their numbers, which only the content of the traces decides. The
 * numbers that no function has come last. */
static void rank_by_total(pgo_needs *needs, pgo_failure *err)
{
    size_t numbers = 0;
    for (size_t s = 0; s < PGO_NEED_SHARDS; s++) {
        needs->count += needs->shards[s].functions.count;
        numbers = pgo_max(numbers, needs->shards[s].functions.count * PGO_NEED_SHARDS);
    }
    uint64_t *keys = PGO_NEW(uint64_t, numbers, err);
    if (!keys)
        return;
    for (size_t n = 0; n < numbers; n++)
        if (n / PGO_NEED_SHARDS < needs->shards[n % PGO_NEED_SHARDS].functions.count)
            keys[n] = (uint64_t)(INT32_MAX - pgo_needed(needs, n)->total);
    needs->ranks = pgo_rank_falling(keys, numbers, err);
    free(keys);
}

bool pgo_needs_measure(pgo_needs *needs, const pgo_temporal_trace *traces, size_t count,
                       pgo_failure *err)
{
    size_t columns = pgo_min(count, PGO_MAX_NEEDS);
    needs->width = (columns + PGO_ROW_BLOCK - 1) / PGO_ROW_BLOCK * PGO_ROW_BLOCK;
    needs->kernels = pgo_kernels_for(pgo_isa_best());
    measuring m = {PGO_NEW(ranked_trace, count, err), count, needs->width, .shards = needs->shards};
    if (!m.ranked)
        return false;
    rank_traces(traces, count, m.ranked);
    double sum = 0;
    for (size_t t = 0; t < columns; t++)
        sum += weight_of(m.ranked, t);
    m.first_prior = (PRIOR_WEIGHT + sqrt(sum)) * UINT8_MAX * PGO_NEED_FRACTION;
    pgo_parallel(0, PGO_NEED_SHARDS, measure_shard, &m, err);
    rank_by_total(needs, err);
    free(m.ranked);
    return pgo_ok(err);
}

void pgo_needs_free(pgo_needs *needs)
{
    for (size_t s = 0; s < PGO_NEED_SHARDS; s++) {
        free(needs->shards[s].functions.items);
        pgo_arena_free(&needs->shards[s].rows);
    }
    free(needs->ranks);
}

#include "analysis/order/needs.h"

#include "base/map.h"
#include "base/number.h"

#include <math.h>

/* A fault at the very end of a trace still costs this share of one at its start. */
static const double LAST_CALL_SHARE = 0.2;

/* The lightest trace keeps this share of the heaviest's range, so that its order still shows. */
static const double LEAST_WEIGHT = 1.0 / 16;

/* The unseen trace weighs this much, plus the square root of the weight of the others, which is how
 * their noise grows. */
static const double PRIOR_WEIGHT = 4;

typedef struct ranked_trace {
    const pgo_temporal_trace *trace;
    uint64_t lot;
} ranked_trace;

/* The heaviest first, and among equals by a lot that only their content decides. */
static int compare_traces(const void *left, const void *right)
{
    const ranked_trace *a = left, *b = right;
    if (a->trace->weight != b->trace->weight)
        return pgo_compare(b->trace->weight, a->trace->weight);
    return pgo_compare(a->lot, b->lot);
}

static int compare_functions(const void *left, const void *right)
{
    const pgo_needed_function *a = left, *b = right;
    return a->total != b->total ? (a->total > b->total) - (a->total < b->total)
                                : pgo_compare(a->md5, b->md5);
}

static void rank_traces(const pgo_temporal_trace *traces, size_t count, ranked_trace *ranked)
{
    for (size_t t = 0; t < count; t++) {
        ranked[t].trace = &traces[t];
        for (size_t i = 0; i < traces[t].count; i++)
            ranked[t].lot = pgo_hash_pair(ranked[t].lot + 1, traces[t].md5s[i]);
    }
    pgo_sort(ranked, count, sizeof *ranked, compare_traces);
}

static double weight_of(const ranked_trace *ranked, size_t t)
{
    double heaviest = (double)ranked[0].trace->weight;
    return heaviest ? fmax((double)ranked[t].trace->weight / heaviest, LEAST_WEIGHT) : 1;
}

/* The need of the call at position `at`, from `first` at the start down to `last` at the end. */
static uint64_t need_at(uint64_t at, uint64_t count, double first, double last)
{
    return (uint64_t)first - ((uint64_t)first - (uint64_t)last) * at / count;
}

/* Finds the function, or adds it with a row of zeros. */
static pgo_needed_function *function_of(pgo_needs *needs, pgo_map *numbers, uint64_t md5,
                                        pgo_failure *err)
{
    uint64_t *number = pgo_map_insert(numbers, md5, err);
    if (number && *number == 0) {
        size_t row = needs->functions.count, end = (row + 1) * needs->width;
        if (!PGO_RESERVE(&needs->rows, end, err) ||
            !PGO_PUSH(&needs->functions, err, (pgo_needed_function){md5, .row = row}))
            return NULL;
        memset(needs->rows.items + end - needs->width, 0, needs->width);
        *number = row + 1;
    }
    return number ? &needs->functions.items[*number - 1] : NULL;
}

static bool add_traces(pgo_needs *needs, const ranked_trace *ranked, size_t count, pgo_failure *err)
{
    double sum = 0;
    for (size_t t = 0; t < pgo_min(count, PGO_MAX_NEEDS); t++)
        sum += weight_of(ranked, t);
    double first_prior = (PRIOR_WEIGHT + sqrt(sum)) * UINT8_MAX * PGO_NEED_FRACTION;
    pgo_map numbers = {0};
    for (size_t t = 0; t < count; t++) {
        const pgo_temporal_trace *trace = ranked[t].trace;
        double first = UINT8_MAX * weight_of(ranked, t);
        for (size_t i = 0; i < trace->count; i++) {
            pgo_needed_function *function = function_of(needs, &numbers, trace->md5s[i], err);
            if (!function)
                break;
            int32_t prior = (int32_t)need_at(i, trace->count, first_prior, 0);
            function->prior = prior > function->prior ? prior : function->prior;
            if (t >= PGO_MAX_NEEDS)
                continue;
            uint8_t *need = &needs->rows.items[function->row * needs->width + t];
            if (*need == 0) {
                *need = (uint8_t)need_at(i, trace->count, first, first * LAST_CALL_SHARE);
                function->total += *need * PGO_NEED_FRACTION;
            }
        }
    }
    pgo_map_free(&numbers);
    return pgo_ok(err);
}

bool pgo_needs_measure(pgo_needs *needs, const pgo_temporal_trace *traces, size_t count,
                       pgo_failure *err)
{
    ranked_trace *ranked = PGO_NEW(ranked_trace, count, err);
    if (!ranked)
        return false;
    rank_traces(traces, count, ranked);
    needs->width =
        (pgo_min(count, PGO_MAX_NEEDS) + PGO_NEED_BLOCK - 1) / PGO_NEED_BLOCK * PGO_NEED_BLOCK;
    add_traces(needs, ranked, count, err);
    free(ranked);
    for (size_t i = 0; i < needs->functions.count; i++)
        needs->functions.items[i].total += needs->functions.items[i].prior;
    pgo_sort(needs->functions.items, needs->functions.count, sizeof(pgo_needed_function),
             compare_functions);
    return pgo_ok(err);
}

void pgo_needs_free(pgo_needs *needs)
{
    free(needs->functions.items);
    free(needs->rows.items);
}

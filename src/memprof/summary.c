#include "memprof/model.h"

enum { ALL_COUNT, COLD_COUNT, HOT_COUNT, COLD_SIZE, WARM_SIZE, HOT_SIZE };

/* In single precision, so that a context on the border falls on the side where Clang puts it. */
static void add_context(pgo_heap_summary *summary, const pgo_heap_stats *stats,
                        const pgo_memprof_thresholds *thresholds)
{
    float count = (float)pgo_heap_get(stats, PGO_HEAP_ALLOC_COUNT);
    float density = (float)pgo_heap_get(stats, PGO_HEAP_TOTAL_DENSITY) / count / 100;
    float milliseconds = (float)pgo_heap_get(stats, PGO_HEAP_TOTAL_LIFETIME) / count;
    bool is_cold = density < (float)thresholds->cold_density &&
                   milliseconds >= (float)(thresholds->cold_lifetime * UINT64_C(1000));
    bool is_hot = !is_cold && thresholds->use_hot && density > (float)thresholds->hot_density;

    summary->values[ALL_COUNT]++;
    summary->values[COLD_COUNT] += is_cold;
    summary->values[HOT_COUNT] += is_hot;
    uint64_t *largest = &summary->values[WARM_SIZE];
    if (is_cold)
        largest = &summary->values[COLD_SIZE];
    else if (is_hot)
        largest = &summary->values[HOT_SIZE];
    *largest = pgo_max(*largest, pgo_heap_get(stats, PGO_HEAP_TOTAL_SIZE));
}

/* For each stack, a value that it shares only with the stacks that count as the same context. */
static uint64_t *identify_contexts(const pgo_memprof *profile, bool ignores_inlining,
                                   pgo_failure *err)
{
    uint64_t *ids = PGO_NEW(uint64_t, profile->stacks.count, err);
    for (uint32_t stack = 1; ids && stack < profile->stacks.count; stack++) {
        const pgo_heap_frame *frame = pgo_memprof_top(profile, stack);
        uint64_t place = pgo_hash_pair(pgo_hash_u64(frame->function + 1),
                                       (uint64_t)frame->line << 32 | frame->column);
        uint64_t caller = ids[profile->stacks.items[stack].caller];
        ids[stack] = ignores_inlining ? pgo_hash_pair(caller + 1, place) : stack;
    }
    return ids;
}

pgo_heap_summary pgo_memprof_summarize(const pgo_memprof *profile,
                                       const pgo_memprof_thresholds *thresholds,
                                       bool ignores_inlining, pgo_failure *err)
{
    pgo_heap_summary summary = {0};
    pgo_map seen = {0};
    uint64_t *ids = identify_contexts(profile, ignores_inlining, err);
    for (size_t i = 0; ids && i < profile->records.count; i++) {
        const pgo_heap_record *record = &profile->records.items[i];
        for (size_t j = 0; j < record->sites.count; j++) {
            pgo_heap_site site = record->sites.items[j];
            uint64_t *times = pgo_map_insert(&seen, ids[site.stack], err);
            if (times && (*times)++ == 0)
                add_context(&summary, &profile->stats.items[site.stats], thresholds);
        }
    }
    free(ids);
    pgo_map_free(&seen);
    return summary;
}

void pgo_put_heap_summary(pgo_buffer *out, const pgo_heap_summary *summary)
{
    static const char *const labels[PGO_HEAP_SUMMARY_SIZE] = {
        "Total contexts",
        "Total cold contexts",
        "Total hot contexts",
        "Maximum cold context total size",
        "Maximum warm context total size",
        "Maximum hot context total size",
    };
    pgo_put(out, "---\n# MemProfSummary:\n");
    for (size_t i = 0; i < PGO_HEAP_SUMMARY_SIZE; i++)
        pgo_putf(out, "#   %s: %" PRIu64 "\n", labels[i], summary->values[i]);
}

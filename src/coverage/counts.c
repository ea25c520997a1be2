#include "coverage/counts.h"

enum { MAX_BITMAP_SIZE = (1 << 30) - 1 };

bool pgo_cov_counts_start(pgo_cov_counts *counts, const pgo_cov_programs *programs,
                          pgo_failure *err)
{
    counts->programs = programs;
    counts->records = PGO_ARENA_NEW(&counts->arena, pgo_cov_record, programs->functions.count, err);
    return counts->records != NULL;
}

static bool is_all_zero(const pgo_record *record)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < record->shape.counters; i++)
        bits |= record->counters[i];
    for (size_t i = 0; i < record->shape.bitmap_bytes; i++)
        bits |= record->bitmap[i];
    return bits == 0;
}

bool pgo_cov_counts_keep(pgo_cov_counts *counts, const pgo_record *record, pgo_cov_record *kept,
                         pgo_failure *err)
{
    size_t counters_size = record->shape.counters * sizeof *record->counters;
    size_t bitmap_size = pgo_min(record->shape.bitmap_bytes, MAX_BITMAP_SIZE);
    *kept = (pgo_cov_record){NULL, record->shape.counters, bitmap_size, PGO_COV_MATCHED};
    if (is_all_zero(record))
        return true;
    char *copy = pgo_arena_alloc(&counts->arena, counters_size + bitmap_size, 1, err);
    if (!copy)
        return false;
    kept->counters = memcpy(copy, record->counters, counters_size);
    if (bitmap_size)
        memcpy(copy + counters_size, record->bitmap, bitmap_size);
    return true;
}

/* To LLVM, hashes that differ in the bit for context-sensitive profiles belong to unrelated
 * functions, even where that bit is only a part of a front-end hash. */
void pgo_cov_counts_offer(pgo_cov_counts *counts, const pgo_cov_symbol *symbol, uint64_t hash,
                          const pgo_cov_record *kept)
{
    const pgo_cov_function *functions = counts->programs->functions.items;
    for (uint32_t id = symbol->first_function; id != PGO_COV_NONE; id = functions[id].next) {
        pgo_cov_record *record = &counts->records[id];
        if (record->match == PGO_COV_MATCHED)
            continue;
        if (functions[id].hash == hash)
            *record = *kept;
        else if (pgo_is_cs_hash(functions[id].hash) == pgo_is_cs_hash(hash))
            record->match = PGO_COV_MISMATCHED;
    }
}

void pgo_cov_counts_free(pgo_cov_counts *counts)
{
    pgo_arena_free(&counts->arena);
    *counts = (pgo_cov_counts){0};
}

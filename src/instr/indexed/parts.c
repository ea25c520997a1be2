#include "instr/indexed/parts.h"

#include "base/workers.h"
#include "instr/indexed/walk.h"

#include <stdatomic.h>

enum { PART_SIZE = 1 << 20 };

typedef struct parts {
    const pgo_instr_reader *whole;
    pgo_part_reader *read;
    void *context;
    PGO_VEC(uint64_t) cuts; /* where each part starts, and then where the last ends */
    pgo_source *sources;    /* of each worker */
    _Atomic uint64_t entries_read;
} parts;

static size_t part_count(const pgo_instr_reader *whole)
{
    const pgo_indexed_state *state = whole->state;
    return (state->end - state->entries.at) / PART_SIZE;
}

unsigned pgo_indexed_part_workers(const pgo_instr_reader *whole, unsigned threads)
{
    return whole->format == PGO_INSTR_INDEXED ? pgo_worker_count(threads, part_count(whole)) : 1;
}

static uint64_t word_at(pgo_source *source, uint64_t at, pgo_failure *err)
{
    pgo_cursor c = pgo_source_cursor(source, at, 8, "hash table", err);
    return pgo_read_u64(&c, "hash table");
}

/* Hashes spread the entries evenly, so equal ranges of buckets give parts of about one size. */
static bool find_cuts(parts *p, pgo_failure *err)
{
    const pgo_indexed_state *state = p->whole->state;
    pgo_source table = pgo_source_share(p->whole->source);
    table.is_random = true;
    uint64_t buckets = word_at(&table, state->end, err), last_cut = state->entries.at;
    uint64_t step = buckets / pgo_max(part_count(p->whole), 1) + 1;
    (void)PGO_PUSH(&p->cuts, err, last_cut);
    for (uint64_t bucket = step; bucket < buckets && pgo_ok(err);) {
        uint64_t start = word_at(&table, state->end + 16 + 8 * bucket, err);
        bool is_cut = start > last_cut && start < state->end; /* an empty bucket has 0 */
        if (is_cut && PGO_PUSH(&p->cuts, err, start))
            last_cut = start;
        bucket += is_cut ? step : 1;
    }
    (void)PGO_PUSH(&p->cuts, err, state->end);
    pgo_source_free(&table);
    return pgo_ok(err);
}

static bool read_part(void *context, unsigned worker, size_t part, pgo_failure *err)
{
    parts *p = context;
    const pgo_indexed_state *whole = p->whole->state;
    pgo_indexed_state state = {.entries = {p->cuts.items[part], whole->entries.entries_left},
                               .end = p->cuts.items[part + 1],
                               .is_part = true};
    pgo_source source = p->sources[worker];
    source.size = state.end; /* so that nothing of the next part is read ahead */
    pgo_instr_reader reader = {.format = PGO_INSTR_INDEXED,
                               .version = p->whole->version,
                               .flags = p->whole->flags,
                               .source = &source,
                               .err = err,
                               .encoding = &pgo_indexed_encoding,
                               .state = &state};
    p->read(p->context, worker, part, &reader);
    pgo_record_scratch_free(&reader.scratch);
    p->sources[worker] = source;
    p->entries_read += whole->entries.entries_left - state.entries.entries_left;
    bool is_last = state.end == whole->end; /* only that one is followed by padding */
    return state.entries.at == state.end || is_last;
}

bool pgo_indexed_read_parts(const pgo_instr_reader *whole, unsigned workers, pgo_part_reader *read,
                            void *context)
{
    pgo_failure err = {0};
    parts p = {whole, read, context, .sources = PGO_NEW(pgo_source, workers, &err)};
    if (!p.sources)
        return false;
    for (unsigned i = 0; i < workers; i++)
        p.sources[i] = pgo_source_share(whole->source);
    bool are_sound =
        find_cuts(&p, &err) && pgo_parallel(workers, p.cuts.count - 1, read_part, &p, &err);
    for (unsigned i = 0; i < workers; i++)
        pgo_source_free(&p.sources[i]);
    free(p.sources);
    free(p.cuts.items);
    const pgo_indexed_state *state = whole->state;
    return are_sound && p.entries_read == state->entries.entries_left;
}

#include "instr/merge/traces.h"

#include "base/number.h"

typedef struct pgo_drawn_trace {
    double lot;
    size_t place; /* in its input */
    uint64_t weight;
    size_t count;
    uint64_t md5s[];
} drawn_trace;

static int by_place(const void *a, const void *b)
{
    const drawn_trace *x = *(drawn_trace *const *)a, *y = *(drawn_trace *const *)b;
    if (x->place != y->place)
        return pgo_compare(x->place, y->place);
    if (x->count != y->count)
        return pgo_compare(x->count, y->count);
    for (size_t i = 0; i < x->count; i++)
        if (x->md5s[i] != y->md5s[i])
            return pgo_compare(x->md5s[i], y->md5s[i]);
    return pgo_compare(x->weight, y->weight);
}

static int by_lot(const void *a, const void *b)
{
    double x = (*(drawn_trace *const *)a)->lot, y = (*(drawn_trace *const *)b)->lot;
    return x != y ? (x > y) - (x < y) : by_place(a, b);
}

static void trim(pgo_trace_sample *sample)
{
    pgo_sort(sample->drawn.items, sample->drawn.count, sizeof(drawn_trace *), by_lot);
    while (sample->drawn.count > sample->max_traces)
        free(sample->drawn.items[--sample->drawn.count]);
}

/* A trace from an input that is itself a sample stands for several, and draws for them all. */
static bool draw(pgo_trace_sample *sample, const pgo_extras *input, size_t place, pgo_error *err)
{
    const pgo_temporal_trace *trace = &input->traces.items[place];
    size_t count = pgo_min(trace->count, sample->max_length);
    uint64_t key = pgo_hash_pair(pgo_hash_pair(input->traces_seen, input->traces.count),
                                 pgo_hash_pair(place, trace->weight));
    for (size_t i = 0; i < count; i++)
        key = pgo_hash_pair(key, trace->md5s[i]);
    uint64_t *copies = pgo_map_insert(&sample->copies, key, err);
    drawn_trace *drawn = pgo_alloc(1, sizeof *drawn + count * sizeof(uint64_t), err);
    if (!copies || !drawn || !PGO_PUSH(&sample->drawn, err, drawn)) {
        free(drawn);
        return false;
    }
    double stands_for =
        (double)pgo_max(input->traces_seen, input->traces.count) / (double)input->traces.count;
    drawn->lot = (double)pgo_hash_u64(pgo_hash_pair(key, ++*copies)) / stands_for;
    drawn->place = place;
    drawn->weight = trace->weight;
    drawn->count = count;
    memcpy(drawn->md5s, trace->md5s, count * sizeof(uint64_t));
    return true;
}

bool pgo_trace_sample_add(pgo_trace_sample *sample, const pgo_extras *input, pgo_error *err)
{
    size_t offered = 0;
    for (size_t t = 0; t < input->traces.count && sample->max_length; t++) {
        if (input->traces.items[t].count == 0)
            continue;
        if (!draw(sample, input, t, err))
            return false;
        offered++;
        if (sample->drawn.count / 2 > sample->max_traces)
            trim(sample);
    }
    if (offered)
        sample->seen = pgo_add_saturating(sample->seen, pgo_max(input->traces_seen, offered));
    return true;
}

bool pgo_trace_sample_finish(pgo_trace_sample *sample, pgo_extras *extras, pgo_arena *arena,
                             pgo_error *err)
{
    trim(sample);
    pgo_sort(sample->drawn.items, sample->drawn.count, sizeof(drawn_trace *), by_place);
    extras->traces_seen = sample->seen;
    for (size_t t = 0; t < sample->drawn.count; t++) {
        const drawn_trace *drawn = sample->drawn.items[t];
        pgo_temporal_trace trace = {drawn->weight, drawn->count,
                                    PGO_ARENA_NEW(arena, uint64_t, drawn->count, err)};
        if (!trace.md5s || !PGO_PUSH(&extras->traces, err, trace))
            return false;
        memcpy(trace.md5s, drawn->md5s, drawn->count * sizeof(uint64_t));
    }
    return true;
}

void pgo_trace_sample_free(pgo_trace_sample *sample)
{
    for (size_t t = 0; t < sample->drawn.count; t++)
        free(sample->drawn.items[t]);
    free(sample->drawn.items);
    pgo_map_free(&sample->copies);
}

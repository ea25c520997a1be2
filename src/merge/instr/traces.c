#include "merge/instr/traces.h"

#include "base/number.h"

typedef struct pgo_drawn_trace {
    uint64_t key; /* a hash of all that follows but the lot */
    double lot, stands_for;
    uint64_t place; /* in its input */
    uint64_t weight;
    uint64_t count;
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

static void trim(pgo_trace_reservoir *sample)
{
    pgo_sort(sample->drawn.items, sample->drawn.count, sizeof(drawn_trace *), by_lot);
    while (sample->drawn.count > sample->max_traces)
        free(sample->drawn.items[--sample->drawn.count]);
}

/* `model` lacks its lot, and its functions are at `md5s`. */
static bool enter(pgo_trace_reservoir *sample, const drawn_trace *model, const void *md5s,
                  pgo_failure *err)
{
    uint64_t *copies = pgo_map_insert(&sample->copies, model->key, err);
    if (!copies || (++*copies > 1 && sample->only_collects))
        return copies != NULL;
    drawn_trace *drawn = pgo_alloc(1, sizeof *drawn + model->count * sizeof(uint64_t), err);
    if (!drawn || !PGO_PUSH(&sample->drawn, err, drawn)) {
        free(drawn);
        return false;
    }
    *drawn = *model;
    drawn->lot = (double)pgo_hash_u64(pgo_hash_pair(model->key, *copies)) / model->stands_for;
    memcpy(drawn->md5s, md5s, model->count * sizeof(uint64_t));
    if (!sample->only_collects && !sample->awaits_base &&
        sample->drawn.count / 2 > sample->max_traces)
        trim(sample);
    return true;
}

/* A trace from an input that is itself a sample stands for several, and draws for them all. */
static bool draw(pgo_trace_reservoir *sample, const pgo_extras *input, size_t place,
                 uint64_t max_length, pgo_failure *err)
{
    const pgo_temporal_trace *trace = &input->traces.items[place];
    drawn_trace model = {.key =
                             pgo_hash_pair(pgo_hash_pair(input->traces_seen, input->traces.count),
                                           pgo_hash_pair(place, trace->weight)),
                         .stands_for = (double)pgo_max(input->traces_seen, input->traces.count) /
                                       (double)input->traces.count,
                         .place = place,
                         .weight = trace->weight,
                         .count = pgo_min(trace->count, max_length)};
    for (size_t i = 0; i < model.count; i++)
        model.key = pgo_hash_pair(model.key, trace->md5s[i]);
    return enter(sample, &model, trace->md5s, err);
}

bool pgo_trace_reservoir_add(pgo_trace_reservoir *sample, const pgo_extras *input, bool is_base,
                             pgo_failure *err)
{
    uint64_t max_length = sample->max_length;
    if (is_base) {
        max_length = UINT64_MAX;
        sample->max_traces = pgo_max(sample->max_traces, input->traces.count);
        sample->awaits_base = false;
    }
    size_t offered = 0;
    for (size_t t = 0; t < input->traces.count && max_length; t++) {
        if (input->traces.items[t].count == 0)
            continue;
        if (!draw(sample, input, t, max_length, err))
            return false;
        offered++;
    }
    if (offered)
        sample->seen = pgo_add_saturating(sample->seen, pgo_max(input->traces_seen, offered));
    return true;
}

void pgo_trace_reservoir_rename(pgo_trace_reservoir *sample, const pgo_map *renamed)
{
    for (size_t t = 0; t < sample->drawn.count; t++) {
        drawn_trace *drawn = sample->drawn.items[t];
        for (size_t i = 0; i < drawn->count; i++) {
            const uint64_t *md5 = pgo_map_find(renamed, drawn->md5s[i]);
            if (md5)
                drawn->md5s[i] = *md5;
        }
    }
}

void pgo_trace_reservoir_pack(const pgo_trace_reservoir *sample, pgo_buffer *out)
{
    pgo_put_uleb(out, sample->seen);
    pgo_put_uleb(out, sample->drawn.count);
    for (size_t t = 0; t < sample->drawn.count; t++) {
        const drawn_trace *drawn = sample->drawn.items[t];
        pgo_put_bytes(out, drawn, sizeof *drawn + drawn->count * sizeof(uint64_t));
        pgo_put_uleb(out, pgo_map_slot(&sample->copies, drawn->key)->value);
    }
}

void pgo_trace_reservoir_absorb(pgo_trace_reservoir *sample, pgo_cursor *in)
{
    sample->seen = pgo_add_saturating(sample->seen, pgo_unpack_number(in));
    for (size_t left = pgo_unpack_count(in); left && pgo_ok(in->err); left--) {
        drawn_trace model = {0};
        pgo_unpack_bytes(in, &model, sizeof model);
        const uint8_t *md5s = pgo_take(in, model.count, sizeof(uint64_t), "a temporal trace");
        for (uint64_t copies = pgo_unpack_number(in); md5s && copies && pgo_ok(in->err); copies--)
            enter(sample, &model, md5s, in->err);
    }
}

bool pgo_trace_reservoir_finish(pgo_trace_reservoir *sample, pgo_extras *extras, pgo_arena *arena,
                                pgo_failure *err)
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

void pgo_trace_reservoir_free(pgo_trace_reservoir *sample)
{
    for (size_t t = 0; t < sample->drawn.count; t++)
        free(sample->drawn.items[t]);
    free(sample->drawn.items);
    pgo_map_free(&sample->copies);
}

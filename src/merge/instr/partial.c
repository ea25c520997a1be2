/* Summing the partial results of all ranks. They travel as tallies, before anything is settled, cut
 * or capped, so the leader ends up as if it had read every input itself. */
#include "merge/instr/state.h"

#include "merge/ranks/outcomes.h"

enum { PSEUDO = 1, SCALED = 2, MET_AGAIN = 4 };

static void pack_set(const pgo_names *set, pgo_buffer *out)
{
    size_t count = 0;
    pgo_name **names = pgo_names_list(set, &count, out->err);
    pgo_put_uleb(out, count);
    for (size_t i = 0; names && i < count; i++)
        pgo_pack_text(out, pgo_name_str(names[i]));
    free(names);
}

static void absorb_set(pgo_names *set, pgo_arena *arena, pgo_cursor *in)
{
    for (size_t left = pgo_unpack_count(in); left && pgo_ok(in->err); left--) {
        pgo_str text = pgo_unpack_text(in);
        pgo_names_add(set, pgo_md5(text), text, arena, in->err);
    }
}

/* Most counters are zero, so each of the others comes after the number of zeros before it. */
static void pack_counters(const pgo_tally *tally, pgo_buffer *out)
{
    uint32_t zeros = 0;
    for (uint32_t i = 0; i < tally->record.shape.counters; i++, zeros++) {
        if (tally->counters[i]) {
            pgo_put_uleb(out, zeros);
            pgo_put_uleb(out, tally->counters[i]);
            zeros = UINT32_MAX;
        }
    }
    pgo_put_uleb(out, zeros);
}

static void absorb_counters(pgo_tally *tally, pgo_cursor *in)
{
    uint64_t end = tally->record.shape.counters;
    for (uint64_t i = 0; (i += pgo_unpack_below(in, end - i + 1)) < end && pgo_ok(in->err); i++) {
        uint64_t ours = tally->counters[i], theirs = pgo_unpack_number(in);
        tally->counters[i] =
            tally->is_pseudo ? pgo_max(ours, theirs) : pgo_add_saturating(ours, theirs);
    }
}

static void pack_tally(const pgo_tally *tally, pgo_buffer *out)
{
    const pgo_record *record = &tally->record;
    pgo_put_le64(out, tally->name->md5);
    pgo_pack_text(out, pgo_name_str(tally->name));
    pgo_put_uleb(out, record->hash);
    pgo_put_uleb(out, record->shape.counters);
    pgo_put_uleb(out, record->shape.bitmap_bytes);
    for (unsigned kind = 0; kind < PGO_VALUE_KINDS; kind++)
        pgo_put_uleb(out, record->shape.sites[kind]);
    pgo_put_uleb(out, (tally->is_pseudo ? PSEUDO : 0) | (tally->is_scaled ? SCALED : 0) |
                          (tally->times_met > 1 ? MET_AGAIN : 0));
    pgo_put_uleb(out, tally->first_input);
    pack_counters(tally, out);
    pgo_put_bytes(out, record->bitmap, record->shape.bitmap_bytes);
    for (size_t s = 0, end = pgo_site_count(&record->shape); s < end; s++) {
        pgo_put_uleb(out, record->sites[s].count);
        for (uint32_t v = 0; v < record->sites[s].count; v++) {
            pgo_put_uleb(out, record->sites[s].values[v].value);
            pgo_put_uleb(out, record->sites[s].values[v].count);
        }
    }
}

typedef struct absorber {
    pgo_names *names;
    pgo_tally_maker *maker;
    pgo_input_range inputs;
    PGO_VEC(pgo_value) values;
} absorber;

static void absorb_site(absorber *a, pgo_site *site, pgo_cursor *in)
{
    uint32_t count = (uint32_t)pgo_unpack_count(in);
    if (count == 0 || !PGO_RESERVE(&a->values, count, in->err))
        return;
    for (uint32_t v = 0; v < count; v++) {
        a->values.items[v].value = pgo_unpack_number(in);
        a->values.items[v].count = pgo_unpack_number(in);
    }
    pgo_site_add(site, a->values.items, count, &a->maker->arena, in->err);
}

static pgo_shape unpack_shape(pgo_cursor *in)
{
    pgo_shape shape;
    shape.counters = (uint32_t)pgo_unpack_number(in);
    shape.bitmap_bytes = (uint32_t)pgo_unpack_count(in);
    for (unsigned kind = 0; kind < PGO_VALUE_KINDS; kind++)
        shape.sites[kind] = (uint32_t)pgo_unpack_count(in);
    return shape;
}

static void absorb_tally(absorber *a, pgo_cursor *in)
{
    uint64_t md5 = pgo_read_u64(in, "the hash of a name");
    pgo_name *name = pgo_names_add(a->names, md5, pgo_unpack_text(in), &a->maker->arena, in->err);
    uint64_t hash = pgo_unpack_number(in);
    pgo_shape shape = unpack_shape(in);
    uint64_t marks = pgo_unpack_number(in);
    uint32_t input = (uint32_t)(a->inputs.first + pgo_unpack_below(in, a->inputs.count));
    pgo_tally *tally = pgo_ok(in->err)
                           ? pgo_tally_for(a->maker, name, hash, &shape, marks & PSEUDO, in->err)
                           : NULL;
    if (!tally)
        return;
    pgo_tally_meet(tally, input);
    if (marks & MET_AGAIN)
        pgo_tally_meet(tally, input);
    tally->is_scaled |= (marks & SCALED) != 0;
    absorb_counters(tally, in);
    for (uint32_t i = 0; i < shape.bitmap_bytes; i++)
        tally->record.bitmap[i] |= pgo_read_u8(in, "a bitmap");
    for (size_t s = 0, end = pgo_site_count(&shape); s < end; s++)
        absorb_site(a, &tally->record.sites[s], in);
}

static void pack(void *context, pgo_buffer *out)
{
    const pgo_instr_merge *merge = context;
    pgo_put_bytes(out, merge->traits, merge->input_count * sizeof(pgo_traits));
    pack_set(merge->build_ids, out);
    pack_set(merge->profile->vtable_names, out);
    pgo_trace_reservoir_pack(&merge->traces, out);
    pgo_put_uleb(out, merge->profile->memprof != NULL);
    if (merge->profile->memprof)
        pgo_memprof_pack(merge->profile->memprof, out);
    for (unsigned w = 0; w < merge->worker_count; w++) {
        const pgo_tally_maker *maker = &merge->workers[w].maker;
        for (size_t t = 0; t < maker->made.count; t++)
            if (maker->made.items[t]->times_met)
                pack_tally(maker->made.items[t], out);
    }
}

static void absorb(void *context, unsigned from, pgo_cursor *in)
{
    pgo_instr_merge *merge = context;
    absorber a = {
        merge->profile->names, &merge->workers[0].maker,
        pgo_inputs_of_branch(merge->request->ranks, from, merge->inputs, merge->input_count)};
    pgo_unpack_bytes(in, merge->traits + a.inputs.first, a.inputs.count * sizeof(pgo_traits));
    absorb_set(merge->build_ids, &a.maker->arena, in);
    absorb_set(merge->profile->vtable_names, &a.maker->arena, in);
    pgo_trace_reservoir_absorb(&merge->traces, in);
    if (pgo_unpack_number(in))
        pgo_memprof_merge(&merge->profile->memprof, pgo_memprof_unpack(in), in->err);
    while (pgo_cursor_more(in))
        absorb_tally(&a, in);
    free(a.values.items);
}

bool pgo_gather_tallies(pgo_instr_merge *merge, pgo_failure *err)
{
    static const pgo_round round = {"tallies", pack, absorb};
    return pgo_gather_outcomes(merge->request->ranks, merge->inputs, merge->input_count, err) &&
           pgo_ranks_meet(merge->request->ranks, &round, merge, err);
}

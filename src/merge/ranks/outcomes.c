#include "merge/ranks/outcomes.h"

typedef struct gathering {
    pgo_rank_group *ranks;
    pgo_input *inputs;
    size_t count;
} gathering;

pgo_input_range pgo_inputs_of_branch(const pgo_rank_group *ranks, unsigned rank,
                                     const pgo_input *inputs, size_t count)
{
    pgo_input_range range = {0};
    unsigned end = pgo_ranks_branch_end(ranks, rank);
    for (size_t i = 0; i < count && inputs[i].owner < end; i++) {
        range.first += inputs[i].owner < rank;
        range.count += inputs[i].owner >= rank;
    }
    return range;
}

static void pack_optional(pgo_buffer *out, const char *text)
{
    pgo_pack_text(out, pgo_str_of(text ? text : ""));
}

static void pack_failure(pgo_buffer *out, const pgo_stored_failure *failure)
{
    pgo_put_uleb(out, failure ? failure->status : PGO_OK);
    if (failure) {
        pack_optional(out, failure->heading);
        pgo_pack_text(out, (pgo_str){failure->parts, failure->size});
    }
}

static void pack(void *context, pgo_buffer *out)
{
    const gathering *g = context;
    for (const pgo_input *input = g->inputs; input < g->inputs + g->count; input++) {
        pgo_put_uleb(out, input->status);
        pgo_put_uleb(out, input->version);
        pgo_put_uleb(out, input->numberings);
        pgo_put_uleb(out, input->total);
        pgo_put_uleb(out, input->ignored_as);
        pack_failure(out, input->failure);
        pack_optional(out, input->build_ids);
        pack_optional(out, input->kind);
        pack_optional(out, input->format);
    }
}

static char *unpack_owned(pgo_cursor *in)
{
    pgo_str text = pgo_unpack_text(in);
    return text.size ? pgo_format(in->err, "%.*s", (int)text.size, text.data) : NULL;
}

static const char *unpack_lasting(pgo_rank_group *ranks, pgo_cursor *in)
{
    pgo_str text = pgo_unpack_text(in);
    return text.size ? pgo_arena_copy(&ranks->arena, text, in->err).data : NULL;
}

static pgo_stored_failure *unpack_failure(pgo_rank_group *ranks, pgo_cursor *in)
{
    pgo_status status = (pgo_status)pgo_unpack_number(in);
    if (status == PGO_OK)
        return NULL;
    const char *heading = unpack_lasting(ranks, in);
    pgo_str parts = pgo_unpack_text(in);
    return parts.size ? pgo_store_failure_parts(status, heading, parts, in->err) : NULL;
}

static void absorb(void *context, unsigned from, pgo_cursor *in)
{
    const gathering *g = context;
    pgo_input_range theirs = pgo_inputs_of_branch(g->ranks, from, g->inputs, g->count);
    for (size_t i = 0; i < theirs.count && pgo_ok(in->err); i++) {
        pgo_input *input = &g->inputs[theirs.first + i];
        pgo_input_reset(input);
        input->status = (pgo_input_status)pgo_unpack_below(in, PGO_INPUT_ELSEWHERE);
        input->version = (unsigned)pgo_unpack_number(in);
        input->numberings = (uint8_t)pgo_unpack_number(in);
        input->total = pgo_unpack_number(in);
        input->ignored_as = (pgo_ignored_as)pgo_unpack_below(in, PGO_IGNORED_KINDS);
        input->failure = unpack_failure(g->ranks, in);
        input->build_ids = unpack_owned(in);
        input->kind = unpack_lasting(g->ranks, in);
        input->format = unpack_lasting(g->ranks, in);
    }
}

bool pgo_gather_outcomes(pgo_rank_group *ranks, pgo_input *inputs, size_t count, pgo_failure *err)
{
    static const pgo_round round = {"outcomes", pack, absorb};
    return pgo_ranks_meet(ranks, &round, &(gathering){ranks, inputs, count}, err);
}

#include "merge/gather.h"

#include "merge/ranks/share.h"

static bool add_spec(pgo_inputs *inputs, const pgo_input_spec *spec, pgo_failure *err)
{
    if (!spec->bytes.data)
        return pgo_inputs_add(inputs, spec->path, spec->weight, err);
    pgo_input input = {.path = pgo_format(err, "%s", spec->path),
                       .weight = spec->weight,
                       .stream = PGO_NEW(pgo_source, 1, err),
                       .size = spec->bytes.size};
    if (!input.path || !input.stream || !PGO_PUSH(&inputs->list, err, input)) {
        pgo_input_free(&input);
        return false;
    }
    pgo_source_borrow(input.stream, spec->bytes.data, spec->bytes.size);
    return true;
}

static bool gather_here(const pgo_merge_request *request, pgo_inputs *inputs, pgo_failure *err)
{
    const pgo_input_names *from = &request->from;
    if (request->output)
        pgo_inputs_exclude(inputs, request->output, err);
    if (request->report)
        pgo_inputs_exclude(inputs, request->report, err);
    for (size_t i = 0; i < from->paths.count && pgo_ok(err); i++)
        pgo_inputs_add(inputs, from->paths.items[i], 1, err);
    for (size_t i = 0; i < from->weighted_paths.count && pgo_ok(err); i++)
        pgo_inputs_add_weighted(inputs, from->weighted_paths.items[i], err);
    if (from->list && pgo_ok(err))
        pgo_inputs_add_list(inputs, from->list, err);
    for (size_t i = 0; i < from->spec_count && pgo_ok(err); i++)
        add_spec(inputs, &from->specs[i], err);
    return pgo_ok(err);
}

bool pgo_gather_inputs(const pgo_merge_request *request, pgo_inputs *inputs, pgo_failure *err)
{
    bool gathers = request->is_local || pgo_ranks_is_leader(request->ranks);
    if (gathers && !gather_here(request, inputs, err))
        return false;
    if (!request->ranks)
        return true;
    if (request->is_local)
        return pgo_inputs_pool(inputs, request->ranks, err);
    return pgo_inputs_deal(inputs, request->ranks, err);
}

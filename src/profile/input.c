#include "profile/input.h"

bool pgo_input_open(const pgo_input *input, pgo_source *source, pgo_failure *err)
{
    if (!input->stream)
        return pgo_source_open(source, input->path, err);
    pgo_source_borrow(source, input->stream->window, input->stream->size);
    return true;
}

bool pgo_input_reject(pgo_input *input, pgo_failure *err)
{
    if (err->status == PGO_NO_MEMORY) {
        pgo_failure_in(err, input->path);
        return false;
    }
    bool is_bystander = input->scanned && err->status == PGO_UNRECOGNIZED;
    input->status = is_bystander ? PGO_INPUT_IGNORED : PGO_INPUT_INVALID;
    input->total = 0;
    input->failure = err->status;
    pgo_error why = pgo_describe(err);
    pgo_failure_clear(err);
    free(input->reason);
    input->reason = pgo_format(err, "%s", why.message);
    return input->reason != NULL;
}

bool pgo_input_ignore(pgo_input *input, const char *reason, pgo_failure *err)
{
    pgo_input_reset(input);
    input->reason = pgo_format(err, "%s", reason);
    if (input->reason)
        input->status = PGO_INPUT_IGNORED;
    return input->reason != NULL;
}

void pgo_input_reset(pgo_input *input)
{
    free(input->reason);
    free(input->build_ids);
    input->reason = input->build_ids = NULL;
    input->status = PGO_INPUT_PENDING;
    input->total = 0;
}

void pgo_inputs_reset_merged(pgo_input *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (inputs[i].status == PGO_INPUT_MERGED)
            pgo_input_reset(&inputs[i]);
}

void pgo_input_free(pgo_input *input)
{
    if (input->stream)
        pgo_source_free(input->stream);
    free(input->stream);
    free(input->path);
    free(input->reason);
    free(input->build_ids);
}

pgo_kind_line pgo_kind_line_start(const char *kind, size_t most, pgo_failure *err)
{
    pgo_failure_append(err, "\n  %s:", kind);
    return (pgo_kind_line){err, most};
}

void pgo_kind_line_add(pgo_kind_line *line, const pgo_input *input)
{
    if (line->count++ < line->most)
        pgo_failure_append(line->err, " %s", input->path);
}

void pgo_kind_line_end(const pgo_kind_line *line)
{
    if (line->count > line->most)
        pgo_failure_append(line->err, " and %zu more", line->count - line->most);
}

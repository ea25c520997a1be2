/* The engine of `merge --raw`: raw profiles and compact runs, one after another in one ordinary raw
 * file, which the compiler's own llvm-profdata reads as their sum. */
#include "instr/compact/expand.h"
#include "instr/raw/copy.h"
#include "instr/reader.h"
#include "merge/job.h"

/* What all the profiles of one raw file must share. */
typedef struct dialect {
    const pgo_input *first; /* NULL until there is one */
    unsigned version;
    uint64_t flags;
} dialect;

static bool agree(dialect *all, const dialect *one, pgo_failure *err)
{
    if (!one->first)
        return true; /* it has no functions, so none of it is written */
    if (!all->first) {
        *all = *one;
        return true;
    }
    if (all->version != one->version || all->flags != one->flags)
        return pgo_fail(err, PGO_INCOMPATIBLE,
                        "%s and %s differ in raw version or kind, so one raw file cannot hold "
                        "both; write each kind by itself, or merge without --raw",
                        all->first->path, one->first->path);
    return !(one->flags & PGO_FLAG_TEMPORAL) ||
           pgo_fail(err, PGO_INCOMPATIBLE,
                    "a raw file holds one temporal trace; give --raw one input at a time");
}

/* Reads all of the input, so that a damaged one is left out whole. */
static bool check(pgo_input *input, pgo_source *source, dialect *found, pgo_failure *err)
{
    if (!pgo_input_open(input, source, err))
        return false;
    pgo_instr_reader reader;
    if (pgo_instr_reader_open(&reader, source, false, err)) {
        input->format = pgo_instr_format_name(reader.format);
        if (!pgo_instr_is_dump(reader.format))
            pgo_failure_set(err, PGO_INVALID,
                            "--raw takes raw and compact profiles, and this one is %s",
                            input->format);
    }
    *found = (dialect){0};
    while (pgo_instr_reader_next(&reader))
        *found = (dialect){input, reader.version, reader.flags};
    if (reader.lacks_correlation)
        *found = (dialect){input, reader.version, reader.flags};
    input->version = reader.format == PGO_INSTR_COMPACT ? PGO_COMPACT_VERSION : reader.version;
    input->kind = pgo_ok(err) && found->first ? pgo_instr_kind_name(found->flags) : NULL;
    pgo_instr_reader_close(&reader);
    return pgo_ok(err);
}

static bool read_inputs(pgo_merge_job *job, pgo_failure *err)
{
    pgo_inputs *inputs = &job->result->inputs;
    pgo_source source = {0};
    dialect all = {0}, one;
    for (size_t i = 0; i < inputs->list.count && pgo_ok(err); i++) {
        pgo_input *input = &inputs->list.items[i];
        if (input->status != PGO_INPUT_PENDING)
            continue;
        if (input->weight != 1)
            pgo_failure_set_in(err, input->path, PGO_INVALID, "--raw cannot weight an input");
        else if (!check(input, &source, &one, err))
            pgo_input_reject(input, err);
        else if (agree(&all, &one, err))
            input->status = PGO_INPUT_MERGED;
    }
    pgo_source_free(&source);
    return pgo_ok(err);
}

/* Inputs without functions are left out. If there are no others, this one stands for them all,
 * since an empty file is what a killed process leaves. Otherwise NULL. */
static const pgo_input *stand_in(const pgo_inputs *inputs)
{
    const pgo_input *chosen = NULL;
    for (size_t i = 0; i < inputs->list.count; i++) {
        const pgo_input *input = &inputs->list.items[i];
        if (input->status != PGO_INPUT_MERGED)
            continue;
        if (input->kind)
            return NULL;
        chosen = input;
    }
    return chosen;
}

static bool write_result(pgo_merge_job *job, pgo_buffer *out)
{
    const pgo_inputs *inputs = &job->result->inputs;
    pgo_source source = {0};
    pgo_compact_expander expander = {.runs = &source};
    const pgo_input *only = stand_in(inputs);
    for (size_t i = 0; i < inputs->list.count && pgo_ok(out->err); i++) {
        const pgo_input *input = &inputs->list.items[i];
        if (input->status != PGO_INPUT_MERGED || (!input->kind && input != only))
            continue;
        if (pgo_input_open(input, &source, out->err) &&
            pgo_instr_sniff(&source, out->err) == PGO_INSTR_RAW)
            pgo_raw_copy_profiles(&source, input == only, out);
        else
            for (expander.offset = 0; pgo_ok(out->err) && pgo_compact_expand_next(&expander, out);)
                continue;
        pgo_failure_in_item(out->err, "while %s was copied", input->path);
    }
    pgo_compact_expander_free(&expander);
    pgo_source_free(&source);
    return pgo_ok(out->err);
}

const pgo_merge_engine pgo_raw_engine = {read_inputs, write_result};

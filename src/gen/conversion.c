/* What the stages that count share: the names, probes and lines that addresses count to. */
#include "gen/conversion.h"

#include "gen/symbolize/discriminator.h"

static const pgo_sample_name *intern_once(pgo_job *job, const void *owner, pgo_str text)
{
    uint64_t *name = pgo_map_insert(&job->interned, (uintptr_t)owner, job->err);
    if (name && !*name)
        *name = (uintptr_t)pgo_sample_intern(job->profile->names, text, job->err);
    return name ? pgo_tally_pointer(*name) : NULL;
}

const pgo_sample_name *pgo_job_body_name(pgo_job *job, uint32_t body)
{
    const pgo_probe_descriptor *function = job->probes.bodies.items[body].function;
    return intern_once(job, function, function->name);
}

/* Where the symbols and the debug information disagree on a name, the probes decide. */
static pgo_str name_of_entry(const pgo_job *job, const pgo_function_part *part)
{
    const pgo_binary_function *function = &job->program.functions.functions[part->function];
    const pgo_probe_table *table = &job->probes;
    size_t first = function->has_other_name ? pgo_probe_table_from(table, part->start) : SIZE_MAX;
    if (first >= table->probes.count || table->probes.items[first].address >= part->end)
        return function->name;
    const pgo_probe_body *body = &table->bodies.items[table->probes.items[first].body];
    while (body->parent != PGO_NO_PROBE_BODY)
        body = &table->bodies.items[body->parent];
    return body->function->name;
}

const pgo_sample_name *pgo_job_callee(pgo_job *job, uint64_t address)
{
    const pgo_function_part *part = pgo_function_part_at(&job->program.functions, address);
    if (!part || part->start != address || !part->is_entry)
        return NULL;
    const uint64_t *known = pgo_map_find(&job->interned, (uintptr_t)part);
    return known ? pgo_tally_pointer(*known)
                 : intern_once(job, part, pgo_symbol_canonical_name(name_of_entry(job, part)));
}

const pgo_pseudo_probe *pgo_job_call_probe(const pgo_job *job, uint64_t address)
{
    const pgo_pseudo_probe *probes = job->probes.probes.items;
    for (size_t i = pgo_probe_table_from(&job->probes, address);
         i < job->probes.probes.count && probes[i].address == address; i++)
        if (probes[i].type != PGO_PROBE_BLOCK)
            return &probes[i];
    return NULL;
}

bool pgo_job_visit_probes(pgo_job *job, const pgo_coverage *coverage, pgo_probe_visitor *visit,
                          void *context)
{
    const pgo_pseudo_probe *probes = job->probes.probes.items;
    size_t count = job->probes.probes.count;
    for (size_t s = 0; s < coverage->stretches.count; s++) {
        pgo_stretch stretch = coverage->stretches.items[s];
        pgo_walk walk = {&job->program, stretch.first, stretch.last};
        const pgo_instruction *instruction = NULL;
        for (size_t i = pgo_probe_table_from(&job->probes, stretch.first);
             i < count && probes[i].address <= stretch.last; i++) {
            while (!instruction || instruction->address < probes[i].address)
                if (!(instruction = pgo_walk_next(&walk, job->err)))
                    break;
            if (!instruction)
                break;
            if (instruction->address == probes[i].address &&
                !visit(context, &probes[i], stretch.count))
                return false;
        }
    }
    return pgo_ok(job->err);
}

bool pgo_job_raise_line(pgo_job *job, pgo_sample_node *node, pgo_location at, uint64_t count)
{
    bool is_whole = job->program.is_flow_sensitive;
    uint64_t *line =
        pgo_sample_add_line(job->profile, node, pgo_base_location(at, is_whole), job->err);
    if (line)
        *line = pgo_max(*line, pgo_mul_saturating(count, pgo_duplication_factor(at, is_whole)));
    return line != NULL;
}

void pgo_node_cover_calls(pgo_sample_node *node)
{
    for (uint32_t i = 0; i < node->targets.count;) {
        pgo_location at = node->targets.items[i].at;
        uint64_t calls = 0;
        for (; i < node->targets.count && node->targets.items[i].at == at; i++)
            calls = pgo_add_saturating(calls, node->targets.items[i].count);
        pgo_sample_line *line = pgo_sample_find_line(node, at);
        line->count = pgo_max(line->count, calls);
    }
}

uint64_t pgo_node_sum_totals(pgo_sample_node *node)
{
    node->total = 0;
    for (uint32_t i = 0; i < node->lines.count; i++)
        pgo_sample_bump(&node->total, node->lines.items[i].count);
    for (uint32_t i = 0; i < node->callees.count; i++)
        pgo_sample_bump(&node->total, pgo_node_sum_totals(node->callees.items[i]));
    return node->total;
}

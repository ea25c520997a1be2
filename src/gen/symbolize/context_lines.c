/* Context-sensitive profiles of lines. Inlined code has contexts of its own, as if it were called.
 */
#include "gen/conversion.h"
#include "gen/symbolize/discriminator.h"

static bool count_lines(pgo_job *job, pgo_sample_node *node, pgo_stretch stretch)
{
    pgo_walk walk = {&job->program, stretch.first, stretch.last};
    while (stretch.count && pgo_walk_next(&walk, job->err)) {
        pgo_place place = pgo_sources_here(&job->sources, &walk, job->err);
        if (place.scope && pgo_job_raise_line(job, node, place.at, stretch.count))
            pgo_sample_bump(&node->total, stretch.count);
    }
    return pgo_ok(job->err);
}

static bool count_call(pgo_job *job, pgo_sample_context *caller, const pgo_tally_entry *branch)
{
    const pgo_sample_name *name = pgo_job_callee(job, branch->b);
    if (!name)
        return pgo_ok(job->err);
    pgo_place place = caller ? pgo_sources_at(&job->sources, branch->a, job->err) : (pgo_place){0};
    if (caller && place.scope) {
        pgo_location at = pgo_base_location(place.at, job->program.is_flow_sensitive);
        pgo_sample_bump(pgo_sample_add_target(job->profile, &caller->node, at, name, job->err),
                        branch->count);
    }
    /* LLVM files the entry under the undecoded discriminator, and its profile is what we match. */
    pgo_sample_node *callee =
        pgo_sample_use(pgo_sample_add_context(job->profile, caller, place.at, name, job->err));
    return callee && pgo_sample_bump(&callee->head, branch->count);
}

/* No branch enters inlined code, and none was seen for a call made before the records begin, so the
 * caller's count for these is estimated from the callee's first line. Callees go first. */
static void estimate_calls(pgo_job *job, pgo_sample_context *context)
{
    for (size_t i = 0; i < context->children.count; i++)
        estimate_calls(job, pgo_sample_child(context, i));
    const pgo_sample_node *callee = &context->node;
    if (!context->has_samples || callee->head || !context->caller)
        return;
    uint64_t calls = callee->lines.count ? pgo_sample_entry_count(callee, true) : 1;
    pgo_sample_node *caller = pgo_sample_use(context->caller);
    pgo_sample_bump(
        pgo_sample_add_target(job->profile, caller, callee->site, callee->name, job->err), calls);
    pgo_sample_bump(pgo_sample_add_line(job->profile, caller, callee->site, job->err), calls);
    pgo_sample_bump(&caller->total, calls);
}

static void settle(pgo_sample_context *context, bool sums_totals)
{
    if (sums_totals)
        pgo_node_sum_totals(&context->node);
    pgo_node_cover_calls(&context->node);
    for (size_t i = 0; i < context->children.count; i++)
        settle(pgo_sample_child(context, i), sums_totals);
}

bool pgo_job_count_context_lines(pgo_job *job)
{
    pgo_coverage coverage = {0};
    for (pgo_context_counts from = {0}; pgo_ok(job->err) && pgo_counts_next(&job->counts, &from);) {
        pgo_sample_context *context =
            from.owner ? pgo_tally_pointer(pgo_tally_at(&job->counts.contexts, from.owner)->a)
                       : NULL;
        pgo_sample_node *node = pgo_sample_use(context);
        if (node && pgo_coverage_sum(&coverage, from.ranges, job->err))
            for (size_t i = 0; i < coverage.stretches.count; i++)
                count_lines(job, node, coverage.stretches.items[i]);
        for (size_t i = 0; i < from.branches.count; i++)
            count_call(job, context, &from.branches.items[i]);
    }
    pgo_coverage_free(&coverage);
    for (size_t i = 0; i < job->profile->roots.count && pgo_ok(job->err); i++) {
        estimate_calls(job, job->profile->roots.items[i]);
        settle(job->profile->roots.items[i], job->options->sums_totals);
    }
    return pgo_ok(job->err);
}

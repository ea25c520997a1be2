/* Context-sensitive profiles of lines. Inlined code has contexts of its own, as if it were called.
 */
#include "gen/conversion.h"
#include "gen/symbolize/discriminator.h"

static bool count_lines(pgo_conversion *conversion, pgo_sample_node *node, pgo_count_span span)
{
    pgo_walk walk = {&conversion->program, span.first, span.last};
    while (span.count && pgo_walk_next(&walk, conversion->err)) {
        pgo_source_location place = pgo_sources_here(&conversion->sources, &walk, conversion->err);
        if (place.scope && pgo_conversion_raise_line(conversion, node, place.at, span.count))
            pgo_sample_bump(&node->total, span.count);
    }
    return pgo_ok(conversion->err);
}

static bool count_call(pgo_conversion *conversion, pgo_sample_context *caller,
                       const pgo_count_entry *branch)
{
    const pgo_sample_name *name = pgo_conversion_callee(conversion, branch->b);
    if (!name)
        return pgo_ok(conversion->err);
    pgo_source_location place =
        caller ? pgo_sources_at(&conversion->sources, branch->a, conversion->err)
               : (pgo_source_location){0};
    pgo_location at = pgo_base_location(place.at, conversion->program.is_flow_sensitive);
    if (caller && place.scope) {
        pgo_sample_bump(
            pgo_sample_add_target(conversion->profile, &caller->node, at, name, conversion->err),
            branch->count);
    }
    /* LLVM files the entry under the undecoded discriminator, apart from the callee's lines. */
    pgo_location site = conversion->options->as_llvm ? place.at : at;
    const pgo_sample_name *entered = pgo_conversion_entered(conversion, name);
    pgo_sample_node *callee = pgo_sample_use(
        pgo_sample_add_context(conversion->profile, caller, site, entered, conversion->err));
    return callee && pgo_sample_bump(&callee->head, branch->count);
}

/* No branch enters inlined code, and none was seen for a call made before the records begin, so the
 * caller's count for these is estimated from the callee's first line. Callees go first. */
static void estimate_calls(pgo_conversion *conversion, pgo_sample_context *context)
{
    for (size_t i = 0; i < context->children.count; i++)
        estimate_calls(conversion, pgo_sample_child(context, i));
    const pgo_sample_node *callee = &context->node;
    if (!context->has_samples || callee->head || !context->caller)
        return;
    uint64_t calls = callee->lines.count ? pgo_sample_entry_count(callee, true) : 1;
    pgo_sample_node *caller = pgo_sample_use(context->caller);
    pgo_sample_bump(pgo_sample_add_target(conversion->profile, caller, callee->site, callee->name,
                                          conversion->err),
                    calls);
    pgo_sample_bump(pgo_sample_add_line(conversion->profile, caller, callee->site, conversion->err),
                    calls);
    pgo_sample_bump(&caller->total, calls);
}

static void finish_counts(pgo_sample_context *context, bool sums_totals)
{
    if (sums_totals)
        pgo_node_sum_totals(&context->node);
    pgo_node_cover_calls(&context->node);
    for (size_t i = 0; i < context->children.count; i++)
        finish_counts(pgo_sample_child(context, i), sums_totals);
}

bool pgo_conversion_count_context_lines(pgo_conversion *conversion)
{
    pgo_spans spans = {0};
    for (pgo_context_counts from = {0};
         pgo_ok(conversion->err) && pgo_counts_next(&conversion->counts, &from);) {
        pgo_sample_context *context =
            from.owner ? pgo_count_table_pointer(
                             pgo_count_table_at(&conversion->counts.contexts, from.owner)->a)
                       : NULL;
        pgo_sample_node *node = pgo_sample_use(context);
        if (node && pgo_spans_sum(&spans, from.ranges, conversion->err))
            for (size_t i = 0; i < spans.disjoint.count; i++)
                count_lines(conversion, node, spans.disjoint.items[i]);
        for (size_t i = 0; i < from.branches.count; i++)
            count_call(conversion, context, &from.branches.items[i]);
    }
    pgo_spans_free(&spans);
    for (size_t i = 0; i < conversion->profile->roots.count && pgo_ok(conversion->err); i++) {
        estimate_calls(conversion, conversion->profile->roots.items[i]);
        finish_counts(conversion->profile->roots.items[i], conversion->options->sums_totals);
    }
    return pgo_ok(conversion->err);
}

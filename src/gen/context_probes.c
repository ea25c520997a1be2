/* Context-sensitive profiles of probes. A context is the call probes of a stack, each with the
 * bodies that it is inlined into, and then the bodies around the probe that is counted. */
#include "gen/chains.h"
#include "gen/job.h"
#include "gen/tail_calls.h"

/* A body under the current stack, in one piece of one function. */
typedef struct visit {
    uint32_t stack_plus; /* one more than the stack for which the rest holds */
    const pgo_function_part *part;
    pgo_sample_context *context;
    bool has_zeros;
} visit;

/* The stack at one of its calls: how the chain stands after it. */
typedef struct mark {
    uint64_t call;
    size_t first, end; /* the frames of `chain` that count; a call without a probe cuts the rest */
} mark;

typedef struct counting {
    pgo_job *job;
    pgo_chains chains;
    pgo_tail_calls tail_calls;
    uint32_t stack;
    pgo_path calls, gap, chain;
    PGO_VEC(mark) marks;                /* one for each of `calls` */
    visit *visits;                      /* for each body */
    uint32_t *first_probe, *next_probe; /* lists by body, as one more than a probe's place */
} counting;

/* Appends the calls by which `body` is inlined. False if one is unknown, which cuts the chain. */
static bool push_inliners(counting *self, uint32_t number)
{
    const pgo_probe_body *bodies = self->job->probes.bodies.items, *body = &bodies[number];
    size_t first = self->chain.count;
    for (; pgo_body_has_caller(body); body = &bodies[body->parent])
        pgo_chains_push(&self->chains, &self->chain, pgo_job_body_name(self->job, body->parent),
                        pgo_location_of(body->call_site, 0));
    pgo_path_reverse(&self->chain, first);
    return body->parent == PGO_NO_PROBE_BODY;
}

/* Extends the chain, of which the frames from `first` count, by a call. Gives the new `first`. */
static size_t push_call(counting *self, size_t first, uint64_t call)
{
    const pgo_pseudo_probe *probe = pgo_job_call_probe(self->job, call);
    size_t end = self->chain.count;
    if (!probe)
        return end;
    bool is_whole = push_inliners(self, probe->body);
    pgo_chains_push(&self->chains, &self->chain, pgo_job_body_name(self->job, probe->body),
                    pgo_location_of(probe->index, 0));
    return is_whole ? first : end;
}

/* Sets the chain to the marked calls and any tail calls from the last of them to `address`. */
static size_t chain_to(counting *self, uint64_t address)
{
    mark last = self->marks.count ? self->marks.items[self->marks.count - 1] : (mark){0};
    self->chain.count = last.end;
    self->gap.count = 0;
    if (self->marks.count)
        pgo_tail_calls_between(&self->tail_calls, last.call, address, &self->gap);
    for (size_t i = 0; i < self->gap.count; i++)
        last.first = push_call(self, last.first, self->gap.items[i]);
    return last.first;
}

/* Stacks come in the order in which they were found, so each mostly begins as the last one did. */
static bool start_stack(counting *self, uint32_t stack)
{
    pgo_error *err = self->job->err;
    if (!pgo_counts_stack(&self->job->counts, stack, &self->calls, err))
        return false;
    self->stack = stack;
    size_t same = 0;
    while (same < self->marks.count && same < self->calls.count &&
           self->marks.items[same].call == self->calls.items[same])
        same++;
    for (self->marks.count = same; self->marks.count < self->calls.count;) {
        uint64_t call = self->calls.items[self->marks.count];
        size_t first = push_call(self, chain_to(self, call), call);
        if (!PGO_PUSH(&self->marks, err, (mark){call, first, self->chain.count}))
            return false;
    }
    return pgo_ok(err);
}

static visit *visit_probe(counting *self, const pgo_pseudo_probe *probe)
{
    pgo_job *job = self->job;
    visit *known = &self->visits[probe->body];
    if (known->stack_plus == self->stack + 1 && known->part &&
        probe->address - known->part->start < known->part->end - known->part->start)
        return known;
    size_t first = chain_to(self, probe->address), end = self->chain.count;
    if (!push_inliners(self, probe->body))
        first = end;
    size_t count = self->chain.count - first;
    pgo_path callers = {count ? self->chain.items + first : NULL, count};
    pgo_sample_context *context =
        pgo_chains_context(&self->chains, &callers, pgo_job_body_name(job, probe->body));
    pgo_sample_node *node = pgo_sample_use(context);
    if (!node)
        return NULL;
    const pgo_probe_body *body = &job->probes.bodies.items[probe->body];
    node->checksum = body->function->hash;
    node->attributes |= body->parent != PGO_NO_PROBE_BODY ? PGO_SAMPLE_WAS_INLINED : 0;
    *known = (visit){self->stack + 1, pgo_function_part_at(&job->program.functions, probe->address),
                     context, known->has_zeros && known->context == context};
    return known;
}

static bool count_at(pgo_job *job, pgo_sample_node *node, pgo_location at, uint64_t count)
{
    return pgo_sample_bump(&node->total, count) &&
           pgo_sample_bump(pgo_sample_add_line(job->profile, node, at, job->err), count);
}

/* No branch enters inlined code, so its entry probe stands for the call. */
static bool count_inlined_call(pgo_job *job, const pgo_sample_context *context,
                               const pgo_probe_body *body, uint64_t count)
{
    if (body->parent == PGO_NO_PROBE_BODY || !context->caller)
        return true;
    const pgo_sample_node *callee = &context->node;
    pgo_sample_node *caller = pgo_sample_use(context->caller);
    caller->checksum = job->probes.bodies.items[body->parent].function->hash;
    return count_at(job, caller, callee->site, count) &&
           pgo_sample_bump(
               pgo_sample_add_target(job->profile, caller, callee->site, callee->name, job->err),
               count);
}

static bool count_block(void *context, const pgo_pseudo_probe *probe, uint64_t count)
{
    counting *self = context;
    pgo_job *job = self->job;
    if (probe->type != PGO_PROBE_BLOCK || count == 0)
        return true;
    visit *here = visit_probe(self, probe);
    if (!here)
        return false;
    /* A probe that did not run gets a zero, unlike one that was optimized away. */
    pgo_sample_node *node = &here->context->node;
    for (uint32_t i = here->has_zeros ? 0 : self->first_probe[probe->body]; i;
         i = self->next_probe[i - 1])
        count_at(job, node, pgo_location_of_probe(&job->probes.probes.items[i - 1]), 0);
    here->has_zeros = true;
    if (!count_at(job, node, pgo_location_of_probe(probe), count))
        return false;
    if (probe->index != PGO_ENTRY_PROBE)
        return true;
    pgo_sample_bump(&node->head, count);
    return count_inlined_call(job, here->context, &job->probes.bodies.items[probe->body], count);
}

static void count_call(counting *self, const pgo_tally_entry *branch)
{
    pgo_job *job = self->job;
    const pgo_pseudo_probe *probe = pgo_job_call_probe(job, branch->a);
    visit *here = probe ? visit_probe(self, probe) : NULL;
    if (!here ||
        !count_at(job, &here->context->node, pgo_location_of(probe->index, 0), branch->count))
        return;
    pgo_sample_bump(pgo_sample_add_target(job->profile, &here->context->node,
                                          pgo_location_of_probe(probe),
                                          pgo_job_callee(job, branch->b), job->err),
                    branch->count);
}

static bool prepare(counting *self)
{
    pgo_job *job = self->job;
    self->visits = PGO_NEW(visit, job->probes.bodies.count, job->err);
    self->first_probe = PGO_NEW(uint32_t, job->probes.bodies.count, job->err);
    self->next_probe = PGO_NEW(uint32_t, job->probes.probes.count, job->err);
    if (!self->visits || !self->first_probe || !self->next_probe)
        return false;
    for (uint32_t i = (uint32_t)job->probes.probes.count; i; i--) {
        uint32_t *first = &self->first_probe[job->probes.probes.items[i - 1].body];
        self->next_probe[i - 1] = *first;
        *first = i;
    }
    return !job->options->contexts.infers_tail_calls ||
           pgo_tail_calls_learn(&self->tail_calls, &job->counts.branches);
}

bool pgo_job_count_context_probes(pgo_job *job)
{
    const pgo_gen_context_options *options = &job->options->contexts;
    counting self = {.job = job,
                     .chains = {job->profile, options, job->err},
                     .tail_calls = {&job->program, options->longest_tail_chain, job->err}};
    pgo_coverage coverage = {0};
    bool ok = prepare(&self);
    for (pgo_context_counts from = {0}; ok && pgo_counts_next(&job->counts, &from);) {
        ok = start_stack(&self, from.owner) && pgo_coverage_sum(&coverage, from.ranges, job->err) &&
             pgo_job_visit_probes(job, &coverage, count_block, &self);
        for (size_t i = 0; ok && i < from.branches.count; i++)
            count_call(&self, &from.branches.items[i]);
    }
    pgo_coverage_free(&coverage);
    pgo_chains_free(&self.chains);
    pgo_tail_calls_free(&self.tail_calls);
    free(self.calls.items);
    free(self.gap.items);
    free(self.chain.items);
    free(self.marks.items);
    free(self.visits);
    free(self.first_probe);
    free(self.next_probe);
    return pgo_ok(job->err);
}

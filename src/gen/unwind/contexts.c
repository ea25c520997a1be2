/* From the stacks that the unwinder found to the contexts that a profile tells apart. */
#include "gen/conversion.h"
#include "gen/symbolize/discriminator.h"
#include "gen/unwind/chains.h"

static bool replace_counts(pgo_job *job, pgo_counts *moved)
{
    pgo_counts old = job->counts;
    job->counts = *moved;
    pgo_counts_free(&old);
    return pgo_ok(job->err) && pgo_counts_sort(&job->counts, job->err);
}

static void copy_slice(pgo_tally *to, uint32_t owner, pgo_tally_slice from, pgo_error *err)
{
    for (size_t i = 0; i < from.count; i++)
        pgo_tally_add(to, owner, from.items[i].a, from.items[i].b, from.items[i].count, err);
}

bool pgo_job_limit_stacks(pgo_job *job)
{
    const pgo_gen_context_options *options = &job->options->contexts;
    pgo_counts moved = {.kind = PGO_CONTEXT_STACKS};
    pgo_path stack = {0};
    for (pgo_context_counts from = {0};
         pgo_counts_next(&job->counts, &from) &&
         pgo_counts_stack(&job->counts, from.owner, &stack, job->err);) {
        pgo_path_shorten(&stack, options->longest_cycle, options->most_callers);
        pgo_path_shorten(&stack, 0, options->most_return_addresses);
        uint32_t owner = pgo_counts_add_stack(&moved, &stack, job->err);
        copy_slice(&moved.ranges, owner, from.ranges, job->err);
        copy_slice(&moved.branches, owner, from.branches, job->err);
    }
    free(stack.items);
    return replace_counts(job, &moved);
}

typedef struct naming {
    pgo_job *job;
    pgo_counts moved;
    pgo_chains chains;
    pgo_path stack, chain;
    bool is_nameless;       /* some call of the stack has no line information */
    pgo_map owner_of_scope; /* under this stack */
} naming;

/* Appends the frame of `place`, after those of the scopes that it is inlined into. */
static void push_place(naming *self, pgo_place place)
{
    size_t first = self->chain.count;
    while (place.scope) {
        pgo_scope scope = pgo_sources_scope(&self->job->sources, place.scope);
        pgo_location at = pgo_base_location(place.at, self->job->program.is_flow_sensitive);
        if (!PGO_PUSH(&self->chain, self->job->err,
                      pgo_chains_frame(&self->chains, scope.name, at)))
            return;
        place = (pgo_place){scope.site, scope.caller};
    }
    pgo_path_reverse(&self->chain, first);
}

static bool start_stack(naming *self, uint32_t stack)
{
    pgo_job *job = self->job;
    if (!pgo_counts_stack(&job->counts, stack, &self->stack, job->err))
        return false;
    pgo_map_free(&self->owner_of_scope);
    self->chain.count = 0;
    self->is_nameless = false;
    for (size_t i = 0; i < self->stack.count; i++) {
        pgo_place place = pgo_sources_at(&job->sources, self->stack.items[i], job->err);
        self->is_nameless |= !place.scope;
        push_place(self, place);
    }
    return pgo_ok(job->err);
}

static uint32_t owner_of(naming *self, uint32_t number)
{
    pgo_job *job = self->job;
    uint64_t *known = number && !self->is_nameless
                          ? pgo_map_insert(&self->owner_of_scope, number, job->err)
                          : NULL;
    if (!known || *known)
        return known ? (uint32_t)*known : 0;
    pgo_scope scope = pgo_sources_scope(&job->sources, number);
    size_t callers = self->chain.count;
    push_place(self, (pgo_place){scope.site, scope.caller});
    pgo_sample_context *context = pgo_chains_context(&self->chains, &self->chain, scope.name);
    self->chain.count = callers;
    if (!context)
        return 0;
    context->node.attributes |= scope.caller ? PGO_SAMPLE_WAS_INLINED : 0;
    *known = pgo_tally_add(&self->moved.contexts, 0, (uintptr_t)context, 0, 0, job->err);
    return (uint32_t)*known;
}

/* As in LLVM, two callees inlined at one call site are not told apart here. */
static bool is_same_call(const pgo_sources *sources, uint32_t a, uint32_t b)
{
    if (!a || !b)
        return false;
    pgo_scope first = pgo_sources_scope(sources, a), second = pgo_sources_scope(sources, b);
    return first.caller == second.caller && first.site == second.site;
}

/* Cuts a range wherever it enters or leaves inlined code. */
static void move_range(naming *self, const pgo_tally_entry *range)
{
    pgo_job *job = self->job;
    pgo_walk walk = {&job->program, range->a, range->b};
    const pgo_instruction *next = pgo_walk_next(&walk, job->err);
    while (next) {
        uint32_t scope = pgo_sources_here(&job->sources, &walk, job->err).scope;
        uint64_t first = next->address, last;
        do
            last = next->address;
        while ((next = pgo_walk_next(&walk, job->err)) &&
               is_same_call(&job->sources, scope,
                            pgo_sources_here(&job->sources, &walk, job->err).scope));
        pgo_tally_add(&self->moved.ranges, owner_of(self, scope), first, last, range->count,
                      job->err);
    }
}

bool pgo_job_name_stacks(pgo_job *job)
{
    naming self = {.job = job,
                   .moved = {.kind = PGO_CONTEXT_NAMED},
                   .chains = {job->profile, &job->options->contexts, job->err}};
    for (pgo_context_counts from = {0};
         pgo_counts_next(&job->counts, &from) && start_stack(&self, from.owner);) {
        for (size_t i = 0; i < from.ranges.count; i++)
            move_range(&self, &from.ranges.items[i]);
        for (size_t i = 0; i < from.branches.count; i++) {
            pgo_tally_entry branch = from.branches.items[i];
            uint32_t owner =
                owner_of(&self, pgo_sources_at(&job->sources, branch.a, job->err).scope);
            pgo_tally_add(&self.moved.branches, owner, branch.a, branch.b, branch.count, job->err);
        }
    }
    pgo_chains_free(&self.chains);
    pgo_map_free(&self.owner_of_scope);
    free(self.stack.items);
    free(self.chain.items);
    return replace_counts(job, &self.moved);
}

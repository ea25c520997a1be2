#include "gen/gcc/callers.h"

#include "binary/disasm/instruction.h"
#include "binary/sorted.h"

typedef struct call {
    uint64_t to, from;
    uint64_t block; /* where the straight code before it starts */
} call;

typedef struct part_state {
    bool has_run, is_called, is_raised;
} part_state;

typedef struct search {
    const pgo_program *program;
    pgo_counts *counts;
    part_state *states;      /* one for each part of the program's functions */
    PGO_VEC(size_t) orphans; /* the parts that ran without a call */
    PGO_VEC(call) calls;     /* from one part to the start of another, by callee */
    pgo_failure *err;
} search;

/* NULL if no function has that address. */
static part_state *state_at(const search *self, uint64_t address)
{
    const pgo_functions *table = &self->program->functions;
    const pgo_function_part *part = pgo_function_part_at(table, address);
    return part ? &self->states[part - table->parts] : NULL;
}

static bool enters_another_part(const search *self, uint64_t from, uint64_t to)
{
    const pgo_function_part *part = pgo_function_part_at(&self->program->functions, to);
    return part && part->start == to && (from < part->start || from >= part->end);
}

static bool copy_counts(search *self, const pgo_counts *counts)
{
    for (size_t i = 0; i < counts->ranges.entries.count; i++) {
        pgo_count_entry range = counts->ranges.entries.items[i];
        part_state *state = state_at(self, range.a);
        if (state && range.count)
            state->has_run = true;
        pgo_count_table_add(&self->counts->ranges, 0, range.a, range.b, range.count, self->err);
    }
    for (size_t i = 0; i < counts->branches.entries.count; i++) {
        pgo_count_entry branch = counts->branches.entries.items[i];
        if (branch.count && state_at(self, branch.a) &&
            enters_another_part(self, branch.a, branch.b))
            state_at(self, branch.b)->is_called = true;
        pgo_count_table_add(&self->counts->branches, 0, branch.a, branch.b, branch.count,
                            self->err);
    }
    return pgo_ok(self->err);
}

/* Most of a binary has no samples, so its instructions are not kept. */
static bool list_calls(search *self)
{
    const pgo_binary *binary = self->program->binary;
    const pgo_functions *table = &self->program->functions;
    for (const pgo_function_part *part = table->parts; part < table->parts + table->part_count;
         part++) {
        pgo_str bytes = pgo_binary_code(binary, part->start);
        uint64_t block = part->start;
        for (uint64_t at = 0; at < pgo_min(part->end - part->start, bytes.size);) {
            pgo_instruction next =
                pgo_instruction_decode(binary->machine, pgo_str_after(bytes, at), part->start + at);
            bool may_call = next.kind == PGO_INSTRUCTION_CALL || next.kind == PGO_INSTRUCTION_JUMP;
            if (may_call && !next.is_indirect &&
                enters_another_part(self, next.address, next.target) &&
                !PGO_PUSH(&self->calls, self->err, (call){next.target, next.address, block}))
                return false;
            at += next.size;
            if (pgo_is_jump(&next) || next.kind == PGO_INSTRUCTION_RETURN)
                block = part->start + at;
        }
    }
    return PGO_SORT_BY_ADDRESS(&self->calls, self->err);
}

static void add_call(search *self, call site)
{
    const pgo_functions *table = &self->program->functions;
    part_state *state = state_at(self, site.from);
    if (!state)
        return;
    size_t number = (size_t)(state - self->states);
    pgo_count_table_add(&self->counts->branches, 0, site.from, site.to, 1, self->err);
    if (state->has_run) {
        pgo_count_table_add(&self->counts->ranges, 0, site.block, site.from, 1, self->err);
    } else if (!state->is_raised) {
        pgo_count_table_add(&self->counts->ranges, 0, table->parts[number].start,
                            table->parts[number].end - 1, 1, self->err);
        state->is_raised = true;
        (void)PGO_PUSH(&self->orphans, self->err, number);
    }
}

static void add_calls(search *self, uint64_t entry)
{
    size_t end = PGO_COUNT_THROUGH(&self->calls, entry);
    for (size_t i = PGO_COUNT_BEFORE(&self->calls, entry); i < end; i++)
        add_call(self, self->calls.items[i]);
}

bool pgo_complete_callers(const pgo_program *program, const pgo_counts *counts,
                          pgo_counts *completed, pgo_failure *err)
{
    const pgo_functions *table = &program->functions;
    search self = {program, completed, PGO_NEW(part_state, table->part_count, err), .err = err};
    if (self.states && copy_counts(&self, counts) && list_calls(&self)) {
        for (size_t i = 0; i < table->part_count; i++)
            if (self.states[i].has_run && !self.states[i].is_called)
                (void)PGO_PUSH(&self.orphans, err, i);
        for (size_t i = 0; i < self.orphans.count && pgo_ok(err); i++)
            add_calls(&self, table->parts[self.orphans.items[i]].start);
    }
    free(self.states);
    free(self.orphans.items);
    free(self.calls.items);
    return pgo_ok(err) && pgo_counts_sort(completed, 1, err);
}

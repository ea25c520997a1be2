#include "gen/bolt/edges.h"

#include "base/map.h"
#include "binary/sorted.h"
#include "perf/samples.h"

typedef struct edge_counter {
    const pgo_program *program;
    pgo_count_table *edges;
    pgo_spans runs;    /* how often each instruction ran */
    pgo_spans passes;  /* how often a range went on past it */
    pgo_map resumed;   /* an instruction -> how often else the one before fell through to it */
    pgo_map taken;     /* an instruction -> how often it went to a known function */
    pgo_map is_target; /* of a jump, so a block starts there */
    pgo_failure *err;
} edge_counter;

static const pgo_function_part *part_at(const edge_counter *self, uint64_t address)
{
    return pgo_function_part_at(&self->program->functions, address);
}

static void add_edge(edge_counter *self, uint64_t from, uint64_t to, uint64_t count)
{
    if (count)
        pgo_count_table_add(self->edges, 0, from, to, count, self->err);
}

static void add_to(pgo_map *map, uint64_t address, uint64_t count, pgo_failure *err)
{
    pgo_sample_bump(pgo_map_insert(map, address, err), count);
}

static uint64_t count_in(const pgo_map *map, uint64_t address)
{
    const uint64_t *count = pgo_map_find(map, address);
    return count ? *count : 0;
}

/* Interrupts and signals leave records of branches that no instruction made. */
static bool can_branch(const pgo_instruction *from, uint64_t to, const pgo_function_part *part)
{
    if (!from->is_indirect && from->target != to)
        return false;
    if (from->kind == PGO_INSTRUCTION_CALL)
        return to == part->start;
    return pgo_is_jump(from);
}

static void take_branch(edge_counter *self, pgo_count_entry branch)
{
    const pgo_function_part *part = part_at(self, branch.b);
    if (!part)
        return;
    const pgo_instruction *from = NULL;
    if (part_at(self, branch.a))
        from = pgo_code_at(self->program->code, branch.a, self->err);
    bool is_entry = branch.b == part->start;

    if (!from || from->kind == PGO_INSTRUCTION_RETURN) {
        /* What comes from outside is a return, a call, or an exception at its landing pad. */
        if (!is_entry && pgo_program_call_before(self->program, branch.b, self->err))
            add_to(&self->resumed, branch.b, branch.count, self->err);
        else if (!from)
            add_edge(self, PGO_OUTSIDE, branch.b, branch.count);
    } else if (!is_entry && pgo_can_fall_through(from) && branch.b == from->address + from->size) {
        add_to(&self->resumed, branch.b, branch.count, self->err); /* as inference lists it */
    } else if (can_branch(from, branch.b, part)) {
        add_edge(self, branch.a, branch.b, branch.count);
        add_to(&self->taken, branch.a, branch.count, self->err);
        pgo_map_insert(&self->is_target, branch.b, self->err);
    }
}

/* Ranges that end at a branch to another binary have no branch in the counts. */
static void count_exits(edge_counter *self, const pgo_instruction *at, uint64_t falls)
{
    bool is_call = at->kind == PGO_INSTRUCTION_CALL;
    if (!is_call && (!pgo_is_jump(at) || at->is_indirect))
        return;
    if (!at->is_indirect && part_at(self, at->target))
        return;
    uint64_t runs = pgo_spans_count_at(&self->runs, at->address);
    uint64_t known = is_call ? count_in(&self->taken, at->address) : falls;
    if (runs > known)
        add_edge(self, at->address, PGO_OUTSIDE, runs - known);
}

static void count_part(edge_counter *self, const pgo_function_part *part)
{
    pgo_walk walk = {self->program, part->start, part->end - 1};
    for (const pgo_instruction *at; (at = pgo_walk_next(&walk, self->err));)
        if (pgo_is_jump(at) && at->target >= part->start && at->target < part->end)
            pgo_map_insert(&self->is_target, at->target, self->err);

    walk = (pgo_walk){self->program, part->start, part->end - 1};
    for (const pgo_instruction *at; (at = pgo_walk_next(&walk, self->err));) {
        uint64_t next = at->address + at->size, falls = 0;
        if (pgo_can_fall_through(at) && next < part->end)
            falls = pgo_add_saturating(pgo_spans_count_at(&self->passes, at->address),
                                       count_in(&self->resumed, next));
        if (at->kind == PGO_INSTRUCTION_CONDITIONAL || pgo_map_find(&self->is_target, next))
            add_edge(self, at->address, next, falls);
        count_exits(self, at, falls);
    }
}

static bool has_run(const edge_counter *self, const pgo_function_part *part)
{
    size_t before = PGO_COUNT_BEFORE(&self->runs.disjoint, part->end);
    return before && self->runs.disjoint.items[before - 1].last >= part->start;
}

bool pgo_count_edges(const pgo_program *program, const pgo_counts *counts, pgo_count_table *edges,
                     pgo_failure *err)
{
    edge_counter self = {program, edges, .err = err};
    pgo_count_slice ranges = pgo_count_table_owned_by(&counts->ranges, 0);
    for (size_t i = 0; i < ranges.count && pgo_ok(err); i++)
        pgo_spans_add(&self.passes, ranges.items[i].a, ranges.items[i].b - 1, ranges.items[i].count,
                      err);
    pgo_spans_sum(&self.passes, (pgo_count_slice){0}, err);
    pgo_spans_sum(&self.runs, ranges, err);

    for (size_t i = 0; i < counts->branches.entries.count && pgo_ok(err); i++)
        take_branch(&self, counts->branches.entries.items[i]);
    for (size_t i = 0; i < program->functions.part_count && pgo_ok(err); i++)
        if (has_run(&self, &program->functions.parts[i]))
            count_part(&self, &program->functions.parts[i]);

    pgo_spans_free(&self.runs);
    pgo_spans_free(&self.passes);
    pgo_map_free(&self.resumed);
    pgo_map_free(&self.taken);
    pgo_map_free(&self.is_target);
    return pgo_ok(err) && pgo_count_table_sort(edges, err);
}

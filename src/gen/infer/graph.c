#include "gen/infer/graph.h"

#include "gen/infer/machine.h"

/* As if these edges led through so many instructions that had no sample. */
enum { INDIRECT_EXIT_PENALTY = 2, UNEXPLAINED_PENALTY = 30 };
enum { LONGEST_TABLE = 4096 };

typedef struct item {
    const pgo_instruction *instruction;
    pgo_instruction_model model;
    uint32_t block;
    uint32_t checked_size; /* the most entries that range checks allow the table that it names */
    bool is_entry, is_target, is_case;
} item;

typedef struct builder {
    pgo_graph *graph;
    const pgo_program *program;
    PGO_VEC(item) items; /* by address */
    bool jumps_indirectly, has_cases;
    pgo_failure *err;
} builder;

static int by_address(const void *left, const void *right)
{
    const item *a = left, *b = right;
    return pgo_compare(a->instruction->address, b->instruction->address);
}

static item *item_at(const builder *b, uint64_t address)
{
    item key = {&(pgo_instruction){address}};
    return b->items.count ? bsearch(&key, b->items.items, b->items.count, sizeof key, by_address)
                          : NULL;
}

static bool list_instructions(builder *b, const pgo_binary_function *function)
{
    for (const pgo_function_part *part = function->parts;
         part < function->parts + function->part_count; part++) {
        /* Code that the linker folded belongs to one of its functions only. */
        const pgo_function_part *owner = pgo_function_part_at(&b->program->functions, part->start);
        if (!owner || &b->program->functions.functions[owner->function] != function)
            continue;
        pgo_walk walk = {b->program, part->start, part->end - 1};
        for (const pgo_instruction *in; (in = pgo_walk_next(&walk, b->err));) {
            item next = {in, pgo_model_instruction(b->program->binary, in),
                         .is_entry = part->is_entry && in->address == part->start};
            b->jumps_indirectly |= in->kind == PGO_INSTRUCTION_JUMP && in->is_indirect;
            if (!PGO_PUSH(&b->items, b->err, next))
                return false;
        }
    }
    pgo_sort(b->items.items, b->items.count, sizeof(item), by_address);
    size_t kept = 0;
    for (size_t i = 0; i < b->items.count; i++)
        if (kept == 0 || b->items.items[i].instruction != b->items.items[kept - 1].instruction)
            b->items.items[kept++] = b->items.items[i];
    b->items.count = kept;
    return pgo_ok(b->err);
}

/* Where a jump leads within the function; NULL for a tail call, and for other instructions. */
static item *target_of(const builder *b, const pgo_instruction *in)
{
    return pgo_is_jump(in) && !in->is_indirect ? item_at(b, in->target) : NULL;
}

static bool falls_into(const item *at, const item *next)
{
    const pgo_instruction *in = at->instruction;
    return in->address + in->size == next->instruction->address && !next->is_entry &&
           pgo_can_fall_through(in);
}

static bool is_padding(const item *at)
{
    return at->instruction->is_nop || at->instruction->kind == PGO_INSTRUCTION_TRAP;
}

static bool is_led_to(const item *at)
{
    return at->is_entry || at->is_target || at->is_case;
}

/* Whether this is code that nothing leads to, so far. */
static bool is_orphan(const builder *b, const item *at)
{
    if (is_padding(at))
        return false;
    for (; !is_led_to(at); at--) {
        if (at == b->items.items || !falls_into(at - 1, at))
            return true;
        if (!is_padding(at - 1))
            break;
    }
    return false;
}

/* The values that a range check just before `at` lets through; else 0. */
static uint32_t values_allowed_at(const builder *b, const item *at)
{
    const item *first = b->items.items;
    if (at == first || !(--at)->model.jumps_if_above)
        return 0;
    while (at > first && (--at)->instruction->kind == PGO_INSTRUCTION_PLAIN)
        if (at->model.uses_flags)
            return at->model.values_allowed <= LONGEST_TABLE ? at->model.values_allowed : 0;
    return 0;
}

/* NULL if the entry leads to no instruction of this function. */
static item *case_of(const builder *b, const item *table, size_t index)
{
    if (!table->model.table)
        return NULL;
    return item_at(b, pgo_table_target(b->program->binary, table->model, index));
}

/* A table that is named between a range check and its jump has that check's size. One that is named
 * elsewhere, as before a loop, may be that of any other jump, and gets the largest of their sizes.
 * Returns whether the function has just one indirect jump, with a check. */
static bool read_range_checks(builder *b)
{
    item *first = b->items.items, *end = first + b->items.count;
    uint32_t jumps = 0, size = 0, largest = 0;
    for (item *jump = first; jump < end; jump++) {
        if (jump->instruction->kind != PGO_INSTRUCTION_JUMP || !jump->instruction->is_indirect)
            continue;
        jumps++;
        item *at = jump;
        while (at > first && at[-1].instruction->kind == PGO_INSTRUCTION_PLAIN)
            at--;
        size = values_allowed_at(b, at);
        bool names_table = false;
        for (; at <= jump; at++) {
            at->checked_size = size ? size : LONGEST_TABLE;
            names_table |= case_of(b, at, 0) != NULL;
        }
        if (!names_table)
            largest = pgo_max(largest, jump->checked_size);
    }
    for (item *at = first; at < end; at++)
        if (!at->checked_size)
            at->checked_size = largest ? largest : LONGEST_TABLE;
    return jumps == 1 && size;
}

/* The entries that lead into this function, up to its next table. Offsets count from the start of
 * their own table, so those of another are misread, and may still happen to be instructions. */
static size_t most_entries(const builder *b, const item *table)
{
    size_t size = 0;
    while (size < LONGEST_TABLE && case_of(b, table, size))
        size++;
    if (size == 0 || table->model.entry_size != 4)
        return size;
    for (const item *at = b->items.items; at < b->items.items + b->items.count; at++) {
        uint64_t distance = at->model.table - table->model.table;
        if (distance && distance < 4 * size && case_of(b, at, 0))
            size = distance / 4;
    }
    return size;
}

static void mark_cases(builder *b, const item *table, size_t size)
{
    for (size_t i = 0; i < size; i++)
        case_of(b, table, i)->is_case = b->has_cases = true;
}

/* A switch that needs no range check may follow a comparison of something else. Code that only the
 * later entries lead to gives that away. */
static bool outgrows_check(const builder *b, const item *table, size_t size)
{
    for (size_t i = table->checked_size; i < size; i++)
        if (is_orphan(b, case_of(b, table, i)))
            return true;
    return false;
}

static void mark_targets(builder *b)
{
    const item *first = b->items.items, *end = first + b->items.count;
    for (const item *at = first; at < end; at++) {
        item *target = target_of(b, at->instruction);
        if (target)
            target->is_target = true;
    }
    if (!b->jumps_indirectly)
        return;
    bool is_checked = read_range_checks(b);
    for (const item *at = first; at < end; at++)
        mark_cases(b, at, pgo_min(most_entries(b, at), at->checked_size));
    for (const item *at = first; at < end; at++) {
        size_t size = most_entries(b, at);
        if (outgrows_check(b, at, size)) {
            mark_cases(b, at, size);
            is_checked = false;
        }
    }
    b->graph->knows_cases = is_checked && b->has_cases;
}

/* Drops padding, and takes other code that nothing leads to as a case of a table that we did not
 * find. Without indirect jumps it is a landing pad, and is left for the network to connect. */
static void drop_padding(builder *b)
{
    size_t kept = 0;
    bool lacks_tables = b->jumps_indirectly && !b->has_cases;
    for (size_t i = 0; i < b->items.count; i++) {
        item at = b->items.items[i];
        bool is_reached = is_led_to(&at) || (kept && falls_into(&b->items.items[kept - 1], &at));
        if (!is_reached && is_padding(&at))
            continue;
        if (!is_reached && lacks_tables)
            at.is_case = b->has_cases = true;
        b->items.items[kept++] = at;
    }
    b->items.count = kept;
}

static bool add_arc(builder *b, uint32_t from, uint32_t to, double cost)
{
    return PGO_PUSH(&b->graph->network.arcs, b->err, (pgo_arc){from, to, .cost = cost});
}

static uint32_t start_of(const item *at)
{
    return PGO_FIRST_BLOCK_NODE + 2 * at->block;
}

static bool start_block(builder *b, uint32_t first)
{
    uint32_t start = PGO_FIRST_BLOCK_NODE + 2 * (uint32_t)b->graph->blocks.count;
    if (!PGO_PUSH(&b->graph->blocks, b->err, (pgo_block){first}))
        return false;
    return add_arc(b, start, start + 1, 0);
}

/* A block ends at any branch or call, and before any target. An instruction's cost is the delay of
 * what ran before it: the previous instruction, a branch, or for a target that is also fallen into,
 * either. */
static bool cut_blocks(builder *b, const pgo_hits *hits)
{
    pgo_graph *graph = b->graph;
    for (uint32_t i = 0; i < b->items.count; i++) {
        item *at = &b->items.items[i];
        bool follows =
            i && at[-1].instruction->kind == PGO_INSTRUCTION_PLAIN && falls_into(at - 1, at);
        bool is_jumped_to = at->is_target || at->is_case;
        pgo_sampled_instruction sampled = {at->instruction->address, .cost = PGO_BRANCH_DELAY};
        if (follows && is_jumped_to)
            sampled.cost = (at[-1].model.delay + PGO_BRANCH_DELAY) / 2;
        else if (follows)
            sampled.cost = at[-1].model.delay;
        const uint64_t *weight = pgo_map_find(&hits->weights, sampled.address);
        if (weight)
            sampled.samples = (float)((double)*weight / hits->mean_weight);
        if (!PGO_PUSH(&graph->instructions, b->err, sampled))
            return false;

        if ((!follows || is_jumped_to) && !start_block(b, i))
            return false;
        at->block = (uint32_t)graph->blocks.count - 1;
        graph->blocks.items[at->block].end = i + 1;
    }
    graph->network.node_count = PGO_FIRST_BLOCK_NODE + 2 * (uint32_t)graph->blocks.count;
    return true;
}

static void add_edges_in(builder *b, const item *first)
{
    if (first->is_entry) {
        pgo_call_edge entry = {0, first->instruction->address,
                               (uint32_t)b->graph->network.arcs.count};
        if (PGO_PUSH(&b->graph->entries, b->err, entry))
            add_arc(b, PGO_OUTSIDE_NODE, start_of(first), 0);
    }
    if (first->is_case)
        add_arc(b, PGO_SWITCH_NODE, start_of(first), 0);
}

static bool add_call(builder *b, const pgo_instruction *call, size_t arc)
{
    return PGO_PUSH(&b->graph->calls, b->err,
                    (pgo_call_edge){call->address, call->target, (uint32_t)arc});
}

static void add_edges_out(builder *b, const item *last)
{
    const pgo_instruction *in = last->instruction;
    const item *target = target_of(b, in);
    uint32_t end = start_of(last) + 1;
    if (last + 1 < b->items.items + b->items.count && falls_into(last, last + 1))
        add_arc(b, end, start_of(last + 1), 0);

    if (target) {
        add_arc(b, end, start_of(target), 0);
    } else if (in->kind == PGO_INSTRUCTION_RETURN) {
        add_arc(b, end, PGO_OUTSIDE_NODE, 0);
    } else if (in->kind == PGO_INSTRUCTION_JUMP && in->is_indirect) {
        /* It goes to a case, or is a tail call. */
        if (b->has_cases)
            add_arc(b, end, PGO_SWITCH_NODE, 0);
        add_arc(b, end, PGO_OUTSIDE_NODE, b->has_cases ? INDIRECT_EXIT_PENALTY : 0);
    } else if (in->kind == PGO_INSTRUCTION_CALL && !in->is_indirect) {
        add_call(b, in, last->block);
    } else if (in->kind > PGO_INSTRUCTION_CALL && !in->is_indirect) {
        /* A tail call, which may be conditional, has an arc of its own. */
        add_call(b, in, b->graph->network.arcs.count);
        add_arc(b, end, PGO_OUTSIDE_NODE, 0);
    }
}

bool pgo_graph_build(pgo_graph *graph, const pgo_program *program,
                     const pgo_binary_function *function, const pgo_hits *hits, pgo_failure *err)
{
    builder b = {graph, program, .err = err};
    if (list_instructions(&b, function)) {
        mark_targets(&b);
        drop_padding(&b);
        cut_blocks(&b, hits);
    }
    for (size_t i = 0; b.items.items && i < graph->blocks.count && pgo_ok(err); i++) {
        add_edges_in(&b, &b.items.items[graph->blocks.items[i].first]);
        add_edges_out(&b, &b.items.items[graph->blocks.items[i].end - 1]);
    }
    free(b.items.items);
    if (!pgo_ok(err))
        return false;
    return pgo_network_connect(&graph->network, (pgo_arc){.cost = UNEXPLAINED_PENALTY}, err);
}

void pgo_graph_free(pgo_graph *graph)
{
    free(graph->instructions.items);
    free(graph->blocks.items);
    free(graph->entries.items);
    free(graph->calls.items);
    free(graph->network.arcs.items);
}

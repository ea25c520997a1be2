#include "gen/unwind/tail_calls.h"

/* What a search found: one of these, or ONE_PATH plus the place in `edges` of its first edge. */
enum { UNKNOWN, SEARCHING, NO_PATH, MANY_PATHS, ONE_PATH };

static uint32_t function_at(const pgo_program *program, uint64_t address)
{
    const pgo_function_part *part = pgo_function_part_at(&program->functions, address);
    return part ? part->function + 1 : 0;
}

static bool is_tail_call(const pgo_program *program, const pgo_instruction *jump, uint64_t to)
{
    const pgo_function_part *here = pgo_function_part_at(&program->functions, jump->address);
    const pgo_function_part *there = pgo_function_part_at(&program->functions, to);
    if (jump->kind != PGO_INSTRUCTION_JUMP)
        return false;
    if (jump->is_indirect)
        return here != there;
    return here->function != there->function;
}

bool pgo_tail_calls_learn(pgo_tail_calls *calls, const pgo_count_table *branches)
{
    const pgo_program *program = calls->program;
    for (size_t i = 0; i < branches->entries.count && pgo_ok(calls->err); i++) {
        pgo_count_entry branch = branches->entries.items[i];
        const pgo_instruction *from = pgo_code_at(program->code, branch.a, calls->err);
        if (!from || (from->kind != PGO_INSTRUCTION_CALL && from->kind != PGO_INSTRUCTION_JUMP))
            continue;
        uint32_t caller = function_at(program, branch.a), callee = function_at(program, branch.b);
        if (!caller || !callee)
            continue;
        if (from->kind == PGO_INSTRUCTION_CALL) {
            pgo_count_table_add(&calls->edges, 0, branch.a, callee, 0, calls->err);
        } else if (is_tail_call(program, from, branch.b)) {
            pgo_count_table_add(&calls->edges, caller, branch.a, callee, 0, calls->err);
            pgo_map_insert(&calls->is_target, callee, calls->err);
        }
    }
    return pgo_ok(calls->err) && pgo_count_table_sort(&calls->edges, calls->err);
}

void pgo_tail_calls_free(pgo_tail_calls *calls)
{
    pgo_count_table_free(&calls->edges);
    pgo_map_free(&calls->is_target);
    pgo_count_table_free(&calls->routes);
}

typedef struct query {
    uint64_t call, goal;
} query;

static uint64_t search_edges(pgo_tail_calls *calls, pgo_count_slice edges, query wanted,
                             unsigned depth);

/* Depth first, remembering each result. A path that comes back to a function under search is no new
 * path. */
static uint64_t search(pgo_tail_calls *calls, uint64_t from, query wanted, unsigned depth)
{
    if (from == wanted.goal)
        return ONE_PATH;
    uint32_t route = pgo_count_table_add(&calls->routes, (uint32_t)from, wanted.call, wanted.goal,
                                         0, calls->err);
    if (!route)
        return NO_PATH;
    uint64_t known = pgo_count_table_at(&calls->routes, route)->count;
    if (known == SEARCHING)
        return NO_PATH;
    if (known != UNKNOWN)
        return known;
    if (depth == calls->longest_chain || depth == PGO_SAMPLE_MAX_DEPTH)
        return NO_PATH;
    pgo_count_table_at(&calls->routes, route)->count = SEARCHING;
    known = search_edges(calls, pgo_count_table_owned_by(&calls->edges, (uint32_t)from), wanted,
                         depth + 1);
    pgo_count_table_at(&calls->routes, route)->count = known;
    return known;
}

static uint64_t search_edges(pgo_tail_calls *calls, pgo_count_slice edges, query wanted,
                             unsigned depth)
{
    uint64_t found = NO_PATH;
    for (size_t i = 0; i < edges.count; i++) {
        uint64_t path = search(calls, edges.items[i].b, wanted, depth);
        if (path == NO_PATH)
            continue;
        if (path == MANY_PATHS || found != NO_PATH)
            return MANY_PATHS;
        found = ONE_PATH + (uint64_t)(&edges.items[i] - calls->edges.entries.items);
    }
    return found;
}

bool pgo_tail_calls_between(pgo_tail_calls *calls, uint64_t call, uint64_t address, pgo_path *stack)
{
    uint32_t goal = function_at(calls->program, address);
    if (!pgo_map_find(&calls->is_target, goal))
        return true;
    pgo_count_slice callees =
        pgo_count_table_with(pgo_count_table_owned_by(&calls->edges, 0), call);
    for (size_t i = 0; i < callees.count; i++)
        if (callees.items[i].b == goal)
            return true;
    query wanted = {call, goal};
    for (uint64_t path = search_edges(calls, callees, wanted, 0); path >= ONE_PATH;) {
        pgo_count_entry edge = calls->edges.entries.items[path - ONE_PATH];
        if (edge.owner && !PGO_PUSH(stack, calls->err, edge.a))
            return false;
        if (edge.b == goal)
            break;
        path = search(calls, edge.b, wanted, 0);
    }
    return pgo_ok(calls->err);
}

#include "gen/symbolize/merged_calls.h"

#include "binary/sorted.h"

enum { LONGEST_WAY = 64, MAX_STEPS = 1024 }; /* in instructions: back from a call, and in all */

typedef struct pgo_placed_instruction {
    uint64_t address;
    const pgo_instruction *instruction;
    pgo_source_location place;
} placed;

typedef struct pgo_inner_jump {
    uint64_t target;
    size_t from; /* in the code */
} jump;

typedef struct search {
    pgo_merged_calls *calls;
    uint32_t scope;
    unsigned steps;
    pgo_failure *err;
} search;

static bool read_part(pgo_merged_calls *calls, const pgo_function_part *part, pgo_failure *err)
{
    calls->part = part;
    calls->code.count = calls->jumps.count = 0;
    pgo_walk walk = {calls->sources->program, part->start, part->end - 1};
    for (const pgo_instruction *in; (in = pgo_walk_next(&walk, err));) {
        if (pgo_is_jump(in) && !PGO_PUSH(&calls->jumps, err, (jump){in->target, calls->code.count}))
            return false;
        if (!PGO_PUSH(&calls->code, err,
                      (placed){in->address, in, pgo_sources_here(calls->sources, &walk, err)}))
            return false;
    }
    return PGO_SORT_BY_ADDRESS(&calls->jumps, err);
}

/* Where `place` lies in the scope of the call: inlined code counts as its own call. */
static bool find_line(const search *s, pgo_source_location place, pgo_location *at)
{
    *at = place.at;
    if (place.scope == s->scope)
        return !place.lacks_line;
    while (place.scope && place.scope != s->scope) {
        pgo_scope scope = pgo_sources_scope(s->calls->sources, place.scope);
        *at = scope.site;
        place.scope = scope.caller;
    }
    return place.scope != 0;
}

static double count_of(const search *s, size_t index)
{
    return (double)pgo_spans_count_at(s->calls->counted, s->calls->code.items[index].address);
}

/* How often control went on from one instruction to the next. */
static double count_falling(const search *s, size_t from)
{
    pgo_instruction_kind kind = s->calls->code.items[from].instruction->kind;
    if (kind != PGO_INSTRUCTION_PLAIN && kind != PGO_INSTRUCTION_CONDITIONAL &&
        kind != PGO_INSTRUCTION_CALL)
        return 0;
    double before = count_of(s, from), after = count_of(s, from + 1);
    return before < after ? before : after;
}

static double count_jumping(const search *s, size_t from)
{
    bool has_next = from + 1 < s->calls->code.count;
    return count_of(s, from) - (has_next ? count_falling(s, from) : 0);
}

static void go_back(search *s, size_t index, double count, unsigned distance);

static void visit(search *s, size_t index, double count, unsigned distance)
{
    const placed *here = &s->calls->code.items[index];
    if (count < 1 || distance > LONGEST_WAY || ++s->steps > MAX_STEPS)
        return;
    pgo_call_origin origin = {.count = (uint64_t)count};
    /* A branch or a call ends the statement before, so the arguments have left no trace. */
    if (here->instruction->kind != PGO_INSTRUCTION_PLAIN &&
        here->instruction->kind != PGO_INSTRUCTION_JUMP)
        return;
    if (!find_line(s, here->place, &origin.at))
        go_back(s, index, count, distance);
    else
        (void)PGO_PUSH(&s->calls->origins, s->err, origin);
}

/* What came by an indirect jump cannot be traced, and is nobody's share. */
static void go_back(search *s, size_t index, double count, unsigned distance)
{
    const pgo_merged_calls *calls = s->calls;
    uint64_t address = calls->code.items[index].address;
    size_t first = PGO_COUNT_BEFORE(&calls->jumps, address);
    size_t end = PGO_COUNT_THROUGH(&calls->jumps, address);
    end = pgo_min(end, first + MAX_STEPS);
    double falling = index ? count_falling(s, index - 1) : 0, all = falling;
    for (size_t i = first; i < end; i++)
        all += count_jumping(s, calls->jumps.items[i].from);
    if (all < count_of(s, index))
        all = count_of(s, index);
    if (all == 0)
        return;
    if (index)
        visit(s, index - 1, count * (falling / all), distance + 1);
    for (size_t i = first; i < end; i++) {
        size_t from = calls->jumps.items[i].from;
        visit(s, from, count * (count_jumping(s, from) / all), distance + 1);
    }
}

bool pgo_trace_merged_call(pgo_merged_calls *calls, uint64_t address, uint64_t count,
                           pgo_failure *err)
{
    const pgo_function_part *part =
        pgo_function_part_at(&calls->sources->program->functions, address);
    calls->origins.count = 0;
    if (!part)
        return true;
    if (part != calls->part && !read_part(calls, part, err))
        return false;
    size_t end = PGO_COUNT_THROUGH(&calls->code, address);
    if (end) {
        search s = {calls, calls->code.items[end - 1].place.scope, .err = err};
        go_back(&s, end - 1, (double)pgo_min(count, UINT64_C(1) << 53), 0);
    }
    return pgo_ok(err);
}

void pgo_merged_calls_free(pgo_merged_calls *calls)
{
    free(calls->code.items);
    free(calls->jumps.items);
    free(calls->origins.items);
}

#include "analysis/order/likely.h"

#include "base/number.h"
#include "binary/disasm/instruction.h"
#include "binary/sorted.h"

#include <math.h>

/* Chances: of a path for errors, a case of a switch and a loop's body, in one run of a function;
 * that a function is called once its address is taken; and that one in a table is. */
static const double error_share = 1e-6, case_chance = 0.1, loop_chance = 0.5, pointer_share = 0.7,
                    table_chance = 1e-3;

/* A function runs many times, so a call's chance to be made once is a root of that in one run. Not
 * so where there are samples, which show that the other calls are rare. */
static const double repetition = 0.3;

/* Functions below the first chance stay where they are. Those above the second keep their order,
 * since neighbours in the source tend to run together. */
static const double least_chance = 1e-4, most_chance = 0.5;

enum { DEEPEST_CALL = 40 };

typedef struct function_odds {
    double chance;
    double prior;  /* its chance without any call */
    double misses; /* within a round: the chance that nothing so far leads to it */
    bool can_return;
} function_odds;

/* A call, or an instruction that takes a function's address. */
typedef struct reference {
    uint32_t from, to;
    double share; /* the chance that it leads to `to`, if `from` runs */
} reference;

typedef struct step {
    pgo_instruction instruction;
    double reach;
    bool is_doomed; /* no path from here returns */
    bool is_target;
} step;

typedef struct estimator {
    const pgo_call_graph *graph;
    const pgo_binary *binary;
    pgo_map by_address; /* a symbol's -> its function */
    function_odds *odds;
    PGO_VEC(reference) references;
    PGO_VEC(step) steps; /* of one symbol */
    pgo_failure *err;
} estimator;

static bool decode(estimator *self, const pgo_symbol *symbol)
{
    pgo_str bytes = pgo_binary_code(self->binary, symbol->address);
    self->steps.count = 0;
    for (uint64_t at = 0; at < pgo_min(symbol->size, bytes.size);) {
        step next = {pgo_instruction_decode(self->binary->machine, pgo_str_after(bytes, at),
                                            symbol->address + at)};
        if (!PGO_PUSH(&self->steps, self->err, next))
            return false;
        at += next.instruction.size;
    }
    return true;
}

/* Where a jump leads within the symbol; NULL for any other instruction. */
static step *target_of(const estimator *self, const step *at)
{
    size_t after = PGO_COUNT_BEFORE(&self->steps, at->instruction.target + 1);
    if (!pgo_is_jump(&at->instruction) || !after)
        return NULL;
    step *found = &self->steps.items[after - 1];
    return found->instruction.address == at->instruction.target ? found : NULL;
}

static bool leaves(const estimator *self, const step *at)
{
    return at->instruction.kind == PGO_INSTRUCTION_RETURN ||
           (pgo_is_jump(&at->instruction) && !target_of(self, at));
}

static void find_return(estimator *self, uint32_t function)
{
    for (size_t i = 0; i < self->steps.count; i++)
        self->odds[function].can_return |= leaves(self, &self->steps.items[i]);
}

/* NULL at the end, and after an instruction that does not go on. */
static step *next_of(const estimator *self, step *at)
{
    const pgo_instruction *in = &at->instruction;
    if (at + 1 == self->steps.items + self->steps.count || in->kind == PGO_INSTRUCTION_JUMP ||
        in->kind == PGO_INSTRUCTION_RETURN || in->kind == PGO_INSTRUCTION_TRAP)
        return NULL;
    const uint64_t *callee =
        in->kind == PGO_INSTRUCTION_CALL ? pgo_map_find(&self->by_address, in->target) : NULL;
    return callee && !self->odds[*callee].can_return ? NULL : at + 1;
}

/* One pass backwards, so a jump back counts as a way to return. */
static void mark_doomed(estimator *self)
{
    for (size_t i = self->steps.count; i--;) {
        step *at = &self->steps.items[i];
        step *next = next_of(self, at), *target = target_of(self, at);
        if (target)
            target->is_target = true;
        at->is_doomed =
            !leaves(self, at) && (!next || next->is_doomed) && (!target || target->is_doomed);
    }
}

/* The share of a branch's runs that take it. A loop ends sooner or later. */
static double taken_share(const step *at, const step *next, const step *target)
{
    if (!next)
        return 1;
    bool is_target_doomed = target && target->is_doomed;
    if (is_target_doomed != next->is_doomed)
        return is_target_doomed ? error_share : 1 - error_share;
    return target && target <= at ? 0 : 0.5;
}

/* On x86 the address is an instruction's last four bytes, which may count from its end. */
static const uint64_t *function_named_by(const estimator *self, const pgo_instruction *in)
{
    if (in->kind != PGO_INSTRUCTION_PLAIN || in->size <= 4 || in->is_nop)
        return NULL;
    uint64_t end = in->address + in->size;
    pgo_str last = pgo_binary_code(self->binary, end - 4);
    if (last.size < 4)
        return NULL;
    uint32_t field = pgo_le32(last.data);
    const uint64_t *found = pgo_map_find(&self->by_address, end + (uint64_t)(int32_t)field);
    if (found || self->binary->is_position_independent)
        return field ? found : NULL;
    return pgo_map_find(&self->by_address, field);
}

static void add_reference(estimator *self, uint32_t from, const uint64_t *to, double share)
{
    if (to && *to != from)
        (void)PGO_PUSH(&self->references, self->err, (reference){from, (uint32_t)*to, share});
}

/* Code that no earlier instruction leads to is the body of a loop that is entered at its end, a
 * case of a switch, or else a handler of exceptions. */
static double reach_without_path(const step *at, bool has_switch)
{
    if (at->instruction.is_nop)
        return 0;
    if (at->is_doomed || (!at->is_target && !has_switch))
        return error_share;
    return at->is_target ? loop_chance : case_chance;
}

/* One pass forwards. */
static void find_references(estimator *self, uint32_t function)
{
    mark_doomed(self);
    bool has_switch = false;
    double power = self->graph->functions.items[function].has_run ? 1 : repetition;
    for (size_t i = 0; i < self->steps.count; i++) {
        step *at = &self->steps.items[i], *next = next_of(self, at), *target = target_of(self, at);
        const pgo_instruction *in = &at->instruction;
        if (i == 0)
            at->reach = 1;
        else if (at->reach == 0)
            at->reach = reach_without_path(at, has_switch);
        has_switch |= in->kind == PGO_INSTRUCTION_JUMP && in->is_indirect;
        double reach = fmin(at->reach, 1);
        double taken = pgo_is_jump(in) ? reach * taken_share(at, next, target) : 0;
        if (next)
            next->reach += reach - taken;
        if (target)
            target->reach += taken;
        else if (in->target)
            add_reference(self, function, pgo_map_find(&self->by_address, in->target),
                          pow(pgo_is_jump(in) ? taken : reach, power));
        else
            add_reference(self, function, function_named_by(self, in),
                          pointer_share * pow(reach, power));
    }
}

static void visit_code(estimator *self, void (*visit)(estimator *, uint32_t function))
{
    const pgo_linked_symbol *symbols = self->graph->symbols.items;
    for (size_t i = 0; i < self->graph->symbols.count && pgo_ok(self->err); i++) {
        bool is_alias = i && symbols[i].symbol->address == symbols[i - 1].symbol->address;
        if (!is_alias && decode(self, symbols[i].symbol))
            visit(self, symbols[i].function);
    }
}

/* Virtual functions, callbacks and exports: the data or its relocations hold their addresses. */
static void find_tables(estimator *self)
{
    const pgo_binary *binary = self->binary;
    size_t width = binary->is_64_bit ? 8 : 4;
    for (size_t s = 0; s < binary->section_count; s++) {
        const pgo_section *section = &binary->sections[s];
        if (!section->is_loaded || section->is_code)
            continue;
        for (size_t at = 0; at + width <= section->stored.size; at += width) {
            const char *word = section->stored.data + at;
            const uint64_t *function =
                pgo_map_find(&self->by_address, width == 8 ? pgo_le64(word) : pgo_le32(word));
            if (function)
                self->odds[*function].prior = table_chance;
        }
    }
}

static bool starts_program(pgo_str name)
{
    return pgo_str_is(name, "main") || pgo_str_is(name, "_start") ||
           pgo_str_is(name, "frame_dummy") || pgo_str_starts(name, "_GLOBAL__sub_I_");
}

/* Each round goes one call deeper. */
static void spread_chances(estimator *self)
{
    size_t count = self->graph->functions.count;
    function_odds *odds = self->odds;
    for (size_t i = 0; i < count; i++) {
        const pgo_linked_function *function = &self->graph->functions.items[i];
        if (function->has_run || starts_program(function->name))
            odds[i].prior = 1;
        odds[i].chance = odds[i].prior;
    }
    for (int round = 0; round < DEEPEST_CALL; round++) {
        for (size_t i = 0; i < count; i++)
            odds[i].misses = 1 - odds[i].prior;
        for (size_t i = 0; i < self->references.count; i++) {
            reference it = self->references.items[i];
            odds[it.to].misses *= 1 - odds[it.from].chance * it.share;
        }
        for (size_t i = 0; i < count; i++)
            odds[i].chance = 1 - odds[i].misses;
    }
}

typedef struct candidate {
    uint32_t function;
    double chance;
} candidate;

static int likeliest_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->chance != b->chance)
        return a->chance > b->chance ? -1 : 1;
    return pgo_compare(a->function, b->function);
}

static void append_by_chance(const estimator *self, pgo_linked_order *order)
{
    PGO_VEC(candidate) candidates = {0};
    for (uint32_t i = 0; i < self->graph->functions.count && pgo_ok(self->err); i++) {
        candidate next = {i, fmin(self->odds[i].chance, most_chance)};
        if (!self->graph->functions.items[i].has_run && next.chance >= least_chance)
            (void)PGO_PUSH(&candidates, self->err, next);
    }
    pgo_sort(candidates.items, candidates.count, sizeof(candidate), likeliest_first);
    for (size_t i = 0; i < candidates.count && pgo_ok(self->err); i++)
        (void)PGO_PUSH(order, self->err, candidates.items[i].function);
    free(candidates.items);
}

bool pgo_order_likely(const pgo_call_graph *graph, const pgo_binary *binary,
                      pgo_linked_order *order, pgo_failure *err)
{
    estimator self = {graph, binary, .odds = PGO_NEW(function_odds, graph->functions.count, err),
                      .err = err};
    if (!self.odds)
        return false;
    for (size_t i = 0; i < graph->symbols.count && pgo_ok(err); i++) {
        pgo_linked_symbol it = graph->symbols.items[i];
        uint64_t *function = pgo_map_insert(&self.by_address, it.symbol->address, err);
        if (function)
            *function = it.function;
        self.odds[it.function].can_return |= it.symbol->size == 0;
    }
    visit_code(&self, find_return);
    visit_code(&self, find_references);
    find_tables(&self);
    spread_chances(&self);
    append_by_chance(&self, order);
    pgo_map_free(&self.by_address);
    free(self.odds);
    free(self.references.items);
    free(self.steps.items);
    return pgo_ok(err);
}

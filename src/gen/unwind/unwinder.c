#include "gen/unwind/unwinder.h"

/* States are paths: `a` is an address in one frame and `b` has these flags. All but the last frame
 * of a path are calls, without flags. The last is at the branch undone last, or at 0 before any. */
enum {
    NO_STACK = 1, /* the stack is not wanted, or was lost at an impossible range */
    NOT_CODE = 2, /* the address is not that of an instruction, so it counts as outside */
};

/* The `from` of the steps that climb the stack, outermost frame first, before any branch. */
#define RETURN_ADDRESS UINT64_MAX
#define STACK_TIP (UINT64_MAX - 1)

typedef struct pgo_step {
    uint64_t from, to, count;
    uint32_t state, next_state;
    uint32_t follower;        /* a guess at the next step */
    uint8_t fate, range_fate; /* the second is PGO_FATE_OTHER_BINARY if there is no range */
    bool has_branch;          /* that ends at an instruction */
    bool cuts_stack;
} step;

static pgo_count_entry state_at(const pgo_replay *replay, uint32_t state)
{
    return state ? *pgo_count_table_at(&replay->states, state) : (pgo_count_entry){0};
}

static uint32_t state_of(pgo_replay *replay, uint32_t stack, uint64_t address, unsigned flags,
                         pgo_failure *err)
{
    return pgo_count_table_add(&replay->states, stack, address, flags, 0, err);
}

/* Frames outside the binary count as one, and as none at the bottom of the stack. */
static void plan_frame(pgo_replay *replay, step *plan, pgo_failure *err)
{
    if (!pgo_code_at(replay->program->code, plan->to, err)) {
        bool is_new = plan->state && state_at(replay, plan->state).a != PGO_OUTSIDE;
        plan->next_state =
            is_new ? state_of(replay, plan->state, PGO_OUTSIDE, 0, err) : plan->state;
        return;
    }
    uint64_t call = pgo_program_call_before(replay->program, plan->to, err);
    plan->cuts_stack = !call;
    plan->next_state = call ? state_of(replay, plan->state, call, 0, err) : 0;
}

static void plan_tip(pgo_replay *replay, step *plan, pgo_failure *err)
{
    pgo_count_entry caller = state_at(replay, plan->state);
    bool is_same_frame = plan->to == PGO_OUTSIDE && caller.a == PGO_OUTSIDE;
    plan->next_state = state_of(replay, is_same_frame ? caller.owner : plan->state, 0, 0, err);
}

/* The stack as it was before a branch, given the one after it. */
static uint32_t undo(pgo_replay *replay, uint32_t stack, const pgo_instruction *from,
                     const pgo_instruction *to, pgo_failure *err)
{
    if (from && from->kind != PGO_INSTRUCTION_CALL && from->kind != PGO_INSTRUCTION_RETURN)
        return stack;
    if (!from || from->kind == PGO_INSTRUCTION_RETURN) {
        /* What comes from outside is a return if it lands after a call, and a call otherwise. */
        uint64_t call =
            to ? pgo_program_call_before(replay->program, to->address, err) : PGO_OUTSIDE;
        if (from || call)
            return state_of(replay, stack, call, 0, err);
    }
    /* A stack that was taken in a prologue lacks the caller, and is then right already. */
    pgo_count_entry caller = state_at(replay, stack);
    return caller.a == (from ? from->address : PGO_OUTSIDE) ? caller.owner : stack;
}

static void plan_branch(pgo_replay *replay, step *plan, pgo_failure *err)
{
    const pgo_program *program = replay->program;
    const pgo_instruction *from = pgo_code_at(program->code, plan->from, err);
    const pgo_instruction *to = pgo_code_at(program->code, plan->to, err);
    plan->fate = pgo_program_address_fate(program, plan->to, err);
    plan->has_branch = to != NULL;
    plan->next_state = plan->state;
    if (!from && !to)
        return;

    pgo_count_entry now = state_at(replay, plan->state);
    unsigned flags = now.b & NO_STACK;
    if (now.a) {
        plan->range_fate = pgo_program_range_fate(program, plan->to, now.a, err);
        bool stayed_outside = !to && (now.a == PGO_OUTSIDE || now.b & NOT_CODE);
        if (!stayed_outside && !pgo_fate_is_possible(plan->range_fate))
            flags = NO_STACK;
        plan->fate = plan->range_fate;
    }
    uint32_t stack = flags ? 0 : undo(replay, now.owner, from, to, err);
    if (!from && plan->from != PGO_OUTSIDE)
        flags |= NOT_CODE;
    plan->next_state = state_of(replay, stack, plan->from, flags, err);
}

/* On failure this gives step 0, which exists to start each sample and to match nothing. */
static uint32_t find_step(pgo_replay *replay, uint32_t state, uint64_t from, uint64_t to,
                          pgo_failure *err)
{
    uint64_t hash = pgo_hash_u64(from * 0x9e3779b97f4a7c15 + (to << 20) + state);
    pgo_probe probe = pgo_index_probe(&replay->step_index, hash);
    for (uint32_t id; pgo_index_next(&replay->step_index, &probe, &id);) {
        const step *known = &replay->steps.items[id];
        if (known->from == from && known->to == to && known->state == state)
            return id;
    }
    step plan = {.from = from, .to = to, .state = state, .range_fate = PGO_FATE_OTHER_BINARY};
    (from == RETURN_ADDRESS ? plan_frame
     : from == STACK_TIP    ? plan_tip
                            : plan_branch)(replay, &plan, err);
    size_t id = replay->steps.count;
    return PGO_PUSH(&replay->steps, err, plan) && pgo_index_add(&replay->step_index, hash, id, err)
               ? (uint32_t)id
               : 0;
}

/* Where the machine is: in `state`, having taken step `last`. */
typedef struct position {
    uint32_t state, last;
} position;

static inline step *take(pgo_replay *replay, position *at, uint64_t from, uint64_t to,
                         pgo_failure *err)
{
    uint32_t id = replay->steps.items[at->last].follower;
    step *next = &replay->steps.items[id];
    if (next->from != from || next->to != to || next->state != at->state) {
        id = find_step(replay, at->state, from, to, err);
        replay->steps.items[at->last].follower = id;
        next = &replay->steps.items[id];
    }
    *at = (position){next->next_state, id};
    return next;
}

typedef enum tip_sort { TIP_UNKNOWN, TIP_OUTSIDE, TIP_FRAMED, TIP_UNFRAMED } tip_sort;

static tip_sort sort_tip(pgo_replay *replay, const pgo_recording_sample *sample, pgo_failure *err)
{
    uint64_t *sort = sample->depth ? pgo_map_insert(&replay->leaves, sample->stack[0], err) : NULL;
    if (sort && *sort == TIP_UNKNOWN)
        *sort = !pgo_code_at(replay->program->code, sample->stack[0], err)        ? TIP_OUTSIDE
                : pgo_program_lacks_frame(replay->program, sample->stack[0], err) ? TIP_UNFRAMED
                                                                                  : TIP_FRAMED;
    return sort ? (tip_sort)*sort : TIP_UNFRAMED;
}

static position climb(pgo_replay *replay, const pgo_recording_sample *sample, tip_sort tip,
                      pgo_failure *err)
{
    position at = {0};
    uint32_t cut = 0;
    for (size_t i = sample->depth - 1; i > 0; i--)
        if (take(replay, &at, RETURN_ADDRESS, sample->stack[i], err)->cuts_stack)
            cut = at.last;
    if (cut)
        pgo_sample_bump(&replay->steps.items[cut].count, sample->count);
    take(replay, &at, STACK_TIP, tip == TIP_OUTSIDE ? PGO_OUTSIDE : 0, err);
    return at;
}

static pgo_fate run_branches(pgo_replay *replay, const pgo_recording_sample *sample, position at,
                             pgo_failure *err)
{
    unsigned best = PGO_FATE_OTHER_BINARY;
    uint64_t count = sample->count;
    const pgo_branch *end = sample->branches + sample->branch_count;
    for (const pgo_branch *branch = sample->branches; branch < end; branch++) {
        if (branch->from == PGO_OUTSIDE && branch->to == PGO_OUTSIDE)
            continue;
        step *taken = take(replay, &at, branch->from, branch->to, err);
        taken->count = pgo_add_saturating(taken->count, count);
        best = taken->fate < best ? taken->fate : best;
    }
    return (pgo_fate)best;
}

bool pgo_replay_sample(pgo_replay *replay, const pgo_recording_sample *sample, bool unwinds,
                       pgo_failure *err)
{
    if (replay->steps.count == 0 && !PGO_PUSH(&replay->steps, err, (step){.state = UINT32_MAX}))
        return false;
    tip_sort tip = sample->is_hybrid ? sort_tip(replay, sample, err) : TIP_UNKNOWN;
    pgo_fate fate = PGO_FATE_BAD_STACK;
    if (tip != TIP_UNFRAMED) {
        position start = unwinds && sample->is_hybrid
                             ? climb(replay, sample, tip, err)
                             : (position){state_of(replay, 0, 0, NO_STACK, err)};
        fate = run_branches(replay, sample, start, err);
    }
    pgo_sample_bump(&replay->samples[fate], sample->count);
    return pgo_ok(err);
}

/* For each state that is the stack of another, its context in `counts`. A compiler knows nothing of
 * callers beyond the binary, so a context starts afresh there. Owned. */
static uint32_t *share_stacks(const pgo_replay *replay, pgo_counts *counts, pgo_failure *err)
{
    uint32_t count = (uint32_t)replay->states.entries.count;
    uint32_t *shared = PGO_NEW(uint32_t, count + 1, err);
    for (uint32_t state = 1; shared && state <= count; state++)
        shared[state_at(replay, state).owner] = state_at(replay, state).owner != 0;
    for (uint32_t state = 1; shared && state <= count; state++) {
        pgo_count_entry frame = state_at(replay, state);
        if (frame.a == PGO_OUTSIDE)
            shared[state] = 0;
        else if (frame.a == 0) /* a return to where no call was made */
            shared[state] = shared[frame.owner];
        else if (shared[state])
            shared[state] =
                pgo_count_table_add(&counts->contexts, shared[frame.owner], frame.a, 0, 0, err);
    }
    return shared;
}

static void drain_step(const pgo_replay *replay, const step *taken, const uint32_t *shared,
                       pgo_counts *counts, pgo_gen_account *account, pgo_failure *err)
{
    if (taken->cuts_stack) {
        pgo_sample_bump(&account->cut_stacks, taken->count);
        pgo_count_table_add(&counts->bad_returns, 0, taken->to, 0, taken->count, err);
    }
    pgo_count_entry after = state_at(replay, taken->state);
    pgo_count_entry before = state_at(replay, taken->next_state);
    pgo_counts_judge(counts, account, taken->range_fate, taken->to, after.a, taken->count, err);
    if (pgo_fate_is_possible(taken->range_fate))
        pgo_count_table_add(&counts->ranges, shared[after.owner], taken->to, after.a, taken->count,
                            err);
    if (taken->has_branch) {
        bool enters = taken->from == PGO_OUTSIDE || before.b & NOT_CODE;
        pgo_count_table_add(&counts->branches, enters ? 0 : shared[before.owner],
                            enters ? PGO_OUTSIDE : taken->from, taken->to, taken->count, err);
    }
}

bool pgo_replay_drain(pgo_replay *replay, pgo_counts *counts, pgo_gen_account *account,
                      pgo_failure *err)
{
    uint32_t *shared = share_stacks(replay, counts, err);
    for (size_t i = 1; shared && i < replay->steps.count; i++)
        if (replay->steps.items[i].count)
            drain_step(replay, &replay->steps.items[i], shared, counts, account, err);
    for (int fate = 0; fate < PGO_FATES; fate++)
        pgo_sample_bump(&account->samples[fate], replay->samples[fate]);
    free(shared);
    pgo_replay_free(replay);
    return pgo_ok(err);
}

void pgo_replay_free(pgo_replay *replay)
{
    free(replay->steps.items);
    pgo_index_free(&replay->step_index);
    pgo_count_table_free(&replay->states);
    pgo_map_free(&replay->leaves);
    *replay = (pgo_replay){.program = replay->program};
}

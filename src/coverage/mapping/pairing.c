#include "coverage/mapping/pairing.h"

#include "coverage/mapping/decision.h"

typedef struct pgo_cov_open_decision {
    pgo_cov_decision decision;
    uint32_t number;
    uint32_t count, last; /* of the conditions that it has taken */
} open_decision;

typedef struct pgo_cov_taken_condition {
    pgo_cov_condition condition;
    uint32_t previous; /* of the same decision */
} taken_condition;

bool pgo_cov_pairing_start(pgo_cov_pairing *p, size_t fragment_count, pgo_failure *err)
{
    p->complete.count = p->open.count = p->taken.count = p->opened = 0;
    if (p->taken_ids.count)
        pgo_map_free(&p->taken_ids);
    return PGO_RESERVE(&p->at, fragment_count, err);
}

bool pgo_cov_meet_decision(pgo_cov_pairing *p, const pgo_cov_decision *decision, pgo_failure *err)
{
    for (; p->open.count; p->open.count--) { /* those that lie behind stay incomplete */
        const pgo_cov_decision *last = &p->open.items[p->open.count - 1].decision;
        if (last->fragment != decision->fragment || last->end >= decision->start)
            break;
    }
    if (p->open.count == PGO_COV_MAX_OPEN_DECISIONS)
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "the decisions around line %" PRIu32 " are more than the limit of %d",
                        pgo_cov_line_of(decision->start), PGO_COV_MAX_OPEN_DECISIONS);
    return PGO_PUSH(&p->open, err, (open_decision){*decision, p->opened++});
}

static uint64_t key_of(const open_decision *open, uint32_t id)
{
    return (uint64_t)open->number << 32 | id;
}

static bool can_take(const pgo_cov_pairing *p, const open_decision *open, uint32_t id)
{
    const pgo_cov_decision *decision = &open->decision;
    pgo_cov_range at = p->at.items[decision->fragment];
    if (at.start < decision->start || at.end > decision->end || id >= decision->condition_count)
        return false;
    return !pgo_map_find(&p->taken_ids, key_of(open, id));
}

static bool have_one_place(const pgo_cov_decision *a, const pgo_cov_decision *b)
{
    return a->fragment == b->fragment && a->start == b->start && a->end == b->end;
}

static open_decision *find_owner(const pgo_cov_pairing *p, uint32_t id)
{
    open_decision *owner = NULL;
    for (size_t i = p->open.count; i > 0; i--) {
        open_decision *open = &p->open.items[i - 1];
        if (owner && !have_one_place(&owner->decision, &open->decision))
            break;
        if (can_take(p, open, id))
            owner = open;
    }
    return owner;
}

static bool complete(pgo_cov_pairing *p, open_decision *open, pgo_arena *arena, pgo_failure *err)
{
    pgo_cov_condition *conditions = PGO_ARENA_NEW(arena, pgo_cov_condition, open->count, err);
    if (!conditions)
        return false;
    for (uint32_t i = 0, at = open->last; i < open->count; i++, at = p->taken.items[at].previous)
        conditions[i] = p->taken.items[at].condition;
    if (pgo_cov_link_decision(&open->decision, conditions, err))
        (void)PGO_PUSH(&p->complete, err, open->decision);
    p->open.count--;
    memmove(open, open + 1, (size_t)(p->open.items + p->open.count - open) * sizeof *open);
    return pgo_ok(err);
}

bool pgo_cov_meet_condition(pgo_cov_pairing *p, const pgo_cov_condition *condition,
                            pgo_arena *arena, pgo_failure *err)
{
    open_decision *owner = find_owner(p, condition->id);
    if (!owner)
        return true;
    if (!pgo_map_insert(&p->taken_ids, key_of(owner, condition->id), err) ||
        !PGO_PUSH(&p->taken, err, (taken_condition){*condition, owner->last}))
        return false;
    owner->last = (uint32_t)p->taken.count - 1;
    return ++owner->count < owner->decision.condition_count || complete(p, owner, arena, err);
}

void pgo_cov_leave_fragment(pgo_cov_pairing *p, uint32_t fragment)
{
    while (p->open.count && p->open.items[p->open.count - 1].decision.fragment == fragment)
        p->open.count--;
}

void pgo_cov_pairing_free(pgo_cov_pairing *p)
{
    free(p->complete.items);
    free(p->at.items);
    free(p->open.items);
    free(p->taken.items);
    pgo_map_free(&p->taken_ids);
}

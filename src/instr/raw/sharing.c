/* Nothing in a record says that its body was the one kept, but the layout of the section does.
 * From the strongest sign to the weakest, the owner of some counters is the record that
 *
 * 1. fits before the next function's counters, as the owner must;
 * 2. lies between the records of the neighbouring counters. A linker lays out both sections in the
 *    order of the objects. LTO may not, so this counts only if it holds for all other records;
 * 3. has its own place there. The other bodies' counters stay in the section, unused, so the
 * owner's start where those of the records before it end. Or, where the order says nothing, it
 * fills the room exactly, since LTO removes the unused counters;
 * 4. comes first, since a linker keeps the first weak definition. */
#include "instr/raw/sharing.h"

#include "base/number.h"

/* What surrounds the counters that start at one place. */
typedef struct neighbours {
    uint64_t room;
    bool uses_order;
    pgo_raw_claim previous;    /* the owner of the counters before these; at first all zero */
    uint32_t highest_position; /* that of the next record that shares with none */
} neighbours;

static int by_start(const void *a, const void *b)
{
    const pgo_raw_claim *x = a, *y = b;
    if (x->start != y->start)
        return pgo_compare(x->start, y->start);
    return x->md5 != y->md5 ? pgo_compare(x->md5, y->md5) : pgo_compare(x->record, y->record);
}

static int by_hash(const void *a, const void *b)
{
    const pgo_raw_claim *x = a, *y = b;
    return x->hash != y->hash ? pgo_compare(x->hash, y->hash) : pgo_compare(x->record, y->record);
}

static bool is_shared(const pgo_raw_claims *claims, size_t i)
{
    const pgo_raw_claim *items = claims->items;
    if (i > 0 && items[i - 1].start == items[i].start)
        return true;
    return i + 1 < claims->count && items[i + 1].start == items[i].start;
}

static bool follows_link_order(const pgo_raw_claims *claims)
{
    uint32_t last = 0;
    for (size_t i = 0; i < claims->count; i++) {
        if (is_shared(claims, i))
            continue;
        if (claims->items[i].position < last)
            return false;
        last = claims->items[i].position;
    }
    return true;
}

/* A score for signs 1 to 3 above; higher is stronger. */
static unsigned evidence_for(const pgo_raw_claim *claim, const neighbours *around)
{
    if (claim->size > around->room)
        return 0;
    if (!around->uses_order)
        return 1U + (claim->size == around->room);
    const pgo_raw_claim *previous = &around->previous;
    if (claim->position < previous->position || claim->position > around->highest_position)
        return 1;
    return 2U + (claim->start - previous->start == claim->size_before - previous->size_before);
}

/* Decides among the claims of one name to one place, and returns the owner. */
static pgo_raw_claim choose_owner(pgo_raw_claim *rivals, size_t count, const neighbours *around,
                                  uint8_t *roles)
{
    pgo_raw_claim owner = rivals[0];
    for (size_t i = 1; i < count; i++)
        if (evidence_for(&rivals[i], around) > evidence_for(&owner, around))
            owner = rivals[i];
    pgo_sort(rivals, count, sizeof *rivals, by_hash);
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = rivals[i].hash;
        bool is_repeat = hash == owner.hash || (i > 0 && hash == rivals[i - 1].hash);
        roles[rivals[i].record] = is_repeat ? PGO_RAW_COPY : PGO_RAW_OVERRIDDEN;
    }
    roles[owner.record] = PGO_RAW_OWNER;
    return owner;
}

/* Sorted by place and then by name, the rivals for some counters stand together. The groups are
 * decided in rising order, since each needs the owner of the one before. Both indexes that look
 * ahead only move forward, so the pass is linear. */
void pgo_raw_assign_roles(pgo_raw_claims *claims, uint64_t section_size, uint8_t *roles)
{
    pgo_raw_claim *items = claims->items;
    size_t count = claims->count, next_start = 0, next_unshared = 0;
    for (size_t i = 1; i < count; i++)
        items[i].size_before = items[i - 1].size_before + items[i - 1].size;
    pgo_sort(items, count, sizeof *items, by_start);
    neighbours around = {.uses_order = follows_link_order(claims)};
    for (size_t first = 0, end; first < count; first = end) {
        uint64_t start = items[first].start;
        while (next_start < count && items[next_start].start <= start)
            next_start++;
        end = first + 1;
        while (end < next_start && items[end].md5 == items[first].md5)
            end++;
        next_unshared = pgo_max(next_unshared, next_start);
        while (next_unshared < count && is_shared(claims, next_unshared))
            next_unshared++;

        uint64_t limit = next_start < count ? items[next_start].start : section_size;
        around.room = limit - pgo_min(start, limit);
        around.highest_position =
            next_unshared < count ? items[next_unshared].position : UINT32_MAX;
        around.previous = choose_owner(items + first, end - first, &around, roles);
    }
}

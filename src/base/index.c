#include "base/index.h"

#include "base/alloc.h"

#include <string.h>

enum { MAX_IDS = 1 << 30 };

/* The tag has all the bits of the hash that choose a slot, so growing needs no key. */
static void place(pgo_index *index, pgo_index_slot slot)
{
    size_t mask = index->capacity - 1, at = slot.tag & mask;
    while (index->slots[at].id_plus)
        at = (at + 1) & mask;
    index->slots[at] = slot;
}

bool pgo_index_reserve(pgo_index *index, size_t count, pgo_failure *err)
{
    if (count <= index->capacity / 2)
        return true;
    if (count > MAX_IDS)
        return pgo_fail(err, PGO_UNSUPPORTED, "more than %d entries in one table", MAX_IDS);
    pgo_index grown = {.capacity = 16, .count = index->count};
    while (grown.capacity / 2 < count)
        grown.capacity *= 2;
    grown.slots = pgo_alloc_table(grown.capacity, sizeof *grown.slots, err);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].id_plus)
            place(&grown, index->slots[i]);
    free(index->slots);
    *index = grown;
    return true;
}

bool pgo_index_add(pgo_index *index, uint64_t hash, size_t id, pgo_failure *err)
{
    if (!pgo_index_reserve(index, index->count + 1, err))
        return false;
    place(index, (pgo_index_slot){(uint32_t)hash, (uint32_t)id + 1});
    index->count++;
    return true;
}

void pgo_index_free(pgo_index *index)
{
    free(index->slots);
    *index = (pgo_index){0};
}

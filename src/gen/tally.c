#include "gen/tally.h"

#include "base/hash.h"
#include "base/number.h"

static uint64_t hash_key(uint32_t owner, uint64_t a, uint64_t b)
{
    return pgo_hash_pair(pgo_hash_pair(a, b), owner);
}

uint32_t pgo_tally_find(const pgo_tally *tally, uint32_t owner, uint64_t a, uint64_t b)
{
    pgo_probe probe = pgo_index_probe(&tally->index, hash_key(owner, a, b));
    for (uint32_t id; pgo_index_next(&tally->index, &probe, &id);) {
        const pgo_tally_entry *entry = &tally->entries.items[id];
        if (entry->a == a && entry->b == b && entry->owner == owner)
            return id + 1;
    }
    return 0;
}

uint32_t pgo_tally_add(pgo_tally *tally, uint32_t owner, uint64_t a, uint64_t b, uint64_t count,
                       pgo_error *err)
{
    uint32_t number = pgo_tally_find(tally, owner, a, b);
    if (number) {
        pgo_tally_entry *entry = pgo_tally_at(tally, number);
        entry->count = pgo_add_saturating(entry->count, count);
        return number;
    }
    size_t id = tally->entries.count;
    if (!PGO_RESERVE(&tally->entries, id + 1, err) ||
        !pgo_index_add(&tally->index, hash_key(owner, a, b), id, err))
        return 0;
    tally->entries.items[id] = (pgo_tally_entry){a, b, count, owner};
    return (uint32_t)++tally->entries.count;
}

static int compare_keys(const void *left, const void *right)
{
    const pgo_tally_entry *x = left, *y = right;
    if (x->owner != y->owner)
        return pgo_compare(x->owner, y->owner);
    return x->a != y->a ? pgo_compare(x->a, y->a) : pgo_compare(x->b, y->b);
}

void pgo_tally_sort(pgo_tally *tally)
{
    pgo_index_free(&tally->index);
    pgo_sort(tally->entries.items, tally->entries.count, sizeof(pgo_tally_entry), compare_keys);
}

/* How many entries come before `key`. */
static size_t rank(pgo_tally_slice slice, pgo_tally_entry key)
{
    size_t low = 0, high = slice.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(&slice.items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

pgo_tally_slice pgo_tally_owned_by(const pgo_tally *sorted, uint32_t owner)
{
    pgo_tally_slice all = {sorted->entries.items, sorted->entries.count};
    size_t first = rank(all, (pgo_tally_entry){.owner = owner});
    size_t end = rank(all, (pgo_tally_entry){.owner = owner + 1});
    return (pgo_tally_slice){first < end ? all.items + first : NULL, end - first};
}

pgo_tally_slice pgo_tally_with(pgo_tally_slice slice, uint64_t a)
{
    if (slice.count == 0)
        return slice;
    size_t first = rank(slice, (pgo_tally_entry){.owner = slice.items->owner, .a = a});
    size_t end = first;
    while (end < slice.count && slice.items[end].a == a)
        end++;
    return (pgo_tally_slice){slice.items + first, end - first};
}

void pgo_tally_free(pgo_tally *tally)
{
    free(tally->entries.items);
    pgo_index_free(&tally->index);
    *tally = (pgo_tally){0};
}

#include "sample/arrays.h"

bool pgo_sample_array_grow(void *items_field, uint32_t count, uint32_t *capacity, uint64_t wanted,
                           size_t item_size, pgo_arena *arena, pgo_failure *err)
{
    if (wanted > UINT32_MAX)
        return pgo_fail(err, PGO_UNSUPPORTED, "a function has more than 2^31 records");
    void *old, *items = pgo_arena_alloc(arena, wanted, item_size, err);
    if (!items)
        return false;
    memcpy(&old, items_field, sizeof old);
    if (count)
        memcpy(items, old, count * item_size);
    memcpy(items_field, &items, sizeof items);
    *capacity = (uint32_t)wanted;
    return true;
}

static pgo_sample_key line_key(const void *item)
{
    return (pgo_sample_key){((const pgo_sample_line *)item)->at, NULL};
}

static pgo_sample_key target_key(const void *item)
{
    const pgo_sample_target *target = item;
    return (pgo_sample_key){target->at, target->name};
}

static pgo_sample_key node_key(const void *item)
{
    return pgo_sample_node_key(*(pgo_sample_node *const *)item);
}

static int key_order(pgo_sample_key a, pgo_sample_key b)
{
    return pgo_sample_key_compare(a.at, a.name, b.at, b.name);
}

static int line_order(const void *a, const void *b)
{
    return key_order(line_key(a), line_key(b));
}

static int target_order(const void *a, const void *b)
{
    return key_order(target_key(a), target_key(b));
}

static int node_order(const void *a, const void *b)
{
    return key_order(node_key(a), node_key(b));
}

const pgo_sample_item_kind pgo_sample_line_kind = {sizeof(pgo_sample_line), line_key, line_order};
const pgo_sample_item_kind pgo_sample_target_kind = {sizeof(pgo_sample_target), target_key,
                                                     target_order};
const pgo_sample_item_kind pgo_sample_node_kind = {sizeof(pgo_sample_node *), node_key, node_order};

uint32_t pgo_sample_array_place(const void *items, uint32_t low, uint32_t high, const void *item,
                                const pgo_sample_item_kind *kind)
{
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (kind->order((const char *)items + middle * kind->size, item) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Copies the second run aside and places its items from the last to the first. An item with `left`
 * of that run up to and including it pushes the old items after it `left` places on, which is where
 * they end up; so each moves once, and only onto room that is free. */
bool pgo_sample_array_merge_runs(void *items, uint32_t first_run, uint32_t count,
                                 const pgo_sample_item_kind *kind, pgo_failure *err)
{
    size_t size = kind->size;
    char *start = items, *old = start + first_run * size;
    if (kind->order(old - size, old) < 0)
        return true;
    char *second_run = pgo_alloc(count - first_run, size, err);
    if (!second_run)
        return false;
    memcpy(second_run, old, (count - first_run) * size);
    for (uint32_t left = count - first_run, end = first_run; left > 0; left--) {
        const char *item = second_run + (left - 1) * size;
        size_t at = pgo_sample_array_place(items, 0, end, item, kind);
        memmove(start + (at + left) * size, start + at * size, (end - at) * size);
        memcpy(start + (at + left - 1) * size, item, size);
        end = (uint32_t)at;
    }
    free(second_run);
    return true;
}

pgo_sample_extras *pgo_sample_add_extras(pgo_arena *arena, pgo_sample_node *node, pgo_failure *err)
{
    if (!node->extras)
        node->extras = PGO_ARENA_NEW(arena, pgo_sample_extras, 1, err);
    return node->extras;
}

#include "base/map.h"

#include "base/alloc.h"

bool pgo_map_reserve(pgo_map *map, size_t count, pgo_failure *err)
{
    pgo_map grown = *map;
    grown.capacity = map->capacity ? map->capacity : 16;
    while (grown.capacity / 2 < count && grown.capacity <= SIZE_MAX / 4)
        grown.capacity *= 2;
    if (grown.capacity == map->capacity)
        return true;
    grown.slots = pgo_alloc_table(grown.capacity + 1, sizeof *grown.slots, err);
    if (!grown.slots)
        return false;
    size_t position = 0;
    for (const pgo_map_entry *entry; (entry = pgo_map_next(map, &position));)
        *pgo_map_slot(&grown, entry->key) = *entry;
    free(map->slots);
    *map = grown;
    return true;
}

pgo_map_entry *pgo_map_next(const pgo_map *map, size_t *position)
{
    while (*position < map->capacity + map->has_zero) {
        pgo_map_entry *slot = &map->slots[(*position)++];
        if (slot->key != 0 || *position > map->capacity)
            return slot;
    }
    return NULL;
}

void pgo_map_clear(pgo_map *map)
{
    if (map->count)
        memset(map->slots, 0, (map->capacity + 1) * sizeof *map->slots);
    map->count = 0;
    map->has_zero = false;
}

void pgo_map_free(pgo_map *map)
{
    free(map->slots);
    *map = (pgo_map){0};
}

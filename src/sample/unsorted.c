#include "sample/unsorted.h"

typedef struct pgo_sample_unsorted_array {
    void *array;
    const pgo_sample_item_kind *kind;
    pgo_index index;
} loose_array;

static uint64_t hash_of(pgo_sample_key key)
{
    return pgo_hash_pair(key.at, (uintptr_t)key.name);
}

/* Every PGO_SAMPLE_ARRAY is laid out like this one. */
typedef PGO_SAMPLE_ARRAY(char) any_array;

static any_array contents(const loose_array *a)
{
    any_array array;
    memcpy(&array, a->array, sizeof array);
    return array;
}

static pgo_sample_key key_at(const loose_array *a, size_t place)
{
    return a->kind->key_of(contents(a).items + place * a->kind->size);
}

uint32_t pgo_sample_unsorted_place(pgo_sample_unsorted *loose, void *array, uint32_t count,
                                   const pgo_sample_item_kind *kind, pgo_sample_key key,
                                   pgo_failure *err)
{
    uint64_t *known = pgo_map_insert(&loose->place_of_array, (uintptr_t)array, err);
    if (!known || (!*known && !PGO_PUSH(&loose->arrays, err, (loose_array){array, kind})))
        return count;
    if (!*known)
        *known = loose->arrays.count;
    loose_array *a = &loose->arrays.items[*known - 1];
    for (size_t place = a->index.count; place < count; place++)
        if (!pgo_index_add(&a->index, hash_of(key_at(a, place)), place, err))
            return count;
    pgo_probe probe = pgo_index_probe(&a->index, hash_of(key));
    for (uint32_t place; pgo_index_next(&a->index, &probe, &place);) {
        pgo_sample_key other = key_at(a, place);
        if (other.at == key.at && other.name == key.name)
            return place;
    }
    return count;
}

void pgo_sample_unsorted_finish(pgo_sample_unsorted *loose)
{
    for (size_t i = 0; i < loose->arrays.count; i++) {
        loose_array *a = &loose->arrays.items[i];
        pgo_sort(contents(a).items, contents(a).count, a->kind->size, a->kind->order);
        pgo_index_free(&a->index);
    }
    free(loose->arrays.items);
    pgo_map_free(&loose->place_of_array);
    *loose = (pgo_sample_unsorted){0};
}

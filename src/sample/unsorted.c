#include "sample/unsorted.h"

typedef struct pgo_sample_unsorted_array {
    void *array;
    const pgo_sample_item_kind *kind;
    pgo_index index;
} long_array;

static uint64_t hash_of(pgo_sample_key key)
{
    return pgo_hash_pair(key.at, (uintptr_t)key.name);
}

/* Every PGO_SAMPLE_ARRAY is laid out like this one. */
typedef PGO_SAMPLE_ARRAY(char) any_array;

static any_array contents(const long_array *a)
{
    any_array array;
    memcpy(&array, a->array, sizeof array);
    return array;
}

static pgo_sample_key key_at(const long_array *a, size_t place)
{
    return a->kind->key_of(contents(a).items + place * a->kind->size);
}

uint32_t pgo_sample_unsorted_place(pgo_sample_unsorted *unsorted, void *array, uint32_t count,
                                   const pgo_sample_item_kind *kind, pgo_sample_key key,
                                   pgo_failure *err)
{
    uint64_t *known = pgo_map_insert(&unsorted->place_of_array, (uintptr_t)array, err);
    if (!known)
        return count;
    if (!*known) {
        if (!PGO_PUSH(&unsorted->arrays, err, (long_array){array, kind}))
            return count;
        *known = unsorted->arrays.count;
    }
    long_array *a = &unsorted->arrays.items[*known - 1];
    /* The index catches up with what the caller has appended since the last call. */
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

void pgo_sample_unsorted_finish(pgo_sample_unsorted *unsorted)
{
    for (size_t i = 0; i < unsorted->arrays.count; i++) {
        long_array *a = &unsorted->arrays.items[i];
        pgo_sort(contents(a).items, contents(a).count, a->kind->size, a->kind->order);
        pgo_index_free(&a->index);
    }
    free(unsorted->arrays.items);
    pgo_map_free(&unsorted->place_of_array);
    *unsorted = (pgo_sample_unsorted){0};
}

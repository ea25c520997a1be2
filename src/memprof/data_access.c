#include "memprof/data_access.h"

static uint64_t hash_key(const pgo_data_record *record)
{
    return record->symbol.size ? pgo_hash_bytes(record->symbol.data, record->symbol.size)
                               : pgo_hash_u64(record->hash);
}

static int compare_keys(const void *left, const void *right)
{
    const pgo_data_record *a = left, *b = right;
    return a->hash != b->hash ? pgo_compare(a->hash, b->hash)
                              : pgo_str_compare(a->symbol, b->symbol);
}

/* Records that the index lacks, as they are after sorting, are entered first. */
static pgo_data_record *find_or_add(pgo_data_access *data, const pgo_data_record *key,
                                    pgo_failure *err)
{
    for (size_t i = data->record_index.count; i < data->records.count; i++)
        if (!pgo_index_add(&data->record_index, hash_key(&data->records.items[i]), i, err))
            return NULL;
    pgo_probe probe = pgo_index_probe(&data->record_index, hash_key(key));
    for (uint32_t id; pgo_index_next(&data->record_index, &probe, &id);)
        if (compare_keys(&data->records.items[id], key) == 0)
            return &data->records.items[id];
    if (!PGO_PUSH(&data->records, err, (pgo_data_record){key->symbol, key->hash}))
        return NULL;
    return &data->records.items[data->records.count - 1];
}

bool pgo_data_access_add(pgo_data_access *data, const pgo_data_record *from, pgo_failure *err)
{
    pgo_data_record *record = pgo_ok(err) ? find_or_add(data, from, err) : NULL;
    if (!record)
        return false;
    record->count = pgo_add_saturating(record->count, from->count);
    for (size_t i = 0; i < from->locations.count; i++)
        (void)PGO_PUSH(&record->locations, err, from->locations.items[i]);
    return pgo_ok(err);
}

bool pgo_data_access_merge(pgo_data_access *into, pgo_data_access *from, pgo_failure *err)
{
    pgo_arena_adopt(&into->arena, &from->arena);
    for (size_t i = 0; i < from->records.count; i++)
        pgo_data_access_add(into, &from->records.items[i], err);
    for (size_t i = 0; i < from->cold_symbols.count; i++)
        (void)PGO_PUSH(&into->cold_symbols, err, from->cold_symbols.items[i]);
    for (size_t i = 0; i < from->cold_hashes.count; i++)
        (void)PGO_PUSH(&into->cold_hashes, err, from->cold_hashes.items[i]);
    return pgo_ok(err);
}

static int compare_locations(const void *left, const void *right)
{
    const pgo_data_location *a = left, *b = right;
    int order = pgo_str_compare(a->file, b->file);
    return order ? order : pgo_compare(a->line, b->line);
}

void pgo_data_access_sort_cold(pgo_data_access *data)
{
    data->cold_symbols.count = pgo_sort_unique(data->cold_symbols.items, data->cold_symbols.count,
                                               sizeof(pgo_str), pgo_order_str);
    data->cold_hashes.count = pgo_sort_unique(data->cold_hashes.items, data->cold_hashes.count,
                                              sizeof(uint64_t), pgo_order_u64);
}

void pgo_data_access_sort(pgo_data_access *data)
{
    pgo_data_access_sort_cold(data);
    pgo_sort(data->records.items, data->records.count, sizeof(pgo_data_record), compare_keys);
    pgo_index_free(&data->record_index);
    data->record_index = (pgo_index){0};
    for (size_t i = 0; i < data->records.count; i++) {
        pgo_data_record *record = &data->records.items[i];
        record->locations.count = pgo_sort_unique(record->locations.items, record->locations.count,
                                                  sizeof(pgo_data_location), compare_locations);
    }
}

void pgo_data_access_free(pgo_data_access *data)
{
    for (size_t i = 0; i < data->records.count; i++)
        free(data->records.items[i].locations.items);
    free(data->records.items);
    free(data->cold_symbols.items);
    free(data->cold_hashes.items);
    pgo_index_free(&data->record_index);
    pgo_arena_free(&data->arena);
}

#include "instr/merge/tally.h"

#include "base/number.h"

static pgo_tally *find(pgo_record *first, const pgo_record *end, uint64_t hash,
                       const pgo_shape *shape, bool is_pseudo)
{
    for (pgo_record *record = first; record != end; record = record->next)
        if (record->hash == hash && memcmp(&record->shape, shape, sizeof *shape) == 0 &&
            ((pgo_tally *)record)->is_pseudo == is_pseudo)
            return (pgo_tally *)record;
    return NULL;
}

static pgo_tally *make(pgo_arena *arena, uint64_t hash, const pgo_shape *shape, pgo_error *err)
{
    size_t sites = pgo_site_count(shape);
    size_t size = sizeof(pgo_tally) + sizeof(uint64_t) * shape->counters +
                  sizeof(pgo_site) * sites + shape->bitmap_bytes;
    pgo_tally *tally = pgo_arena_alloc(arena, 1, size, err);
    if (!tally)
        return NULL;
    pgo_site *first_site = (pgo_site *)(tally->counters + shape->counters);
    tally->record = (pgo_record){.hash = hash,
                                 .shape = *shape,
                                 .counters = tally->counters,
                                 .sites = first_site,
                                 .bitmap = (uint8_t *)(first_site + sites)};
    atomic_init(&tally->first_input, UINT32_MAX);
    return tally;
}

pgo_tally *pgo_tally_for(pgo_tally_maker *maker, pgo_name *name, uint64_t hash,
                         const pgo_shape *shape, bool is_pseudo, pgo_error *err)
{
    void *first = atomic_load_explicit(&name->data, memory_order_acquire);
    pgo_tally *tally = find(first, NULL, hash, shape, is_pseudo);
    if (tally)
        return tally;
    tally = make(&maker->arena, hash, shape, err);
    if (!tally || !PGO_RESERVE(&maker->made, maker->made.count + 1, err))
        return NULL;
    tally->name = name;
    tally->is_pseudo = is_pseudo;
    for (tally->record.next = first; !atomic_compare_exchange_strong(&name->data, &first, tally);
         tally->record.next = first) {
        pgo_tally *rival = find(first, tally->record.next, hash, shape, is_pseudo);
        if (rival)
            return rival;
    }
    return maker->made.items[maker->made.count++] = tally;
}

void pgo_tally_meet(pgo_tally *tally, uint32_t input)
{
    uint8_t times = atomic_load_explicit(&tally->times_met, memory_order_relaxed);
    atomic_store_explicit(&tally->times_met, times ? 2 : 1, memory_order_relaxed);
    if (input < atomic_load_explicit(&tally->first_input, memory_order_relaxed))
        atomic_store_explicit(&tally->first_input, input, memory_order_relaxed);
}

static int by_value(const void *a, const void *b)
{
    const pgo_value *x = a, *y = b;
    return x->value != y->value ? pgo_compare(x->value, y->value) : pgo_compare(y->count, x->count);
}

static int by_count_alone(const void *a, const void *b)
{
    return pgo_compare(((const pgo_value *)b)->count, ((const pgo_value *)a)->count);
}

static int by_count(const void *a, const void *b)
{
    int order = by_count_alone(a, b);
    return order ? order : by_value(a, b);
}

/* Stable, and quick on what is nearly sorted. Of more values than a site can keep, only those that
 * come first are left. */
static inline void insertion_sort(pgo_value *values, size_t count,
                                  int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        pgo_value value = values[i];
        size_t at = pgo_min(i, PGO_MOST_SITE_VALUES);
        for (; at > 0 && compare(&values[at - 1], &value) > 0; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

void pgo_site_sort_by_value(pgo_value *values, size_t count)
{
    if (count <= PGO_MOST_SITE_VALUES)
        insertion_sort(values, count, by_value);
    else
        pgo_sort(values, count, sizeof *values, by_value);
}

void pgo_site_keep_largest(pgo_site *site, bool keep_ties)
{
    insertion_sort(site->values, site->count, keep_ties ? by_count_alone : by_count);
    site->count = (uint32_t)pgo_min(site->count, PGO_MOST_SITE_VALUES);
}

static bool append(pgo_site *site, const pgo_value *values, uint32_t count, pgo_arena *arena,
                   pgo_error *err)
{
    uint64_t wanted = (uint64_t)site->count + count;
    if (wanted > INT32_MAX)
        return pgo_fail(err, PGO_UNSUPPORTED, "too much profile data: over 2^31 values at a site");
    if (wanted > site->capacity) {
        site->capacity = (uint32_t)pgo_max(wanted, 2 * (uint64_t)site->count);
        pgo_value *grown = PGO_ARENA_NEW(arena, pgo_value, site->capacity, err);
        if (!grown)
            return false;
        if (site->count)
            memcpy(grown, site->values, site->count * sizeof *grown);
        site->values = grown;
    }
    memcpy(site->values + site->count, values, count * sizeof *values);
    site->count += count;
    return true;
}

bool pgo_site_add(pgo_site *site, pgo_value *values, uint32_t count, pgo_arena *arena,
                  pgo_error *err)
{
    if (site->count == 0)
        return count == 0 || append(site, values, count, arena, err);
    pgo_site_sort_by_value(site->values, site->count);
    pgo_site_sort_by_value(values, count);
    uint32_t unmatched = 0;
    for (uint32_t i = 0, at = 0; i < count; i++) {
        while (at < site->count && site->values[at].value < values[i].value)
            at++;
        if (at < site->count && site->values[at].value == values[i].value) {
            site->values[at].count = pgo_add_saturating(site->values[at].count, values[i].count);
            at++;
        } else {
            values[unmatched++] = values[i];
        }
    }
    return unmatched == 0 || append(site, values, unmatched, arena, err);
}

#include "coverage/result/attribution.h"

#include "coverage/result/result.h"

enum { LOOK_AHEAD = 8 };

typedef struct function_counts {
    uint64_t *values;     /* NULL unless it ran */
    uint32_t last_origin; /* whose programs have it */
    bool is_mismatched;   /* a profile that may be its own has its name with another hash */
    bool is_ambiguous;
    bool has_body, has_counters;
} function_counts;

typedef struct attributor {
    pgo_cov_attribution *out;
    const pgo_cov_programs *programs;
    function_counts *functions;
    pgo_index object_of_id;

    /* The origin at hand. */
    uint32_t origin_number;
    bool takes_any_function, is_llvm_18;
    pgo_cov_indexes matches; /* of the sum at hand */
    pgo_failure *err;
} attributor;

static uint64_t hash_of_id(pgo_str id)
{
    return pgo_hash_bytes(id.size ? id.data : "", id.size);
}

/* Marks the functions of the objects with that id, and returns whether there are any. */
static bool admit_objects(attributor *a, pgo_str id)
{
    bool is_known = false;
    pgo_probe probe = pgo_index_probe(&a->object_of_id, hash_of_id(id));
    for (uint32_t index; pgo_index_next(&a->object_of_id, &probe, &index);) {
        const pgo_cov_object *object = &a->programs->objects.items[index];
        if (!pgo_str_equal(object->build_id, id))
            continue;
        is_known = true;
        for (size_t i = 0; i < object->function_count; i++)
            a->functions[object->functions[i]].last_origin = a->origin_number;
    }
    return is_known;
}

static void start_origin(attributor *a, const pgo_cov_origin *origin)
{
    a->origin_number++;
    a->is_llvm_18 = origin->is_llvm_18;
    a->takes_any_function = origin->build_id_count == 0;
    for (size_t i = 0; i < origin->build_id_count; i++)
        a->takes_any_function |= !admit_objects(a, origin->build_ids[i]);
    if (origin->is_merged)
        admit_objects(a, (pgo_str){0});
}

static const pgo_cov_mapping *mapping_of(const attributor *a, uint32_t function)
{
    return &a->programs->mappings[a->programs->functions.items[function].mapping];
}

static bool may_have_counted(const attributor *a, uint32_t id)
{
    if (!a->takes_any_function && a->functions[id].last_origin != a->origin_number)
        return false;
    return a->functions[id].has_counters && a->functions[id].has_body;
}

/* Counts that fit no function of their name are those of an older form of one. */
static void find_matches(attributor *a, const pgo_cov_symbol *symbol, const pgo_cov_sum *sum)
{
    const pgo_cov_function *functions = a->programs->functions.items;
    a->matches.count = 0;
    for (uint32_t id = symbol->first_function; id != PGO_COV_NONE; id = functions[id].next) {
        if (functions[id].hash != sum->hash || !may_have_counted(a, id))
            continue;
        if (mapping_of(a, id)->counter_count <= sum->counter_count)
            (void)PGO_PUSH(&a->matches, a->err, id);
    }
    if (a->matches.count)
        return;
    for (uint32_t id = symbol->first_function; id != PGO_COV_NONE; id = functions[id].next)
        a->functions[id].is_mismatched |= may_have_counted(a, id);
}

static bool add_bitmap(attributor *a, pgo_cov_mapping_counts *counts, const pgo_cov_sum *sum)
{
    if (counts->bitmap_size < sum->bitmap_size) {
        uint8_t *larger = pgo_arena_alloc(&a->out->coverage.arena, sum->bitmap_size, 1, a->err);
        if (!larger)
            return false;
        counts->bitmap =
            counts->bitmap ? memcpy(larger, counts->bitmap, counts->bitmap_size) : larger;
        counts->bitmap_size = sum->bitmap_size;
    }
    const uint8_t *bitmap = (const uint8_t *)(sum->counters + sum->counter_count);
    for (size_t i = 0; i < sum->bitmap_size; i++)
        counts->bitmap[i] |= bitmap[i];
    counts->is_llvm_18 |= a->is_llvm_18;
    return true;
}

static bool add_sum(attributor *a, uint32_t id, const pgo_cov_sum *sum)
{
    const pgo_cov_mapping *mapping = mapping_of(a, id);
    function_counts *function = &a->functions[id];
    if (!function->values)
        function->values =
            PGO_ARENA_NEW(&a->out->coverage.arena, uint64_t, pgo_cov_value_count(mapping), a->err);
    if (!function->values)
        return false;
    for (size_t i = 0; i < mapping->counter_count; i++)
        function->values[1 + i] = pgo_add_saturating(function->values[1 + i], sum->counters[i]);
    return add_bitmap(a, &a->out->mappings[mapping - a->programs->mappings], sum);
}

static bool have_one_source(const pgo_cov_mapping *a, const pgo_cov_mapping *b)
{
    return a->fragments[a->body].path == b->fragments[b->body].path &&
           pgo_cov_body_start(a) == pgo_cov_body_start(b);
}

static void note_rivals(attributor *a)
{
    const pgo_cov_mapping *first = mapping_of(a, a->matches.items[0]);
    for (size_t i = 1; i < a->matches.count; i++) {
        const pgo_cov_mapping *other = mapping_of(a, a->matches.items[i]);
        if (have_one_source(first, other)) {
            a->out->mappings[other - a->programs->mappings].is_repeat = true;
            continue;
        }
        a->functions[a->matches.items[0]].is_ambiguous = true;
        a->functions[a->matches.items[i]].is_ambiguous = true;
    }
}

static void attribute_sum(attributor *a, pgo_cov_sum *sum)
{
    const pgo_cov_symbol *symbol = pgo_cov_find_symbol(a->programs, sum->md5);
    a->out->has_counts = true;
    if (!symbol)
        return;
    find_matches(a, symbol, sum);
    uint32_t *ids = PGO_ARENA_NEW(&a->out->coverage.arena, uint32_t, a->matches.count, a->err);
    if (!ids || a->matches.count == 0)
        return;
    for (size_t i = 0; i < a->matches.count && add_sum(a, a->matches.items[i], sum); i++)
        ids[i] = a->matches.items[i];
    sum->functions = ids;
    sum->function_count = (uint32_t)a->matches.count;
    a->out->has_match = true;
    note_rivals(a);
}

static void attribute_thread(attributor *a, pgo_cov_thread_sums *thread)
{
    for (size_t i = 0; i < thread->origins.count && pgo_ok(a->err); i++) {
        const pgo_cov_origin *origin = &thread->origins.items[i];
        start_origin(a, origin);
        const uint32_t *sums = origin->sums.items;
        for (size_t s = 0, end = origin->sums.count; s < end; s++) {
            pgo_cov_prefetch_symbol(a->programs,
                                    thread->sums.items[sums[pgo_min(s + LOOK_AHEAD, end - 1)]].md5);
            attribute_sum(a, &thread->sums.items[sums[s]]);
        }
    }
}

/* Returns whether a count that shows was negative. Expressions are evaluated first, since an
 * operand may rightly be so. */
static bool settle_values(const pgo_cov_mapping *mapping, uint64_t *values)
{
    for (size_t i = 1; i <= mapping->counter_count; i++)
        values[i] = pgo_min(values[i], INT64_MAX);
    pgo_cov_apply_expressions(mapping, values);
    uint64_t shown = 0;
    for (size_t i = 0; i < mapping->region_count; i++)
        shown |= values[mapping->regions[i].value];
    for (size_t i = 0; i < mapping->branch_count; i++)
        shown |= values[mapping->branches[i].values[0]] | values[mapping->branches[i].values[1]];
    if (!pgo_cov_is_negative(shown))
        return false;
    for (size_t i = 0; i < pgo_cov_value_count(mapping); i++)
        if (pgo_cov_is_negative(values[i]))
            values[i] = 0;
    return true;
}

static void add_instance(attributor *a, uint32_t id)
{
    pgo_cov_attribution *out = a->out;
    const function_counts *function = &a->functions[id];
    pgo_cov_instance instance = {mapping_of(a, id), out->coverage.zeros};
    unsigned doubts = function->is_ambiguous ? PGO_RESULT_AMBIGUOUS : 0;
    if (function->values) {
        instance.values = function->values;
        doubts |= settle_values(instance.mapping, function->values) ? PGO_RESULT_NEGATIVE : 0;
    } else if (function->is_mismatched) {
        doubts |= PGO_RESULT_STALE;
        out->has_stale = true;
    }
    size_t index = out->coverage.instances.count++;
    out->coverage.instances.items[index] = instance;
    out->symbols[index] = &a->programs->symbols.items[a->programs->functions.items[id].symbol];
    out->doubts[index] = (uint8_t)doubts;
    out->has_doubts |= doubts != 0;
}

bool pgo_cov_attribute(pgo_cov_attribution *out, const pgo_cov_programs *programs,
                       pgo_cov_profiles *profiles, pgo_failure *err)
{
    if (!pgo_coverage_start(&out->coverage, programs, err))
        return false;
    size_t count = programs->functions.count;
    pgo_arena *arena = &out->coverage.arena;
    out->coverage.has_only_bits = profiles->has_only_bits;
    out->mappings =
        PGO_ARENA_NEW(arena, pgo_cov_mapping_counts, programs->stored_mappings.count, err);
    out->symbols = PGO_ARENA_NEW(arena, const pgo_cov_symbol *, count, err);
    out->doubts = PGO_ARENA_NEW(arena, uint8_t, count, err);
    attributor a = {out, programs, PGO_NEW(function_counts, count, err), .err = err};
    for (uint32_t id = 0; id < count && pgo_ok(err); id++) {
        a.functions[id].has_body = pgo_cov_has_body(mapping_of(&a, id));
        a.functions[id].has_counters = mapping_of(&a, id)->counter_count != 0;
    }
    for (size_t i = 0; i < programs->objects.count && pgo_ok(err); i++)
        pgo_index_add(&a.object_of_id, hash_of_id(programs->objects.items[i].build_id), i, err);
    for (size_t i = 0; i < PGO_MAX_WORKERS && pgo_ok(err); i++)
        if (profiles->threads[i])
            attribute_thread(&a, profiles->threads[i]);
    for (uint32_t id = 0; id < count && pgo_ok(err); id++)
        if (a.functions[id].has_body)
            add_instance(&a, id);
    free(a.functions);
    free(a.matches.items);
    pgo_index_free(&a.object_of_id);
    return pgo_ok(err) && pgo_cov_arrange(&out->coverage, err);
}

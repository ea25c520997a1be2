#include "coverage/llvm/policy.h"

#include "base/workers.h"
#include "coverage/listing.h"
#include "instr/indexed/format.h"

/* A static function's name has its file's name before it, which is dropped if it is the very path
 * of the function. Compilers put only the last component there, so that takes a relative path. */
static pgo_str shown_name(pgo_str name, pgo_str path)
{
    if (path.size && name.size > path.size && memcmp(name.data, path.data, path.size) == 0)
        return pgo_str_after(name, path.size + 1);
    return name;
}

bool pgo_llvm_policy_needs_names(const pgo_cov_programs *programs)
{
    for (size_t i = 0; i < programs->paths.count; i++)
        if (!strchr(programs->paths.items[i].data, '/'))
            return true;
    return false;
}

/* Where every path has a slash, only a name that has one can start with a path. */
bool pgo_llvm_names_matter(const pgo_cov_programs *programs)
{
    if (programs->name_chunks.has_slash)
        return true;
    for (size_t i = 0; i < programs->objects.count; i++)
        if (programs->objects.items[i].has_names_in_records)
            return true;
    return pgo_llvm_policy_needs_names(programs);
}

void pgo_llvm_name_instances(pgo_coverage *coverage, const pgo_cov_indexes *symbols)
{
    for (size_t i = 0; i < symbols->count; i++)
        coverage->instances.items[i].name =
            coverage->programs->symbols.items[symbols->items[i]].name;
}

typedef struct choosing {
    pgo_coverage *coverage;
    const pgo_cov_counts *counts;
    enum state { UNSEEN, SEEN, CHOSEN } * states; /* of the functions */
    pgo_cov_indexes *symbols;                     /* of the instances; NULL if names are at hand */
    pgo_index shortened; /* the instances whose names lost a prefix, by the MD5 of the rest */
    pgo_failure *err;
} choosing;

static bool have_same_paths(const pgo_cov_mapping *a, const pgo_cov_mapping *b)
{
    if (a->fragment_count != b->fragment_count)
        return false;
    for (size_t i = 0; i < a->fragment_count; i++)
        if (a->fragments[i].path != b->fragments[i].path)
            return false;
    return true;
}

/* Whether an instance with those paths is shown under the name that has `md5`. */
static bool is_taken(const choosing *c, const pgo_cov_symbol *symbol, uint64_t md5,
                     const pgo_cov_instance *instance)
{
    const pgo_cov_programs *programs = c->coverage->programs;
    for (uint32_t id = symbol ? symbol->first_function : PGO_COV_NONE; id != PGO_COV_NONE;) {
        const pgo_cov_function *other = &programs->functions.items[id];
        if (c->states[id] == CHOSEN &&
            have_same_paths(&programs->mappings[other->mapping], instance->mapping))
            return true;
        id = other->next;
    }
    pgo_probe probe = pgo_index_probe(&c->shortened, md5);
    for (uint32_t id; pgo_index_next(&c->shortened, &probe, &id);) {
        const pgo_cov_instance *other = &c->coverage->instances.items[id];
        if (pgo_str_equal(other->name, instance->name) &&
            have_same_paths(other->mapping, instance->mapping))
            return true;
    }
    return false;
}

static bool fits_record(const pgo_cov_mapping *mapping, const pgo_cov_record *record)
{
    if (record->match == PGO_COV_MISMATCHED || !pgo_cov_has_body(mapping))
        return false;
    if (record->match == PGO_COV_ABSENT)
        return true;
    if (record->counter_count < mapping->counter_count)
        return false;
    /* A unit that did not use the function has an empty mapping, and another unit's ran. */
    bool is_empty =
        mapping->region_count + mapping->branch_count == 1 && mapping->regions[0].value == 0;
    return !is_empty || !record->counters || record->counters[0] == 0;
}

static bool count_instance(choosing *c, pgo_cov_instance *instance, const pgo_cov_record *record)
{
    const pgo_cov_mapping *mapping = instance->mapping;
    instance->values = pgo_cov_evaluate(c->coverage, mapping, record->counters, c->err);
    if (mapping->decision_count) {
        bool is_llvm_18 = c->counts->indexed_version == PGO_INDEXED_BITMAPS;
        instance->outcomes = pgo_cov_read_outcomes(mapping, pgo_cov_bitmap_of(record), is_llvm_18,
                                                   &c->coverage->arena, c->err);
        pgo_failure_in(c->err, c->coverage->programs->paths.items[mapping->fragments[0].path].data);
    }
    return pgo_ok(c->err);
}

static bool consider(choosing *c, uint32_t id)
{
    const pgo_cov_programs *programs = c->coverage->programs;
    const pgo_cov_function *function = &programs->functions.items[id];
    const pgo_cov_symbol *symbol = &programs->symbols.items[function->symbol];
    pgo_cov_instance instance = {.mapping = &programs->mappings[function->mapping]};
    c->states[id] = SEEN;
    if (!fits_record(instance.mapping, &c->counts->records[id]))
        return true;
    bool is_shortened = false;
    if (!c->symbols) {
        instance.name =
            shown_name(symbol->name, programs->paths.items[instance.mapping->fragments[0].path]);
        is_shortened = instance.name.size != symbol->name.size;
    }
    uint64_t md5 = is_shortened ? pgo_md5(instance.name) : symbol->md5;
    if (is_taken(c, is_shortened ? pgo_cov_find_symbol(programs, md5) : symbol, md5, &instance))
        return true;
    if (is_shortened)
        pgo_index_add(&c->shortened, md5, c->coverage->instances.count, c->err);
    else
        c->states[id] = CHOSEN;
    if (c->symbols && !PGO_PUSH(c->symbols, c->err, function->symbol))
        return false;
    return count_instance(c, &instance, &c->counts->records[id]) &&
           PGO_PUSH(&c->coverage->instances, c->err, instance);
}

static void consider_object(choosing *c, const pgo_cov_object *object)
{
    enum { AHEAD = 16 };
    const pgo_cov_programs *programs = c->coverage->programs;
    for (size_t i = 0; i < object->function_count && pgo_ok(c->err); i++) {
        if (c->states[object->functions[i]] != UNSEEN)
            continue;
        if (i + AHEAD < object->function_count) {
            uint32_t far = object->functions[i + AHEAD], near = object->functions[i + AHEAD / 2];
            pgo_prefetch(c->counts->records[far].counters);
            pgo_prefetch(&programs->mappings[programs->functions.items[far].mapping]);
            const pgo_cov_mapping *mapping =
                &programs->mappings[programs->functions.items[near].mapping];
            pgo_prefetch(mapping->fragments);
            pgo_prefetch(mapping->expressions);
        }
        consider(c, object->functions[i]);
    }
}

bool pgo_llvm_make_coverage(pgo_coverage *coverage, const pgo_cov_counts *counts,
                            pgo_cov_indexes *symbols, pgo_failure *err)
{
    const pgo_cov_programs *programs = counts->programs;
    if (!pgo_coverage_start(coverage, programs, err))
        return false;
    coverage->has_only_bits = counts->flags & PGO_FLAG_BYTE_COVERAGE;
    choosing c = {coverage, counts, PGO_NEW(enum state, programs->functions.count, err), symbols,
                  .err = err};
    for (size_t i = 0; i < programs->objects.count; i++)
        consider_object(&c, &programs->objects.items[i]);
    free(c.states);
    pgo_index_free(&c.shortened);
    return pgo_ok(err) && pgo_cov_arrange(coverage, err);
}

pgo_cov_totals pgo_llvm_instance_totals(const pgo_cov_instance *instance, pgo_cov_segments *scratch,
                                        pgo_failure *err)
{
    const pgo_cov_mapping *mapping = instance->mapping;
    const uint64_t *values = instance->values;
    pgo_cov_totals totals = {0};
    pgo_cov_tally(&totals.of[PGO_COV_FUNCTIONS], pgo_cov_count_of(instance) != 0, 1);
    totals.of[PGO_COV_INSTANCES] = totals.of[PGO_COV_FUNCTIONS];
    for (size_t i = 0; i < mapping->region_count; i++)
        pgo_cov_tally(&totals.of[PGO_COV_REGIONS], values[mapping->regions[i].value] != 0,
                      mapping->regions[i].kind == PGO_COV_CODE);
    for (size_t i = 0; i < 2 * (size_t)mapping->branch_count; i++) {
        const pgo_cov_branch *branch = &mapping->branches[i / 2];
        uint32_t value = branch->values[i % 2];
        if (value && mapping->fragments[branch->fragment].is_in_body)
            pgo_cov_tally(&totals.of[PGO_COV_BRANCHES], values[value] != 0, 1);
    }
    for (uint32_t i = 0; i < mapping->decision_count; i++) {
        if (mapping->decisions[i].fragment != mapping->body)
            continue;
        pgo_cov_ratio conditions = pgo_cov_count_conditions((pgo_cov_item){instance, i});
        totals.of[PGO_COV_CONDITIONS].covered += conditions.covered;
        totals.of[PGO_COV_CONDITIONS].total += conditions.total;
    }
    if (pgo_cov_segment_fragment(scratch, instance, mapping->body, err))
        totals.of[PGO_COV_LINES] = pgo_cov_count_lines(scratch);
    return totals;
}

typedef struct totalling {
    const pgo_coverage *coverage;
    const pgo_cov_files *files;
    const bool *is_chosen;
    pgo_cov_totals *totals; /* one for each of `files`, which may have a file twice */
} totalling;

static bool counts_for_totals(const totalling *t, const pgo_cov_instance *instance)
{
    return !t->is_chosen || t->is_chosen[instance - t->coverage->instances.items];
}

static void keep_highest(pgo_cov_totals *highest, pgo_cov_totals other)
{
    for (size_t unit = 0; unit < PGO_COV_UNITS; unit++) {
        highest->of[unit].covered = pgo_max(highest->of[unit].covered, other.of[unit].covered);
        highest->of[unit].total = pgo_max(highest->of[unit].total, other.of[unit].total);
    }
}

static bool is_all_covered(const pgo_cov_totals *totals)
{
    for (size_t unit = 0; unit < PGO_COV_UNITS; unit++)
        if (totals->of[unit].covered != totals->of[unit].total)
            return false;
    return true;
}

/* The instances of a variant that never ran all have the same totals. And those of a single region
 * differ only in whether they ran, which spares most of the instantiations in C++. */
static void total_variant(const totalling *t, const pgo_cov_variant *variant,
                          pgo_cov_totals *highest, pgo_cov_ratio *instances,
                          pgo_cov_segments *scratch, pgo_failure *err)
{
    bool has_seen_zeros = false, is_settled = false;
    for (size_t i = 0; i < variant->instance_count; i++) /* apart, so that the misses overlap */
        pgo_prefetch(variant->instances[i]->values);
    for (size_t i = 0; i < variant->instance_count; i++) {
        const pgo_cov_instance *instance = variant->instances[i];
        if (!counts_for_totals(t, instance))
            continue;
        pgo_cov_tally(instances, pgo_cov_count_of(instance) != 0, 1);
        bool is_zeros = instance->values == t->coverage->zeros;
        if (is_settled || (is_zeros && has_seen_zeros))
            continue;
        has_seen_zeros |= is_zeros;
        pgo_cov_totals totals = pgo_llvm_instance_totals(instance, scratch, err);
        keep_highest(highest, totals);
        is_settled = instance->mapping->region_count == 1 && is_all_covered(&totals);
    }
}

static bool total_file(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    const totalling *t = context;
    const pgo_cov_file *file = t->files->items[task];
    pgo_cov_segments scratch = {0};
    pgo_cov_totals sum = {0};
    for (size_t first = 0, end; first < file->body_count; first = end) {
        end = first + pgo_cov_group_size(file, first);
        pgo_cov_totals group = {0};
        pgo_cov_ratio instances = {0};
        uint64_t calls = 0; /* of all, chosen or not */
        for (size_t i = first; i < end; i++) {
            pgo_cov_prefetch_variants(file, i);
            total_variant(t, file->variants[i], &group, &instances, &scratch, err);
            calls += pgo_cov_count_of(&file->variants[i]->sum);
        }
        group.of[PGO_COV_INSTANCES] = instances;
        group.of[PGO_COV_FUNCTIONS].covered = instances.total && calls;
        pgo_cov_add_totals(&sum, &group);
    }
    t->totals[task] = sum;
    pgo_cov_segments_free(&scratch);
    return pgo_ok(err);
}

bool pgo_llvm_set_totals(const pgo_coverage *coverage, const pgo_cov_files *files,
                         const bool *is_chosen, unsigned threads, pgo_failure *err)
{
    totalling t = {coverage, files, is_chosen, PGO_NEW(pgo_cov_totals, files->count, err)};
    if (pgo_parallel(threads, files->count, total_file, &t, err))
        for (size_t i = 0; i < files->count; i++)
            files->items[i]->totals = t.totals[i];
    free(t.totals);
    return pgo_ok(err);
}

static void put_group(pgo_buffer *out, const totalling *t, const pgo_cov_variant *const *variants,
                      size_t count)
{
    pgo_str name = variants[0]->instances[0]->name;
    bool is_counted = false, has_one_name = true;
    size_t size = 0;
    for (size_t v = 0; v < count; v++) {
        for (size_t i = 0; i < variants[v]->instance_count; i++, size++) {
            is_counted |= counts_for_totals(t, variants[v]->instances[i]);
            has_one_name &= pgo_str_equal(variants[v]->instances[i]->name, name);
        }
    }
    if (!is_counted)
        return;
    pgo_cov_place start = pgo_cov_body_start(variants[0]->sum.mapping);
    pgo_put(out, "InstantiationGroup: ");
    if (has_one_name)
        pgo_put_str(out, name);
    else
        pgo_putf(out, "Definition at line %" PRIu32 ", column %" PRIu32, pgo_cov_line_of(start),
                 pgo_cov_column_of(start));
    pgo_putf(out, " with size = %zu\n", size);
}

void pgo_llvm_put_groups(pgo_buffer *out, const pgo_coverage *coverage, const pgo_cov_files *files,
                         const bool *is_chosen)
{
    totalling t = {coverage, files, is_chosen};
    for (size_t i = 0; i < files->count; i++) {
        const pgo_cov_file *file = files->items[i];
        for (size_t first = 0, size; first < file->body_count; first += size) {
            size = pgo_cov_group_size(file, first);
            put_group(out, &t, file->variants + first, size);
        }
    }
}

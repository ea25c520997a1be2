#include "coverage/model.h"

#include "base/os.h"

enum { USUAL_BYTES_PER_INSTANCE = 64 }; /* in the arena */

bool pgo_coverage_start(pgo_coverage *coverage, const pgo_cov_programs *programs, pgo_failure *err)
{
    *coverage = (pgo_coverage){.programs = programs};
    size_t most = 0;
    for (size_t i = 0; i < programs->stored_mappings.count; i++)
        most = pgo_max(most, pgo_cov_value_count(&programs->mappings[i]));
    size_t count = programs->functions.count;
    pgo_arena_expect(&coverage->arena, count * USUAL_BYTES_PER_INSTANCE);
    coverage->zeros = PGO_ARENA_NEW(&coverage->arena, uint64_t, most, err);
    if (!coverage->zeros || !PGO_RESERVE(&coverage->instances, count, err))
        return false;
    pgo_os_prefault(coverage->instances.items, count * sizeof(pgo_cov_instance));
    return true;
}

void pgo_cov_apply_expressions(const pgo_cov_mapping *mapping, uint64_t *values)
{
    uint64_t *results = values + 1 + mapping->counter_count;
    for (size_t i = 0; i < mapping->expression_count; i++) {
        pgo_cov_expression e = mapping->expressions[i];
        results[i] = e.is_sum ? values[e.left] + values[e.right] : values[e.left] - values[e.right];
    }
}

const uint64_t *pgo_cov_evaluate(pgo_coverage *coverage, const pgo_cov_mapping *mapping,
                                 const uint64_t *counters, pgo_failure *err)
{
    if (!counters)
        return coverage->zeros;
    uint64_t *values = PGO_ARENA_NEW(&coverage->arena, uint64_t, pgo_cov_value_count(mapping), err);
    if (!values)
        return NULL;
    memcpy(values + 1, counters, mapping->counter_count * sizeof *values);
    pgo_cov_apply_expressions(mapping, values);
    return values;
}

/* Arranging counts the members of each list, makes room for them, and lists them. */
typedef struct arranging {
    pgo_coverage *coverage;
    struct mapping_use {
        pgo_cov_variant variant;
        pgo_cov_path_list paths; /* each once */
    } * uses;                    /* one for each mapping */
    pgo_cov_file *files;         /* one for each path */
    pgo_failure *err;
} arranging;

static void *new_list(arranging *a, size_t *count)
{
    void *list = pgo_arena_alloc(&a->coverage->arena, *count, sizeof(void *), a->err);
    *count = 0;
    return list;
}

static struct mapping_use *use_of(const arranging *a, const pgo_cov_instance *instance)
{
    return &a->uses[instance->mapping - a->coverage->programs->mappings];
}

/* Until the files are listed, `path_index` is the last mapping that counted for one, plus 1. */
static bool count_for_files(arranging *a, size_t index)
{
    const pgo_cov_mapping *mapping = &a->coverage->programs->mappings[index];
    struct mapping_use *use = &a->uses[index];
    uint32_t *paths = PGO_ARENA_NEW(&a->coverage->arena, uint32_t, mapping->fragment_count, a->err);
    if (!paths)
        return false;
    use->variant.sum.mapping = mapping;
    use->paths.items = paths;
    for (size_t i = 0; i < mapping->fragment_count; i++) {
        pgo_cov_file *file = &a->files[mapping->fragments[i].path];
        if (file->path_index == index + 1)
            continue;
        file->path_index = (uint32_t)index + 1;
        file->variant_count++;
        file->instance_count += use->variant.instance_count;
        paths[use->paths.count++] = mapping->fragments[i].path;
    }
    use->variant.instances = new_list(a, &use->variant.instance_count);
    return pgo_ok(a->err);
}

static bool make_room(arranging *a)
{
    const pgo_cov_programs *programs = a->coverage->programs;
    for (size_t i = 0; i < a->coverage->instances.count; i++)
        use_of(a, &a->coverage->instances.items[i])->variant.instance_count++;
    for (size_t i = 0; i < programs->stored_mappings.count; i++)
        if (a->uses[i].variant.instance_count && !count_for_files(a, i))
            return false;
    for (uint32_t i = 0; i < programs->paths.count; i++) {
        pgo_cov_file *file = &a->files[i];
        file->path = programs->paths.items[i];
        file->path_index = i;
        file->instances = new_list(a, &file->instance_count);
        file->variants = new_list(a, &file->variant_count);
    }
    return pgo_ok(a->err);
}

static void list_instance(arranging *a, const pgo_cov_instance *instance)
{
    struct mapping_use *use = use_of(a, instance);
    bool is_first = use->variant.instance_count == 0;
    use->variant.instances[use->variant.instance_count++] = instance;
    for (size_t i = 0; i < use->paths.count; i++) {
        pgo_cov_file *file = &a->files[use->paths.items[i]];
        file->instances[file->instance_count++] = instance;
        if (is_first)
            file->variants[file->variant_count++] = &use->variant;
    }
}

static bool sum_values(arranging *a, pgo_cov_variant *variant)
{
    const uint64_t *zeros = a->coverage->zeros;
    size_t count = pgo_cov_value_count(variant->sum.mapping);
    uint64_t *sum = NULL;
    variant->sum.values = zeros;
    for (size_t i = 0; i < variant->instance_count; i++) /* apart, so that the misses overlap */
        pgo_prefetch(variant->instances[i]->values);
    for (size_t i = 0; i < variant->instance_count; i++) {
        const uint64_t *values = variant->instances[i]->values;
        if (values == zeros)
            continue;
        if (variant->sum.values == zeros) {
            variant->sum.values = values;
            continue;
        }
        if (!sum && !(sum = PGO_ARENA_NEW(&a->coverage->arena, uint64_t, count, a->err)))
            return false;
        for (size_t v = 0; v < count; v++)
            sum[v] = variant->sum.values[v] + values[v];
        variant->sum.values = sum;
    }
    return true;
}

static int by_body_start(const void *a, const void *b)
{
    const pgo_cov_variant *x = *(const pgo_cov_variant *const *)a;
    const pgo_cov_variant *y = *(const pgo_cov_variant *const *)b;
    int order = pgo_compare(pgo_cov_body_start(x->sum.mapping), pgo_cov_body_start(y->sum.mapping));
    return order ? order : (x > y) - (x < y);
}

static void put_bodies_first(pgo_cov_file *file)
{
    for (size_t i = 0; i < file->variant_count; i++) {
        const pgo_cov_variant *variant = file->variants[i];
        const pgo_cov_mapping *mapping = variant->sum.mapping;
        if (mapping->fragments[mapping->body].path != file->path_index)
            continue;
        file->variants[i] = file->variants[file->body_count];
        file->variants[file->body_count++] = variant;
    }
    pgo_sort(file->variants, file->body_count, sizeof(void *), by_body_start);
}

static int by_path(const void *a, const void *b)
{
    return pgo_str_compare(((const pgo_cov_file *)a)->path, ((const pgo_cov_file *)b)->path);
}

bool pgo_cov_arrange(pgo_coverage *coverage, pgo_failure *err)
{
    size_t mapping_count = coverage->programs->stored_mappings.count;
    size_t path_count = coverage->programs->paths.count;
    arranging a = {coverage,
                   PGO_ARENA_NEW(&coverage->arena, struct mapping_use, mapping_count, err),
                   PGO_ARENA_NEW(&coverage->arena, pgo_cov_file, path_count, err), err};
    if (!a.uses || !a.files || !make_room(&a))
        return false;
    for (size_t i = 0; i < coverage->instances.count; i++)
        list_instance(&a, &coverage->instances.items[i]);
    for (size_t i = 0; i < mapping_count; i++)
        if (a.uses[i].variant.instance_count && !sum_values(&a, &a.uses[i].variant))
            return false;
    coverage->files = a.files;
    for (size_t i = 0; i < path_count; i++) {
        put_bodies_first(&a.files[i]);
        if (a.files[i].instance_count)
            coverage->files[coverage->file_count++] = a.files[i];
    }
    pgo_sort(coverage->files, coverage->file_count, sizeof *coverage->files, by_path);
    return true;
}

pgo_cov_file *pgo_cov_find_file(const pgo_coverage *coverage, pgo_str path)
{
    return bsearch(&(pgo_cov_file){.path = path}, coverage->files, coverage->file_count,
                   sizeof *coverage->files, by_path);
}

void pgo_coverage_free(pgo_coverage *coverage)
{
    free(coverage->instances.items);
    pgo_arena_free(&coverage->arena);
    *coverage = (pgo_coverage){0};
}

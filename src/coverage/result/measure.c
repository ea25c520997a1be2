#include "coverage/result/measure.h"

#include "binary/demangle.h"
#include "profile/static_names.h"

static void widen_group(pgo_cov_group *group, const pgo_cov_mapping *mapping)
{
    group->has_counters |= mapping->counter_count != 0;
    const pgo_cov_region *end = pgo_cov_regions_of(mapping, mapping->body + 1);
    for (const pgo_cov_region *r = pgo_cov_regions_of(mapping, mapping->body); r < end; r++) {
        if (r->kind == PGO_COV_SKIPPED)
            continue;
        group->end = pgo_max(group->end, r->end);
        if (r->kind != PGO_COV_GAP && r->start != r->end)
            group->code_end = pgo_max(group->code_end, r->end);
    }
}

static bool find_groups(pgo_cov_measuring *m)
{
    const pgo_cov_file *file = m->file;
    for (size_t first = 0; first < file->body_count;) {
        pgo_cov_place start = pgo_cov_body_start(file->variants[first]->sum.mapping);
        pgo_cov_group group = {file->variants + first, pgo_cov_group_size(file, first), start,
                               start};
        for (size_t i = 0; i < group.count; i++)
            widen_group(&group, group.variants[i]->sum.mapping);
        if (!PGO_PUSH(&m->groups, m->err, group))
            return false;
        first += group.count;
    }
    return true;
}

static bool is_better_name(pgo_str name, pgo_str best)
{
    if (best.size == 0 || name.size != best.size)
        return best.size == 0 || name.size < best.size;
    return pgo_str_compare(name, best) < 0;
}

static pgo_result_function function_of(const pgo_cov_measuring *m, const pgo_cov_group *group)
{
    const pgo_cov_attribution *attribution = m->attribution;
    pgo_result_function function = {.first_line = pgo_cov_line_of(group->start),
                                    .last_line = pgo_cov_line_of(group->end),
                                    .start = group->start,
                                    .end = group->code_end};
    pgo_cov_partial calls = {0};
    for (size_t v = 0; v < group->count; v++) {
        const pgo_cov_variant *variant = group->variants[v];
        if (!pgo_cov_variant_counts(group, v))
            continue;
        const pgo_cov_mapping *mapping = variant->sum.mapping;
        uint32_t entry = pgo_cov_regions_of(mapping, mapping->body)->value;
        pgo_cov_add_partial(&calls, pgo_cov_partial_of(m, variant, entry));
        function.instance_count += (uint32_t)variant->instance_count;
        for (size_t i = 0; i < variant->instance_count; i++) {
            size_t index = (size_t)(variant->instances[i] - attribution->coverage.instances.items);
            function.doubts |= attribution->doubts[index];
            if (is_better_name(attribution->symbols[index]->name, function.symbol))
                function.symbol = attribution->symbols[index]->name;
        }
    }
    function.count = pgo_cov_final_count(m, calls);
    return function;
}

/* Several functions of a file can have one name, as Rust's closures do, and formats know a function
 * by its name. So the second gets " #2". */
static void name_function(pgo_cov_measuring *m, pgo_result_function *function, pgo_map *uses,
                          pgo_buffer *name)
{
    name->size = 0;
    pgo_put_demangled(name, pgo_split_static_name(function->symbol).symbol);
    pgo_str text = pgo_buffer_text(name);
    uint64_t *times = pgo_map_insert(uses, pgo_hash_bytes(text.data, text.size), m->err);
    if (times && ++*times > 1)
        pgo_putf(name, " #%" PRIu64, *times);
    function->name = pgo_arena_copy(m->arena, pgo_buffer_text(name), m->err);
    function->symbol = pgo_arena_copy(m->arena, function->symbol, m->err);
}

static bool measure_functions(pgo_cov_measuring *m)
{
    pgo_result_function *functions =
        PGO_ARENA_NEW(m->arena, pgo_result_function, m->groups.count, m->err);
    pgo_map uses = {0};
    pgo_buffer name = {.err = m->err};
    for (size_t i = 0; i < m->groups.count && pgo_ok(m->err); i++) {
        functions[i] = function_of(m, &m->groups.items[i]);
        if (functions[i].symbol.size)
            name_function(m, &functions[i], &uses, &name);
    }
    pgo_map_free(&uses);
    pgo_buffer_free(&name);
    m->items.functions = functions;
    m->items.function_count = m->groups.count;
    return pgo_ok(m->err);
}

bool pgo_cov_measure(pgo_cov_measuring *m)
{
    if (find_groups(m) && pgo_cov_measure_lines(m) && pgo_cov_measure_branches(m))
        measure_functions(m);
    free(m->groups.items);
    return pgo_ok(m->err);
}

#include "analysis/report/mappings.h"

#include "coverage/objects.h"
#include "coverage/segments.h"
#include "profile/static_names.h"

typedef struct pgo_mapped_function {
    const pgo_cov_mapping *mapping;  /* or NULL */
    const pgo_view_function *record; /* that it was found by */
} mapped_function;

static const pgo_cov_mapping *find_mapping(const pgo_cov_programs *programs,
                                           const pgo_view_function *record)
{
    const pgo_cov_symbol *symbol = pgo_cov_find_symbol(programs, pgo_md5(record->name));
    for (uint32_t id = symbol ? symbol->first_function : PGO_COV_NONE; id != PGO_COV_NONE;) {
        const pgo_cov_function *function = &programs->functions.items[id];
        const pgo_cov_mapping *mapping = &programs->mappings[function->mapping];
        id = function->next;
        if (function->hash != record->hash || function->is_placeholder)
            continue;
        if (pgo_cov_has_body(mapping) && mapping->counter_count <= record->record->shape.counters)
            return mapping;
    }
    return NULL;
}

/* Only the current profile is known to be of this program, so its records choose. */
static mapped_function map_function(const pgo_mappings *m, const pgo_rollup_function *function)
{
    int side = function->is_in[PGO_CURRENT] ? PGO_CURRENT : PGO_BASELINE;
    mapped_function best = {0};
    if (!m->rollup->views[side]->instr)
        return best;
    for (uint32_t id = function->first_copy; id != PGO_ROLLUP_NONE;) {
        const pgo_rollup_copy *copy = &m->rollup->copies.items[id];
        id = copy->next;
        if (copy->side != side || (best.mapping && best.record->total > copy->counted->total))
            continue;
        const pgo_cov_mapping *mapping = find_mapping(&m->programs, copy->counted);
        if (mapping)
            best = (mapped_function){mapping, copy->counted};
    }
    return best;
}

bool pgo_mappings_read(pgo_mappings *m, const pgo_rollup *rollup, const char *program,
                       unsigned threads, pgo_failure *err)
{
    bool has_counters = false;
    m->rollup = rollup;
    if (!pgo_cov_add_file(&m->programs, program, &(pgo_objects_options){PGO_BINARY_MAPPED},
                          &has_counters, err))
        return false;
    if (m->programs.objects.count == 0)
        return true;
    if (!pgo_cov_decode_mappings(&m->programs, threads, err))
        return false;
    m->functions = PGO_NEW(mapped_function, rollup->functions.count, err);
    for (size_t i = 0; m->functions && i < rollup->functions.count; i++)
        m->functions[i] = map_function(m, &rollup->functions.items[i]);
    return pgo_ok(err);
}

void pgo_mappings_free(pgo_mappings *mappings)
{
    pgo_cov_programs_free(&mappings->programs);
    free(mappings->functions);
}

const pgo_cov_mapping *pgo_mapping_of(const pgo_mappings *mappings, uint32_t function)
{
    return mappings->functions ? mappings->functions[function].mapping : NULL;
}

/* A name may have two spellings, and so two records that fit. */
static void sum_counters(uint64_t *sums, const pgo_mappings *m, uint32_t function, int side)
{
    const mapped_function *mapped = &m->functions[function];
    for (uint32_t id = m->rollup->functions.items[function].first_copy; id != PGO_ROLLUP_NONE;) {
        const pgo_rollup_copy *copy = &m->rollup->copies.items[id];
        id = copy->next;
        if (copy->side != side || !m->rollup->views[side]->instr)
            continue;
        const pgo_record *record = copy->counted->record;
        if (record->hash != mapped->record->hash ||
            record->shape.counters < mapped->mapping->counter_count ||
            !pgo_names_agree(copy->counted->name, mapped->record->name))
            continue;
        for (uint32_t i = 0; i < mapped->mapping->counter_count; i++)
            sums[i] = pgo_add_saturating(sums[i], record->counters[i]);
    }
}

/* Which lines have code does not depend on the counts, so both sides give the same ones. */
static void take_lines(pgo_counted_lines *lines, const pgo_cov_segments *segments, int side,
                       pgo_failure *err)
{
    pgo_cov_line line = pgo_cov_before_lines(segments);
    for (size_t i = 0; pgo_cov_next_mapped_line(segments, &line); i++) {
        if (i == lines->count && !PGO_PUSH(lines, err, (pgo_counted_line){line.number}))
            return;
        /* Where threads lost increments, a difference of counters can be negative. */
        lines->items[i].count[side] = line.count > INT64_MAX ? 0 : line.count;
    }
}

bool pgo_count_mapped_lines(pgo_counted_lines *lines, const pgo_mappings *mappings,
                            uint32_t function, pgo_failure *err)
{
    const pgo_cov_mapping *mapping = pgo_mapping_of(mappings, function);
    pgo_coverage scratch = {0};
    pgo_cov_segments segments = {0};
    lines->count = 0;
    for (int side = 0; mapping && side < PGO_SIDES && mappings->rollup->views[side]; side++) {
        uint64_t *counters = PGO_ARENA_NEW(&scratch.arena, uint64_t, mapping->counter_count, err);
        if (!counters)
            break;
        sum_counters(counters, mappings, function, side);
        pgo_cov_instance instance = {mapping, pgo_cov_evaluate(&scratch, mapping, counters, err)};
        if (instance.values && pgo_cov_segment_fragment(&segments, &instance, mapping->body, err))
            take_lines(lines, &segments, side, err);
    }
    pgo_cov_segments_free(&segments);
    pgo_arena_free(&scratch.arena);
    return pgo_ok(err);
}

/* The count of a line.
 *
 * In one variant it is what segments.h says: the highest of the region that reaches into the line
 * and those that start in it. A group's variants add up. Of several groups in a line, the highest
 * counts, but the region of a function does not reach into the lines of a function that is nested
 * in it. The text of macros and of included fragments is one more group, in which all uses add up.
 *
 * The segments are made with the number of a region in place of its count. So they tell which
 * regions a line depends on, which is what finds the runs that reach it, and whether a line has
 * code never depends on what ran. */
#include "coverage/result/measure.h"

/* All regions with one extent and kind in one *layer*: a variant's body, or all macros. */
typedef struct joined_region {
    pgo_cov_span span;
    uint32_t layer;
    uint32_t last_term; /* plus 1; or 0 */
    pgo_cov_partial count;
} joined_region;

/* One of the values that such a region adds up. */
typedef struct term {
    uint32_t mapping, value;
    uint32_t previous; /* plus 1; or 0 */
} term;

typedef struct line_in_layer {
    uint32_t number, group;
    pgo_cov_partial count;
} line_in_layer;

typedef struct line_counter {
    pgo_cov_measuring *m;
    PGO_VEC(joined_region) regions;
    pgo_index region_index;
    PGO_VEC(term) terms;
    PGO_VEC(line_in_layer) lines;
    pgo_cov_segments segments;
    uint32_t layer;
} line_counter;

/* NULL on failure. */
static joined_region *join_region(line_counter *c, const pgo_cov_region *region)
{
    uint64_t hash = pgo_hash_pair(region->start + ((uint64_t)c->layer << 12), region->end);
    pgo_probe probe = pgo_index_probe(&c->region_index, hash);
    for (uint32_t id; pgo_index_next(&c->region_index, &probe, &id);) {
        joined_region *known = &c->regions.items[id];
        if (known->span.start != region->start || known->span.end != region->end)
            continue;
        if (known->layer == c->layer && known->span.kind == region->kind)
            return known;
    }
    size_t id = c->regions.count;
    pgo_cov_span span = {region->start, region->end, region->kind == PGO_COV_SKIPPED ? 0 : id,
                         region->kind};
    if (!PGO_PUSH(&c->regions, c->m->err, (joined_region){span, c->layer}) ||
        !PGO_PUSH(&c->segments.spans, c->m->err, span))
        return NULL;
    return pgo_index_add(&c->region_index, hash, id, c->m->err) ? &c->regions.items[id] : NULL;
}

static bool add_fragment(line_counter *c, const pgo_cov_variant *variant, uint32_t fragment)
{
    const pgo_cov_mapping *mapping = variant->sum.mapping;
    const pgo_cov_region *end = pgo_cov_regions_of(mapping, fragment + 1);
    for (const pgo_cov_region *r = pgo_cov_regions_of(mapping, fragment); r < end; r++) {
        /* Code of no extent, as for __LINE__, would hide its line or run on to the next region. */
        if (r->start == r->end && r->kind != PGO_COV_SKIPPED)
            continue;
        joined_region *joined = join_region(c, r);
        if (!joined)
            return false;
        if (variant->sum.values[r->value] == 0)
            continue;
        pgo_cov_add_partial(&joined->count, pgo_cov_partial_of(c->m, variant, r->value));
        if (!c->m->links)
            continue;
        term new = {pgo_cov_mapping_index(c->m, variant), r->value, joined->last_term};
        if (!PGO_PUSH(&c->terms, c->m->err, new))
            return false;
        joined->last_term = (uint32_t)c->terms.count;
    }
    return true;
}

/* Until the lines are numbered, a link has the number of its line for a point. */
static void depend_on(line_counter *c, line_in_layer *line, const pgo_cov_segment *segment)
{
    const joined_region *region = &c->regions.items[segment->count];
    line->count.sum = pgo_max(line->count.sum, region->count.sum);
    line->count.repeated = pgo_max(line->count.repeated, region->count.repeated);
    for (uint32_t t = region->last_term; t; t = c->terms.items[t - 1].previous) {
        const term *source = &c->terms.items[t - 1];
        (void)PGO_PUSH(c->m->links, c->m->err,
                       (pgo_cov_link){source->mapping, source->value, line->number});
    }
}

static void add_line(line_counter *c, const pgo_cov_line *line, uint32_t group, bool is_in_nested)
{
    line_in_layer new = {line->number, group};
    bool has_code = !is_in_nested && line->inherited && line->inherited->has_count;
    if (has_code)
        depend_on(c, &new, line->inherited);
    for (const pgo_cov_segment *s = line->first; s < line->next; s++) {
        if (!s->is_entry || !s->has_count)
            continue;
        has_code = true;
        if (!s->is_gap)
            depend_on(c, &new, s);
    }
    if (has_code)
        (void)PGO_PUSH(&c->lines, c->m->err, new);
}

/* Adds the lines of the regions that were joined since the last call. */
static void end_layer(line_counter *c, uint32_t group)
{
    const pgo_cov_group *groups = c->m->groups.items;
    size_t next_group = (size_t)group + 1;
    uint32_t nested_until = 0;
    pgo_cov_segment_spans(&c->segments, c->m->err);
    pgo_cov_line line = pgo_cov_before_lines(&c->segments);
    while (pgo_ok(c->m->err) && pgo_cov_next_mapped_line(&c->segments, &line)) {
        for (; next_group < c->m->groups.count; next_group++) {
            if (pgo_cov_line_of(groups[next_group].start) >= line.number)
                break;
            if (groups[next_group].end < groups[group].end)
                nested_until =
                    (uint32_t)pgo_max(nested_until, pgo_cov_line_of(groups[next_group].end));
        }
        add_line(c, &line, group, line.number <= nested_until);
    }
    c->segments.spans.count = 0;
    c->layer++;
}

static void add_layers(line_counter *c)
{
    const pgo_cov_measuring *m = c->m;
    for (uint32_t g = 0; g < m->groups.count && pgo_ok(m->err); g++) {
        const pgo_cov_group *group = &m->groups.items[g];
        for (size_t v = 0; v < group->count; v++)
            if (pgo_cov_variant_counts(group, v) &&
                add_fragment(c, group->variants[v], group->variants[v]->sum.mapping->body))
                end_layer(c, g);
    }
    for (size_t v = 0; v < m->file->variant_count && pgo_ok(m->err); v++) {
        const pgo_cov_mapping *mapping = m->file->variants[v]->sum.mapping;
        for (uint32_t f = 0; f < mapping->fragment_count; f++)
            if (f != mapping->body && mapping->fragments[f].path == m->file->path_index)
                add_fragment(c, m->file->variants[v], f);
    }
    end_layer(c, (uint32_t)m->groups.count);
}

static int by_line_and_group(const void *a, const void *b)
{
    const line_in_layer *x = a, *y = b;
    return x->number != y->number ? pgo_compare(x->number, y->number)
                                  : pgo_compare(x->group, y->group);
}

static bool join_lines(line_counter *c)
{
    pgo_cov_measuring *m = c->m;
    line_in_layer *parts = c->lines.items;
    pgo_sort(parts, c->lines.count, sizeof *parts, by_line_and_group);
    size_t count = 0;
    for (size_t i = 0; i < c->lines.count; i++)
        count += i == 0 || parts[i].number != parts[i - 1].number;
    pgo_result_line *lines = m->items.lines =
        PGO_ARENA_NEW(m->arena, pgo_result_line, count, m->err);
    if (!lines)
        return false;
    for (size_t i = 0; i < c->lines.count; i++) {
        if (i == 0 || parts[i].number != parts[i - 1].number)
            lines[m->items.line_count++] = (pgo_result_line){parts[i].number, m->point_count++};
        else if (parts[i].group == parts[i - 1].group)
            pgo_cov_add_partial(&parts[i].count, parts[i - 1].count);
        pgo_result_line *line = &lines[m->items.line_count - 1];
        line->count = pgo_max(line->count, pgo_cov_final_count(m, parts[i].count));
    }
    return true;
}

static void number_links(const pgo_cov_measuring *m)
{
    for (size_t i = 0; i < m->links->count; i++) {
        pgo_cov_link *link = &m->links->items[i];
        link->point = pgo_result_line_from(&m->items, link->point)->point;
    }
}

bool pgo_cov_measure_lines(pgo_cov_measuring *m)
{
    line_counter c = {m};
    add_layers(&c);
    if (pgo_ok(m->err) && join_lines(&c) && m->links)
        number_links(m);
    free(c.regions.items);
    pgo_index_free(&c.region_index);
    free(c.terms.items);
    free(c.lines.items);
    pgo_cov_segments_free(&c.segments);
    return pgo_ok(m->err);
}

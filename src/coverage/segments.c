/* A sweep over the spans, sorted so that each comes before those that it contains. It keeps the
 * spans that are open, and makes a segment wherever the innermost one changes. Compilers also write
 * regions that overlap without nesting; then the one that started last counts. The segments are
 * those of llvm-cov, one for one, since its JSON and its listings show them. */
#include "coverage/segments.h"

typedef struct pgo_cov_open_span {
    const pgo_cov_span *span;
    pgo_cov_place first_end; /* of this one and all that were opened before it */
} open_span;

static inline int compare_spans(const pgo_cov_span *a, const pgo_cov_span *b)
{
    if (a->start != b->start)
        return pgo_compare(a->start, b->start);
    if (a->end != b->end)
        return pgo_compare(b->end, a->end);
    return pgo_compare(a->kind, b->kind);
}

static int outermost_first(const void *a, const void *b)
{
    return compare_spans(a, b);
}

/* Compilers store a fragment's regions by their start, so insertion usually has little to move. */
static void sort_spans(pgo_cov_span *spans, size_t count)
{
    size_t moves_left = 8 * count;
    for (size_t i = 1; i < count; i++) {
        pgo_cov_span span = spans[i];
        size_t at = i;
        for (; at && compare_spans(&span, &spans[at - 1]) < 0; at--)
            spans[at] = spans[at - 1];
        spans[at] = span;
        if (i - at > moves_left) {
            pgo_sort(spans, count, sizeof *spans, outermost_first);
            return;
        }
        moves_left -= i - at;
    }
}

/* Of sorted spans with one range, only the lowest kind stays: a macro's use, say, yields to the
 * statement that is nothing else. Returns how many are left. */
static size_t join_equal_spans(pgo_cov_span *spans, size_t count)
{
    size_t kept = count > 0;
    for (size_t i = 1; i < count; i++) {
        pgo_cov_span *last = &spans[kept - 1];
        if (last->start != spans[i].start || last->end != spans[i].end)
            spans[kept++] = spans[i];
        else if (last->kind == spans[i].kind)
            last->count += spans[i].count;
    }
    return kept;
}

static void add_blank(pgo_cov_segments *s, pgo_cov_place place, bool is_entry)
{
    s->list.items[s->list.count++] = (pgo_cov_segment){.place = place, .is_entry = is_entry};
}

/* From `place` on, `span` is the innermost. A segment that would change nothing is left out. */
static inline void add_segment(pgo_cov_segments *s, const pgo_cov_span *span, pgo_cov_place place,
                               bool is_entry)
{
    bool has_count = span->kind != PGO_COV_SKIPPED;
    if (!is_entry && s->list.count) {
        const pgo_cov_segment *last = &s->list.items[s->list.count - 1];
        if (!last->is_entry && last->has_count == has_count && last->count == span->count)
            return;
    }
    s->list.items[s->list.count++] = (pgo_cov_segment){
        place, has_count ? span->count : 0, has_count, is_entry, span->kind == PGO_COV_GAP};
}

static const pgo_cov_span *innermost(const pgo_cov_segments *s)
{
    return s->open.count ? s->open.items[s->open.count - 1].span : NULL;
}

static void open_one(pgo_cov_segments *s, const pgo_cov_span *span)
{
    open_span *top = &s->open.items[s->open.count++];
    *top = (open_span){span, s->open.count > 1 ? pgo_min(span->end, top[-1].first_end) : span->end};
}

/* Spans lie in the order of their opening. */
static int last_end_first(const void *a, const void *b)
{
    const pgo_cov_span *x = ((const open_span *)a)->span, *y = ((const open_span *)b)->span;
    return x->end != y->end ? pgo_compare(y->end, x->end) : (x > y) - (x < y);
}

/* Moves the spans that end by `place` from `open` to `ended`, where the last to end comes first,
 * and of those that end together the outermost. */
static void take_ended(pgo_cov_segments *s, pgo_cov_place place)
{
    size_t end = s->open.count;
    while (s->open.count && s->open.items[s->open.count - 1].first_end <= place)
        s->open.count--;
    s->ended.count = 0;
    bool is_nested = true;
    for (size_t i = s->open.count; i < end; i++) {
        const pgo_cov_span *span = s->open.items[i].span;
        if (span->end > place) {
            open_one(s, span);
            continue;
        }
        if (s->ended.count && s->ended.items[s->ended.count - 1].span->end < span->end)
            is_nested = false;
        s->ended.items[s->ended.count++].span = span;
    }
    if (!is_nested)
        pgo_sort(s->ended.items, s->ended.count, sizeof *s->ended.items, last_end_first);
}

/* After each end before `place`, the innermost of the spans that go on takes over. */
static void close_spans(pgo_cov_segments *s, pgo_cov_place place)
{
    take_ended(s, place);
    if (s->ended.count == 0)
        return;
    const open_span *ended = s->ended.items;
    for (size_t i = s->ended.count - 1; i > 0; i--)
        if (ended[i].span->end != ended[i - 1].span->end)
            add_segment(s, ended[i - 1].span, ended[i].span->end, false);
    pgo_cov_place last_end = ended[0].span->end;
    if (last_end == place)
        return;
    if (innermost(s))
        add_segment(s, innermost(s), last_end, false);
    else
        add_blank(s, last_end, false);
}

/* An empty span only marks its place, which has the count of what surrounds it. */
static void mark_empty_span(pgo_cov_segments *s, const pgo_cov_span *span, bool is_last)
{
    const pgo_cov_span *outer = innermost(s);
    bool is_entry = span->kind != PGO_COV_GAP;
    if (!is_last && span->kind != PGO_COV_SKIPPED) {
        add_segment(s, outer ? outer : span, span->start, is_entry);
        return;
    }
    add_blank(s, span->start, is_entry);
    if (outer)
        add_segment(s, outer, span->start, false);
}

bool pgo_cov_segment_spans(pgo_cov_segments *s, pgo_failure *err)
{
    s->list.count = 0;
    pgo_cov_span *spans = s->spans.items;
    sort_spans(spans, s->spans.count);
    size_t count = join_equal_spans(spans, s->spans.count);
    if (!PGO_RESERVE(&s->list, 2 * count + 1, err) || !PGO_RESERVE(&s->open, count, err) ||
        !PGO_RESERVE(&s->ended, count, err))
        return false;
    s->open.count = 0;
    for (size_t i = 0; i < count; i++) {
        const pgo_cov_span *span = &spans[i];
        bool is_last = i + 1 == count;
        close_spans(s, span->start);
        if (span->start == span->end) {
            mark_empty_span(s, span, is_last);
            continue;
        }
        if (is_last || span[1].start != span->start)
            add_segment(s, span, span->start, span->kind != PGO_COV_GAP);
        open_one(s, span);
    }
    close_spans(s, UINT64_MAX);
    return true;
}

static pgo_cov_span span_of(const pgo_cov_region *region, const uint64_t *values)
{
    return (pgo_cov_span){region->start, region->end, values[region->value], region->kind};
}

bool pgo_cov_segment_fragment(pgo_cov_segments *s, const pgo_cov_instance *instance,
                              uint32_t fragment, pgo_failure *err)
{
    const pgo_cov_region *regions = pgo_cov_regions_of(instance->mapping, fragment);
    size_t count = (size_t)(pgo_cov_regions_of(instance->mapping, fragment + 1) - regions);
    s->list.count = s->spans.count = 0;
    if (!PGO_RESERVE(&s->spans, count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        s->spans.items[s->spans.count++] = span_of(&regions[i], instance->values);
    return pgo_cov_segment_spans(s, err);
}

/* A macro's regions come again with every use. Adding them up first leaves little to sort. */
static bool add_repeated_span(pgo_cov_segments *s, pgo_cov_span span, pgo_failure *err)
{
    uint64_t hash = pgo_hash_pair(span.start, span.end);
    pgo_probe probe = pgo_index_probe(&s->span_index, hash);
    for (uint32_t id; pgo_index_next(&s->span_index, &probe, &id);) {
        if (compare_spans(&s->spans.items[id], &span) == 0) {
            s->spans.items[id].count += span.count;
            return true;
        }
    }
    return pgo_index_add(&s->span_index, hash, s->spans.count, err) &&
           PGO_PUSH(&s->spans, err, span);
}

/* A file's fragments lie far apart in memory. They are first collected, while their regions and
 * then their values are fetched, so that the cache misses overlap. */
typedef struct fragment_batch {
    size_t count;
    struct batched_fragment {
        const pgo_cov_region *first, *end;
        const uint64_t *values;
        bool is_body;
    } items[64];
} fragment_batch;

static void add_batch(pgo_cov_segments *s, fragment_batch *batch, pgo_failure *err)
{
    const struct batched_fragment *end = batch->items + batch->count;
    for (const struct batched_fragment *f = batch->items; f < end; f++)
        pgo_prefetch(&f->values[f->first->value]);
    for (const struct batched_fragment *f = batch->items; f < end; f++) {
        for (const pgo_cov_region *r = f->first; r < f->end; r++) {
            if (f->is_body)
                (void)PGO_PUSH(&s->spans, err, span_of(r, f->values));
            else
                add_repeated_span(s, span_of(r, f->values), err);
        }
    }
    batch->count = 0;
}

bool pgo_cov_segment_file(pgo_cov_segments *s, const pgo_cov_file *file, pgo_failure *err)
{
    s->list.count = s->spans.count = 0;
    fragment_batch batch = {0};
    for (size_t i = 0; i < file->variant_count && pgo_ok(err); i++) {
        pgo_cov_prefetch_variants(file, i);
        const pgo_cov_instance *sum = &file->variants[i]->sum;
        const pgo_cov_mapping *mapping = sum->mapping;
        for (uint32_t fragment = 0; fragment < mapping->fragment_count; fragment++) {
            if (mapping->fragments[fragment].path != file->path_index)
                continue;
            struct batched_fragment f = {pgo_cov_regions_of(mapping, fragment),
                                         pgo_cov_regions_of(mapping, fragment + 1), sum->values,
                                         fragment == mapping->body};
            if (f.first == f.end)
                continue;
            pgo_prefetch(f.first);
            pgo_prefetch(f.end - 1);
            batch.items[batch.count++] = f;
            if (batch.count == PGO_COUNT(batch.items))
                add_batch(s, &batch, err);
        }
    }
    add_batch(s, &batch, err);
    pgo_index_free(&s->span_index);
    return pgo_ok(err) && pgo_cov_segment_spans(s, err);
}

void pgo_cov_segments_free(pgo_cov_segments *s)
{
    free(s->list.items);
    free(s->spans.items);
    free(s->open.items);
    free(s->ended.items);
    *s = (pgo_cov_segments){0};
}

static const pgo_cov_segment *end_of(const pgo_cov_segments *s)
{
    return s->list.items + s->list.count;
}

void pgo_cov_move_to_line(const pgo_cov_segments *s, pgo_cov_line *line, uint32_t number)
{
    const pgo_cov_segment *first = line->next, *end = end_of(s);
    while (first < end && pgo_cov_line_of(first->place) < number)
        first++;
    const pgo_cov_segment *inherited = first > s->list.items ? first - 1 : NULL, *next = first;
    uint64_t count = inherited ? inherited->count : 0;
    bool is_mapped = inherited && inherited->has_count;
    unsigned entries = 0;
    for (; next < end && pgo_cov_line_of(next->place) == number; next++) {
        if (!next->is_entry)
            continue;
        if (next->has_count)
            is_mapped = true;
        else if (next == first) /* the line opens with what was skipped */
            is_mapped = false;
        if (next->has_count && !next->is_gap) {
            count = pgo_max(count, next->count);
            entries++;
        }
    }
    *line = (pgo_cov_line){number,    is_mapped, entries > 1, is_mapped ? count : 0,
                           inherited, first,     next};
}

bool pgo_cov_next_mapped_line(const pgo_cov_segments *s, pgo_cov_line *line)
{
    while (line->next < end_of(s)) {
        bool is_in_code = line->next > s->list.items && line->next[-1].has_count;
        pgo_cov_move_to_line(s, line,
                             is_in_code ? line->number + 1 : pgo_cov_line_of(line->next->place));
        if (line->is_mapped)
            return true;
    }
    return false;
}

pgo_cov_ratio pgo_cov_count_lines(const pgo_cov_segments *s)
{
    pgo_cov_ratio lines = {0};
    for (pgo_cov_line line = pgo_cov_before_lines(s); line.next < end_of(s);) {
        uint32_t previous = line.number;
        pgo_cov_move_to_line(s, &line, pgo_cov_line_of(line.next->place));
        if (line.inherited && line.inherited->has_count) /* the lines between have its count */
            pgo_cov_tally(&lines, line.inherited->count != 0, line.number - previous - 1);
        pgo_cov_tally(&lines, line.count != 0, line.is_mapped);
    }
    return lines;
}

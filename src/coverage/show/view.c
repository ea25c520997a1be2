/* A view is prepared by gathering its *attachments*, all that goes under any of its lines, and
 * sorting them by line. Then one pass over the lines takes each in its turn. An inner view is
 * prepared only then, so memory holds one view for each level of nesting. */
#include "coverage/show/view.h"

#include "coverage/path.h"

typedef struct attachment {
    uint32_t line;
    enum { EXPANSION, INSTANCE, BRANCHES, DECISIONS } kind; /* their order under a line */
    pgo_cov_place place;                                    /* and among those of one kind */
    size_t index, count; /* in the listing; of an instance only its order */
    const pgo_cov_instance *instance;
} attachment;

typedef struct pgo_cov_view {
    const pgo_cov_source *source;
    bool is_whole_file;
    pgo_cov_segments segments;
    pgo_cov_listing listing;
    PGO_VEC(attachment) attachments;
} view;

static pgo_failure *err_of(const pgo_cov_viewer *viewer)
{
    return viewer->pen.out->err;
}

static view *start_view(pgo_cov_viewer *viewer, size_t level, const pgo_cov_source *source)
{
    if (level == viewer->views.count) {
        view *new = PGO_NEW(view, 1, err_of(viewer));
        if (!new || !PGO_PUSH(&viewer->views, err_of(viewer), new)) {
            free(new);
            return NULL;
        }
    }
    view *v = viewer->views.items[level];
    v->source = source;
    v->is_whole_file = false;
    v->attachments.count = 0;
    return v;
}

static unsigned wanted_lists(const pgo_cov_show_options *options)
{
    return (options->shows_expansions ? PGO_COV_LIST_EXPANSIONS : 0) |
           (options->branches ? PGO_COV_LIST_BRANCHES : 0) |
           (options->shows_decisions ? PGO_COV_LIST_DECISIONS : 0);
}

/* The source of what an expansion leads to; NULL if there is nothing to show. */
static const pgo_cov_source *expanded_source(pgo_cov_viewer *viewer, pgo_cov_item expansion)
{
    const pgo_cov_fragment *fragment =
        &expansion.instance->mapping->fragments[pgo_cov_region_of(expansion)->expanded];
    if (fragment->first_region == fragment[1].first_region)
        return NULL;
    enum { UNTRIED, USED, UNREADABLE };
    uint64_t *state = pgo_map_insert(&viewer->macro_sources, fragment->path, err_of(viewer));
    if (state && *state == UNTRIED)
        *state =
            pgo_cov_use_source(viewer->sources, fragment->path, err_of(viewer)) ? USED : UNREADABLE;
    return state && *state == USED ? &viewer->sources->items[fragment->path] : NULL;
}

/* Branches or decisions that follow each other in the listing, in one line, are shown as a block.
 */
static void attach_to_run(view *v, attachment new, pgo_failure *err)
{
    size_t count = v->attachments.count;
    if (count && v->attachments.items[count - 1].kind == new.kind &&
        v->attachments.items[count - 1].line == new.line)
        v->attachments.items[count - 1].count++;
    else
        (void)PGO_PUSH(&v->attachments, err, new);
}

static int by_line(const void *a, const void *b)
{
    const attachment *x = a, *y = b;
    if (x->line != y->line)
        return pgo_compare(x->line, y->line);
    if (x->kind != y->kind)
        return pgo_compare(x->kind, y->kind);
    return x->place != y->place ? pgo_compare(x->place, y->place) : pgo_compare(x->index, y->index);
}

static bool attach_listing(pgo_cov_viewer *viewer, view *v)
{
    pgo_failure *err = err_of(viewer);
    const pgo_cov_listing *listing = &v->listing;
    for (size_t i = 0; i < listing->expansions.count; i++) {
        pgo_cov_place start = pgo_cov_region_of(listing->expansions.items[i])->start;
        if (expanded_source(viewer, listing->expansions.items[i]))
            (void)PGO_PUSH(&v->attachments, err,
                           (attachment){pgo_cov_line_of(start), EXPANSION, start, i});
    }
    for (size_t i = 0; i < listing->branches.count; i++) {
        uint32_t line = pgo_cov_line_of(pgo_cov_branch_of(listing->branches.items[i])->start);
        attach_to_run(v, (attachment){line, BRANCHES, 0, i, 1}, err);
    }
    for (size_t i = 0; i < listing->decisions.count; i++) {
        uint32_t line = pgo_cov_line_of(pgo_cov_decision_of(listing->decisions.items[i])->end);
        attach_to_run(v, (attachment){line, DECISIONS, 0, i, 1}, err);
    }
    pgo_sort(v->attachments.items, v->attachments.count, sizeof(attachment), by_line);
    return pgo_ok(err) && v->segments.list.count;
}

static uint32_t last_line_of(const pgo_cov_mapping *mapping)
{
    uint32_t fragment = mapping->regions[0].fragment, line = 0;
    for (size_t i = 0; i < mapping->fragments[fragment + 1].first_region; i++)
        line = (uint32_t)pgo_max(line, pgo_cov_line_of(mapping->regions[i].end));
    return line;
}

/* A function with only one instance is shown by the file's own lines. */
static void attach_instances(view *v, const pgo_cov_file *file, pgo_failure *err)
{
    for (size_t first = 0, end; first < file->body_count; first = end) {
        end = first + pgo_cov_group_size(file, first);
        if (end == first + 1 && file->variants[first]->instance_count == 1)
            continue;
        for (size_t i = first; i < end; i++) {
            const pgo_cov_variant *variant = file->variants[i];
            attachment new = {last_line_of(variant->sum.mapping), INSTANCE,
                              pgo_cov_body_start(variant->sum.mapping)};
            for (size_t k = 0; k < variant->instance_count; k++) {
                new.instance = variant->instances[k];
                new.index = (size_t)(new.instance - file->instances[0]);
                (void)PGO_PUSH(&v->attachments, err, new);
            }
        }
    }
}

bool pgo_cov_prepare_file(pgo_cov_viewer *viewer, const pgo_cov_file *file,
                          const pgo_cov_source *source)
{
    pgo_failure *err = err_of(viewer);
    view *v = start_view(viewer, 0, source);
    if (!v || !pgo_cov_segment_file(&v->segments, file, err) ||
        !pgo_cov_list_file(&v->listing, file, wanted_lists(viewer->pen.options), err))
        return false;
    v->is_whole_file = true;
    if (viewer->pen.options->shows_instances)
        attach_instances(v, file, err);
    return attach_listing(viewer, v);
}

/* A macro's decisions are shown at its definition, and not where it is expanded. */
static bool prepare_fragment(pgo_cov_viewer *viewer, size_t level, const pgo_cov_instance *instance,
                             uint32_t fragment, const pgo_cov_source *source)
{
    unsigned wanted = wanted_lists(viewer->pen.options);
    if (fragment != instance->mapping->body)
        wanted &= ~(unsigned)PGO_COV_LIST_DECISIONS;
    view *v = start_view(viewer, level, source);
    if (!v || !pgo_cov_segment_fragment(&v->segments, instance, fragment, err_of(viewer)) ||
        !pgo_cov_list_fragment(&v->listing, instance, fragment, wanted, err_of(viewer)))
        return false;
    return attach_listing(viewer, v);
}

bool pgo_cov_prepare_instance(pgo_cov_viewer *viewer, const pgo_cov_instance *instance,
                              const pgo_cov_source *source)
{
    return prepare_fragment(viewer, 0, instance, instance->mapping->body, source);
}

static void put_view(pgo_cov_viewer *viewer, size_t level, pgo_cov_pen pen, pgo_str name);

static void put_expansion(pgo_cov_viewer *viewer, size_t level, pgo_cov_pen pen, pgo_cov_item item)
{
    const pgo_cov_region *region = pgo_cov_region_of(item);
    if (pen.dump && !pen.options->is_html)
        pgo_putf(pen.dump, "Expansion at line %" PRIu32 ", %" PRIu32 " -> %" PRIu32 "\n",
                 pgo_cov_line_of(region->start), pgo_cov_column_of(region->start),
                 pgo_cov_column_of(region->end));
    pen.depth++;
    pgo_put(pen.out, viewer->style->inner_start);
    if (prepare_fragment(viewer, level, item.instance, region->expanded,
                         expanded_source(viewer, item)))
        put_view(viewer, level, pen, (pgo_str){0});
    pgo_put(pen.out, viewer->style->inner_end);
}

static void put_instance(pgo_cov_viewer *viewer, size_t level, const pgo_cov_pen *pen,
                         const pgo_cov_instance *instance, const pgo_cov_source *source)
{
    pgo_put(pen->out, viewer->style->inner_start);
    viewer->style->start_instance(pen);
    if (pgo_cov_count_of(instance) == 0)
        viewer->style->put_idle_instance(pen, instance->name);
    else if (prepare_fragment(viewer, level, instance, instance->mapping->body, source))
        put_view(viewer, level, *pen, instance->name);
    pgo_put(pen->out, viewer->style->inner_end);
}

/* `level` is that of the view that it is attached to. */
static void put_attachment(pgo_cov_viewer *viewer, size_t level, const pgo_cov_pen *pen,
                           const attachment *a)
{
    const view *v = viewer->views.items[level];
    switch (a->kind) {
    case EXPANSION:
        put_expansion(viewer, level + 1, *pen, v->listing.expansions.items[a->index]);
        break;
    case INSTANCE:
        put_instance(viewer, level + 1, pen, a->instance, v->source);
        break;
    case BRANCHES:
        if (pen->dump)
            pgo_putf(pen->dump, "Branch at line %" PRIu32 "\n", a->line);
        viewer->style->put_branches(pen, v->listing.branches.items + a->index, a->count);
        break;
    case DECISIONS:
        for (size_t i = 0; i < a->count; i++)
            viewer->style->put_decision(pen, v->listing.decisions.items[a->index + i]);
        break;
    }
}

/* A region that is the last thing in its line gets no marker. */
static bool has_other_counts(const pgo_cov_line *line)
{
    for (const pgo_cov_segment *s = line->first; s + 1 < line->next; s++)
        if (s->is_entry && s->has_count && s->count != line->count)
            return true;
    return false;
}

/* `attachments` are those of the line. Before each macro but the first, the line comes again. */
static void put_line(pgo_cov_viewer *viewer, size_t level, const pgo_cov_pen *pen,
                     pgo_cov_shown_line *line, const attachment *attachments, size_t count)
{
    const pgo_cov_style *style = viewer->style;
    bool marks_macro = count && attachments->kind == EXPANSION && pen->options->has_colors;
    line->macro_column = marks_macro ? pgo_cov_column_of(attachments->place) : 0;
    line->has_markers = pen->options->shows_region_counts && has_other_counts(&line->counts);
    style->start_line(pen, line);
    pgo_cov_pen inner = *pen;
    inner.depth++;
    for (size_t i = 0; i < count && pgo_ok(pen->out->err); i++) {
        style->put_divider(&inner);
        if (i && attachments[i].kind == EXPANSION) {
            line->macro_column = pgo_cov_column_of(attachments[i].place);
            style->repeat_line(pen, line);
            style->put_divider(&inner);
        }
        put_attachment(viewer, level, &inner, &attachments[i]);
    }
    if (count)
        style->put_divider(&inner);
    style->end_line(pen);
}

/* llvm-cov takes every name for a path, and makes it normal. */
static pgo_str shown_name(pgo_cov_viewer *viewer, pgo_str name)
{
    if (!name.data || (!memchr(name.data, '/', name.size) && !memchr(name.data, '\\', name.size)))
        return name;
    pgo_buffer *normal = &viewer->name;
    normal->err = err_of(viewer);
    normal->size = 0;
    pgo_put_normal_path(normal, name);
    pgo_turn_backslashes(normal, 0);
    return pgo_buffer_text(normal);
}

static void put_view(pgo_cov_viewer *viewer, size_t level, pgo_cov_pen pen, pgo_str name)
{
    const view *v = viewer->views.items[level];
    const pgo_cov_segments *segments = &v->segments;
    pen.has_inner_views = v->attachments.count > 0;
    viewer->style->start_view(&pen, shown_name(viewer, name));
    size_t first = 1, last = pgo_cov_line_count(v->source);
    if (!v->is_whole_file) {
        first = pgo_max(1, pgo_cov_line_of(segments->list.items[0].place));
        last = pgo_min(last, pgo_cov_line_of(segments->list.items[segments->list.count - 1].place));
    }
    pgo_cov_shown_line line = {pgo_cov_before_lines(segments)};
    size_t next = 0;
    for (size_t number = first; number <= last && pgo_ok(pen.out->err); number++) {
        while (next < v->attachments.count && v->attachments.items[next].line < number)
            next++;
        size_t count = 0;
        while (next + count < v->attachments.count &&
               v->attachments.items[next + count].line == number)
            count++;
        pgo_cov_move_to_line(segments, &line.counts, (uint32_t)number);
        line.text = pgo_cov_line_text(v->source, number);
        put_line(viewer, level, &pen, &line, count ? &v->attachments.items[next] : NULL, count);
    }
    pgo_put(pen.out, viewer->style->view_end);
}

void pgo_cov_put_view(pgo_cov_viewer *viewer, pgo_str name)
{
    put_view(viewer, 0, viewer->pen, name);
}

void pgo_cov_viewer_free(pgo_cov_viewer *viewer)
{
    for (size_t i = 0; i < viewer->views.count; i++) {
        view *v = viewer->views.items[i];
        pgo_cov_segments_free(&v->segments);
        pgo_cov_listing_free(&v->listing);
        free(v->attachments.items);
        free(v);
    }
    free(viewer->views.items);
    pgo_map_free(&viewer->macro_sources);
    pgo_buffer_free(&viewer->name);
}

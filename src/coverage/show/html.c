/* Listings as HTML. A view is a table with a row for each line, and inner views are in the cell of
 * their line's text. */
#include "coverage/digits.h"
#include "coverage/show/markup.h"
#include "coverage/show/style.h"

#define INNER_START "<div class='expansion-view'>"

static void start_page(const pgo_cov_pen *pen, size_t folders_down)
{
    pgo_cov_put_head(pen->out, folders_down);
}

static void put_title(const pgo_cov_pen *pen)
{
    pgo_cov_put_headings(pen->out, pen->options, pgo_str_of(""));
    pgo_put(pen->out, "<span class='control'>"
                      "<a href='javascript:next_line()'>next uncovered line (L)</a>, "
                      "<a href='javascript:next_region()'>next uncovered region (R)</a>, "
                      "<a href='javascript:next_branch()'>next uncovered branch (B)</a></span>");
}

static void put_name(const pgo_cov_pen *pen, const char *before, pgo_str name)
{
    pgo_put(pen->out, "<div class='source-name-title'><pre>");
    pgo_put(pen->out, before);
    pgo_cov_put_escaped(pen->out, name, pen->options->tab_size);
    pgo_put(pen->out, "</pre></div>");
}

/* Where a view has inner views, the cell of each line's text stays open for them. */
static void end_line(const pgo_cov_pen *pen)
{
    if (pen->has_inner_views)
        pgo_put(pen->out, "</td>");
    pgo_put(pen->out, "</tr>");
}

static void start_view(const pgo_cov_pen *pen, pgo_str name)
{
    pgo_put(pen->out, PGO_COV_TABLE_START);
    if (name.data)
        put_name(pen, "", name);
    pgo_put(pen->out,
            "<tr><td><pre>Line</pre></td><td><pre>Count</pre></td><td><pre>Source</pre></td>");
    end_line(pen);
}

static void put_gutter(const pgo_cov_pen *pen, const pgo_cov_line *line)
{
    char *at = pgo_room_for(pen->out, 256);
    if (!at)
        return;
    at = pgo_write_text(at, "<tr><td class='line-number'><a name='L");
    at = pgo_write_text(pgo_write_number(at, line->number, '\''), " href='#L");
    at = pgo_write_text(pgo_write_number(at, line->number, '\''), "><pre>");
    at = pgo_write_text(pgo_write_number(at, line->number, '<'), "/pre></a></td>");
    if (pen->options->shows_line_counts && !line->is_mapped) {
        at = pgo_write_text(at, "<td class='skipped-line'></td>");
    } else if (pen->options->shows_line_counts) {
        at = line->count ? pgo_write_text(at, "<td class='covered-line'><pre>")
                         : pgo_write_text(at, "<td class='uncovered-line'><pre>");
        at += pgo_cov_abbreviate(pgo_cov_shown_count(pen, line->count), at);
        at = pgo_write_text(at, "</pre></td>");
    }
    pgo_written_to(pen->out, at);
}

/* The text from column `start` up to `end`, in the class `color` unless that is NULL. */
static void put_piece(const pgo_cov_pen *pen, const pgo_cov_shown_line *line, size_t start,
                      size_t end, const char *color)
{
    size_t first = pgo_min(start - (start > 0), line->text.size);
    size_t last = pgo_min(end - (end > 0), line->text.size);
    pgo_str text = {line->text.data + first, last - pgo_min(first, last)};
    if (color) {
        pgo_put(pen->out, text.size ? "<span class='region " : "<span class='");
        pgo_put(pen->out, color);
        pgo_put(pen->out, "'>");
    }
    size_t size = pgo_cov_put_escaped(pen->out, text, pen->options->tab_size);
    if (color) {
        pgo_put(pen->out, "</span>");
        pgo_cov_dump_highlight(pen, line->counts.number, start, start + size);
    }
}

static bool has_tooltip(const pgo_cov_pen *pen, const pgo_cov_shown_line *line,
                        const pgo_cov_segment *segment)
{
    if (!line->has_markers || !segment->is_entry || segment + 1 == line->counts.next)
        return false;
    return pgo_cov_shown_count(pen, segment->count) != pgo_cov_shown_count(pen, line->counts.count);
}

static void put_text(const pgo_cov_pen *pen, const pgo_cov_shown_line *line)
{
    const pgo_cov_segment *first = line->counts.first, *end = line->counts.next;
    bool is_missed = pgo_cov_is_missed(line->counts.inherited, false);
    pgo_put(pen->out, "<td class='code'><pre>");
    size_t column = first < end ? pgo_cov_column_of(first->place) : SIZE_MAX;
    if (first == end || (column > 1 && line->text.size))
        put_piece(pen, line, 1, column, is_missed ? "red" : NULL);
    for (const pgo_cov_segment *s = first; s < end; s++) {
        size_t next_column = s + 1 < end ? pgo_cov_column_of(s[1].place) : SIZE_MAX;
        is_missed = pgo_cov_is_missed(s, is_missed);
        const char *color = column == line->macro_column ? "cyan" : NULL;
        if (has_tooltip(pen, line, s))
            pgo_put(pen->out, "<div class='tooltip'>");
        put_piece(pen, line, column, next_column, is_missed ? "red" : color);
        if (has_tooltip(pen, line, s)) {
            pgo_put(pen->out, "<span class='tooltip-content'>");
            pgo_cov_put_count(pen->out, pgo_cov_shown_count(pen, s->count));
            pgo_put(pen->out, "</span></div>");
        }
        column = next_column;
    }
    for (const pgo_cov_segment *s = first; pen->dump && s < end; s++)
        if (has_tooltip(pen, line, s))
            pgo_cov_dump_marker(pen, s);
    pgo_put(pen->out, "</pre>");
    if (!pen->has_inner_views)
        pgo_put(pen->out, "</td>");
}

static void start_line(const pgo_cov_pen *pen, const pgo_cov_shown_line *line)
{
    put_gutter(pen, &line->counts);
    put_text(pen, line);
}

static void put_nothing(const pgo_cov_pen *pen)
{
    (void)pen;
}

static void put_idle_instance(const pgo_cov_pen *pen, pgo_str name)
{
    put_name(pen, "Unexecuted instantiation: ", name);
}

/* `place`, as a link to `line`. */
static void put_link(pgo_buffer *out, uint32_t line, bool is_anchor, pgo_cov_place place)
{
    pgo_put(out, "<span class='line-number'><a ");
    if (is_anchor) {
        pgo_put(out, "name='L");
        pgo_put_decimal(out, line);
        pgo_put(out, "' ");
    }
    pgo_put(out, "href='#L");
    pgo_put_decimal(out, line);
    pgo_put(out, "'><span>");
    pgo_cov_put_place(out, place);
    pgo_put(out, "</span></a></span>");
}

static void put_side(const pgo_cov_pen *pen, pgo_cov_item branch, bool side)
{
    pgo_buffer *out = pen->out;
    if (pgo_cov_branch_of(branch)->values[side] == 0) {
        pgo_put(out, "Folded");
        return;
    }
    uint64_t count = pgo_cov_branch_count(branch, side);
    pgo_put(out, count ? "<span class='None'>" : "<span class='red branch'>");
    pgo_put(out, side ? "True</span>: " : "False</span>: ");
    if (pen->options->branches == PGO_COV_BRANCH_PERCENTS) {
        pgo_cov_put_branch_percent(out, branch, side);
        return;
    }
    pgo_put(out, count ? "<span class='covered-line'>" : "<span class='uncovered-line'>");
    pgo_cov_put_count(out, pgo_cov_shown_count(pen, count));
    pgo_put(out, "</span>");
}

static void put_branches(const pgo_cov_pen *pen, const pgo_cov_item *branches, size_t count)
{
    pgo_put(pen->out, INNER_START "<pre>");
    for (size_t i = 0; i < count; i++) {
        const pgo_cov_branch *branch = pgo_cov_branch_of(branches[i]);
        pgo_put(pen->out, "  Branch (");
        put_link(pen->out, pgo_cov_line_of(branch->start), true, branch->start);
        if (pgo_cov_is_folded(branch)) {
            pgo_put(pen->out, "): [Folded - Ignored]\n");
            continue;
        }
        pgo_put(pen->out, "): [");
        put_side(pen, branches[i], true);
        pgo_put(pen->out, ", ");
        put_side(pen, branches[i], false);
        pgo_put(pen->out, "]\n");
    }
    pgo_put(pen->out, "</pre></div>");
}

static void put_decision(const pgo_cov_pen *pen, pgo_cov_item item)
{
    const pgo_cov_decision *decision = pgo_cov_decision_of(item);
    pgo_put(pen->out, INNER_START "<pre>  MC/DC Decision Region (");
    put_link(pen->out, pgo_cov_line_of(decision->start), false, decision->start);
    pgo_put(pen->out, ") to (");
    put_link(pen->out, pgo_cov_line_of(decision->start), false, decision->end);
    pgo_put(pen->out, ")\n");
    pgo_cov_put_decision_table(pen->out, 0, item);
    pgo_putf(pen->out, "  MC/DC Coverage for Expression: %.2f%%\n</pre></div>",
             pgo_cov_decision_percent(item));
}

const pgo_cov_style pgo_cov_html_style = {
    .extension = "html",
    .view_end = PGO_COV_TABLE_END,
    .inner_start = INNER_START,
    .inner_end = "</div>",
    .start_page = start_page,
    .page_end = PGO_COV_PAGE_END,
    .put_title = put_title,
    .start_view = start_view,
    .start_line = start_line,
    .repeat_line = put_text,
    .end_line = end_line,
    .put_divider = put_nothing,
    .start_instance = put_nothing,
    .put_idle_instance = put_idle_instance,
    .put_branches = put_branches,
    .put_decision = put_decision,
};

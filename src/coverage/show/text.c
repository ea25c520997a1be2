/* Listings as text:
 *
 *        7|     12|  if (BOTH(a, b) || c)
 *                                     ^4
 *      ------------------
 *      |  Branch (7:21): [True: 2, False: 2]
 *      ------------------
 */
#include "coverage/digits.h"
#include "coverage/show/color.h"
#include "coverage/show/style.h"

enum { NUMBER_WIDTH = 5, COUNT_WIDTH = 7 };

static const char *if_colored(const pgo_cov_pen *pen, const char *color)
{
    return pen->options->has_colors ? color : NULL;
}

static void put_colored(const pgo_cov_pen *pen, const char *color, pgo_str text, const char *after)
{
    pgo_start_color(pen->out, if_colored(pen, color));
    pgo_put_str(pen->out, text);
    pgo_put(pen->out, after);
    pgo_end_color(pen->out, if_colored(pen, color));
}

static size_t gutter_width(const pgo_cov_pen *pen)
{
    return NUMBER_WIDTH + 1 + (pen->options->shows_line_counts ? COUNT_WIDTH + 1 : 0);
}

static void start_page(const pgo_cov_pen *pen, size_t folders_down)
{
    (void)pen, (void)folders_down;
}

static void put_title(const pgo_cov_pen *pen)
{
    const char *lines[] = {pen->options->title, "Coverage Report", pen->options->created_line};
    for (size_t i = 0; i < PGO_COUNT(lines); i++)
        if (lines[i])
            put_colored(pen, PGO_CYAN, pgo_str_of(lines[i]), "\n");
}

static void start_view(const pgo_cov_pen *pen, pgo_str name)
{
    if (name.data)
        put_colored(pen, PGO_CYAN, name, ":\n");
}

/* Of a number that is too long, the first digits stay. */
static char *write_right(char *at, size_t width, const char *text, size_t size)
{
    size = pgo_min(size, width);
    memset(at, ' ', width);
    for (size_t i = 0; i < size; i++)
        at[width - size + i] = text[i];
    at[width] = '|';
    return at + width + 1;
}

static void put_gutter(const pgo_cov_pen *pen, const pgo_cov_line *line)
{
    char text[PGO_NUMBER_ROOM], *at = pgo_room_for(pen->out, gutter_width(pen));
    if (!at)
        return;
    size_t size = (size_t)(pgo_write_number(text, line->number, '\0') - text) - 1;
    at = write_right(at, NUMBER_WIDTH, text, size);
    if (!pen->options->shows_line_counts) {
        pgo_written_to(pen->out, at);
        return;
    }
    size = line->is_mapped ? pgo_cov_abbreviate(pgo_cov_shown_count(pen, line->count), text) : 0;
    pgo_written_to(pen->out, write_right(at, COUNT_WIDTH, text, size));
    if (line->has_several_entries && pen->options->has_colors) {
        pen->out->size -= size + 1;
        put_colored(pen, PGO_MAGENTA, (pgo_str){text, size}, "");
        pgo_put_char(pen->out, '|');
    }
}

static void put_highlighted_text(const pgo_cov_pen *pen, const pgo_cov_shown_line *line)
{
    bool is_missed = pgo_cov_is_missed(line->counts.inherited, false);
    const char *color = is_missed ? PGO_ON_RED : NULL;
    size_t column = 1;
    for (const pgo_cov_segment *s = line->counts.first; s < line->counts.next; s++) {
        size_t end = pgo_max(column, pgo_min(pgo_cov_column_of(s->place), line->text.size + 1));
        put_colored(pen, color, (pgo_str){line->text.data + column - 1, end - column}, "");
        if (color)
            pgo_cov_dump_highlight(pen, line->counts.number, column, end);
        column = end;
        is_missed = pgo_cov_is_missed(s, is_missed);
        color = column == line->macro_column ? PGO_ON_CYAN : NULL;
        if (is_missed)
            color = PGO_ON_RED;
    }
    put_colored(pen, color, pgo_str_after(line->text, column - 1), "");
    if (color)
        pgo_cov_dump_highlight(pen, line->counts.number, column, 0);
}

static void put_text(const pgo_cov_pen *pen, const pgo_cov_shown_line *line)
{
    if (pen->options->has_colors || pen->dump)
        put_highlighted_text(pen, line);
    else
        pgo_put_str(pen->out, line->text);
    pgo_put_char(pen->out, '\n');
}

static void put_markers(const pgo_cov_pen *pen, const pgo_cov_shown_line *line)
{
    enum { FARTHEST_PAST_TEXT = 4096 }; /* the source may have changed, or the mapping be damaged */
    pgo_cov_put_margins(pen->out, pen->depth);
    pgo_put_repeated(pen->out, ' ', gutter_width(pen));
    size_t column = 1;
    for (const pgo_cov_segment *s = line->counts.first; s + 1 < line->counts.next; s++) {
        if (!s->is_entry || s->count == line->counts.count)
            continue;
        size_t start = pgo_min(pgo_cov_column_of(s->place), line->text.size + FARTHEST_PAST_TEXT);
        pgo_put_repeated(pen->out, ' ', start - pgo_min(column, start));
        char text[8];
        size_t size = pgo_cov_abbreviate(s->count, text);
        pgo_put_char(pen->out, '^');
        pgo_put_bytes(pen->out, text, size);
        column = start + 1 + size;
        pgo_cov_dump_marker(pen, s);
    }
    pgo_put_char(pen->out, '\n');
}

static void start_line(const pgo_cov_pen *pen, const pgo_cov_shown_line *line)
{
    pgo_cov_put_margins(pen->out, pen->depth);
    put_gutter(pen, &line->counts);
    put_text(pen, line);
    if (line->has_markers)
        put_markers(pen, line);
}

static void repeat_line(const pgo_cov_pen *pen, const pgo_cov_shown_line *line)
{
    pgo_cov_put_margins(pen->out, pen->depth);
    pgo_put_repeated(pen->out, ' ', gutter_width(pen) + (pen->depth > 0));
    put_text(pen, line);
}

static void end_line(const pgo_cov_pen *pen)
{
    (void)pen;
}

static void put_divider(const pgo_cov_pen *pen)
{
    pgo_cov_put_margins(pen->out, pen->depth - 1);
    pgo_put(pen->out, "  ");
    pgo_put_repeated(pen->out, '-', gutter_width(pen) + 4);
    pgo_put_char(pen->out, '\n');
}

static void start_instance(const pgo_cov_pen *pen)
{
    pgo_cov_put_margins(pen->out, pen->depth);
    pgo_put_char(pen->out, ' ');
}

static void put_idle_instance(const pgo_cov_pen *pen, pgo_str name)
{
    pgo_start_color(pen->out, if_colored(pen, PGO_RED));
    pgo_put(pen->out, "Unexecuted instantiation: ");
    pgo_put_str(pen->out, name);
    pgo_put_char(pen->out, '\n');
    pgo_end_color(pen->out, if_colored(pen, PGO_RED));
}

static void put_side(const pgo_cov_pen *pen, pgo_cov_item branch, bool side)
{
    if (pgo_cov_branch_of(branch)->values[side] == 0) {
        pgo_put(pen->out, "Folded");
        return;
    }
    pgo_put(pen->out, side ? "True: " : "False: ");
    if (pen->options->branches == PGO_COV_BRANCH_PERCENTS)
        pgo_cov_put_branch_percent(pen->out, branch, side);
    else
        pgo_cov_put_count(pen->out, pgo_cov_shown_count(pen, pgo_cov_branch_count(branch, side)));
}

static void put_branches(const pgo_cov_pen *pen, const pgo_cov_item *branches, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        pgo_cov_put_margins(pen->out, pen->depth);
        pgo_put(pen->out, "  Branch (");
        pgo_cov_put_place(pen->out, pgo_cov_branch_of(branches[i])->start);
        if (pgo_cov_is_folded(pgo_cov_branch_of(branches[i]))) {
            pgo_put(pen->out, "): [Folded - Ignored]\n");
            continue;
        }
        pgo_put(pen->out, "): [");
        put_side(pen, branches[i], true);
        pgo_put(pen->out, ", ");
        put_side(pen, branches[i], false);
        pgo_put(pen->out, "]\n");
    }
}

static void put_decision(const pgo_cov_pen *pen, pgo_cov_item decision)
{
    pgo_buffer *out = pen->out;
    pgo_cov_put_margins(out, pen->depth);
    pgo_put(out, "---> MC/DC Decision Region (");
    pgo_cov_put_place(out, pgo_cov_decision_of(decision)->start);
    pgo_put(out, ") to (");
    pgo_cov_put_place(out, pgo_cov_decision_of(decision)->end);
    pgo_put(out, ")\n");
    pgo_cov_put_decision_table(out, pen->depth, decision);
    pgo_cov_put_margins(out, pen->depth);
    pgo_put(out, "  MC/DC Coverage for Decision: ");
    float percent = pgo_cov_decision_percent(decision);
    const char *color = percent < 100 ? if_colored(pen, PGO_ON_RED) : NULL;
    pgo_start_color(out, color);
    pgo_putf(out, "%.2f%%", percent);
    pgo_end_color(out, color);
    pgo_put_char(out, '\n');
    pgo_cov_put_margins(out, pen->depth);
    pgo_put_char(out, '\n');
}

const pgo_cov_style pgo_cov_text_style = {
    .extension = "txt",
    .view_end = "",
    .inner_start = "",
    .inner_end = "",
    .start_page = start_page,
    .page_end = "\n",
    .put_title = put_title,
    .start_view = start_view,
    .start_line = start_line,
    .repeat_line = repeat_line,
    .end_line = end_line,
    .put_divider = put_divider,
    .start_instance = start_instance,
    .put_idle_instance = put_idle_instance,
    .put_branches = put_branches,
    .put_decision = put_decision,
};

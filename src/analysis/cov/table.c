/* The table by file. A unit of which there is nothing has no column. In a terminal, long paths lose
 * their start, and the uncovered lines get what room is left. */
#include "analysis/cov/formats.h"

#include "analysis/cov/words.h"
#include "coverage/path.h"

#include <stdio.h>

enum {
    SHARE_WIDTH = 6,
    GAP = 2,
    LEAST_NAME_WIDTH = 16,
    LEAST_RANGES_WIDTH = 12,
    RANGES_WIDTH = 40
};

typedef struct table {
    pgo_buffer *out;
    const pgo_cov_result *result;
    size_t shared; /* the size of the directory that is left out of all names */
    size_t name_width, ranges_width;
    int widths[PGO_COV_SHOWN_UNITS]; /* 0: no column */
    pgo_line_ranges uncovered;       /* scratch */
} table;

static bool starts_character(char c)
{
    return (c & 0xc0) != 0x80;
}

static size_t columns_of(pgo_str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += starts_character(text.data[i]);
    return count;
}

/* Only lines have their numbers beside their share. */
static pgo_words cell_of(const pgo_cov_totals *totals, size_t column)
{
    pgo_cov_ratio ratio = totals->of[pgo_cov_shown_units[column].unit];
    pgo_words words = pgo_cov_share(ratio);
    if (pgo_cov_shown_units[column].unit == PGO_COV_LINES)
        snprintf(words.text, sizeof words.text, "%" PRIu64 "/%" PRIu64 " %*.6s", ratio.covered,
                 ratio.total, SHARE_WIDTH, pgo_cov_share(ratio).text);
    return words;
}

static const pgo_result_file *find_shared_directory(table *t)
{
    const pgo_result_file *first = NULL, *last = NULL;
    for (size_t i = 0; i < t->result->file_count; i++) {
        if (!pgo_result_is_listed(&t->result->files[i]))
            continue;
        last = &t->result->files[i];
        first = first ? first : last;
    }
    if (first && first != last && first->path.data[0] == '/')
        t->shared = pgo_shared_components(first->path, last->path);
    t->shared = t->shared > 1 ? t->shared : 0;
    return first;
}

static void lay_out(table *t, size_t width)
{
    size_t figures = 0;
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++) {
        const pgo_cov_unit_words *words = &pgo_cov_shown_units[i];
        if (t->result->totals.of[words->unit].total == 0)
            continue;
        size_t widest = pgo_max(SHARE_WIDTH, strlen(cell_of(&t->result->totals, i).text));
        t->widths[i] = GAP + (int)pgo_max(widest, strlen(words->title));
        figures += (size_t)t->widths[i];
    }
    t->name_width = strlen("Total");
    for (size_t i = 0; i < t->result->file_count; i++)
        if (pgo_result_is_listed(&t->result->files[i]))
            t->name_width = pgo_max(t->name_width,
                                    columns_of(pgo_str_after(t->result->files[i].path, t->shared)));
    t->ranges_width = RANGES_WIDTH;
    if (width == 0)
        return;
    size_t room = pgo_max(width, figures + LEAST_NAME_WIDTH) - figures;
    t->name_width = pgo_min(t->name_width, room);
    room -= t->name_width;
    t->ranges_width = room >= GAP + LEAST_RANGES_WIDTH ? room - GAP : 0;
}

static void put_name(const table *t, pgo_str name)
{
    size_t columns = columns_of(name);
    if (columns > t->name_width) {
        for (columns += strlen("...");
             columns > t->name_width || !starts_character(name.data[0]);) {
            columns -= starts_character(name.data[0]);
            name = pgo_str_after(name, 1);
        }
        pgo_put(t->out, "...");
    }
    pgo_put_printable(t->out, name);
    pgo_put_repeated(t->out, ' ', t->name_width - columns);
}

static void put_figures(const table *t, pgo_str name, const pgo_cov_totals *totals)
{
    put_name(t, name);
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++)
        if (t->widths[i])
            pgo_putf(t->out, "%*s", t->widths[i], cell_of(totals, i).text);
}

static void put_rows(table *t)
{
    const pgo_cov_result *result = t->result;
    pgo_cov_ratio lines = result->totals.of[PGO_COV_LINES];
    put_name(t, pgo_str_of("File"));
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++)
        if (t->widths[i])
            pgo_putf(t->out, "%*s", t->widths[i], pgo_cov_shown_units[i].title);
    pgo_put(t->out, t->ranges_width && lines.covered < lines.total ? "  Not covered\n" : "\n");
    for (const pgo_result_file *file = result->files; file < result->files + result->file_count;
         file++) {
        if (!pgo_result_is_listed(file))
            continue;
        put_figures(t, pgo_str_after(file->path, t->shared), &file->listed.totals);
        pgo_find_uncovered(&t->uncovered, &file->listed, PGO_COV_LINES, t->out->err);
        if (t->ranges_width && t->uncovered.count) {
            pgo_put_repeated(t->out, ' ', GAP);
            pgo_put_line_ranges(t->out, &t->uncovered, t->ranges_width);
        }
        pgo_put_char(t->out, '\n');
    }
    put_figures(t, pgo_str_of("Total"), &result->totals);
    pgo_put_char(t->out, '\n');
}

static void put_baseline(pgo_buffer *out, const pgo_cov_result *result)
{
    pgo_putf(out, "Of all lines, %s are covered; in the baseline, %s were.\n",
             pgo_cov_share(result->whole_totals.of[PGO_COV_LINES]).text,
             pgo_cov_share(result->baseline_lines).text);
    pgo_putf(out, "%s lost coverage%c\n", pgo_amount((double)result->lost_line_count, "line").text,
             result->lost_line_count ? ':' : '.');
    for (size_t i = 0; i < result->losses.count; i++) {
        pgo_put(out, "  ");
        pgo_put_printable(out, result->losses.items[i].path);
        pgo_put(out, ": ");
        pgo_put_line_ranges(out, &result->losses.items[i].lines, SIZE_MAX);
        pgo_put_char(out, '\n');
    }
}

void pgo_put_cov_footnotes(pgo_buffer *out, const pgo_cov_result *result)
{
    if (result->has_baseline)
        put_baseline(out, result);
    if (result->foreign_count)
        pgo_putf(out, "%s\n", pgo_cov_foreign_note(result).message);
}

void pgo_put_cov_table(pgo_buffer *out, const pgo_cov_answer *answer)
{
    const pgo_cov_result *result = answer->result;
    table t = {out, result};
    const pgo_result_file *first = find_shared_directory(&t);
    if (!first) {
        pgo_put(out, pgo_cov_nothing_listed(result));
    } else {
        if (result->has_diff)
            pgo_put(out, "The lines that the diff adds:\n");
        if (t.shared) {
            pgo_put(out, "In ");
            pgo_put_printable(out, (pgo_str){first->path.data, t.shared});
            pgo_put(out, ":\n");
        }
        lay_out(&t, answer->width);
        put_rows(&t);
    }
    pgo_put_cov_footnotes(out, result);
    free(t.uncovered.items);
}

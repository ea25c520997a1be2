/* Markdown for a comment on a pull request, or for a job's summary. GitHub takes 65,536 characters
 * in a comment, so each list has only its first rows, and the files that miss most come first. */
#include "analysis/cov/formats.h"

#include "analysis/cov/words.h"

#include <ctype.h>

enum { MAX_ROWS = 50, RANGES_WIDTH = 80, MAX_PATH_SIZE = 160 };

/* Markdown is read even inside of <code>, but an entity is only ever text. */
static void put_path(pgo_buffer *out, pgo_str path)
{
    pgo_put(out, "<code>");
    if (path.size > MAX_PATH_SIZE) {
        pgo_put(out, "...");
        path = pgo_str_after(path, path.size - MAX_PATH_SIZE);
    }
    size_t start = 0;
    for (size_t i = 0; i < path.size; i++) {
        uint8_t c = (uint8_t)path.data[i];
        if (!ispunct(c) || strchr("/.-+", c))
            continue;
        pgo_put_xml_text(out, (pgo_str){path.data + start, i - start});
        pgo_putf(out, "&#%d;", c);
        start = i + 1;
    }
    pgo_put_xml_text(out, pgo_str_after(path, start));
    pgo_put(out, "</code>");
}

static bool has_column(const pgo_cov_result *result, size_t column)
{
    return result->totals.of[pgo_cov_shown_units[column].unit].total != 0;
}

static void put_cells(pgo_buffer *out, const pgo_cov_result *result, const pgo_cov_totals *totals)
{
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++) {
        pgo_cov_ratio ratio = totals->of[pgo_cov_shown_units[i].unit];
        if (!has_column(result, i))
            continue;
        pgo_putf(out, " | %s", pgo_cov_share(ratio).text);
        if (ratio.total)
            pgo_putf(out, " (%" PRIu64 "/%" PRIu64 ")", ratio.covered, ratio.total);
    }
    pgo_put(out, " | ");
}

static uint64_t missed_lines(const pgo_result_file *file)
{
    pgo_cov_ratio lines = file->listed.totals.of[PGO_COV_LINES];
    return lines.total - lines.covered;
}

static int most_missed_first(const void *a, const void *b)
{
    const pgo_result_file *x = *(const pgo_result_file *const *)a;
    const pgo_result_file *y = *(const pgo_result_file *const *)b;
    int order = pgo_compare(missed_lines(y), missed_lines(x));
    return order ? order : pgo_str_compare(x->path, y->path);
}

static void put_table_head(pgo_buffer *out, const pgo_cov_result *result)
{
    pgo_put(out, "| File |");
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++)
        if (has_column(result, i))
            pgo_putf(out, " %s |", pgo_cov_shown_units[i].title);
    pgo_put(out, " Not covered |\n|---|");
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++)
        pgo_put(out, has_column(result, i) ? "--:|" : "");
    pgo_put(out, "---|\n");
}

static void put_table(pgo_buffer *out, const pgo_cov_result *result)
{
    PGO_VEC(const pgo_result_file *) files = {0};
    pgo_line_ranges uncovered = {0};
    for (size_t i = 0; i < result->file_count; i++)
        if (pgo_result_is_listed(&result->files[i]))
            (void)PGO_PUSH(&files, out->err, &result->files[i]);
    pgo_sort(files.items, files.count, sizeof(void *), most_missed_first);
    put_table_head(out, result);
    pgo_cov_totals rest = {0};
    for (size_t i = 0; i < files.count; i++) {
        const pgo_result_items *items = &files.items[i]->listed;
        if (i >= MAX_ROWS) {
            pgo_cov_add_totals(&rest, &items->totals);
            continue;
        }
        pgo_put(out, "| ");
        put_path(out, files.items[i]->path);
        put_cells(out, result, &items->totals);
        pgo_find_uncovered(&uncovered, items, PGO_COV_LINES, out->err);
        pgo_put_line_ranges(out, &uncovered, RANGES_WIDTH);
        pgo_put(out, " |\n");
    }
    if (files.count > MAX_ROWS) {
        pgo_putf(out, "| %s", pgo_amount((double)(files.count - MAX_ROWS), "other file").text);
        put_cells(out, result, &rest);
        pgo_put(out, " |\n");
    }
    pgo_put(out, "| **Total**");
    put_cells(out, result, &result->totals);
    pgo_put(out, " |\n");
    free(uncovered.items);
    free(files.items);
}

static void end_list(pgo_buffer *out, size_t count)
{
    if (count > MAX_ROWS)
        pgo_putf(out, "- and %zu more\n", count - MAX_ROWS);
}

static void put_unmapped(pgo_buffer *out, const pgo_cov_result *result)
{
    pgo_put(out, "\nChanged, but mapped by no program:\n\n");
    for (size_t i = 0; i < pgo_min(result->unmapped.count, MAX_ROWS); i++) {
        pgo_put(out, "- ");
        put_path(out, result->unmapped.items[i].path);
        pgo_put(out, result->unmapped.items[i].has_code ? "\n" : " (it seems to add no code)\n");
    }
    end_list(out, result->unmapped.count);
}

static void put_unjudged(pgo_buffer *out, const pgo_cov_result *result)
{
    pgo_put(out, "\nChanged, but not judged:\n\n");
    for (size_t i = 0; i < pgo_min(result->unjudged.count, MAX_ROWS); i++) {
        const pgo_result_unjudged *unjudged = &result->unjudged.items[i];
        pgo_put(out, "- ");
        put_path(out, unjudged->path);
        if (unjudged->line)
            pgo_putf(out, ", line %" PRIu32, unjudged->line);
        pgo_putf(out, ": %s\n", pgo_cov_obstacles[unjudged->obstacle].cause);
    }
    end_list(out, result->unjudged.count);
}

static void put_lost(pgo_buffer *out, const pgo_cov_result *result)
{
    pgo_putf(out, "\nIn the baseline, %s of all lines were covered. %s lost coverage%s\n",
             pgo_cov_share(result->baseline_lines).text,
             pgo_amount((double)result->lost_line_count, "line").text,
             result->lost_line_count ? ":\n" : ".");
    for (size_t i = 0; i < pgo_min(result->losses.count, MAX_ROWS); i++) {
        pgo_put(out, "- ");
        put_path(out, result->losses.items[i].path);
        pgo_put(out, ": ");
        pgo_put_line_ranges(out, &result->losses.items[i].lines, RANGES_WIDTH);
        pgo_put_char(out, '\n');
    }
    end_list(out, result->losses.count);
}

void pgo_put_cov_markdown(pgo_buffer *out, const pgo_cov_answer *answer)
{
    const pgo_cov_result *result = answer->result;
    pgo_putf(out, "### Coverage%s\n\n", result->has_diff ? " of the change" : "");
    if (answer->gate->is_set) {
        pgo_putf(out, "**The gate %s.**\n\n", answer->gate->has_failed ? "fails" : "passes");
        pgo_put_gate_reasons(out, answer->gate, result, "- ");
        pgo_put_char(out, '\n');
    }
    if (result->totals.of[PGO_COV_LINES].total)
        put_table(out, result);
    else
        pgo_put(out, pgo_cov_nothing_listed(result));
    if (result->unmapped.count)
        put_unmapped(out, result);
    if (result->unjudged.count)
        put_unjudged(out, result);
    if (result->has_selection)
        pgo_putf(out, "\nOf all lines, %s are covered.\n",
                 pgo_cov_share(result->whole_totals.of[PGO_COV_LINES]).text);
    if (result->has_baseline)
        put_lost(out, result);
    if (result->foreign_count)
        pgo_putf(out, "\n%s\n", pgo_cov_foreign_note(result).message);
}

/* Workflow commands, which GitHub Actions turns into annotations. It shows ten of each level for a
 * step, so branches, which matter less than lines, have a lower one. */
#include "analysis/cov/formats.h"

#include "analysis/cov/words.h"

/* A path, as the value of a property. */
static void put_file(pgo_buffer *out, const char *level, pgo_str path)
{
    pgo_putf(out, "::%s file=", level);
    for (size_t i = 0; i < path.size; i++) {
        if (strchr("%\r\n:,", path.data[i]))
            pgo_putf(out, "%%%02X", path.data[i]);
        else
            pgo_put_printable(out, (pgo_str){path.data + i, 1});
    }
}

static void annotate(pgo_buffer *out, const char *level, pgo_str path, const pgo_line_ranges *lines,
                     const char *text)
{
    for (size_t i = 0; i < lines->count; i++) {
        put_file(out, level, path);
        pgo_putf(out, ",line=%" PRIu32 ",endLine=%" PRIu32 "::%s\n", lines->items[i].first,
                 lines->items[i].last, text);
    }
}

/* The lines that ran, and have a branch that was not taken. */
static void find_partial_lines(pgo_line_ranges *lines, const pgo_result_items *items,
                               pgo_failure *err)
{
    lines->count = 0;
    for (size_t i = 0, next_branch = 0; i < items->line_count; i++) {
        uint32_t number = items->lines[i].number;
        pgo_cov_ratio sides = pgo_branches_in(items, number, &next_branch).sides;
        if (items->lines[i].count && sides.covered < sides.total)
            pgo_line_ranges_add(lines, number, number, err);
    }
}

static void put_failed_gate(pgo_buffer *out, const pgo_cov_answer *answer)
{
    pgo_buffer reasons = {.err = out->err};
    pgo_put_gate_reasons(&reasons, answer->gate, answer->result, "");
    pgo_put(out, "::error title=Coverage::");
    for (size_t i = 0; i + 1 < reasons.size; i++) {
        if (reasons.data[i] == '%' || reasons.data[i] == '\n')
            pgo_putf(out, "%%%02X", reasons.data[i]);
        else
            pgo_put_char(out, reasons.data[i]);
    }
    pgo_put_char(out, '\n');
    pgo_buffer_free(&reasons);
}

void pgo_put_cov_github(pgo_buffer *out, const pgo_cov_answer *answer)
{
    const pgo_cov_result *result = answer->result;
    if (answer->gate->has_failed)
        put_failed_gate(out, answer);
    for (size_t i = 0; i < result->unmapped.count; i++) {
        if (!result->unmapped.items[i].has_code)
            continue;
        put_file(out, "warning", result->unmapped.items[i].path);
        pgo_put(out, "::No tested program maps this file.\n");
    }
    for (size_t i = 0; i < result->unjudged.count; i++) {
        const pgo_result_unjudged *unjudged = &result->unjudged.items[i];
        put_file(out, "warning", unjudged->path);
        if (unjudged->line)
            pgo_putf(out, ",line=%" PRIu32, unjudged->line);
        pgo_putf(out, "::Not judged: %s.\n", pgo_cov_obstacles[unjudged->obstacle].cause);
    }
    for (size_t i = 0; i < result->losses.count; i++)
        annotate(out, "warning", result->losses.items[i].path, &result->losses.items[i].lines,
                 "No longer covered.");
    pgo_line_ranges lines = {0};
    for (const pgo_result_file *file = result->files; file < result->files + result->file_count;
         file++) {
        pgo_find_uncovered(&lines, &file->listed, PGO_COV_LINES, out->err);
        annotate(out, "warning", file->path, &lines, "Not covered.");
        find_partial_lines(&lines, &file->listed, out->err);
        annotate(out, "notice", file->path, &lines, "A branch here is never taken.");
    }
    free(lines.items);
}

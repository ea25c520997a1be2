#include "coverage/result/result.h"

void pgo_cov_result_free(pgo_cov_result *result)
{
    for (size_t i = 0; i < result->file_count; i++) {
        free(result->files[i].selected.items);
        free(result->files[i].touched.items);
    }
    for (size_t i = 0; i < result->losses.count; i++)
        free(result->losses.items[i].lines.items);
    free(result->losses.items);
    free(result->unjudged.items);
    pgo_diff_files_free(&result->diff);
    free(result->unmapped.items);
    pgo_arena_free(&result->arena);
    *result = (pgo_cov_result){0};
}

pgo_result_file *pgo_result_find_file(const pgo_cov_result *result, pgo_str path)
{
    return bsearch(&path, result->files, result->file_count, sizeof *result->files, pgo_order_str);
}

const pgo_result_line *pgo_result_line_from(const pgo_result_items *items, uint32_t number)
{
    size_t low = 0, high = items->line_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items->lines[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return items->lines + low;
}

bool pgo_result_next_uncovered(const pgo_result_items *items, size_t *position,
                               pgo_line_range *range)
{
    const pgo_result_line *lines = items->lines;
    size_t first = *position;
    while (first < items->line_count && lines[first].count)
        first++;
    if (first == items->line_count)
        return false;
    size_t end = first + 1;
    while (end < items->line_count && !lines[end].count &&
           lines[end].point == lines[end - 1].point + 1)
        end++;
    *range = (pgo_line_range){lines[first].number, lines[end - 1].number};
    *position = end;
    return true;
}

bool pgo_result_run_reaches(const pgo_result_run *run, pgo_result_point point)
{
    return bsearch(&point, run->points, run->point_count, sizeof point, pgo_order_u32) != NULL;
}

/* Clang also ends a line at a bare CR, so markers must be found where it sees them. */
static void split_at_carriage_returns(pgo_cov_source *source, pgo_failure *err)
{
    char *text = (char *)source->text; /* the source's own copy */
    size_t size = source->starts.items[--source->starts.count];
    for (size_t i = 0; i < size && pgo_ok(err); i++) {
        bool is_last = i + 1 == size;
        if (text[i] != '\r' || (!is_last && text[i + 1] == '\n'))
            continue;
        text[i] = '\n';
        if (!is_last)
            (void)PGO_PUSH(&source->starts, err, i + 1);
    }
    (void)PGO_PUSH(&source->starts, err, size);
}

bool pgo_result_read_source(pgo_cov_source *source, const char *path, pgo_failure *err)
{
    pgo_failure unread = {0};
    bool is_read = pgo_cov_read_source(source, path, &unread);
    if (unread.status == PGO_NO_MEMORY)
        pgo_failure_take(err, &unread);
    if (is_read && pgo_cov_line_count(source) == 1)
        split_at_carriage_returns(source, err);
    return is_read && pgo_ok(err);
}

void pgo_result_count_items(pgo_result_items *items)
{
    pgo_cov_totals totals = {0};
    for (size_t i = 0; i < items->line_count; i++)
        pgo_cov_tally(&totals.of[PGO_COV_LINES], items->lines[i].count != 0, 1);
    for (size_t i = 0; i < items->function_count; i++)
        pgo_cov_tally(&totals.of[PGO_COV_FUNCTIONS], items->functions[i].count != 0, 1);
    for (size_t i = 0; i < 2 * items->branch_count; i++) {
        const pgo_result_branch *branch = &items->branches[i / 2];
        pgo_cov_tally(&totals.of[PGO_COV_BRANCHES], branch->counts[i % 2] != 0,
                      branch->has_side[i % 2]);
    }
    for (size_t i = 0; i < items->decision_count; i++) {
        const pgo_result_decision *decision = &items->decisions[i];
        for (size_t c = 0; c < decision->condition_count; c++)
            pgo_cov_tally(&totals.of[PGO_COV_CONDITIONS], decision->conditions[c].is_covered,
                          !decision->conditions[c].is_constant);
    }
    items->totals = totals;
}

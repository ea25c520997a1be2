/* The formats that speak of runs: those that reach the selection, and what each alone covers. */
#include "analysis/cov/formats.h"

#include "analysis/cov/words.h"

/* Where a diff only removes lines, the runs that pass the place are touched by it too. */
static bool *find_touched_points(const pgo_cov_result *result, pgo_failure *err)
{
    bool *is_touched = PGO_NEW(bool, result->point_count, err);
    for (size_t f = 0; is_touched && f < result->file_count; f++) {
        const pgo_result_file *file = &result->files[f];
        for (size_t i = 0; i < file->whole.line_count; i++)
            is_touched[file->whole.lines[i].point] =
                !result->has_selection ||
                pgo_line_ranges_have(&file->touched, file->whole.lines[i].number);
    }
    return is_touched;
}

void pgo_put_cov_runs(pgo_buffer *out, const pgo_cov_answer *answer)
{
    const pgo_cov_result *result = answer->result;
    bool *is_touched = find_touched_points(result, out->err);
    for (size_t r = 0; is_touched && r < result->run_count; r++) {
        const pgo_result_run *run = &result->runs[r];
        size_t i = 0;
        while (i < run->point_count && !is_touched[run->points[i]])
            i++;
        if (i == run->point_count)
            continue;
        if (strchr(run->path.data, '\n'))
            pgo_failure_set_in(out->err, run->path.data, PGO_INVALID,
                               "a list cannot hold a path with a line break; rename the file");
        pgo_put_str(out, run->path);
        pgo_put_char(out, '\n');
    }
    free(is_touched);
}

/* A line or a side of a branch that one run alone reaches. */
typedef struct own_item {
    uint32_t run, file;
    bool is_branch;
    uint32_t line;
    pgo_result_point point;
} own_item;

typedef PGO_VEC(own_item) own_items;

enum { SEVERAL_RUNS = -1 };

/* For each point, the index of its only run plus 1; 0 if it has none; or SEVERAL_RUNS. */
static int32_t *find_owners(const pgo_cov_result *result, pgo_failure *err)
{
    int32_t *owners = PGO_NEW(int32_t, result->point_count, err);
    for (size_t r = 0; owners && r < result->run_count; r++) {
        for (size_t i = 0; i < result->runs[r].point_count; i++) {
            int32_t *owner = &owners[result->runs[r].points[i]];
            *owner = *owner ? SEVERAL_RUNS : (int32_t)r + 1;
        }
    }
    return owners;
}

static void add_if_owned(own_items *items, const int32_t *owners, own_item item, pgo_failure *err)
{
    item.run = (uint32_t)owners[item.point] - 1;
    if (owners[item.point] > 0)
        (void)PGO_PUSH(items, err, item);
}

/* In a file, the points of lines come before those of branches. */
static int by_run_and_point(const void *a, const void *b)
{
    const own_item *x = a, *y = b;
    return x->run != y->run ? pgo_compare(x->run, y->run) : pgo_compare(x->point, y->point);
}

static void find_own_items(own_items *items, const pgo_cov_result *result, pgo_failure *err)
{
    int32_t *owners = find_owners(result, err);
    for (uint32_t f = 0; owners && f < result->file_count; f++) {
        const pgo_result_items *listed = &result->files[f].listed;
        for (const pgo_result_line *l = listed->lines; l < listed->lines + listed->line_count; l++)
            add_if_owned(items, owners, (own_item){0, f, false, l->number, l->point}, err);
        for (uint32_t i = 0; i < 2 * listed->branch_count; i++) {
            const pgo_result_branch *b = &listed->branches[i / 2];
            add_if_owned(items, owners,
                         (own_item){0, f, true, pgo_cov_line_of(b->start), b->point + i % 2}, err);
        }
    }
    free(owners);
    pgo_sort(items->items, items->count, sizeof *items->items, by_run_and_point);
}

/* Returns the first item of another file or sort. */
static const own_item *put_places(pgo_buffer *out, const pgo_cov_result *result,
                                  const own_item *first, const own_item *end)
{
    pgo_line_ranges lines = {0};
    const own_item *item = first;
    for (; item < end && item->file == first->file && item->is_branch == first->is_branch; item++) {
        bool goes_on = item > first && !item->is_branch && item->point == item[-1].point + 1;
        pgo_line_ranges_add(&lines, goes_on ? item[-1].line : item->line, item->line, out->err);
    }
    pgo_put(out, "  ");
    pgo_put_printable(out, result->files[first->file].path);
    pgo_put(out, first->is_branch ? ": branches at " : ": lines ");
    pgo_put_line_ranges(out, &lines, SIZE_MAX);
    pgo_put_char(out, '\n');
    free(lines.items);
    return item;
}

void pgo_put_cov_unique(pgo_buffer *out, const pgo_cov_answer *answer)
{
    const pgo_cov_result *result = answer->result;
    own_items items = {0};
    find_own_items(&items, result, out->err);
    for (size_t r = 0, first = 0, end = 0; r < result->run_count; r++, first = end) {
        size_t branches = 0;
        for (; end < items.count && items.items[end].run == r; end++)
            branches += items.items[end].is_branch;
        pgo_put_printable(out, result->runs[r].path);
        pgo_putf(out, " alone covers %s and %zu %s\n",
                 pgo_amount((double)(end - first - branches), "line").text, branches,
                 branches == 1 ? "branch" : "branches");
        while (first < end)
            first = (size_t)(put_places(out, result, items.items + first, items.items + end) -
                             items.items);
    }
    free(items.items);
}

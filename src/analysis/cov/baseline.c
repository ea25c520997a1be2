#include "analysis/cov/baseline.h"

#include "base/lines.h"
#include "coverage/result/project.h"

typedef struct old_line {
    pgo_str file; /* its name then */
    uint32_t number;
    bool is_covered;
} old_line;

typedef struct baseline {
    pgo_project project;
    PGO_VEC(old_line) lines;
    pgo_failure *err;
} baseline;

/* "NUMBER,COUNT[,CHECKSUM]". Some tools write a count below zero, which covers nothing. */
static bool read_line_record(baseline *b, pgo_str file, pgo_str fields)
{
    pgo_str number_text, count_text;
    uint64_t number, count;
    pgo_str_split(fields, ',', &number_text, &fields);
    pgo_str_split(fields, ',', &count_text, &fields);
    bool is_negative = pgo_str_starts(count_text, "-");
    if (!pgo_str_to_u64(number_text, 10, &number) || number > PGO_DIFF_MAX_LINE ||
        !pgo_str_to_u64(pgo_str_after(count_text, is_negative), 10, &count))
        return pgo_fail(b->err, PGO_MALFORMED, "expected 'DA:LINE,COUNT'");
    return PGO_PUSH(&b->lines, b->err, (old_line){file, (uint32_t)number, count && !is_negative});
}

static void read_records(baseline *b, pgo_lines *lines)
{
    enum { OUTSIDE, IN_FILE, IN_OTHER_FILE } state = OUTSIDE;
    pgo_str file = {0};
    for (pgo_str line; pgo_lines_next(lines, &line);) {
        line = pgo_str_trim(line);
        if (pgo_str_starts(line, "SF:")) {
            file =
                pgo_project_recorded_name(&b->project, pgo_str_after(line, strlen("SF:")), b->err);
            state =
                pgo_project_choose(&b->project, file) == PGO_FILE_COUNTS ? IN_FILE : IN_OTHER_FILE;
        } else if (pgo_str_starts(line, "DA:") && state == IN_FILE) {
            read_line_record(b, file, pgo_str_after(line, strlen("DA:")));
        } else if (pgo_str_is(line, "end_of_record")) {
            state = OUTSIDE;
        }
    }
    if (state != OUTSIDE)
        pgo_failure_set(b->err, PGO_MALFORMED,
                        "it ends without 'end_of_record', so it was cut short");
    pgo_failure_at(b->err, "line %" PRIu64, lines->number);
    if (!file.data)
        pgo_failure_set(b->err, PGO_UNRECOGNIZED,
                        "it is no lcov report: no 'SF:' line names a file");
}

static int by_file_and_number(const void *a, const void *b)
{
    const old_line *x = a, *y = b;
    int order = x->file.data == y->file.data ? 0 : pgo_str_compare(x->file, y->file);
    return order ? order : pgo_compare(x->number, y->number);
}

/* A report may have a file several times, once for each test. */
static void join_equal_lines(baseline *b)
{
    old_line *lines = b->lines.items;
    pgo_sort(lines, b->lines.count, sizeof *lines, by_file_and_number);
    size_t kept = 0;
    for (size_t i = 0; i < b->lines.count; i++) {
        if (kept && by_file_and_number(&lines[kept - 1], &lines[i]) == 0)
            lines[kept - 1].is_covered |= lines[i].is_covered;
        else
            lines[kept++] = lines[i];
    }
    b->lines.count = kept;
}

/* The index of the first line that is not before that one. */
static size_t position_of(const baseline *b, pgo_str file, uint32_t number)
{
    size_t low = 0, high = b->lines.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_file_and_number(&b->lines.items[middle], &(old_line){file, number}) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool have_same_lines(const old_line *old, size_t count, const pgo_result_items *now)
{
    for (size_t i = 0; i < count && count == now->line_count; i++)
        if (old[i].number != now->lines[i].number)
            return false;
    return count == now->line_count;
}

/* Returns how many lines are lost. */
static size_t find_lost(pgo_result_file *file, const old_line *old, size_t count, pgo_failure *err)
{
    const pgo_result_line *end = file->whole.lines + file->whole.line_count, *previous = NULL;
    size_t lost = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t number =
            file->change ? pgo_diff_new_line(file->change, old[i].number) : old[i].number;
        const pgo_result_line *line = pgo_result_line_from(&file->whole, number);
        if (!old[i].is_covered || line == end || line->number != number || line->count)
            continue;
        bool goes_on = previous && previous->point + 1 == line->point;
        pgo_line_ranges_add(&file->lost, goes_on ? previous->number : number, number, err);
        previous = line;
        lost++;
    }
    return lost;
}

static void compare(baseline *b, pgo_cov_result *result)
{
    bool has_shared_file = false;
    for (pgo_result_file *file = result->files; file < result->files + result->file_count; file++) {
        pgo_str name = file->path;
        if (file->change && file->change->renamed_from.size)
            name = pgo_project_name(&b->project, result->root, file->change->renamed_from, b->err);
        size_t first = position_of(b, name, 0), count = position_of(b, name, UINT32_MAX) - first;
        if (count == 0)
            continue;
        has_shared_file = true;
        if (!result->has_diff && !have_same_lines(b->lines.items + first, count, &file->whole)) {
            pgo_failure_set(
                b->err, PGO_INCOMPATIBLE,
                "%s has other lines there; give the change as --diff, which tells where "
                "they went",
                file->path.data);
            return;
        }
        result->lost_line_count += find_lost(file, b->lines.items + first, count, b->err);
    }
    for (size_t i = 0; i < b->lines.count; i++)
        pgo_cov_tally(&result->baseline_lines, b->lines.items[i].is_covered, 1);
    if (!has_shared_file)
        pgo_failure_set(b->err, PGO_INCOMPATIBLE,
                        "it has none of the programs' source files; if it was made in another "
                        "directory, give --remap-path OLD=NEW");
}

bool pgo_cov_compare_baseline(pgo_cov_result *result, const char *path,
                              const pgo_cov_request *request, pgo_failure *err)
{
    baseline b = {.err = err};
    pgo_source source = {0};
    pgo_lines lines;
    if (pgo_project_open(&b.project, request, err) && pgo_source_open(&source, path, err) &&
        pgo_lines_start(&lines, &source, err))
        read_records(&b, &lines);
    if (err->status == PGO_MALFORMED || err->status == PGO_UNRECOGNIZED)
        pgo_failure_advise(err,
                           "a baseline is what 'pgokit cov -o base.lcov' wrote before the change");
    if (pgo_ok(err)) {
        join_equal_lines(&b);
        compare(&b, result);
    }
    result->has_baseline = true;
    pgo_failure_in(err, path);
    free(b.lines.items);
    pgo_source_free(&source);
    pgo_project_free(&b.project);
    return pgo_ok(err);
}

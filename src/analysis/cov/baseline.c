#include "analysis/cov/baseline.h"

#include "base/lines.h"
#include "coverage/result/bodies.h"
#include "coverage/result/project.h"

typedef struct old_line {
    pgo_str file; /* its name then */
    uint32_t number;
    bool has_code, is_covered, starts_function;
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
    return PGO_PUSH(&b->lines, b->err,
                    (old_line){file, (uint32_t)number, true, count && !is_negative});
}

/* "NUMBER,NAME". These only serve as a check, so one in another form is passed over. */
static void read_function_record(baseline *b, pgo_str file, pgo_str fields)
{
    pgo_str number_text;
    uint64_t number;
    pgo_str_split(fields, ',', &number_text, &fields);
    if (pgo_str_to_u64(number_text, 10, &number) && number <= PGO_DIFF_MAX_LINE)
        (void)PGO_PUSH(&b->lines, b->err,
                       (old_line){file, (uint32_t)number, .starts_function = true});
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
        } else if (pgo_str_starts(line, "FN:") && state == IN_FILE) {
            read_function_record(b, file, pgo_str_after(line, strlen("FN:")));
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
    for (size_t i = 0; i < b->lines.count;) {
        old_line joined = lines[i++];
        for (; i < b->lines.count && by_file_and_number(&joined, &lines[i]) == 0; i++) {
            joined.has_code |= lines[i].has_code;
            joined.is_covered |= lines[i].is_covered;
            joined.starts_function |= lines[i].starts_function;
        }
        if (joined.has_code)
            lines[kept++] = joined;
    }
    b->lines.count = kept;
}

static bool have_same_lines(const old_line *old, size_t count, const pgo_result_items *now)
{
    for (size_t i = 0; i < count && count == now->line_count; i++)
        if (old[i].number != now->lines[i].number)
            return false;
    return count == now->line_count;
}

/* A file of the baseline, and what has become of it. */
typedef struct old_file {
    const old_line *lines;
    size_t line_count;
    pgo_str path;                /* now */
    const pgo_diff_file *change; /* or NULL */
    pgo_result_file *mapped;     /* or NULL */
} old_file;

/* 0 if the baseline did not cover the line, or the change removed it. */
static uint32_t place_of_covered(const old_file *file, size_t index)
{
    const old_line *old = &file->lines[index];
    if (!old->is_covered)
        return 0;
    return file->change ? pgo_diff_new_line(file->change, old->number) : old->number;
}

/* NULL if no program has code there. */
static const pgo_result_line *line_at(const old_file *file, uint32_t number)
{
    if (!file->mapped)
        return NULL;
    const pgo_result_items *items = &file->mapped->whole;
    const pgo_result_line *line = pgo_result_line_from(items, number);
    return line < items->lines + items->line_count && line->number == number ? line : NULL;
}

/* Functions of a file that the diff leaves alone can come and go, as templates do, but they cannot
 * move. Those that did start in the middle of code on the other side, seen from either. */
static bool have_functions_moved(const old_file *file)
{
    const pgo_result_items *now = &file->mapped->whole;
    const pgo_result_function *next = now->functions, *end = next + now->function_count;
    bool has_left = false, has_come = false;
    for (const old_line *old = file->lines; old < file->lines + file->line_count; old++) {
        while (next < end && next->first_line < old->number)
            next++;
        bool starts_now = next < end && next->first_line == old->number;
        has_left |= old->starts_function && !starts_now && line_at(file, old->number);
        has_come |= !old->starts_function && starts_now;
    }
    return has_left && has_come;
}

static bool check_is_of_old_state(const old_file *file, bool has_diff, pgo_failure *err)
{
    if (!has_diff && !have_same_lines(file->lines, file->line_count, &file->mapped->whole))
        return pgo_fail(err, PGO_INCOMPATIBLE,
                        "%s has other lines there; give the change as --diff, which tells where "
                        "they went",
                        file->path.data);
    if (!file->mapped->change && have_functions_moved(file))
        return pgo_fail(err, PGO_INCOMPATIBLE,
                        "the functions of %s are at other lines there, though no diff changes it; "
                        "give the report of the commit where the diff starts, which 'git "
                        "merge-base' names",
                        file->path.data);
    return true;
}

/* The source is read only if some line that was covered is in no program now. */
static void find_dropped_code(baseline *b, const old_file *file, pgo_line_ranges *code)
{
    bool is_needed = false;
    for (size_t i = 0; i < file->line_count && !is_needed; i++) {
        uint32_t number = place_of_covered(file, i);
        is_needed = number && !line_at(file, number);
    }
    if (!is_needed)
        return;
    pgo_cov_source source = {0};
    const char *path = pgo_project_local_path(&b->project, file->path, b->err).data;
    if (pgo_result_read_source(&source, path, b->err))
        pgo_find_uncompiled(code, file->path, &source, file->mapped ? &file->mapped->whole : NULL,
                            !b->project.request->ignores_markers, b->err);
    pgo_cov_unload_source(&source);
}

static void find_lost(baseline *b, const old_file *file, pgo_cov_result *result)
{
    pgo_line_ranges dropped = {0}, lost = {0};
    find_dropped_code(b, file, &dropped);
    const pgo_result_line *previous = NULL;
    for (size_t i = 0; i < file->line_count; i++) {
        uint32_t number = place_of_covered(file, i);
        const pgo_result_line *line = line_at(file, number);
        if (line ? line->count != 0 : !pgo_line_ranges_have(&dropped, number))
            continue;
        bool goes_on = line && previous && previous->point + 1 == line->point;
        pgo_line_ranges_add(&lost, goes_on ? previous->number : number, number, b->err);
        previous = line;
        result->lost_line_count++;
    }
    free(dropped.items);
    if (lost.count == 0)
        return;
    pgo_result_loss loss = {pgo_arena_copy(&result->arena, file->path, b->err), lost};
    if (!PGO_PUSH(&result->losses, b->err, loss))
        free(lost.items);
    else if (file->mapped)
        file->mapped->lost = lost;
}

/* A file of the diff, under the name that it had before. */
typedef struct old_name {
    pgo_str name;
    size_t index;
} old_name;

/* Sorted; one for each file of the diff. */
static old_name *find_old_names(baseline *b, const pgo_cov_result *result)
{
    size_t count = result->diff.list.count;
    old_name *names = PGO_ARENA_NEW(&b->project.arena, old_name, count, b->err);
    for (size_t i = 0; i < count && pgo_ok(b->err); i++) {
        pgo_str from = result->diff.list.items[i].renamed_from;
        names[i] = (old_name){result->changed_paths[i], i};
        if (from.size)
            names[i].name = pgo_project_name(&b->project, result->root, from, b->err);
    }
    if (pgo_ok(b->err))
        pgo_sort(names, count, sizeof *names, pgo_order_str);
    return names;
}

static old_file follow_file(const baseline *b, size_t first, const old_name *names,
                            const pgo_cov_result *result)
{
    old_file file = {b->lines.items + first, 0, b->lines.items[first].file};
    while (first + file.line_count < b->lines.count &&
           pgo_str_equal(file.lines[file.line_count].file, file.path))
        file.line_count++;
    const old_name *changed =
        bsearch(&file.path, names, result->diff.list.count, sizeof *names, pgo_order_str);
    if (changed) {
        file.change = &result->diff.list.items[changed->index];
        file.path = result->changed_paths[changed->index];
    }
    file.mapped = pgo_result_find_file(result, file.path);
    return file;
}

static void compare(baseline *b, pgo_cov_result *result)
{
    const old_name *names = find_old_names(b, result);
    bool has_shared_file = false;
    for (size_t first = 0; first < b->lines.count && pgo_ok(b->err);) {
        old_file file = follow_file(b, first, names, result);
        first += file.line_count;
        has_shared_file |= file.mapped != NULL;
        if (file.mapped && !check_is_of_old_state(&file, result->has_diff, b->err))
            return;
        /* Another file may have been renamed to take the place of one that was deleted. */
        bool is_replaced = file.mapped && file.mapped->change != file.change;
        if (!is_replaced && pgo_project_choose(&b->project, file.path) == PGO_FILE_COUNTS)
            find_lost(b, &file, result);
    }
    pgo_sort(result->losses.items, result->losses.count, sizeof(pgo_result_loss), pgo_order_str);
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

#include "coverage/result/select.h"

#include "coverage/result/bodies.h"

#include <unistd.h>

void pgo_cov_apply_markers(pgo_result_items *items, const pgo_cov_markers *markers)
{
    const pgo_result_items all = *items;
    items->line_count = items->branch_count = items->decision_count = items->function_count = 0;
    for (size_t i = 0; i < all.line_count; i++)
        if (!pgo_line_ranges_have(&markers->all, all.lines[i].number))
            items->lines[items->line_count++] = all.lines[i];
    for (size_t i = 0; i < all.function_count; i++)
        if (!pgo_line_ranges_have(&markers->all, all.functions[i].first_line))
            items->functions[items->function_count++] = all.functions[i];
    for (size_t i = 0; i < all.branch_count; i++)
        if (!pgo_cov_excludes_branches(markers, pgo_cov_line_of(all.branches[i].start)))
            items->branches[items->branch_count++] = all.branches[i];
    for (size_t i = 0; i < all.decision_count; i++)
        if (!pgo_cov_excludes_branches(markers, pgo_cov_line_of(all.decisions[i].start)))
            items->decisions[items->decision_count++] = all.decisions[i];
}

/* A function is listed with any of its lines, and so is a decision. */
static void list_selected(pgo_result_file *file, pgo_arena *arena, pgo_failure *err)
{
    const pgo_result_items *all = &file->whole;
    const pgo_line_ranges *selected = &file->selected;
    pgo_result_items *listed = &file->listed;
    listed->lines = PGO_ARENA_NEW(arena, pgo_result_line, all->line_count, err);
    listed->branches = PGO_ARENA_NEW(arena, pgo_result_branch, all->branch_count, err);
    listed->decisions = PGO_ARENA_NEW(arena, pgo_result_decision, all->decision_count, err);
    listed->functions = PGO_ARENA_NEW(arena, pgo_result_function, all->function_count, err);
    if (!pgo_ok(err))
        return;
    for (size_t i = 0; i < all->line_count; i++)
        if (pgo_line_ranges_have(selected, all->lines[i].number))
            listed->lines[listed->line_count++] = all->lines[i];
    for (size_t i = 0; i < all->branch_count; i++)
        if (pgo_line_ranges_have(selected, pgo_cov_line_of(all->branches[i].start)))
            listed->branches[listed->branch_count++] = all->branches[i];
    for (const pgo_result_decision *d = all->decisions; d < all->decisions + all->decision_count;
         d++)
        if (pgo_line_ranges_meet(selected, pgo_cov_line_of(d->start), pgo_cov_line_of(d->end)))
            listed->decisions[listed->decision_count++] = *d;
    for (const pgo_result_function *f = all->functions; f < all->functions + all->function_count;
         f++) {
        const pgo_result_line *line = pgo_result_line_from(listed, f->first_line);
        if (line < listed->lines + listed->line_count && line->number <= f->last_line)
            listed->functions[listed->function_count++] = *f;
    }
    pgo_result_count_items(listed);
}

typedef struct selector {
    pgo_cov_result *result;
    pgo_project *project;
    const pgo_strs *excluded;
    pgo_failure *err;
} selector;

static bool is_excluded(const selector *s, pgo_str name)
{
    if (pgo_project_choose(s->project, name) != PGO_FILE_COUNTS)
        return true;
    return s->excluded->count &&
           bsearch(&name, s->excluded->items, s->excluded->count, sizeof name, pgo_order_str);
}

static bool is_known(const selector *s, pgo_str name)
{
    if (pgo_result_find_file(s->result, name))
        return true;
    return access(pgo_project_local_path(s->project, name, s->err).data, F_OK) == 0;
}

/* Like `patch -p1`, unless only the path as it stands leads to a file. */
static pgo_str name_of_change(const selector *s, const pgo_diff_file *change)
{
    pgo_str whole = pgo_project_name(s->project, s->project->root, change->path, s->err);
    pgo_str prefix, rest;
    if (!change->may_have_prefix || !pgo_str_split(change->path, '/', &prefix, &rest))
        return whole;
    if (pgo_result_find_file(s->result, whole) || prefix.size == 0)
        return whole;
    pgo_str stripped = pgo_project_name(s->project, s->project->root, rest, s->err);
    if (pgo_result_find_file(s->result, stripped))
        return stripped;
    return is_known(s, whole) || !is_known(s, stripped) ? whole : stripped;
}

static void add_edits(pgo_result_file *file, const pgo_diff_file *change, pgo_failure *err)
{
    file->change = change;
    for (size_t i = 0; i < change->edits.count; i++) {
        const pgo_diff_edit *edit = &change->edits.items[i];
        pgo_line_range added = {edit->new_line, edit->new_line + edit->added - 1};
        pgo_line_range around = {edit->new_line - 1, edit->new_line};
        if (edit->added)
            (void)PGO_PUSH(&file->selected, err, added);
        (void)PGO_PUSH(&file->touched, err, edit->added ? added : around);
    }
}

/* The first line that the diff shows and the source does not have; or 0. */
static uint32_t first_other_line(const pgo_diff_file *change, const pgo_cov_source *source)
{
    for (size_t i = 0; i < change->shown.count; i++) {
        pgo_diff_line shown = change->shown.items[i];
        if (shown.number > pgo_cov_line_count(source) ||
            shown.hash != pgo_diff_hash_line(pgo_cov_line_text(source, shown.number)))
            return shown.number;
    }
    return 0;
}

/* Fills `firsts` with each edit's first line of code that no program has. */
static void find_uncompiled_additions(const selector *s, pgo_cov_indexes *firsts, pgo_str name,
                                      const pgo_diff_file *change, const pgo_cov_source *source)
{
    const pgo_result_file *file = pgo_result_find_file(s->result, name);
    pgo_line_ranges code = {0};
    pgo_find_uncompiled(&code, name, source, file ? &file->whole : NULL,
                        !s->project->request->ignores_markers, s->err);
    for (size_t i = 0; i < change->edits.count; i++) {
        const pgo_diff_edit *edit = &change->edits.items[i];
        uint32_t line = edit->new_line, end = line + edit->added;
        while (line < end && !pgo_line_ranges_have(&code, line))
            line++;
        if (line < end)
            (void)PGO_PUSH(firsts, s->err, line);
    }
    free(code.items);
}

static void add_unjudged(selector *s, pgo_str name, uint32_t line, pgo_result_obstacle obstacle)
{
    (void)PGO_PUSH(&s->result->unjudged, s->err, (pgo_result_unjudged){name, line, obstacle});
}

/* Counts say something of a change only if the diff, the source and the programs are of one state.
 * `file` is NULL if no program maps it. */
static void check_change(selector *s, const pgo_diff_file *change, pgo_str name,
                         const pgo_result_file *file)
{
    pgo_cov_source source = {0};
    pgo_cov_indexes uncompiled = {0};
    const char *path = pgo_project_local_path(s->project, name, s->err).data;
    bool is_read = pgo_result_read_source(&source, path, s->err);
    uint32_t other_line = is_read ? first_other_line(change, &source) : 0;
    if (other_line)
        add_unjudged(s, name, other_line, PGO_RESULT_OTHER_TEXT);
    else if (file && file->is_outdated)
        add_unjudged(s, name, 0, PGO_RESULT_OLD_PROGRAM);
    else if (is_read)
        find_uncompiled_additions(s, &uncompiled, name, change, &source);
    for (size_t i = 0; i < uncompiled.count && file; i++)
        add_unjudged(s, name, uncompiled.items[i], PGO_RESULT_NOT_COMPILED);
    if (!file) {
        pgo_result_unmapped unmapped = {name, is_read, uncompiled.count || other_line || !is_read};
        (void)PGO_PUSH(&s->result->unmapped, s->err, unmapped);
    }
    free(uncompiled.items);
    pgo_cov_unload_source(&source);
}

static void select_change(selector *s, size_t index)
{
    const pgo_diff_file *change = &s->result->diff.list.items[index];
    pgo_str name = pgo_arena_copy(&s->result->arena, name_of_change(s, change), s->err);
    if (!pgo_ok(s->err))
        return;
    s->result->changed_paths[index] = name;
    pgo_result_file *file = pgo_result_find_file(s->result, name);
    if (file)
        add_edits(file, change, s->err);
    else if (!pgo_is_source_name(name) || is_excluded(s, name))
        return;
    if (change->is_binary)
        add_unjudged(s, name, 0, PGO_RESULT_BINARY_DIFF);
    else if (file ? change->edits.count != 0 : change->adds_text)
        check_change(s, change, name, file);
}

/* Takes ":N" or ":N-M" off the end of `text`. Without one, the range is the whole file. */
static bool split_range(pgo_str *text, pgo_line_range *range)
{
    pgo_str path, numbers, first_text, last_text;
    uint64_t first, last;
    *range = (pgo_line_range){1, UINT32_MAX};
    if (!pgo_str_split_last(*text, ':', &path, &numbers) ||
        pgo_str_contains(numbers, pgo_str_of(".")))
        return true;
    if (!pgo_str_split(numbers, '-', &first_text, &last_text))
        last_text = first_text;
    if (!pgo_str_to_u64(first_text, 10, &first) || !pgo_str_to_u64(last_text, 10, &last))
        return false;
    *text = path;
    *range = (pgo_line_range){(uint32_t)first, (uint32_t)last};
    return first >= 1 && first <= last && last <= UINT32_MAX;
}

static void select_lines(selector *s, const char *argument)
{
    pgo_str path = pgo_str_of(argument);
    pgo_line_range range;
    if (!split_range(&path, &range)) {
        pgo_failure_set(s->err, PGO_INVALID,
                        "--lines takes FILE, FILE:LINE or FILE:FIRST-LAST, not '%s'", argument);
        return;
    }
    pgo_str name = pgo_project_name(s->project, s->project->current, path, s->err);
    pgo_result_file *file = pgo_result_find_file(s->result, name);
    if (!file) {
        pgo_failure_set_in(
            s->err, name.data, PGO_INVALID,
            "no program maps this file, or it is excluded; name it as the table does");
        return;
    }
    const pgo_result_line *line = pgo_result_line_from(&file->whole, range.first);
    if (line == file->whole.lines + file->whole.line_count || line->number > range.last)
        pgo_warn(s->project->request->observer, "%s: no code is there", argument);
    (void)PGO_PUSH(&file->selected, s->err, range);
    (void)PGO_PUSH(&file->touched, s->err, range);
}

bool pgo_cov_select(pgo_cov_result *result, pgo_project *project, const pgo_strs *excluded,
                    pgo_failure *err)
{
    selector s = {result, project, excluded, err};
    pgo_string_list lines = project->request->lines;
    result->has_selection = result->has_diff || lines.count;
    result->changed_paths = PGO_ARENA_NEW(&result->arena, pgo_str, result->diff.list.count, err);
    for (size_t i = 0; i < result->diff.list.count && pgo_ok(err); i++)
        select_change(&s, i);
    for (size_t i = 0; i < lines.count && pgo_ok(err); i++)
        select_lines(&s, lines.items[i]);
    for (pgo_result_file *file = result->files; file < result->files + result->file_count; file++) {
        pgo_line_ranges_settle(&file->selected);
        pgo_line_ranges_settle(&file->touched);
        if (!result->has_selection)
            file->listed = file->whole;
        else if (file->selected.count)
            list_selected(file, &result->arena, err);
        else /* empty, but not NULL */
            file->listed = (pgo_result_items){file->whole.lines, file->whole.branches,
                                              file->whole.decisions, file->whole.functions};
        pgo_cov_add_totals(&result->totals, &file->listed.totals);
        pgo_cov_add_totals(&result->whole_totals, &file->whole.totals);
    }
    return pgo_ok(err);
}

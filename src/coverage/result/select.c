#include "coverage/result/select.h"

#include "base/lines.h"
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

static void find_mapped_lines(pgo_line_ranges *mapped, const pgo_result_items *items,
                              pgo_failure *err)
{
    for (const pgo_result_function *f = items->functions;
         f < items->functions + items->function_count; f++)
        (void)PGO_PUSH(mapped, err, (pgo_line_range){f->first_line, f->last_line});
    for (const pgo_result_line *line = items->lines; line < items->lines + items->line_count;
         line++)
        (void)PGO_PUSH(mapped, err, (pgo_line_range){line->number, line->number});
}

/* The first added line that seems to be in a function, and that is neither mapped nor excluded; or
 * 0. `file` is NULL if no program maps it. */
static uint32_t first_unmapped_code(const selector *s, const pgo_diff_file *change, pgo_str name,
                                    const pgo_result_file *file, const pgo_cov_source *source)
{
    pgo_line_ranges bodies = {0};
    pgo_cov_markers markers = {0};
    pgo_str text = {source->text, source->starts.items[pgo_cov_line_count(source)]};
    pgo_find_function_bodies(name, pgo_skip_bom(text), &bodies, s->err);
    if (!s->project->request->ignores_markers)
        pgo_cov_find_markers(&markers, source, s->err);
    pgo_line_ranges *known = &markers.all;
    if (file)
        find_mapped_lines(known, &file->whole, s->err);
    pgo_line_ranges_settle(known);
    uint32_t first = 0;
    for (size_t i = 0; i < change->edits.count && !first; i++) {
        const pgo_diff_edit *edit = &change->edits.items[i];
        for (uint32_t line = edit->new_line; line < edit->new_line + edit->added && !first; line++)
            if (pgo_line_ranges_have(&bodies, line) && !pgo_line_ranges_have(known, line))
                first = line;
    }
    free(bodies.items);
    pgo_cov_markers_free(&markers);
    return first;
}

static bool has_sample(const pgo_diff_file *change, const pgo_cov_source *source)
{
    if (change->sample_line > pgo_cov_line_count(source))
        return false;
    pgo_str line = pgo_skip_bom(pgo_cov_line_text(source, change->sample_line));
    return pgo_str_equal(pgo_str_trim(line), change->sample);
}

static void select_change(selector *s, const pgo_diff_file *change)
{
    pgo_str name = name_of_change(s, change);
    pgo_result_file *file = pgo_result_find_file(s->result, name);
    if (file)
        add_edits(file, change, s->err);
    if (!change->sample_line || (!file && (!pgo_is_source_name(name) || is_excluded(s, name))))
        return;
    pgo_cov_source source = {0};
    const char *path = pgo_project_local_path(s->project, name, s->err).data;
    bool is_read = pgo_result_read_source(&source, path, s->err);
    bool is_other_text = is_read && !has_sample(change, &source);
    if (is_other_text)
        pgo_warn(s->project->request->observer,
                 "%s: line %" PRIu32 " is not what the diff adds there; make the diff from the old "
                 "state to the one that was built",
                 name.data, change->sample_line);
    bool is_trusted = is_read && !is_other_text;
    uint32_t code_line = is_trusted ? first_unmapped_code(s, change, name, file, &source) : 0;
    if (!file) {
        pgo_result_unmapped unmapped = {pgo_arena_copy(&s->result->arena, name, s->err),
                                        code_line || !is_trusted};
        (void)PGO_PUSH(&s->result->unmapped, s->err, unmapped);
    } else if (code_line) {
        pgo_warn(s->project->request->observer,
                 "%s:%" PRIu32
                 ": the diff seems to add a function that no program has, so it is not "
                 "counted; is it never compiled, or are the programs older than the change?",
                 name.data, code_line);
    }
    pgo_cov_unload_source(&source);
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
    for (size_t i = 0; i < result->diff.list.count && pgo_ok(err); i++)
        select_change(&s, &result->diff.list.items[i]);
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

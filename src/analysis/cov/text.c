/* The source with its counts, as text. Under a line come those of its branches and decisions that
 * are not wholly covered. Of a selection, only the lines and their neighbours are shown. */
#include "analysis/cov/formats.h"

#include "analysis/cov/words.h"
#include "base/lines.h"
#include "base/parts.h"

enum { CONTEXT_LINES = 2 };

typedef struct listing {
    pgo_buffer *out;
    const pgo_result_items *items;
    size_t next_line, next_branch, next_decision;
} listing;

static void put_branches(listing *l, uint32_t number)
{
    pgo_branches_of_line branches = pgo_branches_in(l->items, number, &l->next_branch);
    for (const pgo_result_branch *b = branches.first; b < branches.end; b++) {
        bool lacks[2] = {b->has_side[false] && !b->counts[false],
                         b->has_side[true] && !b->counts[true]};
        if (!lacks[false] && !lacks[true])
            continue;
        const char *never = lacks[false] ? "false" : "true";
        pgo_putf(l->out, "%17s  ^ the branch %sat column %" PRIu32 " is never %s\n", "",
                 b->is_in_macro ? "in the macro " : "", pgo_cov_column_of(b->start),
                 lacks[false] && lacks[true] ? "reached" : never);
    }
}

static void put_decisions(listing *l, uint32_t number)
{
    for (; l->next_decision < l->items->decision_count; l->next_decision++) {
        const pgo_result_decision *decision = &l->items->decisions[l->next_decision];
        if (pgo_cov_line_of(decision->start) > number)
            return;
        for (uint32_t i = 0; i < decision->condition_count; i++) {
            const pgo_result_condition *c = &decision->conditions[i];
            if (c->is_constant || c->is_covered)
                continue;
            pgo_putf(l->out,
                     "%17s  ^ MC/DC: condition %" PRIu32 " of %" PRIu32 ", at %" PRIu32 ":%" PRIu32
                     ", has no independence pair\n",
                     "", i + 1, decision->condition_count, pgo_cov_line_of(c->start),
                     pgo_cov_column_of(c->start));
        }
    }
}

/* Of the control characters, only tabs are kept. */
static void put_source_text(pgo_buffer *out, pgo_str text)
{
    pgo_str part;
    while (pgo_str_split(text, '\t', &part, &text)) {
        pgo_put_printable(out, part);
        pgo_put_char(out, '\t');
    }
    pgo_put_printable(out, part);
}

static void put_line(listing *l, uint32_t number, const pgo_cov_source *source)
{
    const pgo_result_line *line = l->items->lines + l->next_line;
    bool has_count = l->next_line < l->items->line_count && line->number == number;
    if (has_count) {
        pgo_putf(l->out, "%6" PRIu32 "|%10" PRIu64 "|", number, line->count);
        l->next_line++;
    } else {
        pgo_putf(l->out, "%6" PRIu32 "|%10s|", number, "");
    }
    if (source && number <= pgo_cov_line_count(source))
        put_source_text(l->out, pgo_skip_bom(pgo_cov_line_text(source, number)));
    pgo_put_char(l->out, '\n');
    if (!has_count || line->count)
        put_branches(l, number);
    put_decisions(l, number);
}

static void find_shown_lines(pgo_line_ranges *shown, const pgo_cov_result *result,
                             const pgo_result_file *file, uint32_t line_count, pgo_failure *err)
{
    for (size_t i = 0; i < file->listed.line_count; i++) {
        uint32_t line = file->listed.lines[i].number;
        uint32_t context = line <= line_count ? CONTEXT_LINES : 0;
        uint32_t last = (uint32_t)pgo_max(line, pgo_min(line + context, line_count));
        (void)PGO_PUSH(shown, err, (pgo_line_range){line > context ? line - context : 1, last});
    }
    if (!result->has_selection && line_count)
        (void)PGO_PUSH(shown, err, (pgo_line_range){1, line_count});
    pgo_line_ranges_settle(shown);
}

static void put_file(void *context, size_t index, pgo_buffer *out)
{
    const pgo_cov_result *result = context;
    const pgo_result_file *file = &result->files[index];
    if (!pgo_result_is_listed(file))
        return;
    pgo_cov_ratio lines = file->listed.totals.of[PGO_COV_LINES];
    pgo_put_printable(out, file->path);
    pgo_putf(out, ": %" PRIu64 " of %" PRIu64 " lines covered\n", lines.covered, lines.total);
    pgo_cov_source source = {0};
    bool is_read = pgo_result_read_source(&source, file->local_path, out->err);
    pgo_line_ranges shown = {0};
    find_shown_lines(&shown, result, file, is_read ? (uint32_t)pgo_cov_line_count(&source) : 0,
                     out->err);
    listing l = {out, &file->listed};
    for (size_t i = 0; i < shown.count; i++) {
        if (i)
            pgo_put(out, "   ...\n");
        for (uint32_t line = shown.items[i].first; line <= shown.items[i].last; line++)
            put_line(&l, line, is_read ? &source : NULL);
    }
    pgo_put_char(out, '\n');
    free(shown.items);
    pgo_cov_unload_source(&source);
}

void pgo_put_cov_text(pgo_buffer *out, const pgo_cov_answer *answer)
{
    const pgo_cov_result *result = answer->result;
    pgo_cov_ratio lines = result->totals.of[PGO_COV_LINES];
    pgo_put_parts(out, answer->threads, result->file_count, put_file, (void *)result);
    if (lines.total)
        pgo_putf(out, "Total: %" PRIu64 " of %" PRIu64 " lines covered\n", lines.covered,
                 lines.total);
    else
        pgo_put(out, pgo_cov_nothing_listed(result));
}

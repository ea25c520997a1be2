/* lcov's tracefile. Readers count its records and ignore its totals, so the two must agree:
 *
 *   - A function has one FN, however many instances it has. lcov 1 ends a name at a comma, and
 *     would take overloads for one function, so commas become semicolons.
 *   - A side of a branch that the compiler folded away has no BRDA.
 *   - lcov knows a decision by its line and its size, so all conditions of a line are one group.
 *     It counts two senses for each, which an independence pair shows at once. */
#include "analysis/cov/formats.h"

#include "analysis/cov/words.h"
#include "base/parts.h"
#include "coverage/digits.h"

static void put_ratio(pgo_buffer *out, const char *key, pgo_cov_ratio ratio, uint64_t factor)
{
    pgo_putf(out, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", key, ratio.total * factor, key,
             ratio.covered * factor);
}

static void put_function(pgo_buffer *out, const char *key, uint64_t number, pgo_str name)
{
    char *at = pgo_room_for(out, strlen(key) + PGO_NUMBER_ROOM + name.size + 1);
    if (!at)
        return;
    at = pgo_write_number(pgo_write_text(at, key), number, ',');
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        at[i] = (char)(c == ',' ? ';' : (uint8_t)c < ' ' ? '?' : c);
    }
    pgo_written_to(out, pgo_write_text(at + name.size, "\n"));
}

static void put_lines(pgo_buffer *out, const pgo_result_items *items)
{
    for (size_t i = 0; i < items->line_count; i++) {
        char *at = pgo_room_for(out, strlen("DA:") + 2 * (size_t)PGO_NUMBER_ROOM);
        if (!at)
            return;
        at = pgo_write_number(pgo_write_text(at, "DA:"), items->lines[i].number, ',');
        pgo_written_to(out, pgo_write_number(at, items->lines[i].count, '\n'));
    }
}

/* As in llvm-cov, the true side comes first. */
static void put_branch(pgo_buffer *out, const pgo_result_branch *branch, uint64_t number_in_line)
{
    bool was_reached = branch->counts[false] || branch->counts[true];
    for (size_t i = 0; i < 2; i++) {
        bool side = i == 0;
        char *at = pgo_room_for(out, strlen("BRDA:") + 4 * (size_t)PGO_NUMBER_ROOM);
        if (!at || !branch->has_side[side])
            continue;
        at = pgo_write_number(pgo_write_text(at, "BRDA:"), pgo_cov_line_of(branch->start), ',');
        at = pgo_write_number(at, number_in_line, ',');
        at = pgo_write_number(at, 2 * number_in_line + i, ',');
        pgo_written_to(out, was_reached ? pgo_write_number(at, branch->counts[side], '\n')
                                        : pgo_write_text(at, "-\n"));
    }
}

static void put_branches(pgo_buffer *out, const pgo_result_items *items)
{
    for (size_t next = 0; next < items->branch_count;) {
        uint32_t line = pgo_cov_line_of(items->branches[next].start);
        pgo_branches_of_line branches = pgo_branches_in(items, line, &next);
        for (const pgo_result_branch *branch = branches.first; branch < branches.end; branch++)
            put_branch(out, branch, (uint64_t)(branch - branches.first));
    }
}

static void put_decisions_of_line(pgo_buffer *out, pgo_result_decision *first, size_t count)
{
    pgo_result_items group = {.decisions = first, .decision_count = count};
    pgo_result_count_items(&group);
    size_t index = 0;
    for (const pgo_result_decision *d = first; d < first + count; d++) {
        for (const pgo_result_condition *c = d->conditions; c < d->conditions + d->condition_count;
             c++) {
            for (const char *sense = "tf"; *sense && !c->is_constant; sense++)
                pgo_putf(out, "MCDC:%" PRIu32 ",%" PRIu64 ",%c,%d,%zu,%" PRIu32 ":%" PRIu32 "\n",
                         pgo_cov_line_of(d->start), group.totals.of[PGO_COV_CONDITIONS].total,
                         *sense, c->is_covered, index, pgo_cov_line_of(c->start),
                         pgo_cov_column_of(c->start));
            index += !c->is_constant;
        }
    }
}

static void put_decisions(pgo_buffer *out, const pgo_result_items *items)
{
    for (size_t first = 0, end = 0; first < items->decision_count; first = end) {
        uint32_t line = pgo_cov_line_of(items->decisions[first].start);
        while (end < items->decision_count && pgo_cov_line_of(items->decisions[end].start) == line)
            end++;
        put_decisions_of_line(out, items->decisions + first, end - first);
    }
}

static void put_file(void *context, size_t index, pgo_buffer *out)
{
    const pgo_result_file *file = &((const pgo_cov_result *)context)->files[index];
    const pgo_result_items *items = &file->listed;
    if (!pgo_result_is_listed(file))
        return;
    pgo_put(out, "SF:");
    pgo_put_printable(out, file->path);
    pgo_put_char(out, '\n');
    for (size_t i = 0; i < items->function_count; i++)
        put_function(out, "FN:", items->functions[i].first_line, items->functions[i].name);
    for (size_t i = 0; i < items->function_count; i++)
        put_function(out, "FNDA:", items->functions[i].count, items->functions[i].name);
    put_ratio(out, "FN", items->totals.of[PGO_COV_FUNCTIONS], 1);
    put_lines(out, items);
    put_branches(out, items);
    put_ratio(out, "BR", items->totals.of[PGO_COV_BRANCHES], 1);
    put_decisions(out, items);
    if (items->totals.of[PGO_COV_CONDITIONS].total)
        put_ratio(out, "MC", items->totals.of[PGO_COV_CONDITIONS], 2);
    put_ratio(out, "L", items->totals.of[PGO_COV_LINES], 1);
    pgo_put(out, "end_of_record\n");
}

void pgo_put_cov_lcov(pgo_buffer *out, const pgo_cov_answer *answer)
{
    pgo_put_parts(out, answer->threads, answer->result->file_count, put_file,
                  (void *)answer->result);
}

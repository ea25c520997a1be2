#include "coverage/show/style.h"

#include "coverage/digits.h"

/* Three digits are kept, and the rest is cut off. */
size_t pgo_cov_abbreviate(uint64_t count, char text[8])
{
    char digits[PGO_NUMBER_ROOM] = {0};
    size_t length = (size_t)(pgo_write_number(digits, count, '\0') - digits) - 1;
    memcpy(text, digits, 3);
    if (length <= 3)
        return length;
    size_t whole = (length - 1) % 3 + 1, size = 3;
    if (whole < 3) {
        text[whole] = '.';
        memcpy(text + whole + 1, digits + whole, 3 - whole);
        size++;
    }
    text[size] = "kMGTPE"[(length - 4) / 3];
    return size + 1;
}

void pgo_cov_put_count(pgo_buffer *out, uint64_t count)
{
    char *at = pgo_room_for(out, 8);
    if (at)
        pgo_written_to(out, at + pgo_cov_abbreviate(count, at));
}

void pgo_cov_put_place(pgo_buffer *out, pgo_cov_place place)
{
    char *at = pgo_room_for(out, 2 * (size_t)PGO_NUMBER_ROOM);
    if (!at)
        return;
    at = pgo_write_number(at, pgo_cov_line_of(place), ':');
    pgo_written_to(out, pgo_write_number(at, pgo_cov_column_of(place), '\0') - 1);
}

void pgo_cov_put_branch_percent(pgo_buffer *out, pgo_cov_item branch, bool side)
{
    double count = (double)pgo_cov_branch_count(branch, side);
    double sum = count + (double)pgo_cov_branch_count(branch, !side);
    pgo_putf(out, "%.2f%%", sum > 0 ? 100 * count / sum : 0);
}

static void start_row(pgo_buffer *out, unsigned depth, const char *text)
{
    pgo_cov_put_margins(out, depth);
    pgo_put(out, text);
}

static void put_vectors(pgo_buffer *out, unsigned depth, pgo_cov_item item)
{
    const pgo_cov_decision *decision = pgo_cov_decision_of(item);
    const pgo_cov_outcome *outcome = pgo_cov_outcome_of(item);
    size_t size = decision->condition_count;
    start_row(out, depth, outcome->vector_count ? "     " : "     None.\n");
    for (size_t i = 1; outcome->vector_count && i <= size; i++)
        pgo_putf(out, "C%zu%s", i, i < size ? ", " : "    Result\n");
    for (size_t v = 0; v < outcome->vector_count; v++) {
        pgo_cov_put_margins(out, depth);
        pgo_putf(out, "  %zu { ", v + 1);
        for (size_t i = 0; i < size; i++) {
            bool is_constant =
                pgo_cov_is_constant(item.instance->mapping, &decision->conditions[i]);
            pgo_put_bytes(out, is_constant ? "C" : &"FT-"[outcome->vectors[v * size + i]], 1);
            pgo_put(out, i + 1 < size ? ",  " : "  = ");
        }
        pgo_put(out, v < outcome->false_count ? "F      }\n" : "T      }\n");
    }
}

void pgo_cov_put_decision_table(pgo_buffer *out, unsigned depth, pgo_cov_item item)
{
    const pgo_cov_mapping *mapping = item.instance->mapping;
    const pgo_cov_decision *decision = pgo_cov_decision_of(item);
    const pgo_cov_outcome *outcome = pgo_cov_outcome_of(item);
    start_row(out, depth, "\n");
    start_row(out, depth, "  Number of Conditions: ");
    pgo_putf(out, "%" PRIu32 "\n", decision->condition_count);
    for (size_t i = 0; i < decision->condition_count; i++) {
        pgo_cov_put_margins(out, depth);
        pgo_putf(out, "     Condition C%zu --> (", i + 1);
        pgo_cov_put_place(out, mapping->branches[decision->conditions[i].branch].start);
        pgo_put(out, ")\n");
    }
    start_row(out, depth, "\n");
    start_row(out, depth, "  Executed MC/DC Test Vectors:\n");
    start_row(out, depth, "\n");
    put_vectors(out, depth, item);
    start_row(out, depth, "\n");
    for (size_t i = 0; i < decision->condition_count; i++) {
        pgo_cov_put_margins(out, depth);
        pgo_putf(out, "  C%zu-Pair: ", i + 1);
        if (pgo_cov_is_constant(mapping, &decision->conditions[i]))
            pgo_put(out, "constant folded\n");
        else if (pgo_cov_has_pair(outcome, i))
            pgo_putf(out, "covered: (%" PRIu32 ",%" PRIu32 ")\n", outcome->pairs[i][0],
                     outcome->pairs[i][1]);
        else
            pgo_put(out, "not covered\n");
    }
}

float pgo_cov_decision_percent(pgo_cov_item decision)
{
    return (float)pgo_cov_percent(pgo_cov_count_conditions(decision));
}

void pgo_cov_dump_highlight(const pgo_cov_pen *pen, uint32_t line, size_t start, size_t end)
{
    if (!pen->dump)
        return;
    pgo_putf(pen->dump, "Highlighted line %" PRIu32 ", %zu -> ", line, start);
    if (end)
        pgo_putf(pen->dump, "%zu\n", end);
    else
        pgo_put(pen->dump, "?\n");
}

void pgo_cov_dump_marker(const pgo_cov_pen *pen, const pgo_cov_segment *segment)
{
    if (!pen->dump)
        return;
    pgo_put(pen->dump, "Marker at ");
    pgo_cov_put_place(pen->dump, segment->place);
    pgo_put(pen->dump, " = ");
    pgo_cov_put_count(pen->dump, pgo_cov_shown_count(pen, segment->count));
    pgo_put_char(pen->dump, '\n');
}

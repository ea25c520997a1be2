#include "analysis/cov/words.h"

#include "base/utf8.h"

#include <stdio.h>

const pgo_cov_obstacle_words pgo_cov_obstacles[PGO_RESULT_OBSTACLES] = {
    [PGO_RESULT_BINARY_DIFF] = {"binary_diff", "the diff takes the source for a binary file",
                                "make it with --text"},
    [PGO_RESULT_OTHER_TEXT] = {"other_text", "the source is not what the diff shows",
                               "make the diff from the old state to the one that was built"},
    [PGO_RESULT_OLD_PROGRAM] = {"old_program", "the source is not the text that was compiled",
                                "build again, and leave out old programs"},
    [PGO_RESULT_NOT_COMPILED] = {"not_compiled", "the diff adds code that no program has",
                                 "give a program that has it, or put it between LCOV_EXCL_START "
                                 "and LCOV_EXCL_STOP"},
};

void pgo_put_unjudged_place(pgo_buffer *out, const pgo_result_unjudged *unjudged)
{
    pgo_put_printable(out, unjudged->path);
    if (unjudged->line)
        pgo_putf(out, ":%" PRIu32, unjudged->line);
}

pgo_words pgo_cov_share(pgo_cov_ratio ratio)
{
    pgo_words words = {"-"};
    if (ratio.total) {
        uint64_t permille = ratio.covered * 1000 / ratio.total;
        snprintf(words.text, sizeof words.text, "%" PRIu64 ".%" PRIu64 "%%", permille / 10,
                 permille % 10);
    }
    return words;
}

static void add_line(pgo_line_ranges *lines, uint32_t line, pgo_failure *err)
{
    pgo_line_ranges_add(lines, line, line, err);
}

static bool lacks_side(const pgo_result_branch *branch)
{
    return (branch->has_side[0] && !branch->counts[0]) ||
           (branch->has_side[1] && !branch->counts[1]);
}

static bool lacks_condition(const pgo_result_decision *decision)
{
    for (size_t i = 0; i < decision->condition_count; i++)
        if (!decision->conditions[i].is_constant && !decision->conditions[i].is_covered)
            return true;
    return false;
}

void pgo_find_uncovered(pgo_line_ranges *lines, const pgo_result_items *items, pgo_cov_unit unit,
                        pgo_failure *err)
{
    lines->count = 0;
    size_t position = 0;
    pgo_line_range range;
    switch (unit) {
    case PGO_COV_FUNCTIONS:
        for (size_t i = 0; i < items->function_count; i++)
            if (items->functions[i].count == 0)
                add_line(lines, items->functions[i].first_line, err);
        break;
    case PGO_COV_BRANCHES:
        for (size_t i = 0; i < items->branch_count; i++)
            if (lacks_side(&items->branches[i]))
                add_line(lines, pgo_cov_line_of(items->branches[i].start), err);
        break;
    case PGO_COV_CONDITIONS:
        for (size_t i = 0; i < items->decision_count; i++)
            if (lacks_condition(&items->decisions[i]))
                add_line(lines, pgo_cov_line_of(items->decisions[i].start), err);
        break;
    default:
        while (pgo_result_next_uncovered(items, &position, &range))
            pgo_line_ranges_add(lines, range.first, range.last, err);
    }
}

void pgo_put_line_ranges(pgo_buffer *out, const pgo_line_ranges *lines, size_t width)
{
    for (size_t i = 0, used = 0; i < lines->count; i++) {
        pgo_line_range range = lines->items[i];
        char text[32];
        size_t size = (size_t)snprintf(text, sizeof text, "%s%" PRIu32, i ? ", " : "", range.first);
        if (range.last != range.first)
            size += (size_t)snprintf(text + size, sizeof text - size, "-%" PRIu32, range.last);
        size_t reserved = i + 1 < lines->count ? strlen(", ...") : 0;
        if (used + size + reserved > width) {
            pgo_put(out, i ? ", ..." : "...");
            return;
        }
        pgo_put(out, text);
        used += size;
    }
}

const char *pgo_cov_nothing_listed(const pgo_cov_result *result)
{
    if (result->unmapped.count || result->unjudged.count)
        return "The diff adds no line that a program maps.\n";
    if (result->has_diff)
        return "The diff adds no line that could be covered.\n";
    return "There is no line that could be covered.\n";
}

pgo_error pgo_cov_foreign_note(const pgo_cov_result *result)
{
    pgo_error note = {0};
    snprintf(note.message, sizeof note.message,
             "Left out: %s of the system, toolchain or registry (see --all-files).",
             pgo_amount((double)result->foreign_count, "file").text);
    return note;
}

void pgo_put_xml_text(pgo_buffer *out, pgo_str text)
{
    static const char *const entities[128] = {['&'] = "&amp;",  ['<'] = "&lt;",   ['>'] = "&gt;",
                                              ['"'] = "&quot;", ['\''] = "&#39;", ['\t'] = "&#9;"};
    for (size_t size; text.size; text = pgo_str_after(text, size)) {
        uint8_t first = (uint8_t)text.data[0];
        bool is_allowed = first >= ' ';
        size = first < 0x80 ? 1 : pgo_utf8_length(text, &is_allowed);
        if (pgo_str_starts(text, "\xef\xbf\xbe") || pgo_str_starts(text, "\xef\xbf\xbf"))
            is_allowed = false;
        if (first < 0x80 && entities[first])
            pgo_put(out, entities[first]);
        else
            pgo_put_str(out, is_allowed ? (pgo_str){text.data, size} : pgo_str_of("\xef\xbf\xbd"));
    }
}

pgo_branches_of_line pgo_branches_in(const pgo_result_items *items, uint32_t line, size_t *next)
{
    while (*next < items->branch_count && pgo_cov_line_of(items->branches[*next].start) < line)
        ++*next;
    pgo_branches_of_line found = {items->branches + *next};
    for (; *next < items->branch_count; ++*next) {
        const pgo_result_branch *branch = &items->branches[*next];
        if (pgo_cov_line_of(branch->start) != line)
            break;
        for (size_t side = 0; side < 2; side++)
            pgo_cov_tally(&found.sides, branch->counts[side] != 0, branch->has_side[side]);
    }
    found.end = items->branches + *next;
    return found;
}

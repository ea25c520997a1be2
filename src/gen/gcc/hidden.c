#include "gen/gcc/hidden.h"

enum {
    RARE = 8,      /* an arm that is taken less than once in so many runs of its branch */
    TOLERATED = 4, /* one in so many of a function's branches may be hidden */
};

static bool is_rare_on_line(const pgo_gcc_code *code, const pgo_outline *outline, uint64_t branch,
                            uint64_t arm)
{
    if (pgo_spans_count_at(code->spans, arm) >= pgo_spans_count_at(code->spans, branch) / RARE)
        return false;
    const pgo_outline_row *rows = outline->rows.items;
    size_t from = pgo_outline_row_at(outline, branch), to = pgo_outline_row_at(outline, arm);
    if (from == outline->rows.count || to == outline->rows.count)
        return false;
    while (from + 1 < outline->rows.count &&
           rows[from + 1].source.address == rows[from].source.address)
        from++;
    return rows[from].scope == rows[to].scope && rows[from].source.line == rows[to].source.line;
}

pgo_hidden_branches pgo_count_hidden_branches(const pgo_gcc_code *code, const pgo_outline *outline,
                                              pgo_failure *err)
{
    pgo_hidden_branches branches = {0};
    for (size_t p = 0; p < outline->parts.count; p++) {
        pgo_dwarf_range part = outline->parts.items[p];
        pgo_walk walk = {code->program, part.start, part.end - 1};
        for (const pgo_instruction *at; (at = pgo_walk_next(&walk, err));) {
            if (at->kind != PGO_INSTRUCTION_CONDITIONAL)
                continue;
            uint64_t count = pgo_spans_count_at(code->spans, at->address);
            pgo_sample_bump(&branches.all, count);
            if (is_rare_on_line(code, outline, at->address, at->target) ||
                is_rare_on_line(code, outline, at->address, at->address + at->size))
                pgo_sample_bump(&branches.hidden, count);
        }
    }
    return branches;
}

bool pgo_hidden_branches_mislead(pgo_hidden_branches branches)
{
    return branches.hidden > branches.all / TOLERATED;
}

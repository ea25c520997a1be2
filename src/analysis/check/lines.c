/* Whether the counts of a function still fall on the right lines.
 *
 * Two builds of one source differ in which lines keep any code, so a line without code proves
 * nothing. An edit does more: it moves all the lines below it. So a function has changed if, from
 * some line on, its lines and calls fit the build clearly better when they are shifted. */
#include "analysis/check/check.h"

enum {
    MAX_SHIFT = 200,
    CALL_WORTH = 2,      /* a call of the right function, against 1 for a line that has code */
    MIN_GAIN = 2,        /* one lost line is the optimizer's doing more often than not */
    LINES_ABOVE = 0x8000 /* offsets from here wrapped: line 0, or code from another file */
};

/* A line of the profile, or a call on one. */
typedef struct clue {
    uint32_t line;
    uint64_t callee; /* 0 for the line itself */
    double counts;
    int fit;
} clue;

typedef struct clues {
    const pgo_build *build;
    uint64_t function;
    PGO_VEC(clue) list; /* by line */
} clues;

static int worth_of(const clue *c)
{
    return c->callee ? CALL_WORTH : 1;
}

/* The clue's worth if the build bears it out `shift` lines further down, else 0. */
static int fit_of(const clues *all, const clue *c, int shift)
{
    uint32_t line = c->line + (uint32_t)shift;
    uint64_t fact = c->callee ? pgo_call_fact(all->function, line, c->callee)
                              : pgo_line_fact(all->function, line);
    return pgo_map_find(&all->build->facts, fact) ? worth_of(c) : 0;
}

static bool gather(clues *all, const pgo_view_body *body, pgo_failure *err)
{
    const pgo_view_call *call = body->calls.items;
    size_t calls_left = body->calls.count, of_line = 0;
    for (size_t i = 0; i < body->counts.count; i++) {
        uint32_t line = pgo_location_line(body->counts.items[i].at);
        if (line >= LINES_ABOVE)
            break;
        if (!all->list.count || all->list.items[of_line].line != line) {
            of_line = all->list.count;
            if (!PGO_PUSH(&all->list, err, (clue){line}))
                return false;
        }
        all->list.items[of_line].counts += (double)body->counts.items[i].count;
        for (; calls_left && pgo_location_line(call->at) == line; call++, calls_left--)
            if (!PGO_PUSH(&all->list, err, (clue){line, pgo_shown_name_md5(call->name)}))
                return false;
    }
    for (size_t i = 0; i < all->list.count; i++)
        all->list.items[i].fit = fit_of(all, &all->list.items[i], 0);
    return true;
}

/* Tries the shift from each line on, and keeps in `verdict` whatever beats `*best`. */
static void try_shift(const clues *all, int shift, int *best, pgo_mismatch *verdict)
{
    const clue *list = all->list.items;
    double counts = 0;
    int gain = 0;
    for (size_t i = all->list.count; i-- && list[i].line;) {
        gain += fit_of(all, &list[i], shift) - list[i].fit;
        counts += list[i].counts;
        /* Lines that move up cannot pass one that stays, but may take its place if it went. */
        int64_t above = i ? list[i - 1].line : 0;
        if (list[i].callee || gain <= *best || (int64_t)list[i].line + shift < above)
            continue;
        *best = gain;
        *verdict =
            (pgo_mismatch){verdict->function,    PGO_CHANGED,   PGO_CAUSE_LINES_SHIFTED, counts,
                           .line = list[i].line, .shift = shift};
    }
}

/* The clues that the build does not bear out where they stand. */
typedef struct misfits {
    int worth; /* no shift can gain more */
    double counts;
    size_t lines, all_lines;
} misfits;

static misfits count_misfits(const clues *all)
{
    misfits sum = {0};
    for (size_t i = 0; i < all->list.count; i++) {
        const clue *c = &all->list.items[i];
        sum.all_lines += !c->callee;
        if (c->fit)
            continue;
        sum.worth += worth_of(c);
        sum.counts += c->counts;
        sum.lines += !c->callee;
    }
    return sum;
}

/* A rewritten function fits under no shift. Most of its counts then lie on lines without code, and
 * those are half of its lines or more. */
static bool is_rewritten(misfits unfit, double total)
{
    if (unfit.lines < MIN_GAIN)
        return false;
    return 2 * unfit.counts > total && 2 * unfit.lines >= unfit.all_lines;
}

bool pgo_match_lines(const pgo_build *build, uint64_t md5, const pgo_view_body *body,
                     pgo_mismatch *verdict, pgo_failure *err)
{
    clues all = {build, md5};
    gather(&all, body, err);
    misfits unfit = count_misfits(&all);
    int best = MIN_GAIN - 1;
    *verdict = (pgo_mismatch){verdict->function, PGO_MATCHED};
    for (int distance = 1; distance <= MAX_SHIFT && best < unfit.worth; distance++) {
        try_shift(&all, distance, &best, verdict);
        try_shift(&all, -distance, &best, verdict);
    }
    double total = (double)verdict->function->total;
    if (verdict->counts == 0)
        verdict->standing = PGO_MATCHED;
    if (verdict->counts < unfit.counts && is_rewritten(unfit, total))
        *verdict = (pgo_mismatch){verdict->function, PGO_CHANGED, PGO_CAUSE_LINES_MISSING, total};
    free(all.list.items);
    return pgo_ok(err);
}

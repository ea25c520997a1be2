/* The result of `pgokit cov`: what of the source text ran. Every format, the gate and the library
 * read this and nothing else.
 *
 * It speaks of the source, not of the programs. A line, a branch, a condition or a function is
 * there once, however many instantiations, configurations and programs have it, with the sum of
 * their counts. Each total is the number of such items in a list, so no summary can differ from its
 * listing. What markers exclude is in no list. */
#ifndef PGO_COVERAGE_RESULT_RESULT_H
#define PGO_COVERAGE_RESULT_RESULT_H

#include "coverage/diff.h"
#include "coverage/line_ranges.h"
#include "coverage/model.h"
#include "coverage/show/source.h"

/* Each line and each side of a branch is a *point*, which a run reaches or not. The points of a
 * result are numbered from 0. Lines with code that follow one another have consecutive points. */
typedef uint32_t pgo_result_point;

typedef struct pgo_result_line {
    uint32_t number;
    pgo_result_point point;
    uint64_t count;
} pgo_result_line;

/* A branch or a decision in a macro stands where a function uses the macro, once for each use. */
typedef struct pgo_result_branch {
    pgo_cov_place start, end;
    uint64_t counts[2]; /* for false and true */
    bool has_side[2];   /* not if the compiler folded it away; at least one is there */
    bool is_in_macro;
    pgo_result_point point; /* of the false side; the true side has the next */
} pgo_result_branch;

typedef struct pgo_result_condition {
    pgo_cov_place start, end;
    bool is_constant; /* so it does not count */
    bool is_covered;
} pgo_result_condition;

typedef struct pgo_result_decision {
    pgo_cov_place start, end;
    const pgo_result_condition *conditions;
    uint32_t condition_count;
    pgo_cov_outcome outcome; /* the test vectors that ran, in the build that covers most of it */
} pgo_result_decision;

/* Why a function's counts are not all that they should be. */
enum {
    PGO_RESULT_STALE = 1,     /* it changed since it ran, so those counts are not used */
    PGO_RESULT_NEGATIVE = 2,  /* its counters contradict each other, and some count was set to 0 */
    PGO_RESULT_AMBIGUOUS = 4, /* it has counts that may be those of another program's function */
};

typedef struct pgo_result_function {
    /* Both are empty unless names were asked for, or there are doubts about some function. */
    pgo_str name;   /* demangled, without a static function's file; no other in the file has it */
    pgo_str symbol; /* as in profiles; the shortest of its instances' */
    uint64_t count;
    uint32_t first_line, last_line;
    pgo_cov_place start, end; /* of its code; the end is just after it */
    uint32_t instance_count;
    unsigned doubts;
} pgo_result_function;

/* The lists are in the order of the source. */
typedef struct pgo_result_items {
    pgo_result_line *lines;
    pgo_result_branch *branches;
    pgo_result_decision *decisions;
    pgo_result_function *functions;
    size_t line_count, branch_count, decision_count, function_count;
    pgo_cov_totals totals; /* but not of regions and instances */
} pgo_result_items;

typedef struct pgo_result_file {
    pgo_str path;             /* relative to the root if it lies there; followed by a NUL */
    const char *local_path;   /* where to read it */
    bool has_source;          /* it could be read */
    bool is_outdated;         /* the source is not the text that was compiled */
    uint32_t unclosed_marker; /* see pgo_cov_markers */

    pgo_result_items whole;
    pgo_result_items listed; /* those on the selected lines; without a selection, the same */

    pgo_line_ranges selected;    /* that the diff adds, or that were named */
    pgo_line_ranges touched;     /* those, and the lines next to where the diff only removes some */
    const pgo_diff_file *change; /* or NULL */
    pgo_line_ranges lost;        /* borrowed from its entry in the losses */
} pgo_result_file;

/* A source file that the diff adds lines to, and that no program maps. */
typedef struct pgo_result_unmapped {
    pgo_str path;
    bool has_source; /* it could be read */
    bool has_code;   /* some of those lines seem to be in a function, or it could not be read */
} pgo_result_unmapped;

/* Why the programs cannot tell whether a change is covered. */
typedef enum pgo_result_obstacle {
    PGO_RESULT_BINARY_DIFF,  /* the diff does not say which lines change */
    PGO_RESULT_OTHER_TEXT,   /* the diff does not lead to the source */
    PGO_RESULT_OLD_PROGRAM,  /* the source does not lead to the programs */
    PGO_RESULT_NOT_COMPILED, /* the file is mapped, but this function is not */
    PGO_RESULT_OBSTACLES
} pgo_result_obstacle;

typedef struct pgo_result_unjudged {
    pgo_str path;
    uint32_t line; /* 0 for the whole file */
    pgo_result_obstacle obstacle;
} pgo_result_unjudged;

/* Lines that the baseline covered, and that are no longer covered. The file may be in no program.
 */
typedef struct pgo_result_loss {
    pgo_str path;
    pgo_line_ranges lines;
} pgo_result_loss;

/* One input profile. */
typedef struct pgo_result_run {
    pgo_str path;             /* followed by a NUL */
    pgo_result_point *points; /* that it reached, in rising order */
    size_t point_count;
    uint64_t weight;
} pgo_result_run;

/* All zero is empty. It owns all that it points to. */
typedef struct pgo_cov_result {
    pgo_str root;           /* of the project; absolute, and followed by a NUL */
    pgo_result_file *files; /* by path; each has a line */
    size_t file_count;
    pgo_cov_totals totals; /* of what is listed */
    pgo_cov_totals whole_totals;
    size_t foreign_count; /* of the files that are left out as the system's or the toolchain's */
    bool has_only_bits;   /* a count is 0 or 1 */

    bool has_selection, has_diff;
    pgo_diff_files diff;
    pgo_str *changed_paths; /* for each file of the diff, its path as the result has it */
    PGO_VEC(pgo_result_unmapped) unmapped;
    PGO_VEC(pgo_result_unjudged) unjudged;

    bool has_baseline;
    pgo_cov_ratio baseline_lines; /* of its files that are here too */
    uint64_t lost_line_count;
    PGO_VEC(pgo_result_loss) losses; /* by path */

    pgo_result_run *runs; /* by path; none unless they were asked for */
    size_t run_count, point_count;

    pgo_arena arena;
} pgo_cov_result;

void pgo_cov_result_free(pgo_cov_result *result);

/* NULL if there is none. */
pgo_result_file *pgo_result_find_file(const pgo_cov_result *result, pgo_str path);

/* The first line from `number` on; the end of the list if there is none. */
const pgo_result_line *pgo_result_line_from(const pgo_result_items *items, uint32_t number);

/* Whether anything of it is listed. Formats pass over the other files. */
static inline bool pgo_result_is_listed(const pgo_result_file *file)
{
    const pgo_result_items *listed = &file->listed;
    return listed->line_count + listed->branch_count + listed->decision_count != 0;
}

/* The next stretch of lines that did not run, with no other line that has code between them. Start
 * `*position` at 0. False at the end. */
bool pgo_result_next_uncovered(const pgo_result_items *items, size_t *position,
                               pgo_line_range *range);

bool pgo_result_run_reaches(const pgo_result_run *run, pgo_result_point point);

/* False if the source cannot be read, which is a failure only for want of memory. Unload it
 * whatever this returns. */
bool pgo_result_read_source(pgo_cov_source *source, const char *path, pgo_failure *err);

/* Sets the totals from the lists. */
void pgo_result_count_items(pgo_result_items *items);

#endif

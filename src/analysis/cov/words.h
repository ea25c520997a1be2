/* What the formats of a coverage result share. */
#ifndef PGO_ANALYSIS_COV_WORDS_H
#define PGO_ANALYSIS_COV_WORDS_H

#include "analysis/wording.h"
#include "coverage/result/result.h"

/* Rounded down to one decimal, so that what misses a threshold never seems to meet it. "-" if there
 * is nothing to cover. */
pgo_words pgo_cov_share(pgo_cov_ratio ratio);

/* Replaces `lines` by those at which something of the unit is not covered. A range of lines may
 * span lines without code. */
void pgo_find_uncovered(pgo_line_ranges *lines, const pgo_result_items *items, pgo_cov_unit unit,
                        pgo_failure *err);

/* "3, 7-9". Where that would pass `width` bytes, it ends early in "...". */
void pgo_put_line_ranges(pgo_buffer *out, const pgo_line_ranges *lines, size_t width);

/* A line that stands for an empty list of files. */
const char *pgo_cov_nothing_listed(const pgo_cov_result *result);

/* A sentence that counts the files of the system and the toolchain. */
pgo_error pgo_cov_foreign_note(const pgo_cov_result *result);

/* For an element or a quoted attribute of XML or HTML. What those cannot hold becomes U+FFFD. */
void pgo_put_xml_text(pgo_buffer *out, pgo_str text);

/* The branches of one line. Start `*next` at 0, and ask for the lines in order. */
typedef struct pgo_branches_of_line {
    const pgo_result_branch *first, *end;
    pgo_cov_ratio sides;
} pgo_branches_of_line;

pgo_branches_of_line pgo_branches_in(const pgo_result_items *items, uint32_t line, size_t *next);

/* What keeps a change from being judged, for each pgo_result_obstacle. */
typedef struct pgo_cov_obstacle_words {
    const char *key; /* in JSON */
    const char *cause, *remedy;
} pgo_cov_obstacle_words;

extern const pgo_cov_obstacle_words pgo_cov_obstacles[PGO_RESULT_OBSTACLES];

/* "PATH:LINE", or only the path. */
void pgo_put_unjudged_place(pgo_buffer *out, const pgo_result_unjudged *unjudged);

#endif

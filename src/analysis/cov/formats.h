/* The formats of `pgokit cov`. Each shows what the result lists, and its totals. Failures go to
 * out->err. */
#ifndef PGO_ANALYSIS_COV_FORMATS_H
#define PGO_ANALYSIS_COV_FORMATS_H

#include "analysis/cov/gate.h"

typedef struct pgo_cov_answer {
    const pgo_cov_result *result;
    const pgo_cov_gate *gate; /* judged */
    size_t width;             /* of the terminal; 0 if the output goes elsewhere */
    uint64_t time;            /* in seconds since 1970, for a format that must have one */
    unsigned threads;
} pgo_cov_answer;

typedef struct pgo_cov_format {
    void (*put)(pgo_buffer *out, const pgo_cov_answer *answer);
    bool needs_names, needs_runs; /* in the result */
    bool tells_all;               /* it says what the footnotes do */
    const char *endings[3];       /* of the files that get it; ended by NULL */
} pgo_cov_format;

/* The formats are in the order of these names. */
#define PGO_COV_FORMAT_NAMES "table|text|html|lcov|json|cobertura|markdown|github|runs|unique"
enum { PGO_COV_TABLE = 0 };
extern const pgo_cov_format pgo_cov_formats[];

/* The index of the format that a file's name asks for; -1 if it tells none. */
int pgo_cov_format_of_name(const char *path);

/* What follows the table: the lost lines, and how many files were left out. */
void pgo_put_cov_footnotes(pgo_buffer *out, const pgo_cov_result *result);

void pgo_put_cov_table(pgo_buffer *out, const pgo_cov_answer *answer);
void pgo_put_cov_text(pgo_buffer *out, const pgo_cov_answer *answer);
void pgo_put_cov_page(pgo_buffer *out, const pgo_cov_answer *answer);
void pgo_put_cov_lcov(pgo_buffer *out, const pgo_cov_answer *answer);
void pgo_put_cov_json(pgo_buffer *out, const pgo_cov_answer *answer);
void pgo_put_cov_cobertura(pgo_buffer *out, const pgo_cov_answer *answer);
void pgo_put_cov_markdown(pgo_buffer *out, const pgo_cov_answer *answer);
void pgo_put_cov_github(pgo_buffer *out, const pgo_cov_answer *answer);
void pgo_put_cov_runs(pgo_buffer *out, const pgo_cov_answer *answer);
void pgo_put_cov_unique(pgo_buffer *out, const pgo_cov_answer *answer);

#endif

/* The gate: whether a result meets its thresholds.
 *
 * It never passes for want of data. A threshold for something that the programs do not count at all
 * fails, and so does a diff that adds code which no program has, or that is of another state than
 * the source or the programs. Only where the programs have data, and the diff has nothing that
 * could be covered, does it pass without any. */
#ifndef PGO_ANALYSIS_COV_GATE_H
#define PGO_ANALYSIS_COV_GATE_H

#include "base/buffer.h"
#include "coverage/result/result.h"

/* The units that a result counts, in the order in which formats show them. */
typedef struct pgo_cov_unit_words {
    pgo_cov_unit unit;
    const char *key;    /* in JSON, and after "--min-" */
    const char *title;  /* of a column */
    const char *plural; /* in a sentence */
} pgo_cov_unit_words;

enum { PGO_COV_SHOWN_UNITS = 4 };
extern const pgo_cov_unit_words pgo_cov_shown_units[PGO_COV_SHOWN_UNITS];

typedef enum pgo_gate_outcome {
    PGO_GATE_MET,
    PGO_GATE_NOTHING_TO_COVER,
    PGO_GATE_MISSED,
    PGO_GATE_NO_DATA,
} pgo_gate_outcome;

typedef struct pgo_threshold_of_unit {
    bool is_set;
    double share;
    pgo_gate_outcome outcome;
} pgo_threshold_of_unit;

/* All zero is no gate. The caller sets the thresholds, and judging sets the rest. */
typedef struct pgo_cov_gate {
    pgo_threshold_of_unit least[PGO_COV_SHOWN_UNITS];
    bool limits_lost;
    uint64_t most_lost;

    bool is_set, has_failed;
    bool lacks_files, has_lost_too_much;
    unsigned obstacles; /* a bit for each pgo_result_obstacle that makes it fail */
} pgo_cov_gate;

void pgo_cov_judge(pgo_cov_gate *gate, const pgo_cov_result *result);

/* A sentence for each threshold, and for each other reason to fail. Each follows `prefix` and ends
 * its line. They quote no path and no name. */
void pgo_put_gate_reasons(pgo_buffer *out, const pgo_cov_gate *gate, const pgo_cov_result *result,
                          const char *prefix);

/* Those, and all that is to blame, for a terminal. */
void pgo_put_gate_verdict(pgo_buffer *out, const pgo_cov_gate *gate, const pgo_cov_result *result);

#endif

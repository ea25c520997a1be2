/* Branches whose direction a count for each line hides.
 *
 * GCC 12 gives every block of a line the same count. In `if (failed) return 0;`, or in a macro, the
 * rare arm is then as hot as the test, so that GCC takes it for the only way, and what follows for
 * cold. A function with many such branches is better left to GCC's guesses. */
#ifndef PGO_GEN_GCC_HIDDEN_H
#define PGO_GEN_GCC_HIDDEN_H

#include "gen/gcc/statements.h"

typedef struct pgo_hidden_branches {
    uint64_t all;    /* the runs of the function's conditional branches */
    uint64_t hidden; /* of those that have a rare arm on their own line */
} pgo_hidden_branches;

pgo_hidden_branches pgo_count_hidden_branches(const pgo_gcc_code *code, const pgo_outline *outline,
                                              pgo_failure *err);

/* Whether GCC would do worse with the function's counts than without. */
bool pgo_hidden_branches_mislead(pgo_hidden_branches branches);

#endif

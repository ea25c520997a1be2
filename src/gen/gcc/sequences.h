/* Counts for the statements that a copy of a path has skipped.
 *
 * Where GCC knows on some path how a test will end, it makes a copy of that path without the test,
 * and without its mark. The test then seems to have run less often than it did, or never, and GCC
 * cuts off the flow there when it reads the profile. But statements that follow one another in a
 * block of the source all run, until one of them leaves it. So none ran less often than both an
 * earlier and a later one, and one of which nothing is known ran as often as the one before.
 *
 * The debug information has no blocks of that kind. Two statements are taken to be in sequence if
 * they begin their lines in the same column, with none further left between them, and the code
 * leads from one to the other through those lines alone. It does not between cases of a switch. */
#ifndef PGO_GEN_GCC_SEQUENCES_H
#define PGO_GEN_GCC_SEQUENCES_H

#include "gen/gcc/statements.h"

/* Raises the counts that pgo_count_statements gave. */
bool pgo_complete_sequences(const pgo_gcc_code *code, const pgo_outline *outline,
                            pgo_statement_counts *counts, pgo_failure *err);

#endif

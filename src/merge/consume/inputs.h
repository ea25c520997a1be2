/* Which of the gathered inputs a consuming merge takes, and with what weight. */
#ifndef PGO_MERGE_CONSUME_INPUTS_H
#define PGO_MERGE_CONSUME_INPUTS_H

#include "merge/consume/journal.h"
#include "profile/inputs.h"

/* Rewrites the list so that the output, if it exists, is its first input and its base, and every
 * other file is in it once. A file behind a link is set aside. A named file that does not exist is
 * dropped and counted in `*missing`.
 *
 * `recovered` is the journal of `output`, as pgo_recover left it. A file that it put back, and that
 * is no input, is listed and set aside. */
bool pgo_choose_consumed_inputs(pgo_inputs *inputs, const char *output,
                                const pgo_journal *recovered, size_t *missing, pgo_failure *err);

#endif

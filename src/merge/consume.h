/* --consume: adding inputs to the existing output and then deleting them, so that no count is lost
 * or doubled whenever the process is killed.
 *
 *   1. The new output is written under a hidden name, and a journal after it.
 *   2. Each input is claimed: renamed out of sight, so that no program can open it again, and then
 *      checked to be unchanged and unused. If one is not, all go back and the merge is done anew.
 *   3. The output is renamed into place. This is the commit.
 *   4. The claimed files are deleted, and then the journal.
 *
 * Each step is durable before the next begins. */
#ifndef PGO_MERGE_CONSUME_H
#define PGO_MERGE_CONSUME_H

#include "base/output.h"
#include "merge/inputs.h"

typedef struct pgo_consumer pgo_consumer;

/* Waits for other consuming merges into the same directory, and finishes what a killed one left.
 * Call it before the inputs are gathered, since that may put some back. */
pgo_consumer *pgo_consumer_new(const char *output, const pgo_observer *observer, pgo_error *err);
void pgo_consumer_free(pgo_consumer *consumer);

/* Makes the existing output an input exactly once, drops repeats of other files, sets aside those
 * that are in use, and notes the content of the rest. */
bool pgo_consumer_prepare(pgo_consumer *consumer, pgo_inputs *inputs, pgo_error *err);

bool pgo_consumer_is_output(const pgo_consumer *consumer, size_t input);

/* Closes `output`, which pgo_output_open_locked opened, by the steps above. If an input has
 * changed, it sets that one aside, makes the merged ones pending again, and sets `*again`. */
bool pgo_consumer_commit(pgo_consumer *consumer, pgo_inputs *inputs, pgo_output *output,
                         bool *again, pgo_error *err);

#endif

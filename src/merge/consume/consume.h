/* --consume: adding inputs to the existing output, and then deleting them.
 *
 * THE INVARIANT. At every moment each input is in just one of two states: all of it is in the
 * output, with its weight, or none of it is and the file is still on disk. What the output holds is
 * never lowered or changed by an option. Three things keep that true:
 *
 *   - inputs.h takes only files that may be deleted, each of them once.
 *   - The merge is lossless. The output is its base, which is read as it is. An input that would
 *     not fit whole is left out whole (merge/rivals.h), and a writer that would leave something out
 *     fails (profile/loss.h).
 *   - The commit is atomic, by these steps, each durable before the next begins:
 *       1. The new output is written under a hidden name, and a journal after it.
 *       2. Each input is claimed: renamed out of sight, so that no program can open it again, and
 *          then checked to be unchanged and unused. If one is not, all go back and the merge is
 *          done anew.
 *       3. The output is renamed into place. This is the commit.
 *       4. The claimed files are deleted, and then the journal.
 *     After a kill, the next merge finds the journal and finishes or undoes that (recovery.h). */
#ifndef PGO_MERGE_CONSUME_CONSUME_H
#define PGO_MERGE_CONSUME_CONSUME_H

#include "base/output.h"
#include "profile/inputs.h"

typedef struct pgo_consumer pgo_consumer;

/* Waits for other consuming merges into the same directory. Call it before gathering the inputs. */
pgo_consumer *pgo_consumer_new(const char *output, unsigned threads, const pgo_observer *observer,
                               pgo_failure *err);
void pgo_consumer_free(pgo_consumer *consumer);

/* Finishes what a killed merge left, chooses the inputs, and notes their content. */
bool pgo_consumer_prepare(pgo_consumer *consumer, pgo_inputs *inputs, pgo_failure *err);

/* Closes `output`, which pgo_output_open_locked opened, by the steps above. If an input has
 * changed, it sets that one aside, makes the merged ones pending again, and sets `*again`. */
bool pgo_consumer_commit(pgo_consumer *consumer, pgo_inputs *inputs, pgo_output *output,
                         bool *again, pgo_failure *err);

#endif

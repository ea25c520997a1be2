/* Finishing or undoing the commit of a consuming merge that was killed. The tree may have been
 * moved, copied or mounted elsewhere since, and the output may have been changed by other means. */
#ifndef PGO_MERGE_CONSUME_RECOVERY_H
#define PGO_MERGE_CONSUME_RECOVERY_H

#include "merge/consume/journal.h"
#include "profile/inputs.h"

/* Settles the journal beside `journal->output`, if there is one, and leaves its claims in
 * `journal`. The gathered `inputs` show where else the claimed files may be. Those among them that
 * were claimed are dropped if they are deleted, and become pending if they are put back. */
bool pgo_recover(pgo_journal *journal, pgo_inputs *inputs, pgo_failure *err);

#endif

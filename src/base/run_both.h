/* Two long passes that cannot be divided, run at the same time. */
#ifndef PGO_BASE_RUN_BOTH_H
#define PGO_BASE_RUN_BOTH_H

#include "base/failure.h"

typedef bool pgo_pass(void *context, pgo_failure *err);

/* `lead` runs on the caller's thread, so it may use an observer, and its failure comes first. */
bool pgo_run_both(unsigned threads, pgo_pass *lead, pgo_pass *side, void *context,
                  pgo_failure *err);

#endif

/* Counts for the functions that changed code calls, and that had none of their own: those that are
 * new, and those that the old build did not use or always inlined. Left at zero, the latter would
 * be compiled as cold. */
#ifndef PGO_CARRY_MEND_CALLEES_H
#define PGO_CARRY_MEND_CALLEES_H

#include "carry/mend/mend.h"

/* All functions with an old version must have been mended. */
bool pgo_infer_callees(const pgo_mender *mender, pgo_failure *err);

#endif

/* A sample profile with one node for each function: the sum of its contexts and inlined copies. */
#ifndef PGO_ANALYSIS_FOLD_H
#define PGO_ANALYSIS_FOLD_H

#include "sample/model.h"

/* The result takes over the names of `profile`. Free it even if `err` is set. */
pgo_sample_profile *pgo_fold_copies(pgo_sample_profile *profile, pgo_failure *err);

#endif

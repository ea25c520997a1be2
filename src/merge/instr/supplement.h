/* Correcting an instrumented profile with a sample profile from production.
 *
 * A function that training left cold but that the samples find warm or hot would be optimized for
 * size. Its counts are scaled up, or if most of them are zero, replaced by a pseudo count. */
#ifndef PGO_MERGE_INSTR_SUPPLEMENT_H
#define PGO_MERGE_INSTR_SUPPLEMENT_H

#include "instr/model.h"

typedef struct pgo_supplement_options {
    const char *path;        /* of the sample profile */
    double zero_share;       /* with a larger share of zeros, counts are not worth scaling */
    unsigned least_counters; /* a smaller function gets inlined anyway, and is left alone */
    unsigned cold;           /* the largest cold count in training; 0: what its summary says */
    const pgo_observer *observer;
} pgo_supplement_options;

bool pgo_supplement(pgo_instr_profile *profile, const pgo_supplement_options *options,
                    pgo_failure *err);

#endif

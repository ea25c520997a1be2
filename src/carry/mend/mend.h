/* Making the record of one new function. Call targets keep their old names here. */
#ifndef PGO_CARRY_MEND_MEND_H
#define PGO_CARRY_MEND_MEND_H

#include "carry/mend/precedents.h"

typedef struct pgo_mender {
    const pgo_carry_job *job;
    const pgo_precedents *precedents; /* of the whole program */
    pgo_arena *arena;                 /* for results */
} pgo_mender;

/* From its old version, which must have a record. */
bool pgo_mend_function(const pgo_mender *mender, pgo_new_function *f, pgo_failure *err);

/* From precedents alone, first those in `near`, which may be NULL. */
bool pgo_infer_function(const pgo_mender *mender, pgo_new_function *f, double entries,
                        const pgo_old_function *near, pgo_failure *err);

#endif

/* What speaks for the counts of a changed function. From the strongest to the weakest: the counts
 * of its matched blocks, how like branches went, and rules of thumb. These need not agree. */
#ifndef PGO_CARRY_MEND_EVIDENCE_H
#define PGO_CARRY_MEND_EVIDENCE_H

#include "carry/match/blocks.h"
#include "carry/mend/loops.h"
#include "carry/mend/precedents.h"

typedef struct pgo_evidence {
    /* The caller sets these. */
    const pgo_cfg *cfg;
    const pgo_old_function *old;
    const pgo_block_match *match; /* NULL if no old function had this code */
    const pgo_carry_job *job;
    pgo_precedent_scopes scopes;
    double entries;

    pgo_cfg_loops loops;
    double *known;   /* for each block: the old count, or -1 */
    double *limits;  /* for each block: how often all old code called the rarest of its callees */
    double *chances; /* for each edge: its share of its block's count */
    double *trust;   /* for each block: how far its chances rest on the old profile, up to 1 */
    bool *is_seen;   /* for each block: whether they are those of its own old branch */
} pgo_evidence;

bool pgo_gather_evidence(pgo_evidence *evidence, pgo_arena *arena, pgo_failure *err);

#endif

/* The pre-inliner: decides, for the whole program at once, which calls the compiler should inline.
 *
 * Functions are taken callers first. Each inlines its hottest callees while they are small enough
 * for their heat and it has room to grow. Every other context of a function is added to the
 * function's own profile, which a compiler that sees one module at a time could not do. */
#ifndef PGO_GEN_PREINLINE_H
#define PGO_GEN_PREINLINE_H

#include "gen/job.h"

/* A call with a count up to `cold` is cold, and one of `hottest` or more is as hot as can be. */
bool pgo_preinline(pgo_job *job, uint64_t cold, uint64_t hottest);

#endif

/* The pre-inliner: decides, for the whole program at once, which calls the compiler should inline.
 *
 * Functions are taken callers first. Each inlines its hottest callees while they are small enough
 * for their heat and it has room to grow. Every other context of a function is added to the
 * function's own profile, which a compiler that sees one module at a time could not do. */
#ifndef PGO_GEN_PREINLINE_PREINLINE_H
#define PGO_GEN_PREINLINE_PREINLINE_H

#include "gen/preinline/sizes.h"

/* `sizes` has been measured if the options call for it. Finds the thresholds as it starts. */
bool pgo_preinline(pgo_conversion *conversion, pgo_sizes *sizes);

#endif

/* A profile of old code, turned into one of new code.
 *
 * Each new function is paired with the old one that it comes from. If nothing changed it gets the
 * old counts. Otherwise its blocks are matched, and its counts fitted to theirs. Where that rests
 * on too little it gets none, which the compiler takes for "unknown" and not for "cold". */
#ifndef PGO_CARRY_CARRY_H
#define PGO_CARRY_CARRY_H

#include "carry/request.h"

/* Free `result` whether or not this succeeds. */
bool pgo_carry(const pgo_carry_request *request, pgo_carry_result *result, pgo_failure *err);
void pgo_carry_result_free(pgo_carry_result *result);

#endif

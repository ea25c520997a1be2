/* From recordings of a program to its sample profile, in one call.
 *
 *     recordings -> counts of ranges and branches, by calling context    unwind/, infer/
 *                -> a profile of lines or probes, flat or by context     symbolize/
 *                -> inlining decisions, trimming and nesting             preinline/, finish.c
 *
 * stages.c does that for one binary, and whole_program.c sums it over several.
 */
#ifndef PGO_GEN_GEN_H
#define PGO_GEN_GEN_H

#include "gen/account.h"
#include "gen/options.h"

/* Writes the profile, and tells the observer the account. A result without samples is an error that
 * names the cause, or with `as_llvm` a warning. Either way the account is filled in, and must be
 * freed. */
bool pgo_gen(const pgo_gen_options *options, pgo_gen_account *account, pgo_failure *err);

#endif

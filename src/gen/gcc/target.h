/* Whether a binary's samples are to be counted for GCC, and for which release.
 *
 * A profile is of use only to the compiler that built the binary, whose inlining and discriminators
 * it has. So that decides, and a request for another compiler's profile is refused. */
#ifndef PGO_GEN_GCC_TARGET_H
#define PGO_GEN_GCC_TARGET_H

#include "gen/conversion.h"
#include "sample/gcov/release.h"

typedef struct pgo_gcc_target {
    const pgo_gcc_release *reader;  /* NULL if the profile is to be LLVM's */
    const pgo_gcc_release *builder; /* of most of the code that ran */
} pgo_gcc_target;

/* For sorted counts. Also sets the profile's numbering. */
pgo_gcc_target pgo_conversion_choose_gcc(pgo_conversion *conversion);

#endif

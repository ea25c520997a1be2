/* Which compiler made a piece of code, by the words that it left in the debug information. */
#ifndef PGO_BINARY_COMPILER_H
#define PGO_BINARY_COMPILER_H

#include "binary/debug.h"

typedef struct pgo_compiler {
    pgo_str title; /* such as "GNU C17 12.2.0"; empty for assembly, and where nothing is said */
    unsigned gcc_release; /* 0 if it is not GCC */
} pgo_compiler;

pgo_compiler pgo_compiler_at(const pgo_debug *debug, uint64_t address, pgo_failure *err);

#endif

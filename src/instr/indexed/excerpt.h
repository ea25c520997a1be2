/* Reading one name of an indexed profile through its hash table, as a compiler does. */
#ifndef PGO_INSTR_INDEXED_EXCERPT_H
#define PGO_INSTR_INDEXED_EXCERPT_H

#include "instr/reader.h"

/* A profile of just the records of `name`, if there are any, that knows the names of their call
 * targets. Of value sites it has only those. Messages do not carry the path. */
pgo_instr_profile *pgo_indexed_excerpt(pgo_source *source, pgo_str name, pgo_failure *err);

#endif

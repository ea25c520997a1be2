/* The names of the functions that an instrumented executable holds in a section. */
#ifndef PGO_INSTR_CORRELATE_EMBEDDED_H
#define PGO_INSTR_CORRELATE_EMBEDDED_H

#include "binary/embedded.h"
#include "instr/name_section.h"

/* Look names up in `section`. It must stay where it was read. */
typedef struct pgo_embedded_names {
    pgo_name_section section;
    pgo_chunk_cache cache;
} pgo_embedded_names;

/* The names live in `arena`. Free the rest whether or not this succeeds. */
bool pgo_embedded_names_read(pgo_embedded_names *names, pgo_str bytes, size_t expected,
                             pgo_arena *arena, pgo_failure *err);
void pgo_embedded_names_free(pgo_embedded_names *names);

#endif

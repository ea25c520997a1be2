/* The sections in which an instrumented executable holds its counters, records and names. */
#ifndef PGO_INSTR_CORRELATE_EMBEDDED_H
#define PGO_INSTR_CORRELATE_EMBEDDED_H

#include "binary/binary.h"
#include "instr/name_section.h"

typedef enum pgo_embedded_part {
    PGO_EMBEDDED_COUNTERS,
    PGO_EMBEDDED_BITMAPS,
    PGO_EMBEDDED_RECORDS,
    PGO_EMBEDDED_NAMES,
    PGO_UNLOADED_RECORDS, /* these two replace the last two under -profile-correlate=binary */
    PGO_UNLOADED_NAMES,
} pgo_embedded_part;

/* What the section is called in the binary's format. */
const char *pgo_embedded_section_name(const pgo_binary *binary, pgo_embedded_part part);

/* The first such section; NULL if there is none. */
const pgo_section *pgo_embedded_section(const pgo_binary *binary, pgo_embedded_part part);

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

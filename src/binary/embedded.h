/* The sections in which a compiler embeds profile and coverage data in a binary.
 *
 * A linked program has at most one of each. An object file may have one for each inline function,
 * so that the linker can drop it with the function. */
#ifndef PGO_BINARY_EMBEDDED_H
#define PGO_BINARY_EMBEDDED_H

#include "binary/binary.h"

typedef enum pgo_embedded_part {
    PGO_EMBEDDED_COUNTERS,
    PGO_EMBEDDED_BITMAPS,
    PGO_EMBEDDED_RECORDS,
    PGO_EMBEDDED_NAMES,
    PGO_UNLOADED_RECORDS, /* these two replace the last two under -profile-correlate=binary */
    PGO_UNLOADED_NAMES,
    PGO_COVERAGE_MAP,
    PGO_COVERAGE_FUNCTIONS,
} pgo_embedded_part;

/* What the section is called in the binary's format. */
const char *pgo_embedded_section_name(const pgo_binary *binary, pgo_embedded_part part);

/* The next such section after `previous`, or the first if that is NULL. NULL at the end. */
const pgo_section *pgo_embedded_next(const pgo_binary *binary, pgo_embedded_part part,
                                     const pgo_section *previous);

static inline const pgo_section *pgo_embedded_section(const pgo_binary *binary,
                                                      pgo_embedded_part part)
{
    return pgo_embedded_next(binary, part, NULL);
}

typedef struct pgo_embedded_content {
    pgo_str bytes;    /* at any alignment */
    uint64_t address; /* of the first */
} pgo_embedded_content;

typedef struct pgo_embedded_contents {
    const pgo_embedded_content *items;
    size_t count;
} pgo_embedded_contents;

/* The content of each such section that has any, in the file's order. Names come without the
 * markers that the runtime for Windows puts around them. The list is in `arena`; the bytes are the
 * binary's unless they had to be uncompressed or relocated. Empty on failure. */
pgo_embedded_contents pgo_embedded_read(const pgo_binary *binary, pgo_embedded_part part,
                                        pgo_arena *arena, pgo_failure *err);

#endif

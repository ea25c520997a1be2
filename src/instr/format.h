/* The encodings of an instrumented profile.
 *
 * Programs write raw or compact files, compilers read indexed ones, and people read text. Each has
 * a folder here, and a row in the table of reader.c. */
#ifndef PGO_INSTR_FORMAT_H
#define PGO_INSTR_FORMAT_H

#include <stdbool.h>

typedef enum pgo_instr_format {
    PGO_NOT_INSTR, /* plainly something else */
    PGO_INSTR_EMPTY,
    PGO_INSTR_RAW,
    PGO_INSTR_COMPACT,
    PGO_INSTR_INDEXED,
    PGO_INSTR_TEXT,
    PGO_INSTR_OTHER_TEXT, /* text that does not look like a profile, but may be a damaged one */
} pgo_instr_format;

/* Whether a program writes the format. A compact file reads as the raw one that it stands for. */
static inline bool pgo_instr_is_dump(pgo_instr_format format)
{
    return format == PGO_INSTR_RAW || format == PGO_INSTR_COMPACT;
}

#endif

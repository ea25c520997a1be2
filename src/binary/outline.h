/* All that the debug information says of one function's code: its inlined calls and its rows.
 *
 * pgo_symbolize gives the one row that describes an instruction. An optimising GCC also leaves a
 * row where each statement begins, even one of which no code is left, so an address may have many.
 * DWARF does not say in which inlined call such a row lies. We take, of the scopes whose code
 * touches its address, that of the function that was last declared before its line. */
#ifndef PGO_BINARY_OUTLINE_H
#define PGO_BINARY_OUTLINE_H

#include "binary/debug.h"
#include "binary/dwarf/lines.h"
#include "binary/dwarf/scopes.h"

typedef struct pgo_outline_row {
    pgo_dwarf_row source;
    uint64_t end;   /* of its instructions, of which it may have none */
    uint32_t scope; /* an index into the scopes */
} pgo_outline_row;

/* Start at zero and reuse. Its text lives as long as the pgo_debug. */
typedef struct pgo_outline {
    pgo_dwarf_scopes scopes;       /* the function first; none if there is no function */
    pgo_dwarf_ranges parts;        /* of its code; calls enter the first */
    PGO_VEC(pgo_outline_row) rows; /* by address within each part */
} pgo_outline;

/* Of the function, or the clone of one, that has the instruction at `address`. */
bool pgo_outline_read(pgo_outline *outline, pgo_debug *debug, uint64_t address, pgo_failure *err);
void pgo_outline_free(pgo_outline *outline);

/* The first of the rows that begin at `address`, or else at the last address before it in its part.
 * The count of the rows if there is none. */
size_t pgo_outline_row_at(const pgo_outline *outline, uint64_t address);

#endif

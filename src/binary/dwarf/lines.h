/* A unit's line table, which leads from an address to a file, line and column.
 *
 * It is stored as a program for a small machine that emits rows. The machine starts afresh with
 * each sequence of contiguous code, so one pass notes where those begin, and only a sequence that
 * is asked about is run again to keep its rows. */
#ifndef PGO_BINARY_DWARF_LINES_H
#define PGO_BINARY_DWARF_LINES_H

#include "binary/dwarf/unit.h"

typedef struct pgo_dwarf_row {
    uint64_t address;
    uint32_t line, discriminator, file;
    uint16_t column;
    bool is_statement;
} pgo_dwarf_row;

/* The row for `address`, which another row follows; NULL if there is none, and on failure. */
const pgo_dwarf_row *pgo_dwarf_row_at(pgo_dwarf_unit *unit, uint64_t address, pgo_failure *err);

/* The first of the rows from `start` up to `end`, and their number. Another row follows them. */
const pgo_dwarf_row *pgo_dwarf_rows_within(pgo_dwarf_unit *unit, uint64_t start, uint64_t end,
                                           size_t *count, pgo_failure *err);

typedef struct pgo_dwarf_file {
    pgo_str name;
    pgo_str directory; /* empty for the directory of the compilation */
} pgo_dwarf_file;

/* All empty for a number that the table lacks. */
pgo_dwarf_file pgo_dwarf_file_at(pgo_dwarf_unit *unit, uint64_t number, pgo_failure *err);

/* Frees what unit->lines holds. */
void pgo_dwarf_lines_free(void *lines);

#endif

/* The compact format, which pgokit's runtime writes and docs/formats.md specifies.
 *
 * A *layout* file holds a module's raw profile, whose counts mean nothing. A *run* file is a
 * sequence of entries, each of which names a layout and lists the counts of one process that are
 * not zero. */
#ifndef PGO_INSTR_COMPACT_FORMAT_H
#define PGO_INSTR_COMPACT_FORMAT_H

#include "instr/raw/format.h"

enum { PGO_COMPACT_VERSION = 1, PGO_COMPACT_HEADER_SIZE = 32 };

/* An entry whose checksum is right. The payload lasts as long as a view of its source. */
typedef struct pgo_compact_entry {
    uint64_t layout_id;
    pgo_cursor payload;
} pgo_compact_entry;

/* Whether `head` starts with a magic number of the format, or is a piece of one. */
bool pgo_compact_sniff(pgo_str head);

/* Reads the next run from `*offset`, and moves that past it. False at the end, or on failure. */
bool pgo_compact_next_run(pgo_source *source, uint64_t *offset, pgo_compact_entry *run,
                          pgo_failure *err);

/* Reads the one entry of a layout file. */
bool pgo_compact_read_layout(pgo_source *source, pgo_compact_entry *layout, pgo_failure *err);

#endif

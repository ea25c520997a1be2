/* The state of a reader of an indexed profile, shared by reader.c and parts.c. */
#ifndef PGO_INSTR_INDEXED_WALK_H
#define PGO_INSTR_INDEXED_WALK_H

#include "base/cursor.h"
#include "instr/indexed/format.h"

/* A position among the entries. */
typedef struct pgo_indexed_walk {
    uint64_t at, entries_left;
    unsigned left_in_bucket;
} pgo_indexed_walk;

typedef struct pgo_indexed_state {
    uint64_t sections[PGO_INDEXED_SECTIONS];
    pgo_indexed_walk entries;
    uint64_t end;    /* no entry reaches past it */
    bool is_part;    /* the walk stops at `end`, however many entries are left */
    pgo_cursor data; /* the rest of the current name's records */
} pgo_indexed_state;

#endif

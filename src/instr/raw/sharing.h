/* Records that share their counters.
 *
 * A weak function that several objects define has a record from each, and so has an inline function
 * under some LTO. The linker keeps one body and points every record at that body's counters. Only
 * one record may take those counts, or they would be added several times. If the bodies differ, it
 * must be the right one: another has its own hash and length, and may reach into the counters of
 * the next function, or past the end of the section. */
#ifndef PGO_INSTR_RAW_SHARING_H
#define PGO_INSTR_RAW_SHARING_H

#include "base/alloc.h"

/* Which of a module's records get the counts that they share. */
typedef enum pgo_raw_sharing {
    PGO_SHARED_ONCE,     /* the one whose body ran */
    PGO_SHARED_REPEATED, /* all, as in llvm-profdata */
} pgo_raw_sharing;

typedef enum pgo_raw_role {
    PGO_RAW_OWNER,      /* the counters, bitmap and values are its own */
    PGO_RAW_COPY,       /* it repeats another record's name and hash, and adds nothing */
    PGO_RAW_OVERRIDDEN, /* of another body, which never ran: its counts are all zero */
} pgo_raw_role;

/* The counters that a record points at. */
typedef struct pgo_raw_claim {
    uint64_t md5, hash;
    uint64_t start, size; /* in bytes of the section, with any timestamp; not yet checked */
    uint32_t record;      /* its number among the claims */
    uint32_t position;    /* does not fall from one object to the next in the order of the link */
    uint64_t size_before; /* of all earlier claims; set by pgo_raw_assign_roles */
} pgo_raw_claim;

typedef PGO_VEC(pgo_raw_claim) pgo_raw_claims;

/* Sets the role of each record in `roles`, and reorders the claims, which come in by `record`. */
void pgo_raw_assign_roles(pgo_raw_claims *claims, uint64_t section_size, uint8_t *roles);

#endif

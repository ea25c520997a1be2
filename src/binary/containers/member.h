/* A part of a file that holds other files: a member of an archive, or a slice of a universal one.
 */
#ifndef PGO_BINARY_CONTAINERS_MEMBER_H
#define PGO_BINARY_CONTAINERS_MEMBER_H

#include "base/alloc.h"
#include "base/str.h"

typedef struct pgo_member {
    pgo_str name; /* of a slice, its architecture */
    pgo_str bytes;
    bool is_external;   /* a thin archive has no bytes, and `name` is their path */
    uint64_t nested_at; /* if that leads to an archive, where the member's header is; else 0 */
} pgo_member;

typedef PGO_VEC(pgo_member) pgo_members;

#endif

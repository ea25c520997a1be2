/* The order of the names in an indexed profile's hash table.
 *
 * Any order within a bucket would be valid. We choose the one that llvm-profdata produces, so that
 * the two tools write the same bytes and `show` lists functions alike. */
#ifndef PGO_INSTR_INDEXED_BUCKETS_H
#define PGO_INSTR_INDEXED_BUCKETS_H

#include "base/error.h"

#include <stddef.h>

typedef struct pgo_buckets {
    size_t count;     /* a power of two; a name is in bucket (MD5 mod count) */
    uint32_t *starts; /* bucket b is order[starts[b]] up to order[starts[b + 1]] */
    uint32_t *order;  /* positions in the array of MD5s */
} pgo_buckets;

/* `md5s` are those of `count` names, sorted by name. Free the result whatever this returns. */
bool pgo_buckets_arrange(pgo_buckets *buckets, const uint64_t *md5s, size_t count, pgo_error *err);
void pgo_buckets_free(pgo_buckets *buckets);

#endif

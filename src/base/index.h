/* A hash index over an array that the caller keeps, for keys of any shape. All zero is empty.
 *
 * The index stores only hashes and positions (ids), with linear probing and at most half of its
 * slots in use. It offers the ids whose hash may match, and the caller compares the keys:
 *
 *     pgo_probe probe = pgo_index_probe(&index, hash);
 *     for (uint32_t id; pgo_index_next(&index, &probe, &id);)
 *         if (same(&items[id], key))
 *             return &items[id];
 *     pgo_index_add(&index, hash, count++, err);
 */
#ifndef PGO_BASE_INDEX_H
#define PGO_BASE_INDEX_H

#include "base/failure.h"

#include <stddef.h>

typedef struct pgo_index_slot {
    uint32_t tag;     /* the low half of the hash */
    uint32_t id_plus; /* one more than the id; 0 in a free slot */
} pgo_index_slot;

typedef struct pgo_index {
    pgo_index_slot *slots;
    size_t capacity, count;
} pgo_index;

typedef struct pgo_probe {
    size_t at;
    uint32_t tag;
} pgo_probe;

static inline pgo_probe pgo_index_probe(const pgo_index *index, uint64_t hash)
{
    return (pgo_probe){(uint32_t)hash & (index->capacity - 1), (uint32_t)hash};
}

/* The next id that may have the probed hash. */
static inline bool pgo_index_next(const pgo_index *index, pgo_probe *probe, uint32_t *id)
{
    while (index->capacity && index->slots[probe->at].id_plus) {
        pgo_index_slot slot = index->slots[probe->at];
        probe->at = (probe->at + 1) & (index->capacity - 1);
        if (slot.tag == probe->tag) {
            *id = slot.id_plus - 1;
            return true;
        }
    }
    return false;
}

/* Makes room for `count` ids in all. */
bool pgo_index_reserve(pgo_index *index, size_t count, pgo_failure *err);
bool pgo_index_add(pgo_index *index, uint64_t hash, size_t id, pgo_failure *err);

void pgo_index_free(pgo_index *index);

#endif

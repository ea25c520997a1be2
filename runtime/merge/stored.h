/* A stored profile is a raw profile of this very module from some earlier run. Once it has been
 * checked against the module, its counters line up with the module's byte for byte.
 *
 * Like the core, this folder needs no libc. */
#ifndef PGO_RT_STORED_H
#define PGO_RT_STORED_H

#include "../core/raw.h"

#pragma GCC visibility push(hidden)

typedef struct {
    uint8_t *start;
    uint8_t *parts[PGO_RT_PARTS];
    uint8_t *values, *end;
} pgo_rt_stored;

bool pgo_rt_same_bytes(const void *first, const void *second, size_t size);

/* Whether `bytes` begin with a whole and sound profile of the module. Writes nothing to them. */
bool pgo_rt_open_stored(pgo_rt_stored *stored, const pgo_rt_module *m, const void *bytes,
                        size_t size);

/* Adds one copy of the module's counters, or of its bitmap, to another. Bytes that would not
 * change are not written: they may be shared with a process that is counting in them. */
void pgo_rt_add_part(const pgo_rt_module *m, unsigned part, uint8_t *to, const uint8_t *from);

#pragma GCC visibility pop

#endif

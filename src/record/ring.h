/* The buffer in which the kernel leaves an event's records. */
#ifndef PGO_RECORD_RING_H
#define PGO_RECORD_RING_H

#include "base/failure.h"

#include <linux/perf_event.h>

/* All zero is none. */
typedef struct pgo_ring {
    int fd;                               /* of the event; borrowed */
    struct perf_event_mmap_page *control; /* a page, followed by the records */
    size_t size;
} pgo_ring;

/* When a ring is full, the kernel drops either its new records or its old ones. */
typedef enum pgo_ring_kind { PGO_RING_KEEPS_OLD, PGO_RING_KEEPS_NEW } pgo_ring_kind;

/* `size` is a power of two, and at least a page. */
bool pgo_ring_map(pgo_ring *ring, int fd, size_t size, pgo_ring_kind kind, pgo_failure *err);
void pgo_ring_unmap(pgo_ring *ring);

/* For one that keeps the old: hands over each waiting record, and frees its room. */
typedef void pgo_record_taker(void *context, const struct perf_event_header *record);
void pgo_ring_drain(const pgo_ring *ring, pgo_record_taker *take, void *context);

/* For one that keeps the new, in records of one size: copies the latest. False if there is none. */
bool pgo_ring_latest(const pgo_ring *ring, void *record, size_t size);

#endif

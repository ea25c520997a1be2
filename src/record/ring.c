#include "record/ring.h"

#include "base/number.h"

#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

bool pgo_ring_map(pgo_ring *ring, int fd, size_t size, pgo_ring_kind kind, pgo_failure *err)
{
    /* The kernel overwrites records if we cannot tell it how far we have read. */
    int protection = kind == PGO_RING_KEEPS_OLD ? PROT_READ | PROT_WRITE : PROT_READ;
    void *control = mmap(NULL, page_size() + size, protection, MAP_SHARED, fd, 0);
    if (control == MAP_FAILED) {
        pgo_failure_set_errno(err, "cannot map a buffer for samples");
        pgo_failure_advise(err, "raise kernel.perf_event_mlock_kb with sysctl, or ulimit -l");
        return false;
    }
    *ring = (pgo_ring){fd, control, size};
    return true;
}

void pgo_ring_unmap(pgo_ring *ring)
{
    if (ring->control)
        munmap(ring->control, page_size() + ring->size);
    *ring = (pgo_ring){0};
}

static void copy_out(const pgo_ring *ring, uint64_t position, void *to, size_t size)
{
    const char *data = (const char *)ring->control + page_size();
    size_t at = position % ring->size, first = pgo_min(size, ring->size - at);
    memcpy(mempcpy(to, data + at, first), data, size - first);
}

void pgo_ring_drain(const pgo_ring *ring, pgo_record_taker *take, void *context)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    union {
        struct perf_event_header header;
        uint64_t words[(UINT16_MAX + 1) / 8];
    } record;
    for (uint64_t tail = ring->control->data_tail; tail < head; tail += record.header.size) {
        copy_out(ring, tail, &record, sizeof record.header);
        copy_out(ring, tail, &record, record.header.size);
        take(context, &record.header);
    }
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

bool pgo_ring_latest(const pgo_ring *ring, void *record, size_t size)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    if (head < size)
        return false;
    copy_out(ring, head - size, record, size);
    return true;
}

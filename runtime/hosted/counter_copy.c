#include "counter_copy.h"

#include "os.h"

/* i386 aligns a plain uint64_t to 4. */
typedef uint64_t counter __attribute__((aligned(8)));

/* One more, since a mapping cannot be empty. */
static size_t size_of(const pgo_rt_module *m)
{
    return m->parts[PGO_RT_COUNTERS].size + m->parts[PGO_RT_BITMAP].size + 1;
}

int pgo_rt_open_blank(pgo_rt_module *blank, const pgo_rt_module *m)
{
    uint8_t *memory = pgo_rt_map(size_of(m));
    if (!memory)
        return -ENOMEM;
    *blank = *m;
    blank->parts[PGO_RT_COUNTERS].at = memory;
    blank->parts[PGO_RT_BITMAP].at = memory + m->parts[PGO_RT_COUNTERS].size;
    if (pgo_rt_has_byte_counters(m))
        pgo_rt_clear_counters(blank);
    return 0;
}

void pgo_rt_close_blank(pgo_rt_module *blank)
{
    pgo_rt_unmap(blank->parts[PGO_RT_COUNTERS].at, size_of(blank));
}

void pgo_rt_move_counts(pgo_rt_module *blank, const pgo_rt_module *m)
{
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++) {
        uint8_t *from = m->parts[part].at, *to = blank->parts[part].at;
        size_t size = m->parts[part].size;
        if (part == PGO_RT_COUNTERS && !pgo_rt_has_byte_counters(m)) {
            for (size_t at = 0; at < size; at += 8)
                if (*(uint64_t *)(from + at))
                    *(uint64_t *)(to + at) =
                        __atomic_exchange_n((counter *)(from + at), 0, __ATOMIC_RELAXED);
        } else {
            for (size_t at = 0; at < size; at++)
                if (from[at] != to[at])
                    to[at] = __atomic_exchange_n(&from[at], to[at], __ATOMIC_RELAXED);
        }
    }
}

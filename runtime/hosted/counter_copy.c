#include "counter_copy.h"

#include "os.h"

/* i386 aligns a plain uint64_t to 4. */
typedef uint64_t counter __attribute__((aligned(8)));

/* One more, since a mapping cannot be empty. */
size_t pgo_rt_copy_size(const pgo_rt_module *m)
{
    return m->parts[PGO_RT_COUNTERS].size + m->parts[PGO_RT_BITMAP].size + 1;
}

void pgo_rt_place_copy(pgo_rt_module *copy, const pgo_rt_module *m, uint8_t *memory)
{
    pgo_rt_copy(copy, m, sizeof *m);
    copy->parts[PGO_RT_COUNTERS].at = memory;
    copy->parts[PGO_RT_BITMAP].at = memory + m->parts[PGO_RT_COUNTERS].size;
}

int pgo_rt_open_copy(pgo_rt_module *copy, const pgo_rt_module *m)
{
    uint8_t *memory = pgo_rt_map(pgo_rt_copy_size(m));
    if (!memory)
        return -ENOMEM;
    pgo_rt_place_copy(copy, m, memory);
    if (pgo_rt_has_byte_counters(m))
        pgo_rt_clear_counters(copy);
    return 0;
}

void pgo_rt_close_copy(pgo_rt_module *copy)
{
    pgo_rt_unmap(copy->parts[PGO_RT_COUNTERS].at, pgo_rt_copy_size(copy));
}

void pgo_rt_move_counts(pgo_rt_module *copy, const pgo_rt_module *m)
{
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++) {
        uint8_t *from = m->parts[part].at, *to = copy->parts[part].at;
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

void pgo_rt_forget_written_values(const pgo_rt_module *m)
{
    for (size_t i = 0; i < m->records; i++) {
        const pgo_rt_function *function = pgo_rt_function_of(m, i);
        for (size_t site = pgo_rt_site_count(m->format, function); site--;) {
            pgo_rt_value *known;
            unsigned count = pgo_rt_site_values(function, site, PGO_RT_FOR_STREAM, &known);
            for (; count--; known = known->next) {
                /* A full site may have worn the count down since. */
                uint64_t written = known->written < known->count ? known->written : known->count;
                counter *total = (void *)&known->count;
                __atomic_fetch_sub(total, written, __ATOMIC_RELAXED);
            }
        }
    }
}

/* Every process does this twice, and most counters are zero, so they are tested eight at a time.
 * Only what has changed is written to: a page that is still the file's would be copied. */
bool pgo_rt_find_counts(const pgo_rt_module *m, bool clears)
{
    bool any = false;
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++) {
        uint8_t initial = part == PGO_RT_COUNTERS && pgo_rt_has_byte_counters(m) ? 0xff : 0;
        uint8_t *at = m->parts[part].at, *end = at + m->parts[part].size;
        for (size_t blocks = initial ? 0 : m->parts[part].size / 64; blocks--; at += 64) {
            const pgo_rt_u64 *w = (const pgo_rt_u64 *)at;
            if (!(w[0] | w[1] | w[2] | w[3] | w[4] | w[5] | w[6] | w[7]))
                continue;
            any = true;
            if (clears)
                pgo_rt_fill(at, 64, 0);
        }
        for (; at < end; at++) {
            any |= *at != initial;
            if (clears)
                *at = initial;
        }
    }
    return any;
}

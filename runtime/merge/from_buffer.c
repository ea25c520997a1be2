/* Adding a stored profile to the counts in memory. */
#include "stored.h"
#include "targets.h"

static bool open_buffer(pgo_rt_stored *stored, const char *profile, uint64_t size)
{
    const pgo_rt_module *m = pgo_rt_self();
    return m->format && (size_t)size == size && pgo_rt_open_stored(stored, m, profile, size);
}

int __llvm_profile_check_compatibility(const char *profile, uint64_t size)
{
    pgo_rt_stored stored;
    return !open_buffer(&stored, profile, size);
}

/* Counts the values of a block that has been checked, and returns where the next begins. */
static const uint8_t *add_block(const uint8_t *block, pgo_rt_targets *from, void *record)
{
    const pgo_rt_span *parts = from->module->parts;
    const uint8_t *next = block + 8;
    for (uint32_t kinds = ((const pgo_rt_u32 *)block)[1], site = 0; kinds--;) {
        uint32_t kind = ((const pgo_rt_u32 *)next)[0], sites = ((const pgo_rt_u32 *)next)[1];
        const uint8_t *length = next + 8;
        for (next += pgo_rt_kind_header_size(sites); sites--; site++)
            for (unsigned n = *length++; n--; next += 16) {
                const pgo_rt_u64 *pair = (const pgo_rt_u64 *)next;
                uint64_t value = pgo_rt_translate(from, kind, pair[0], parts[PGO_RT_RECORDS].at,
                                                  parts[PGO_RT_VTABLES].at);
                __llvm_profile_instrument_target_value(value, record, site, pair[1]);
            }
    }
    return next;
}

int __llvm_profile_merge_from_buffer(const char *profile, uint64_t size)
{
    const pgo_rt_module *m = pgo_rt_self();
    pgo_rt_stored stored;
    if (m->version & PGO_RT_TEMPORAL || !open_buffer(&stored, profile, size))
        return 1;
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++)
        pgo_rt_add_part(m, part, m->parts[part].at, stored.parts[part]);
    pgo_rt_targets from;
    pgo_rt_open_targets(&from, m, stored.parts[PGO_RT_RECORDS], stored.parts[PGO_RT_VTABLES]);
    const uint8_t *block = stored.values;
    for (size_t i = 0; i < m->records; i++)
        if (pgo_rt_site_count(m->format, pgo_rt_function_of(m, i)))
            block = add_block(block, &from, pgo_rt_record(m, i) - pgo_rt_core.records_shift);
    pgo_rt_close_targets(&from);
    return 0;
}

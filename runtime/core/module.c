#include "module.h"

#include "system.h"

#define SECTION(name)                                                                              \
    extern uint8_t __start___llvm_prf_##name[] PGO_RT_WEAK, __stop___llvm_prf_##name[] PGO_RT_WEAK
SECTION(data);
SECTION(cnts);
SECTION(bits);
SECTION(names);
SECTION(vtab);
SECTION(vns);

#define SPAN_OF(name) span_between(__start___llvm_prf_##name, __stop___llvm_prf_##name)

static pgo_rt_span span_between(uint8_t *start, const uint8_t *stop)
{
    return (pgo_rt_span){start, (size_t)(stop - start)};
}

__attribute__((noinline)) void pgo_rt_find_sections(pgo_rt_span sections[PGO_RT_PARTS])
{
    sections[PGO_RT_RECORDS] = SPAN_OF(data);
    sections[PGO_RT_COUNTERS] = SPAN_OF(cnts);
    sections[PGO_RT_BITMAP] = SPAN_OF(bits);
    sections[PGO_RT_NAMES] = SPAN_OF(names);
    sections[PGO_RT_VTABLES] = SPAN_OF(vtab);
    sections[PGO_RT_VTABLE_NAMES] = SPAN_OF(vns);
}

pgo_rt_core_state pgo_rt_core;

uint8_t *pgo_rt_record(const pgo_rt_module *m, size_t index)
{
    return m->parts[PGO_RT_RECORDS].at + index * m->format->record_size;
}

pgo_rt_function *pgo_rt_function_of(const pgo_rt_module *m, size_t index)
{
    return (pgo_rt_function *)(pgo_rt_record(m, index) + m->format->function_at);
}

/* Whether `count` items at `address` lie in `part`. If so, `*used` is raised to their end. */
static bool claim(const pgo_rt_span *part, uintptr_t address, uint32_t count, unsigned shift,
                  size_t *used)
{
    size_t offset = address - (uintptr_t)part->at;
    if (offset > part->size || count > (part->size - offset) >> shift)
        return false;
    offset += (size_t)count << shift;
    if (offset > *used)
        *used = offset;
    return true;
}

/* Takes `version` for the module's if every record, read that way, points into the sections. */
static bool adopt(pgo_rt_module *m, uint32_t version, bool stated)
{
    if (version < PGO_RT_OLDEST_VERSION || version > PGO_RT_NEWEST_VERSION)
        return false;
    const pgo_rt_format *format = &pgo_rt_formats[version - PGO_RT_OLDEST_VERSION];
    pgo_rt_span *counters = &m->parts[PGO_RT_COUNTERS], *bitmap = &m->parts[PGO_RT_BITMAP];
    uint8_t *first = m->parts[PGO_RT_RECORDS].at;
    size_t size = m->parts[PGO_RT_RECORDS].size, records = 0, counted = 0, mapped = 0;
    for (size_t at = 0; at < size; at += format->record_size, records++) {
        /* A 32-bit target may leave out the padding of the last record. */
        if (size - at + 4 < format->record_size)
            return false;
        const uint8_t *record = first + at;
        uintptr_t base = version == 7 ? 0 : (uintptr_t)record;
        uint32_t count = ((const pgo_rt_function *)(record + format->function_at))->counters;
        if (!count || !claim(counters, base + *(const uintptr_t *)(record + PGO_RT_COUNTERS_AT),
                             count, pgo_rt_has_byte_counters(m) ? 0 : 3, &counted))
            return false;
        count = format->bitmap_size_at ? *(const uint32_t *)(record + format->bitmap_size_at) : 0;
        if (count && !claim(bitmap, base + *(const uintptr_t *)(record + pgo_rt_bitmap_at(format)),
                            count, 0, &mapped))
            return false;
    }
    /* Without records, which correlation keeps elsewhere, every byte may be in use. */
    if (records) {
        if (!stated && bitmap->size && !mapped)
            return false; /* 9 read as 10, or 10 as 9 */
        counters->size = counted;
        bitmap->size = mapped;
        m->counters_delta = (uintptr_t)counters->at - (version == 7 ? 0 : (uintptr_t)first);
        m->bitmap_delta = (uintptr_t)bitmap->at - (uintptr_t)first;
    }
    m->records = records;
    m->version = m->version >> 32 << 32 | version;
    m->format = format;
    return true;
}

void pgo_rt_describe(pgo_rt_module *m)
{
    bool stated = pgo_rt_version_is_stated();
    m->version = __llvm_profile_raw_version;
    if (m->version & PGO_RT_DEBUG_CORRELATED)
        m->parts[PGO_RT_RECORDS].size = m->parts[PGO_RT_NAMES].size = 0;
    pgo_rt_find_binary_id(&m->binary_id);
    if (adopt(m, (uint32_t)m->version, stated) || stated)
        return;
    for (uint32_t other = PGO_RT_NEWEST_VERSION; other >= PGO_RT_OLDEST_VERSION; other--)
        if (adopt(m, other, false))
            return;
}

pgo_rt_module *pgo_rt_self(void)
{
    if (!PGO_RT_ACQUIRE(&pgo_rt_core.described)) {
        /* Threads may get here together, so each stores only the finished, equal result. */
        pgo_rt_module m;
        pgo_rt_fill(&m, sizeof m, 0);
        pgo_rt_find_sections(m.parts);
        pgo_rt_describe(&m);
        pgo_rt_copy(&pgo_rt_core.module, &m, sizeof m);
        PGO_RT_RELEASE(&pgo_rt_core.described, true);
    }
    return &pgo_rt_core.module;
}

void pgo_rt_clear_counters(const pgo_rt_module *m)
{
    const pgo_rt_span *counters = &m->parts[PGO_RT_COUNTERS], *bitmap = &m->parts[PGO_RT_BITMAP];
    pgo_rt_fill(counters->at, counters->size, pgo_rt_has_byte_counters(m) ? UINT64_MAX : 0);
    pgo_rt_fill(bitmap->at, bitmap->size, 0);
}

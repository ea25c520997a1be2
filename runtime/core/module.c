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

/* Whether `address` lies in the part or at its end. `*last` is raised to it. A record's lengths
 * prove nothing: that of a weak function may describe a body that LTO dropped with its counters. */
static bool points_into(const pgo_rt_span *part, uintptr_t address, uintptr_t *last)
{
    if (address > *last)
        *last = address;
    return address - (uintptr_t)part->at <= part->size;
}

#if PGO_RT_HAS_SYSTEM
/* The bounds of what hosted/pages.c adds to the two sections. */
extern uint8_t pgo_rt_cnts_padding[] PGO_RT_WEAK, pgo_rt_cnts_padding_end[] PGO_RT_WEAK;
extern uint8_t pgo_rt_bits_padding[] PGO_RT_WEAK, pgo_rt_bits_padding_end[] PGO_RT_WEAK;

/* Cuts off padding that ends the part. All before it stays, since a correlated object has counters
 * and no records. If a record points past its start, the linker has shuffled the pieces. */
static void cut_padding(pgo_rt_span *part, uint8_t *start, const uint8_t *end, uintptr_t last)
{
    if (end == part->at + part->size && last < (uintptr_t)start)
        part->size = (size_t)(start - part->at);
}
#endif

/* Takes `version` for the module's if every record, read that way, points into the sections. */
static bool adopt(pgo_rt_module *m, uint32_t version, bool needs_bitmap)
{
    if (version < PGO_RT_OLDEST_VERSION || version > PGO_RT_NEWEST_VERSION)
        return false;
    const pgo_rt_format *format = &pgo_rt_formats[version - PGO_RT_OLDEST_VERSION];
    pgo_rt_span *counters = &m->parts[PGO_RT_COUNTERS], *bitmap = &m->parts[PGO_RT_BITMAP];
    uint8_t *first = m->parts[PGO_RT_RECORDS].at;
    size_t size = m->parts[PGO_RT_RECORDS].size, records = 0;
    uintptr_t last_counters = 0, last_bitmap = 0;
    for (size_t at = 0; at < size; at += format->record_size, records++) {
        /* A 32-bit target may leave out the padding of the last record. */
        if (size - at + 4 < format->record_size)
            return false;
        const uint8_t *record = first + at;
        if (!((const pgo_rt_function *)(record + format->function_at))->counters)
            return false;
        uintptr_t base = version == 7 ? 0 : (uintptr_t)record;
        uintptr_t pointer = *(const uintptr_t *)(record + PGO_RT_COUNTERS_AT);
        if (!points_into(counters, base + pointer, &last_counters))
            return false;
        if (!format->bitmap_size_at || !*(const uint32_t *)(record + format->bitmap_size_at))
            continue;
        pointer = *(const uintptr_t *)(record + pgo_rt_bitmap_at(format));
        if (!points_into(bitmap, base + pointer, &last_bitmap))
            return false;
    }
    if (needs_bitmap && !last_bitmap)
        return false;
    /* A profile without records is matched to its program by the size of the whole section. */
    if (records) {
#if PGO_RT_HAS_SYSTEM
        cut_padding(counters, pgo_rt_cnts_padding, pgo_rt_cnts_padding_end, last_counters);
        cut_padding(bitmap, pgo_rt_bits_padding, pgo_rt_bits_padding_end, last_bitmap);
#endif
        m->counters_delta = (uintptr_t)counters->at - (version == 7 ? 0 : (uintptr_t)first);
        m->bitmap_delta = (uintptr_t)bitmap->at - (uintptr_t)first;
    }
    m->records = records;
    m->has_bitmap_record = last_bitmap;
    m->version = m->version >> 32 << 32 | version;
    m->format = format;
    return true;
}

/* Tries the assumed version, and then each from the newest down. */
static bool adopt_any(pgo_rt_module *m, bool needs_bitmap)
{
    if (adopt(m, (uint32_t)m->version, needs_bitmap))
        return true;
    for (uint32_t other = PGO_RT_NEWEST_VERSION; other >= PGO_RT_OLDEST_VERSION; other--)
        if (adopt(m, other, needs_bitmap))
            return true;
    return false;
}

void pgo_rt_describe(pgo_rt_module *m)
{
    m->version = __llvm_profile_raw_version;
    /* One correlated object sets the flag for all, so the records of the others are kept. */
    if (m->version & PGO_RT_DEBUG_CORRELATED && !m->parts[PGO_RT_RECORDS].size)
        m->parts[PGO_RT_NAMES].size = 0;
    pgo_rt_find_binary_id(&m->binary_id);
    if (pgo_rt_version_is_stated()) {
        adopt(m, (uint32_t)m->version, false);
        return;
    }
    /* Records of 9 and 10 fit each other's version, but then seem to have no bitmaps. They truly
     * have none if all the bitmaps belong to correlated objects. */
    if (!m->parts[PGO_RT_BITMAP].size || !adopt_any(m, true))
        adopt_any(m, false);
}

pgo_rt_module *pgo_rt_self(void)
{
    if (!PGO_RT_ACQUIRE(&pgo_rt_core.described)) {
        /* Threads may get here together, so each stores only the finished, equal result. */
        pgo_rt_module m;
        pgo_rt_fill(&m, sizeof m, 0);
        pgo_rt_find_sections(m.parts);
        pgo_rt_describe(&m);
#if PGO_RT_HAS_SYSTEM
        /* The linker pads with zeros, and among one-byte counters those are blocks that ran. */
        if (pgo_rt_has_byte_counters(&m))
            for (uint8_t *at = pgo_rt_cnts_padding; at < pgo_rt_cnts_padding_end; at++)
                *at = UINT8_MAX;
#endif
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

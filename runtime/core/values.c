#include "values.h"

#include "system.h"

extern uint8_t __start___llvm_prf_vnds[] PGO_RT_WEAK, __stop___llvm_prf_vnds[] PGO_RT_WEAK;

/* Zeroed memory that is handed out from the front and never returned. */
typedef struct {
    void *next;
    uint8_t *end;
} chunk;

static chunk compilers_chunk = {__start___llvm_prf_vnds, __stop___llvm_prf_vnds};
static chunk *store = &compilers_chunk;
uint8_t pgo_rt_values_per_site = PGO_RT_MAX_VALUES;

/* Replaces the pointer at `slot` if it is still `expected`. */
static bool swap(void *slot, void *expected, void *desired)
{
#if PGO_RT_HAS_ATOMICS
    return __atomic_compare_exchange_n((void **)slot, &expected, desired, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
#else
    void *volatile *pointer = slot;
    if (*pointer != expected)
        return false;
    *pointer = desired;
    return true;
#endif
}

void pgo_rt_open_chunk(uint8_t *memory, size_t size)
{
    chunk *fresh = (chunk *)memory;
    fresh->next = fresh + 1;
    fresh->end = memory + size;
    PGO_RT_RELEASE(&store, fresh);
}

bool pgo_rt_renew_store(size_t size)
{
    size += sizeof(chunk);
    uint8_t *memory = pgo_rt_lasting_memory(&size);
    if (memory)
        pgo_rt_open_chunk(memory, size);
    return memory;
}

void *pgo_rt_allocate(size_t size)
{
    size += pgo_rt_padding(size, 8);
    for (;;) {
        chunk *from = PGO_RT_ACQUIRE(&store);
        uint8_t *next = PGO_RT_ACQUIRE(&from->next);
        if ((size_t)(from->end - next) < size) {
            if (!pgo_rt_renew_store(size))
                return NULL;
        } else if (swap(&from->next, next, next + size)) {
            return next;
        }
    }
}

size_t pgo_rt_site_count(const pgo_rt_format *format, const pgo_rt_function *function)
{
    size_t count = 0;
    for (unsigned kind = 0; kind < format->value_kinds; kind++)
        count += function->site_counts[kind];
    return count;
}

/* The function's sites, which are made if it has none. NULL if they cannot be. */
static pgo_rt_value **ensure_sites(const pgo_rt_format *format, void *record)
{
    pgo_rt_function *function = pgo_rt_function_in(format, record);
    if (!function->sites) {
        size_t count = pgo_rt_site_count(format, function);
        if (PGO_RT_HAS_SYSTEM && !count)
            return NULL; /* the record was freed just now */
        swap(&function->sites, NULL, pgo_rt_allocate(count * sizeof(void *)));
    }
    return PGO_RT_ACQUIRE(&function->sites);
}

#if PGO_RT_HAS_SYSTEM
void pgo_rt_drop_sites(const pgo_rt_module *m)
{
    for (size_t i = 0; i < m->records; i++)
        pgo_rt_function_of(m, i)->sites = NULL;
}

void pgo_rt_abandon_values(const pgo_rt_module *m)
{
    static chunk nothing;
    PGO_RT_RELEASE(&store, &nothing);
    pgo_rt_drop_sites(m);
}
#endif

/* A newcomer to a full site wears down the rarest value, and takes its place when that is gone.
 * So a value that makes up most of a site's traffic ends up on the list. */
static void evict_rarest(pgo_rt_value *list, uint64_t value, uint64_t count)
{
    if (PGO_RT_HAS_SYSTEM && !list)
        return; /* it was abandoned just now */
    pgo_rt_value *rarest = list;
    while ((list = list->next))
        if (list->count < rarest->count)
            rarest = list;
    if (rarest->count > count) {
        rarest->count -= count;
    } else {
        rarest->value = value;
        rarest->count = count;
    }
}

/* Counts a value that was not on the list a moment ago. */
__attribute__((noinline)) static void count_new_value(uint64_t value, void *record, uint32_t site,
                                                      uint64_t count)
{
    const pgo_rt_format *format = pgo_rt_self()->format;
    if (!format || !record || !count)
        return;
    pgo_rt_value **sites = ensure_sites(format, record);
    if (!sites)
        return;
    unsigned room = pgo_rt_values_per_site;
    pgo_rt_value **link = &sites[site], *fresh = NULL;
    while (room) {
        pgo_rt_value *known = PGO_RT_ACQUIRE(link);
        if (known && known->value == value) {
            known->count += count;
            return;
        }
        if (known) {
            link = &known->next;
            room--;
            continue;
        }
        if (!fresh)
            fresh = pgo_rt_allocate(sizeof *fresh);
        if (!fresh)
            return;
        fresh->value = value;
        fresh->count = count;
        if (swap(link, NULL, fresh))
            return;
    }
    evict_rarest(PGO_RT_ACQUIRE(&sites[site]), value, count);
}

void __llvm_profile_instrument_target_value(uint64_t value, void *record, uint32_t site,
                                            uint64_t count)
{
    count_new_value(value, record, site, count);
}

/* This runs at every indirect call, so the usual case, a known value, needs no stack frame. */
void __llvm_profile_instrument_target(uint64_t value, void *record, uint32_t site)
{
    const pgo_rt_format *format = pgo_rt_core.module.format;
    pgo_rt_value **sites = format && record ? pgo_rt_function_in(format, record)->sites : NULL;
    for (pgo_rt_value *known = sites ? sites[site] : NULL; known; known = known->next)
        if (known->value == value) {
            known->count++;
            return;
        }
    count_new_value(value, record, site, 1);
}

/* Sizes up to 8 and powers of two up to 512 stand for themselves. Any other is counted as the
 * lowest size above the power of two before it. */
void __llvm_profile_instrument_memop(uint64_t size, void *record, uint32_t site)
{
    unsigned bucket = size > 512 ? 513 : (unsigned)size;
    if (bucket > 8 && bucket & (bucket - 1)) {
        while (bucket & (bucket - 1))
            bucket &= bucket - 1;
        bucket++;
    }
    __llvm_profile_instrument_target(bucket, record, site);
}

/* The mark PGO_RT_NO_VALUES zeroes the counts instead, so that one walk serves both. */
bool pgo_rt_mark_values(const pgo_rt_module *m, pgo_rt_mark mark)
{
    bool any = false;
    for (size_t i = 0; i < m->records; i++) {
        const pgo_rt_function *function = pgo_rt_function_of(m, i);
        for (size_t site = function->sites ? pgo_rt_site_count(m->format, function) : 0; site--;)
            for (pgo_rt_value *known = function->sites[site]; known; known = known->next) {
                any |= known->count != 0;
                if (mark == PGO_RT_NO_VALUES)
                    known->count = 0;
                else
                    known->marks |= (uint8_t)mark;
            }
    }
    return any;
}

void pgo_rt_clear_values(const pgo_rt_module *m)
{
    pgo_rt_mark_values(m, PGO_RT_NO_VALUES);
}

unsigned pgo_rt_site_values(const pgo_rt_function *function, size_t site, pgo_rt_mark mark,
                            pgo_rt_value **first)
{
    unsigned count = 0;
    *first = function->sites ? function->sites[site] : NULL;
    for (const pgo_rt_value *known = *first; known && known->marks & mark; known = known->next)
        count++;
    return count;
}

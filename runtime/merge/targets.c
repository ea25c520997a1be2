#include "targets.h"

#include "../core/system.h"

/* A value may point anywhere into a vtable, so a target is entered once for each block of
 * 64 bytes that it touches. */
enum { GRAIN = 6 };

void pgo_rt_open_targets(pgo_rt_targets *targets, const pgo_rt_module *m, const uint8_t *records,
                         const uint8_t *vtables)
{
    targets->module = m;
    targets->records = records;
    targets->vtables = vtables;
    targets->slots = NULL;
    targets->slot_count = 0;
}

void pgo_rt_close_targets(pgo_rt_targets *targets)
{
    pgo_rt_unmap(targets->slots, targets->slot_count * sizeof *targets->slots);
}

static size_t target_count(const pgo_rt_module *m)
{
    return m->records + m->parts[PGO_RT_VTABLES].size / sizeof(pgo_rt_vtable);
}

static uintptr_t address_of(const pgo_rt_targets *targets, size_t number)
{
    const pgo_rt_module *m = targets->module;
    const uint8_t *at =
        number < m->records
            ? targets->records + number * m->format->record_size + m->format->function_at
            : targets->vtables + (number - m->records) * sizeof(pgo_rt_vtable) +
                  offsetof(pgo_rt_vtable, address);
    return *(const pgo_rt_address *)at;
}

static size_t size_of(const pgo_rt_module *m, size_t number)
{
    const pgo_rt_vtable *vtables = (const pgo_rt_vtable *)m->parts[PGO_RT_VTABLES].at;
    return number < m->records ? 1 : vtables[number - m->records].size;
}

static bool holds(const pgo_rt_targets *targets, size_t number, uintptr_t address)
{
    uintptr_t start = address_of(targets, number);
    return start && address - start < size_of(targets->module, number);
}

/* The slot of the target that holds `address`, or the free one where it belongs. */
static uint32_t *probe(const pgo_rt_targets *targets, uintptr_t address)
{
    uint32_t hash = (uint32_t)(address >> GRAIN) * 0x9e3779b1;
    for (size_t i = hash ^ hash >> 15;; i++) {
        uint32_t *slot = &targets->slots[i & (targets->slot_count - 1)];
        if (!*slot || holds(targets, *slot - 1, address))
            return slot;
    }
}

static void make_table(pgo_rt_targets *targets)
{
    const pgo_rt_module *m = targets->module;
    size_t count = target_count(m), entries = 0;
    for (size_t i = 0; i < count; i++)
        if (address_of(targets, i))
            entries += (size_of(m, i) >> GRAIN) + 2;
    for (targets->slot_count = 1024; targets->slot_count <= entries;)
        targets->slot_count *= 2;
    targets->slots = pgo_rt_map(targets->slot_count * sizeof *targets->slots);
    for (size_t i = 0; i < count && targets->slots; i++)
        for (uintptr_t at = address_of(targets, i); holds(targets, i, at);
             at = ((at >> GRAIN) + 1) << GRAIN) {
            uint32_t *slot = probe(targets, at);
            if (!*slot)
                *slot = (uint32_t)i + 1;
        }
}

size_t pgo_rt_find_target(pgo_rt_targets *targets, uintptr_t address)
{
    if (!targets->slot_count)
        make_table(targets);
    if (targets->slots)
        return *probe(targets, address);
    size_t number = target_count(targets->module);
    while (number && !holds(targets, number - 1, address))
        number--;
    return number;
}

uint64_t pgo_rt_translate(pgo_rt_targets *from, unsigned kind, uint64_t value,
                          const uint8_t *records, const uint8_t *vtables)
{
    if (kind == PGO_RT_MEMOP_SIZES)
        return value;
    size_t found = pgo_rt_find_target(from, (uintptr_t)value);
    if (!found)
        return 0;
    pgo_rt_targets to;
    pgo_rt_open_targets(&to, from->module, records, vtables);
    return (uintptr_t)value - address_of(from, found - 1) + address_of(&to, found - 1);
}

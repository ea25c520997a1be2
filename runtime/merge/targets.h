/* Call targets and vtables are profiled as addresses, which differ from process to process. What
 * stays is a target's number: functions count from 0 in the order of their records, and vtables
 * follow. This finds the number for an address of one process. */
#ifndef PGO_RT_TARGETS_H
#define PGO_RT_TARGETS_H

#include "../core/values.h"

#pragma GCC visibility push(hidden)

typedef struct {
    const pgo_rt_module *module;
    const uint8_t *records, *vtables; /* as that process had them */
    /* A hash table of numbers plus 1, made at the first search. Without memory for it, a search
     * tries every target. */
    uint32_t *slots;
    size_t slot_count;
} pgo_rt_targets;

void pgo_rt_open_targets(pgo_rt_targets *targets, const pgo_rt_module *m, const uint8_t *records,
                         const uint8_t *vtables);
void pgo_rt_close_targets(pgo_rt_targets *targets);

/* The number of the target at `address`, plus 1. 0: the module has no record of it. */
size_t pgo_rt_find_target(pgo_rt_targets *targets, uintptr_t address);

/* A value of `kind` as the process with these `records` and `vtables` would have seen it. Every
 * unknown address becomes 0, so that such values neither pile up nor pass for a known target. */
uint64_t pgo_rt_translate(pgo_rt_targets *from, unsigned kind, uint64_t value,
                          const uint8_t *records, const uint8_t *vtables);

#pragma GCC visibility pop

#endif

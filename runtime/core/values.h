/* Value profiling: for each site, a list of the values seen there with their counts.
 *
 * Lists only grow at their ends, without locks, so any thread or signal handler may add to one
 * while it is being written out. A writer must know sizes before contents, so it first *marks*
 * the values that exist, and from then on sees only those. */
#ifndef PGO_RT_VALUES_H
#define PGO_RT_VALUES_H

#include "module.h"

#pragma GCC visibility push(hidden)

enum { PGO_RT_CALL_TARGETS, PGO_RT_MEMOP_SIZES, PGO_RT_VTABLE_TARGETS };

/* A raw profile counts a site's values in one byte. */
enum { PGO_RT_MAX_VALUES = 255 };

/* The buffer interface keeps its marks between calls, so it has its own. */
typedef enum { PGO_RT_NO_VALUES, PGO_RT_FOR_BUFFER, PGO_RT_FOR_STREAM } pgo_rt_mark;

typedef struct pgo_rt_value {
    uint64_t value, count;
    struct pgo_rt_value *next;
    uint8_t marks;
#if PGO_RT_HAS_SYSTEM
    __extension__ uint64_t written : 56; /* the count as a writer last read it */
#endif
} pgo_rt_value;

/* How many values a site keeps. */
extern uint8_t pgo_rt_values_per_site;

/* Zeroed memory from the store of values, aligned to 8 and never returned; or NULL. */
void *pgo_rt_allocate(size_t size);

/* Abandons what is left of the store for memory from the system, with room for `size` bytes. */
bool pgo_rt_renew_store(size_t size);

/* Takes further values from this memory, which is zeroed, aligned to 8 and at least 16 bytes. */
void pgo_rt_open_chunk(uint8_t *memory, size_t size);

/* The function of a record whose address comes from the compiler's code. */
static inline pgo_rt_function *pgo_rt_function_in(const pgo_rt_format *format, const void *record)
{
    uintptr_t shift = PGO_RT_HAS_SYSTEM ? pgo_rt_core.records_shift : 0;
    return (pgo_rt_function *)((uintptr_t)record + shift + format->function_at);
}

size_t pgo_rt_site_count(const pgo_rt_format *format, const pgo_rt_function *function);

/* Marks the values that exist. Returns whether any value has a count. */
bool pgo_rt_mark_values(const pgo_rt_module *m, pgo_rt_mark mark);

/* The first value of a site, and how many there have the mark. */
unsigned pgo_rt_site_values(const pgo_rt_function *function, size_t site, pgo_rt_mark mark,
                            pgo_rt_value **first);

#if PGO_RT_HAS_SYSTEM
/* A writer reads each count once, through this, so that what other threads add meanwhile can be
 * told from what was written. */
static inline uint64_t pgo_rt_read_count(pgo_rt_value *known)
{
    uint64_t count = *(volatile uint64_t *)&known->count;
    known->written = count & (UINT64_MAX >> 8);
    return count;
}

/* Gives up every list. A function gets new sites when it next records a value. */
void pgo_rt_drop_sites(const pgo_rt_module *m);

/* Gives up every list and the rest of the store, so that further values go to new memory. The old
 * may have turned to zeros under a thread that is still counting there: to it, those end a list. */
void pgo_rt_abandon_values(const pgo_rt_module *m);
#endif

/* Zeroes the counts. The values keep their places. */
void pgo_rt_clear_values(const pgo_rt_module *m);

#pragma GCC visibility pop

#endif

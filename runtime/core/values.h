/* Value profiling: for each site, a list of the values seen there with their counts.
 *
 * Lists only grow at their ends, without locks, so any thread or signal handler may add to one
 * while it is being written out. A writer must know sizes before contents, so it first takes a
 * *census*, which marks the values that exist, and from then on sees only those. */
#ifndef PGO_RT_VALUES_H
#define PGO_RT_VALUES_H

#include "module.h"

#pragma GCC visibility push(hidden)

enum { PGO_RT_CALL_TARGETS, PGO_RT_MEMOP_SIZES, PGO_RT_VTABLE_TARGETS };

/* A raw profile counts a site's values in one byte. */
enum { PGO_RT_MOST_VALUES = 255 };

/* The buffer interface keeps its census between calls, so it has its own. */
typedef enum { PGO_RT_FOR_BUFFER, PGO_RT_FOR_STREAM, PGO_RT_NO_VALUES } pgo_rt_census;

typedef struct pgo_rt_value {
    uint64_t value, count;
    struct pgo_rt_value *next;
    bool counted_in[PGO_RT_NO_VALUES + 1];
} pgo_rt_value;

/* The most values that a site keeps. 0 leaves it to the runtime. */
extern uint8_t pgo_rt_values_per_site;

/* The file layer's, if it is linked: a table of sites for code built without static ones. */
void *pgo_rt_allocate_sites(size_t count);

/* Takes further values from this memory, which is zeroed, aligned to 8 and at least 16 bytes. */
void pgo_rt_open_chunk(uint8_t *memory, size_t size);

size_t pgo_rt_site_count(const pgo_rt_module *m, const pgo_rt_function *function);

/* Takes a census. Returns whether any value has a count. */
bool pgo_rt_take_census(const pgo_rt_module *m, pgo_rt_census census);

/* The first value of a site, and how many the census found there. */
unsigned pgo_rt_site_values(const pgo_rt_function *function, size_t site, pgo_rt_census census,
                            const pgo_rt_value **first);

/* Zeroes the counts. The values keep their places. */
void pgo_rt_clear_values(const pgo_rt_module *m);

#pragma GCC visibility pop

#endif

/* A *copy* of a module has the same records and names, and counters and a bitmap of its own. It
 * lets counts be written while the program goes on counting. */
#ifndef PGO_RT_COUNTER_COPY_H
#define PGO_RT_COUNTER_COPY_H

#include "../core/values.h"

#pragma GCC visibility push(hidden)

/* A copy in which nothing has run. */
int pgo_rt_open_copy(pgo_rt_module *copy, const pgo_rt_module *m);
void pgo_rt_close_copy(pgo_rt_module *copy);

/* A copy in the caller's memory, of pgo_rt_copy_size bytes, which are left as they are. */
void pgo_rt_place_copy(pgo_rt_module *copy, const pgo_rt_module *m, uint8_t *memory);
size_t pgo_rt_copy_size(const pgo_rt_module *m);

/* Moves the module's counters and bitmap to a fresh copy, losing nothing that other threads count
 * meanwhile with atomic updates. */
void pgo_rt_move_counts(pgo_rt_module *copy, const pgo_rt_module *m);

/* Values are not copied. After a write, this takes from each the count that was written. */
void pgo_rt_forget_written_values(const pgo_rt_module *m);

/* Whether anything has run since the counters were cleared. May clear them again. */
bool pgo_rt_find_counts(const pgo_rt_module *m, bool clears);

#pragma GCC visibility pop

#endif

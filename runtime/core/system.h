/* The little that the core takes from an operating system where there is one: fresh pages and the
 * binary id. Even on Linux and WASI the core links without libc, and then does without the pages.
 */
#ifndef PGO_RT_SYSTEM_H
#define PGO_RT_SYSTEM_H

#include "base.h"

#pragma GCC visibility push(hidden)

#ifdef __linux__

/* Zeroed memory, or NULL. Unlike malloc this is safe in a signal handler and in an instrumented
 * allocator. */
void *pgo_rt_map(size_t size);
/* mmap for reading and writing, but NULL on failure. */
void *pgo_rt_map_file(void *where, size_t size, int flags, int fd, uint64_t at);
void pgo_rt_unmap(void *memory, size_t size);

/* Zeroed memory that lasts as long as the module, or NULL. `*size` is raised to what was given. */
void *pgo_rt_lasting_memory(size_t *size);
/* Whether some of that memory lies outside the module, so that unloading would not free it. */
bool pgo_rt_has_outside_memory(void);
/* If it may be in use, its pages are freed and its addresses stay valid, and read as zeros. */
void pgo_rt_free_outside_memory(bool may_be_in_use);

/* What was added to the module's addresses when it was loaded. */
uintptr_t pgo_rt_load_bias(void);

/* Finds the contents of an ELF note, given a loaded module's bias and program headers. */
bool pgo_rt_find_note(uintptr_t bias, const void *headers, size_t count, const char *owner,
                      uint32_t type, pgo_rt_span *contents);

/* Leaves `id` alone if there is none. */
void pgo_rt_find_binary_id(pgo_rt_span *id);

#else

#ifdef __wasi__
void *pgo_rt_lasting_memory(size_t *size);
#else
#define pgo_rt_lasting_memory(size) ((void)(size), NULL)
#endif
#define pgo_rt_map(size) ((void)(size), NULL)
#define pgo_rt_unmap(memory, size) ((void)(memory), (void)(size))
#define pgo_rt_find_binary_id(id) ((void)(id))

#endif

#pragma GCC visibility pop

#endif

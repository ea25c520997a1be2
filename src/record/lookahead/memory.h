/* Another thread's memory, read so that its process cannot tell. That needs the right to trace it,
 * but does not stop it.
 *
 * Only pages that are mapped in are read. To fault one in would load a file, allocate memory or
 * send the process a message on its userfaultfd, and wait for the answer. Nor is process_vm_readv
 * of use: it pins what it reads, which makes a private copy of each page that a process still
 * shares with its parent. Linux reports a device's memory as not mapped in. */
#ifndef PGO_RECORD_LOOKAHEAD_MEMORY_H
#define PGO_RECORD_LOOKAHEAD_MEMORY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { PGO_PAGE_SIZE = 4096 };

typedef struct pgo_memory {
    pid_t thread;
    int page_map, contents;
} pgo_memory;

/* It stays that of the program that the thread runs now. False with errno, and nothing to close. */
bool pgo_memory_open(pgo_memory *memory, pid_t thread);
void pgo_memory_close(const pgo_memory *memory);

/* False with errno, which is EFAULT if a page is not mapped in. */
bool pgo_memory_read(const pgo_memory *memory, uint64_t address, void *to, size_t size);

#endif

/* Private copies of a stopped thread's pages, each read when it is first touched. */
#ifndef PGO_RECORD_LOOKAHEAD_PAGES_H
#define PGO_RECORD_LOOKAHEAD_PAGES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { PGO_PAGE_SIZE = 4096, PGO_MAX_PAGES = 192, PGO_PAGE_SLOTS = 512 };

typedef struct pgo_pages {
    pid_t thread;
    size_t count;
    struct pgo_page_slot {
        uint64_t number;
        uint8_t *copy; /* NULL in a free slot */
    } slots[PGO_PAGE_SLOTS];
    uint8_t copies[PGO_MAX_PAGES][PGO_PAGE_SIZE];
} pgo_pages;

void pgo_pages_start(pgo_pages *pages, pid_t thread);

/* False if a page cannot be read, or is one too many. Writing changes only the copy. */
bool pgo_pages_read(pgo_pages *pages, uint64_t address, void *to, size_t size);
bool pgo_pages_write(pgo_pages *pages, uint64_t address, const void *from, size_t size);

#endif

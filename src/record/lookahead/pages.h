/* Private copies of another thread's pages, each read when it is first touched. A byte of a copy
 * can be unknown: what was stored there came from a register that we have no copy of. */
#ifndef PGO_RECORD_LOOKAHEAD_PAGES_H
#define PGO_RECORD_LOOKAHEAD_PAGES_H

#include "record/lookahead/memory.h"

enum { PGO_MAX_PAGES = 192, PGO_PAGE_SLOTS = 512 };

typedef struct pgo_pages {
    const pgo_memory *memory;
    size_t count;
    struct pgo_page_slot {
        uint64_t number;
        uint16_t copy;    /* 1 + its index; 0 in a free slot */
        bool has_unknown; /* so that its row of `is_unknown` holds */
    } slots[PGO_PAGE_SLOTS];
    uint8_t copies[PGO_MAX_PAGES][PGO_PAGE_SIZE];
    bool is_unknown[PGO_MAX_PAGES][PGO_PAGE_SIZE];
} pgo_pages;

void pgo_pages_start(pgo_pages *pages, const pgo_memory *memory);

/* False if a page cannot be read, or is one too many. Reading sets `*is_unknown` if any byte is,
 * and never clears it. Writing changes only the copy. */
bool pgo_pages_read(pgo_pages *pages, uint64_t address, void *to, size_t size, bool *is_unknown);
bool pgo_pages_write(pgo_pages *pages, uint64_t address, const void *from, size_t size,
                     bool is_unknown);

#endif

#include "record/lookahead/pages.h"

#include "base/hash.h"
#include "base/number.h"

#include <sys/uio.h>

void pgo_pages_start(pgo_pages *pages, pid_t thread)
{
    pages->thread = thread;
    pages->count = 0;
    memset(pages->slots, 0, sizeof pages->slots);
}

static uint8_t *fetch(pgo_pages *pages, struct pgo_page_slot *slot, uint64_t number)
{
    if (pages->count == PGO_MAX_PAGES)
        return NULL;
    struct iovec here = {pages->copies[pages->count], PGO_PAGE_SIZE};
    struct iovec there = {(void *)(uintptr_t)(number * PGO_PAGE_SIZE), PGO_PAGE_SIZE};
    if (process_vm_readv(pages->thread, &here, 1, &there, 1, 0) != PGO_PAGE_SIZE)
        return NULL;
    *slot = (struct pgo_page_slot){number, pages->copies[pages->count++]};
    return slot->copy;
}

static inline uint8_t *copy_of(pgo_pages *pages, uint64_t address)
{
    uint64_t number = address / PGO_PAGE_SIZE;
    size_t at = pgo_hash_u64(number) % PGO_PAGE_SLOTS;
    while (pages->slots[at].copy && pages->slots[at].number != number)
        at = (at + 1) % PGO_PAGE_SLOTS;
    uint8_t *page = pages->slots[at].copy;
    if (!page && !(page = fetch(pages, &pages->slots[at], number)))
        return NULL;
    return page + address % PGO_PAGE_SIZE;
}

static inline bool transfer(pgo_pages *pages, uint64_t address, uint8_t *bytes, size_t size,
                            bool is_write)
{
    for (size_t part; size; address += part, bytes += part, size -= part) {
        uint8_t *copy = copy_of(pages, address);
        if (!copy)
            return false;
        part = pgo_min(size, PGO_PAGE_SIZE - address % PGO_PAGE_SIZE);
        /* memcpy of a size that the compiler can bound becomes a slow string instruction. */
        memmove(is_write ? copy : bytes, is_write ? bytes : copy, part);
    }
    return true;
}

bool pgo_pages_read(pgo_pages *pages, uint64_t address, void *to, size_t size)
{
    return transfer(pages, address, to, size, false);
}

bool pgo_pages_write(pgo_pages *pages, uint64_t address, const void *from, size_t size)
{
    return transfer(pages, address, (uint8_t *)from, size, true);
}

#include "record/lookahead/pages.h"

#include "base/hash.h"
#include "base/number.h"

typedef struct pgo_page_slot page_slot;

void pgo_pages_start(pgo_pages *pages, const pgo_memory *memory)
{
    pages->memory = memory;
    pages->count = 0;
    memset(pages->slots, 0, sizeof pages->slots);
}

static page_slot *fetch(pgo_pages *pages, page_slot *slot, uint64_t number)
{
    if (pages->count == PGO_MAX_PAGES)
        return NULL;
    if (!pgo_memory_read(pages->memory, number * PGO_PAGE_SIZE, pages->copies[pages->count],
                         PGO_PAGE_SIZE))
        return NULL;
    *slot = (page_slot){number, (uint16_t)++pages->count};
    return slot;
}

static inline page_slot *page_of(pgo_pages *pages, uint64_t address)
{
    uint64_t number = address / PGO_PAGE_SIZE;
    size_t at = pgo_hash_u64(number) % PGO_PAGE_SLOTS;
    while (pages->slots[at].copy && pages->slots[at].number != number)
        at = (at + 1) % PGO_PAGE_SLOTS;
    return pages->slots[at].copy ? &pages->slots[at] : fetch(pages, &pages->slots[at], number);
}

static inline void copy(void *to, const void *from, size_t size)
{
    if (size == 8)
        memcpy(to, from, 8);
    else if (size == 4)
        memcpy(to, from, 4);
    else /* memcpy of a size that the compiler can bound becomes a slow string instruction */
        memmove(to, from, size);
}

bool pgo_pages_read(pgo_pages *pages, uint64_t address, void *to, size_t size, bool *is_unknown)
{
    for (size_t done = 0, part; done < size; done += part) {
        const page_slot *page = page_of(pages, address + done);
        if (!page)
            return false;
        size_t at = (address + done) % PGO_PAGE_SIZE;
        part = pgo_min(size - done, PGO_PAGE_SIZE - at);
        copy((char *)to + done, &pages->copies[page->copy - 1][at], part);
        if (page->has_unknown && memchr(&pages->is_unknown[page->copy - 1][at], true, part))
            *is_unknown = true;
    }
    return true;
}

bool pgo_pages_write(pgo_pages *pages, uint64_t address, const void *from, size_t size,
                     bool is_unknown)
{
    for (size_t done = 0, part; done < size; done += part) {
        page_slot *page = page_of(pages, address + done);
        if (!page)
            return false;
        size_t at = (address + done) % PGO_PAGE_SIZE;
        part = pgo_min(size - done, PGO_PAGE_SIZE - at);
        copy(&pages->copies[page->copy - 1][at], (const char *)from + done, part);
        bool *marks = pages->is_unknown[page->copy - 1];
        if (is_unknown && !page->has_unknown)
            memset(marks, false, PGO_PAGE_SIZE);
        page->has_unknown |= is_unknown;
        if (page->has_unknown)
            memset(marks + at, is_unknown, part);
    }
    return true;
}

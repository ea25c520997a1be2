#include "system.h"

#ifdef __linux__

#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma weak syscall

extern const ElfW(Ehdr) __ehdr_start PGO_RT_WEAK;

void *pgo_rt_map_file(void *where, size_t size, int flags, int fd, uint64_t at)
{
    if (!syscall)
        return NULL;
#ifdef SYS_mmap2
    long number = SYS_mmap2, offset = (long)(at / 4096);
#else
    long number = SYS_mmap, offset = (long)at;
#endif
    long memory =
        syscall(number, where, size, (long)(PROT_READ | PROT_WRITE), (long)flags, (long)fd, offset);
    return memory == -1 ? NULL : (void *)memory;
}

void *pgo_rt_map(size_t size)
{
    return pgo_rt_map_file(NULL, size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void pgo_rt_unmap(void *memory, size_t size)
{
    if (memory)
        syscall(SYS_munmap, memory, size);
}

/* The first request is met from the module's own zero-filled pages, which need no system call and
 * go when it is unloaded. Later ones are mappings, kept on a list. */
enum { LASTING_UNIT = 256 * 1024 };

typedef struct mapping {
    struct mapping *previous;
    size_t size;
} mapping;

PGO_RT_LARGE _Alignas(8) uint8_t pgo_rt_own_memory[LASTING_UNIT];
static mapping *last_mapping;

void *pgo_rt_lasting_memory(size_t *size)
{
    static bool own_is_taken;
    if (*size <= LASTING_UNIT && !__atomic_test_and_set(&own_is_taken, __ATOMIC_RELAXED)) {
        *size = LASTING_UNIT;
        return pgo_rt_own_memory;
    }
    *size += LASTING_UNIT;
    mapping *fresh = pgo_rt_map(sizeof *fresh + *size);
    if (!fresh)
        return NULL;
    fresh->size = sizeof *fresh + *size;
    fresh->previous = __atomic_exchange_n(&last_mapping, fresh, __ATOMIC_ACQ_REL);
    return fresh + 1;
}

bool pgo_rt_has_outside_memory(void)
{
    return last_mapping;
}

void pgo_rt_free_outside_memory(bool may_be_in_use)
{
    enum { FRESH_PAGES = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };
    mapping *next = __atomic_exchange_n(&last_mapping, NULL, __ATOMIC_ACQ_REL);
    while (next) {
        mapping *freed = next;
        next = freed->previous;
        if (may_be_in_use)
            pgo_rt_map_file(freed, freed->size, FRESH_PAGES, -1, 0);
        else
            pgo_rt_unmap(freed, freed->size);
    }
}

static bool is_owned_by(const ElfW(Nhdr) * note, const char *owner)
{
    const char *name = (const char *)(note + 1);
    for (size_t i = 0; i < note->n_namesz && name[i] == owner[i]; i++)
        if (!owner[i])
            return true;
    return false;
}

bool pgo_rt_find_note(uintptr_t bias, const void *headers, size_t count, const char *owner,
                      uint32_t type, pgo_rt_span *contents)
{
    for (const ElfW(Phdr) *segment = headers; count--; segment++) {
        if (segment->p_type != PT_NOTE)
            continue;
        size_t unit = segment->p_align == 8 ? 8 : 4;
        uint8_t *notes = (uint8_t *)(bias + segment->p_vaddr);
        for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            at += sizeof *note + note->n_namesz;
            at += pgo_rt_padding(at, unit) + note->n_descsz;
            if (at <= segment->p_memsz && note->n_type == type && is_owned_by(note, owner)) {
                contents->at = notes + at - note->n_descsz;
                contents->size = note->n_descsz;
                return true;
            }
            at += pgo_rt_padding(at, unit);
        }
    }
    return false;
}

static const ElfW(Phdr) * own_segments(void)
{
    return (const void *)((uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
}

uintptr_t pgo_rt_load_bias(void)
{
    const ElfW(Phdr) *segments = own_segments();
    for (size_t i = 0; i < __ehdr_start.e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0)
            return (uintptr_t)&__ehdr_start - segments[i].p_vaddr;
    return 0;
}

void pgo_rt_find_binary_id(pgo_rt_span *id)
{
    /* Only a linker script that leaves the header unloaded makes it NULL, at a fixed address. */
    if (&__ehdr_start)
        pgo_rt_find_note(pgo_rt_load_bias(), own_segments(), __ehdr_start.e_phnum, "GNU",
                         NT_GNU_BUILD_ID, id);
}

#elif defined(__wasi__)

void *calloc(size_t count, size_t size) __attribute__((weak));

/* Growing the memory directly would not do: some releases of wasi-libc give all that exists at the
 * first malloc to the heap. The allocator may be the program's own, and record values itself. */
void *pgo_rt_lasting_memory(size_t *size)
{
    static volatile bool is_allocating;
    if (!calloc || is_allocating)
        return NULL;
    is_allocating = true;
    *size += 64 * 1024;
    void *memory = calloc(1, *size);
    is_allocating = false;
    return memory;
}

#endif

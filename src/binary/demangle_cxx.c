/* The demangler has no limits, and ends the process if memory runs out or an assertion fails.
 * cmake/Demangler.cmake therefore points its calls of malloc, realloc, free and abort_message at
 * the functions here. They keep a list of its blocks, so that jumping out of it loses nothing: it
 * has no other resources and no global state.
 *
 * Memory does not bound its time, for it prints the expansion of an empty pack and then erases it.
 * It prints each identifier and built-in type with memcpy or memmove, so those calls come here too
 * and are counted. Punctuation is printed inline, and goes uncounted. */
#include "binary/demangle_cxx.h"

#include "base/alloc.h"

#include <setjmp.h>
#include <stdalign.h>

/* The parser may recurse for each byte, and then takes about 550 bytes of a stack of 8 MiB. */
enum { LONGEST_MANGLED_NAME = 8 << 10, MAX_MEMORY = 8 * PGO_LONGEST_DEMANGLED_NAME };
enum { MAX_COPIED = 8 * PGO_LONGEST_DEMANGLED_NAME };

char *pgo_cxx_demangle(const char *name, char *buffer, size_t *size, int *status);
void *pgo_cxx_malloc(size_t size);
void *pgo_cxx_realloc(void *old, size_t size);
void pgo_cxx_free(void *unused);
void *pgo_cxx_copy(void *to, const void *from, size_t size);
_Noreturn void pgo_cxx_give_up(void);

typedef struct block {
    struct block *next;
    size_t size;
    alignas(max_align_t) char bytes[];
} block;

static _Thread_local struct {
    block *blocks;
    size_t taken, copied;
    pgo_failure *err;
    jmp_buf escape;
} attempt;

void pgo_cxx_give_up(void)
{
    longjmp(attempt.escape, 1);
}

void *pgo_cxx_malloc(size_t size)
{
    if (size > MAX_MEMORY - attempt.taken)
        pgo_cxx_give_up();
    block *fresh = pgo_alloc(1, sizeof *fresh + size, attempt.err);
    if (!fresh)
        pgo_cxx_give_up();
    fresh->next = attempt.blocks;
    fresh->size = size;
    attempt.blocks = fresh;
    attempt.taken += size;
    return fresh->bytes;
}

void *pgo_cxx_realloc(void *old, size_t size)
{
    void *bytes = pgo_cxx_malloc(size);
    if (old) {
        const block *owner = (const void *)((char *)old - offsetof(block, bytes));
        memcpy(bytes, old, pgo_min(size, owner->size));
    }
    return bytes;
}

/* All blocks go when the name is done. */
void pgo_cxx_free(void *unused)
{
    (void)unused;
}

void *pgo_cxx_copy(void *to, const void *from, size_t size)
{
    if (size > MAX_COPIED - attempt.copied)
        pgo_cxx_give_up();
    attempt.copied += size;
    return memmove(to, from, size);
}

static const char *try_demangling(const char *name)
{
    if (setjmp(attempt.escape))
        return NULL;
    return pgo_cxx_demangle(name, NULL, NULL, NULL);
}

bool pgo_put_demangled_cxx(pgo_buffer *out, pgo_str name)
{
    if (name.size > LONGEST_MANGLED_NAME)
        return false;
    attempt.taken = 0;
    attempt.copied = 0;
    attempt.err = out->err;
    const char *plain = try_demangling(name.data);
    bool is_usable = plain && strlen(plain) <= PGO_LONGEST_DEMANGLED_NAME;
    if (is_usable)
        pgo_put(out, plain);
    while (attempt.blocks) {
        block *used = attempt.blocks;
        attempt.blocks = used->next;
        free(used);
    }
    return is_usable;
}

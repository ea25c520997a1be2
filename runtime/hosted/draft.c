#include <sys/mman.h>

#include "draft.h"
#include "os.h"

/* Below this, copying is cheaper than another system call. */
enum { WORTH_BORROWING = 4096 };

/* Address space only: pages cost nothing until they are used. */
enum { FIRST_CAPACITY = 256 * 1024 };

uint8_t *pgo_rt_reserve(pgo_rt_draft *draft, size_t size)
{
    if (size > draft->capacity - draft->used || !draft->scratch) {
        size_t capacity = 2 * draft->used + size + FIRST_CAPACITY;
        void *larger = draft->scratch ? (void *)syscall(SYS_mremap, draft->scratch, draft->capacity,
                                                        capacity, (long)MREMAP_MAYMOVE)
                                      : pgo_rt_map(capacity);
        if (!larger || larger == MAP_FAILED) {
            draft->sink.status = -ENOMEM;
            return NULL;
        }
        draft->scratch = larger;
        draft->capacity = capacity;
    }
    return draft->scratch + draft->used;
}

static void keep(pgo_rt_draft *draft, size_t size)
{
    draft->used += size;
    draft->pieces[draft->last].size += size;
}

void pgo_rt_commit(pgo_rt_draft *draft, size_t size)
{
    keep(draft, size);
    draft->sink.size += size;
}

static int take(void *context, const void *bytes, size_t size)
{
    pgo_rt_draft *draft = context;
    if (size >= WORTH_BORROWING && draft->borrows && draft->last + 2 < PGO_RT_MOST_PIECES) {
        draft->pieces[draft->last + 1] = (pgo_rt_span){(uint8_t *)bytes, size};
        draft->last += 2;
        return 0;
    }
    uint8_t *room = pgo_rt_reserve(draft, size);
    if (!room)
        return -ENOMEM;
    pgo_rt_copy(room, bytes, size);
    keep(draft, size);
    return 0;
}

void pgo_rt_open_draft(pgo_rt_draft *draft, bool borrows)
{
    *draft = (pgo_rt_draft){.sink = {take, draft}, .borrows = borrows};
}

void pgo_rt_close_draft(pgo_rt_draft *draft)
{
    pgo_rt_unmap(draft->scratch, draft->capacity);
}

int pgo_rt_write_at(int fd, const void *bytes, size_t size, off_t at)
{
    for (size_t done = 0; done < size;) {
        const char *next = (const char *)bytes + done;
        int written = at == PGO_RT_STREAM ? PGO_RT_CALL(write, fd, next, size - done)
                                          : PGO_RT_WIDE_CALL(pwrite64, pwrite, fd, next,
                                                             size - done, at + (off_t)done);
        if (written <= 0)
            return written ? written : -EIO;
        done += (size_t)written;
    }
    return 0;
}

int pgo_rt_write_draft(const pgo_rt_draft *draft, size_t from, size_t to, int fd, off_t at)
{
    const uint8_t *scratch = draft->scratch;
    int error = draft->sink.status;
    size_t start = 0;
    for (const pgo_rt_span *piece = draft->pieces; from < to && !error; piece++) {
        const uint8_t *bytes = piece->at ? piece->at : scratch;
        size_t end = start + piece->size < to ? start + piece->size : to;
        if (from < end) {
            error = pgo_rt_write_at(fd, bytes + (from - start), end - from,
                                    at == PGO_RT_STREAM ? at : at + (off_t)from);
            from = end;
        }
        start += piece->size;
        if (!piece->at)
            scratch += piece->size;
    }
    return error;
}

#include <sys/mman.h>
#include <sys/uio.h>

#include "draft.h"
#include "os.h"

/* Below this, copying is cheaper than another system call. */
enum { WORTH_BORROWING = 4096 };

/* Address space only: pages cost nothing until they are used. */
enum { FIRST_CAPACITY = 256 * 1024 };

uint8_t *pgo_rt_reserve(pgo_rt_draft *draft, size_t size)
{
    if (size > draft->capacity - draft->used) {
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
        /* A write that meets a page which is not yet mapped starts over in smaller steps. */
        for (size_t at = 0; at < size; at += WORTH_BORROWING)
            (void)((const volatile uint8_t *)bytes)[at];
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

/* Returns how many bytes were written, which is never 0. */
static int write_some(int fd, const struct iovec *pieces, long count, off_t at)
{
    /* The kernel takes the offset in two halves, and writev ignores them. */
    int written = pgo_rt_call(at == PGO_RT_STREAM ? SYS_writev : SYS_pwritev, fd, pieces, count,
                              (long)at, (long)(at >> 32));
    return written ? written : -EIO;
}

int pgo_rt_write_at(int fd, const void *bytes, size_t size, off_t at)
{
    int written = write_some(fd, &(struct iovec){(void *)bytes, size}, 1, at);
    return written < 0 ? written : (size_t)written < size ? -EIO : 0;
}

/* Lists where bytes `from` up to `to` lie. Returns the length of the list. */
static long gather(const pgo_rt_draft *draft, size_t from, size_t to, struct iovec *list)
{
    uint8_t *scratch = draft->scratch;
    long count = 0;
    size_t start = 0;
    for (const pgo_rt_span *piece = draft->pieces; from < to; start += piece++->size) {
        size_t end = start + piece->size < to ? start + piece->size : to;
        if (from < end) {
            list[count++] =
                (struct iovec){(piece->at ? piece->at : scratch) + (from - start), end - from};
            from = end;
        }
        if (!piece->at)
            scratch += piece->size;
    }
    return count;
}

/* In one call where possible: the page cache then takes memory in large units, which is cheaper. */
int pgo_rt_write_draft(const pgo_rt_draft *draft, size_t from, size_t to, int fd, off_t at)
{
    while (from < to && !draft->sink.status) {
        struct iovec list[PGO_RT_MOST_PIECES];
        int written = write_some(fd, list, gather(draft, from, to, list),
                                 at == PGO_RT_STREAM ? at : at + (off_t)from);
        if (written < 0)
            return written;
        from += (size_t)written;
    }
    return draft->sink.status;
}

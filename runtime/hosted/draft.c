#include <sys/mman.h>
#include <sys/uio.h>

#include "draft.h"
#include "os.h"

/* Below this, copying is cheaper than another system call. */
enum { WORTH_BORROWING = 4096 };

/* There is one draft at a time, and most need no more scratch memory than this. */
PGO_RT_LARGE _Alignas(8) uint8_t pgo_rt_first_scratch[64 * 1024];

static uint8_t *larger_scratch(const pgo_rt_draft *draft, size_t capacity)
{
    if (draft->scratch != pgo_rt_first_scratch) {
        long moved =
            syscall(SYS_mremap, draft->scratch, draft->capacity, capacity, (long)MREMAP_MAYMOVE);
        return moved == -1 ? NULL : (uint8_t *)moved;
    }
    uint8_t *larger = pgo_rt_map(capacity);
    if (larger)
        pgo_rt_copy(larger, draft->scratch, draft->used);
    return larger;
}

uint8_t *pgo_rt_reserve(pgo_rt_draft *draft, size_t size)
{
    if (size > draft->capacity - draft->used) {
        size_t capacity = 2 * draft->capacity + size;
        uint8_t *larger = larger_scratch(draft, capacity);
        if (!larger) {
            draft->sink.status = -ENOMEM;
            return NULL;
        }
        draft->scratch = larger;
        draft->capacity = capacity;
    }
    return draft->scratch + draft->used;
}

/* Makes reserved bytes part of the last piece. */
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

/* Adds a borrowed piece, and an empty one of scratch after it. */
static void borrow(pgo_rt_draft *draft, const void *bytes, size_t size)
{
    /* A write that meets a page which is not yet mapped starts over in smaller steps. */
    for (size_t at = 0; at < size; at += WORTH_BORROWING)
        (void)((const volatile uint8_t *)bytes)[at];
    draft->pieces[draft->last + 1] = (pgo_rt_span){(uint8_t *)bytes, size};
    draft->last += 2;
}

/* The writer of the draft's sink. */
static int take(void *context, const void *bytes, size_t size)
{
    pgo_rt_draft *draft = context;
    bool has_free_pieces = draft->last + 2 < PGO_RT_MAX_PIECES;
    if (size >= WORTH_BORROWING && draft->borrows && has_free_pieces) {
        borrow(draft, bytes, size);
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
    *draft = (pgo_rt_draft){.sink = {take, draft},
                            .borrows = borrows,
                            .scratch = pgo_rt_first_scratch,
                            .capacity = sizeof pgo_rt_first_scratch};
}

void pgo_rt_close_draft(pgo_rt_draft *draft)
{
    if (draft->scratch != pgo_rt_first_scratch)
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
    for (size_t done = 0; done < size;) {
        struct iovec rest = {(uint8_t *)bytes + done, size - done};
        int written = write_some(fd, &rest, 1, at + (off_t)done);
        if (written < 0)
            return written;
        done += (size_t)written;
    }
    return 0;
}

/* Lists where bytes `from` up to `to` lie. Returns the length of the list. */
static long gather(const pgo_rt_draft *draft, size_t from, size_t to, struct iovec *list)
{
    uint8_t *next_scratch = draft->scratch;
    long count = 0;
    size_t start = 0; /* of the piece, in the draft */
    for (const pgo_rt_span *piece = draft->pieces; from < to; piece++) {
        uint8_t *bytes = piece->at;
        if (!bytes) {
            bytes = next_scratch;
            next_scratch += piece->size;
        }
        size_t end = start + piece->size;
        if (end > to)
            end = to;
        if (from < end) {
            list[count++] = (struct iovec){bytes + (from - start), end - from};
            from = end;
        }
        start = end;
    }
    return count;
}

/* In one call where possible: the page cache then takes memory in large units, which is cheaper. */
int pgo_rt_write_draft(const pgo_rt_draft *draft, size_t from, size_t to, int fd, off_t at)
{
    while (from < to && !draft->sink.status) {
        struct iovec list[PGO_RT_MAX_PIECES];
        bool is_stream = at == PGO_RT_STREAM;
        long count = gather(draft, from, to, list);
        int written = write_some(fd, list, count, is_stream ? at : at + (off_t)from);
        if (written == -EAGAIN && is_stream)
            pgo_rt_await_room(fd);
        else if (written < 0)
            return written;
        else
            from += (size_t)written;
    }
    return draft->sink.status;
}

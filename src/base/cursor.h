/* The bounds-checked reader of binary data in memory.
 *
 * After a failure every read gives zero or NULL and the first error stands, so a decoder can read
 * like its format's list of fields. Look at the error before a value sizes an allocation, indexes
 * or steers a loop. `what` names the field for the message. */
#ifndef PGO_BASE_CURSOR_H
#define PGO_BASE_CURSOR_H

#include "base/number.h"
#include "base/str.h"

typedef struct pgo_cursor {
    const uint8_t *data;
    size_t at, limit; /* at <= limit */
    uint64_t origin;  /* the offset of data[0] in its file, for messages */
    bool big_endian;
    pgo_failure *err;
} pgo_cursor;

static inline pgo_cursor pgo_cursor_over(const void *data, size_t size, pgo_failure *err)
{
    return (pgo_cursor){.data = data, .limit = size, .err = err};
}

static inline size_t pgo_cursor_left(const pgo_cursor *c)
{
    return c->limit - c->at;
}

/* Whether a loop over the rest should go on. */
static inline bool pgo_cursor_more(const pgo_cursor *c)
{
    return c->at < c->limit && pgo_ok(c->err);
}

/* The position in the file. */
static inline uint64_t pgo_cursor_offset(const pgo_cursor *c)
{
    return c->origin + c->at;
}

void pgo_cursor_overrun(const pgo_cursor *c, uint64_t count, size_t width, const char *what);

/* Borrows `count` items of `width` bytes. */
static inline const uint8_t *pgo_take(pgo_cursor *c, uint64_t count, size_t width, const char *what)
{
    size_t size;
    if (__builtin_mul_overflow(count, width, &size) || size > pgo_cursor_left(c) ||
        !pgo_ok(c->err)) {
        pgo_cursor_overrun(c, count, width, what);
        return NULL;
    }
    c->at += size;
    return c->data + c->at - size;
}

static inline uint8_t pgo_read_u8(pgo_cursor *c, const char *what)
{
    const uint8_t *at = pgo_take(c, 1, 1, what);
    return at ? *at : 0;
}

static inline uint16_t pgo_read_u16(pgo_cursor *c, const char *what)
{
    const uint8_t *at = pgo_take(c, 1, 2, what);
    return at ? pgo_load16(at, c->big_endian) : 0;
}

static inline uint32_t pgo_read_u32(pgo_cursor *c, const char *what)
{
    const uint8_t *at = pgo_take(c, 1, 4, what);
    return at ? pgo_load32(at, c->big_endian) : 0;
}

static inline uint64_t pgo_read_u64(pgo_cursor *c, const char *what)
{
    const uint8_t *at = pgo_take(c, 1, 8, what);
    return at ? pgo_load64(at, c->big_endian) : 0;
}

uint64_t pgo_read_long_uleb(pgo_cursor *c, const char *what);

static inline uint64_t pgo_read_uleb(pgo_cursor *c, const char *what)
{
    if (pgo_cursor_more(c) && c->data[c->at] < 0x80)
        return c->data[c->at++];
    return pgo_read_long_uleb(c, what);
}

int64_t pgo_read_sleb(pgo_cursor *c, const char *what);

/* Borrows text up to a NUL, and passes the NUL. */
pgo_str pgo_read_string(pgo_cursor *c, const char *what);

/* Takes the next `size` bytes as a cursor of their own, which is empty on failure. */
pgo_cursor pgo_take_cursor(pgo_cursor *c, uint64_t size, const char *what);

/* Moves to `at`, counted like c->at. */
bool pgo_seek(pgo_cursor *c, uint64_t at, const char *what);

#endif

/* Bytes being written, as text or binary. Failure is sticky: write on, and look at `err` once.
 *
 * Start one with `pgo_buffer out = {.err = err}` and it grows in memory. The buffer of a
 * pgo_output is instead drained to its file whenever it fills. */
#ifndef PGO_BASE_BUFFER_H
#define PGO_BASE_BUFFER_H

#include "base/number.h"
#include "base/str.h"

typedef struct pgo_buffer {
    char *data;
    size_t size, capacity;
    pgo_failure *err;
    bool (*drain)(struct pgo_buffer *buffer, const void *data, size_t size); /* or NULL */
} pgo_buffer;

bool pgo_buffer_make_room(pgo_buffer *out, size_t size);

/* Adds `size` bytes for the caller to fill in; NULL on failure. */
static inline char *pgo_put_space(pgo_buffer *out, size_t size)
{
    if (size >= out->capacity - out->size && !pgo_buffer_make_room(out, size))
        return NULL;
    out->size += size;
    return out->data + out->size - size;
}

static inline void pgo_put_bytes(pgo_buffer *out, const void *data, size_t size)
{
    char *space = pgo_put_space(out, size);
    if (space && size)
        memcpy(space, data, size);
}

static inline void pgo_put_str(pgo_buffer *out, pgo_str text)
{
    pgo_put_bytes(out, text.data, text.size);
}

static inline void pgo_put(pgo_buffer *out, const char *text)
{
    pgo_put_bytes(out, text, strlen(text));
}

static inline void pgo_put_char(pgo_buffer *out, char c)
{
    pgo_put_bytes(out, &c, 1);
}

static inline void pgo_put_le32(pgo_buffer *out, uint32_t value)
{
    value = htole32(value);
    pgo_put_bytes(out, &value, sizeof value);
}

static inline void pgo_put_le64(pgo_buffer *out, uint64_t value)
{
    value = htole64(value);
    pgo_put_bytes(out, &value, sizeof value);
}

/* Like pgo_put_bytes, but a large block goes to the file without being copied. */
void pgo_put_block(pgo_buffer *out, const void *data, size_t size);
void pgo_put_repeated(pgo_buffer *out, char c, size_t count);
void pgo_put_uleb(pgo_buffer *out, uint64_t value);
void pgo_put_decimal(pgo_buffer *out, uint64_t value);

/* Two lower-case digits for each byte. */
void pgo_put_hex_bytes(pgo_buffer *out, pgo_str bytes);
PGO_PRINTF(2) void pgo_putf(pgo_buffer *out, const char *format, ...);

/* A short cell of a table, padded to `width` with at least one space. `*excess` starts each row at
 * 0, and lets the cells after one that ran over find back to their columns. */
PGO_PRINTF(4)
void pgo_put_cell(pgo_buffer *out, size_t *excess, size_t width, const char *format, ...);

/* What is held, followed by a NUL that is not counted. Valid until the next write. */
pgo_str pgo_buffer_text(pgo_buffer *out);

/* Passes what is held to the drain. */
bool pgo_buffer_flush(pgo_buffer *out);
void pgo_buffer_free(pgo_buffer *out);

#endif

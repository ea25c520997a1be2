#include "base/buffer.h"

#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>

enum { DRAIN_SIZE = 128 << 10 };

bool pgo_buffer_flush(pgo_buffer *out)
{
    size_t size = out->size;
    out->size = 0;
    return pgo_ok(out->err) && out->drain(out, out->data, size);
}

/* One byte always stays free, for the NUL of pgo_buffer_text and of vsnprintf. */
bool pgo_buffer_make_room(pgo_buffer *out, size_t size)
{
    if (out->drain && out->size >= DRAIN_SIZE && !pgo_buffer_flush(out))
        return false;
    size_t wanted = pgo_min(pgo_add_saturating(out->size + 1, size), SIZE_MAX);
    if (wanted <= out->capacity)
        return true;
    return pgo_vec_grow(&out->data, &out->capacity, pgo_max(wanted, 256), 1, out->err);
}

void pgo_put_block(pgo_buffer *out, const void *data, size_t size)
{
    if (!out->drain || size < DRAIN_SIZE)
        pgo_put_bytes(out, data, size);
    else if (pgo_buffer_flush(out))
        out->drain(out, data, size);
}

void pgo_put_repeated(pgo_buffer *out, char c, size_t count)
{
    char *space = pgo_put_space(out, count);
    if (space)
        memset(space, c, count);
}

void pgo_put_uleb(pgo_buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        pgo_put_char(out, (char)(value | 0x80));
    pgo_put_char(out, (char)value);
}

void pgo_put_decimal(pgo_buffer *out, uint64_t value)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + value % 10);
    while (value /= 10);
    pgo_put_bytes(out, digits + at, sizeof digits - at);
}

void pgo_put_hex_bytes(pgo_buffer *out, pgo_str bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        pgo_put_char(out, "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4]);
        pgo_put_char(out, "0123456789abcdef"[bytes.data[i] & 15]);
    }
}

/* Formats in place. Text that does not fit tells its size, and fits the second time. */
void pgo_putf(pgo_buffer *out, const char *format, ...)
{
    for (size_t wanted = 64; pgo_buffer_make_room(out, wanted);) {
        size_t room = out->capacity - out->size;
        va_list args;
        va_start(args, format);
        wanted = (size_t)vsnprintf(out->data + out->size, room, format, args);
        va_end(args);
        if (wanted < room) {
            out->size += wanted;
            return;
        }
    }
}

void pgo_put_cell(pgo_buffer *out, size_t *excess, size_t width, const char *format, ...)
{
    char cell[64];
    va_list args;
    va_start(args, format);
    vsnprintf(cell, sizeof cell, format, args);
    va_end(args);
    size_t used = *excess + strlen(cell), end = pgo_max(used + 1, width);
    pgo_put(out, cell);
    pgo_put_repeated(out, ' ', end - used);
    *excess = end - width;
}

pgo_str pgo_buffer_text(pgo_buffer *out)
{
    if (!out->data)
        return (pgo_str){"", 0};
    out->data[out->size] = '\0';
    return (pgo_str){out->data, out->size};
}

void pgo_buffer_free(pgo_buffer *out)
{
    free(out->data);
    out->data = NULL;
    out->size = out->capacity = 0;
}

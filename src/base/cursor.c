#include "base/cursor.h"

void pgo_cursor_overrun(const pgo_cursor *c, uint64_t count, size_t width, const char *what)
{
    pgo_failure_set_as(c->err, PGO_TRUNCATED, PGO_TRUNCATED_DATA,
                       "%s at byte %" PRIu64 ": expected %" PRIu64 " bytes, found %zu", what,
                       pgo_cursor_offset(c), pgo_mul_saturating(count, width), pgo_cursor_left(c));
}

/* Leaves the number of bits that the encoding held in `*bits`. */
static uint64_t read_leb(pgo_cursor *c, bool is_signed, unsigned *bits, const char *what)
{
    uint64_t start = pgo_cursor_offset(c), value = 0;
    for (*bits = 7; pgo_ok(c->err); *bits += 7) {
        uint8_t byte = pgo_read_u8(c, what);
        /* The tenth byte has one bit of the value; its others must be zeros or copy the sign. */
        if (*bits > 64 && byte != 0 && byte != (is_signed ? 0x7f : 1))
            pgo_failure_set(c->err, PGO_MALFORMED, "%s at byte %" PRIu64 " does not fit in 64 bits",
                            what, start);
        value |= (uint64_t)(byte & 0x7f) << (*bits - 7);
        if (byte < 0x80)
            break;
    }
    return pgo_ok(c->err) ? value : 0;
}

uint64_t pgo_read_long_uleb(pgo_cursor *c, const char *what)
{
    unsigned bits;
    return read_leb(c, false, &bits, what);
}

int64_t pgo_read_sleb(pgo_cursor *c, const char *what)
{
    unsigned bits;
    uint64_t value = read_leb(c, true, &bits, what);
    if (bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

pgo_str pgo_read_string(pgo_cursor *c, const char *what)
{
    size_t left = pgo_cursor_left(c);
    size_t size = left ? strnlen((const char *)c->data + c->at, left) : 0;
    const uint8_t *text = pgo_take(c, size + 1, 1, what);
    return text ? (pgo_str){(const char *)text, size} : (pgo_str){"", 0};
}

pgo_cursor pgo_take_cursor(pgo_cursor *c, uint64_t size, const char *what)
{
    pgo_cursor part = *c;
    pgo_take(c, size, 1, what);
    part.limit = c->at;
    return part;
}

bool pgo_seek(pgo_cursor *c, uint64_t at, const char *what)
{
    if (at > c->limit)
        return pgo_fail_as(c->err, PGO_TRUNCATED, PGO_TRUNCATED_DATA,
                           "%s should start at byte %" PRIu64
                           ", but the data ends at byte %" PRIu64,
                           what, pgo_add_saturating(c->origin, at), c->origin + c->limit);
    c->at = (size_t)at;
    return pgo_ok(c->err);
}

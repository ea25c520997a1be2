/* Borrowed text of known size, which may hold any byte and need not end in a NUL. */
#ifndef PGO_BASE_STR_H
#define PGO_BASE_STR_H

#include "base/failure.h"

#include <stddef.h>
#include <string.h>

typedef struct pgo_str {
    const char *data;
    size_t size;
} pgo_str;

/* The arguments for "%.*s" in a message; cut, so that a huge name leaves room for the cause. */
#define PGO_STR_ARG(text) (int)((text).size < 600 ? (text).size : 600), (text).data

static inline pgo_str pgo_str_of(const char *text)
{
    return (pgo_str){text, strlen(text)};
}

static inline bool pgo_str_equal(pgo_str a, pgo_str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool pgo_str_is(pgo_str text, const char *literal)
{
    return pgo_str_equal(text, pgo_str_of(literal));
}

static inline bool pgo_str_starts(pgo_str text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.data, prefix, size) == 0;
}

/* All but the first `count` (<= size) bytes. */
static inline pgo_str pgo_str_after(pgo_str text, size_t count)
{
    return (pgo_str){text.data + count, text.size - count};
}

static inline bool pgo_is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* By unsigned bytes, then by size. */
int pgo_str_compare(pgo_str a, pgo_str b);
int pgo_order_str(const void *a, const void *b); /* the same, for pgo_sort */
bool pgo_str_contains(pgo_str text, pgo_str part);
pgo_str pgo_str_trim(pgo_str text);

/* Splits at the first (or last) `separator`. With none: false, all before and nothing after. */
bool pgo_str_split(pgo_str text, char separator, pgo_str *before, pgo_str *after);
bool pgo_str_split_last(pgo_str text, char separator, pgo_str *before, pgo_str *after);

/* The whole of `text` as a number. Base 0 reads the prefixes 0x, 0b, 0o and 0. */
bool pgo_str_to_u64(pgo_str text, unsigned base, uint64_t *value);

#endif

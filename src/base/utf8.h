/* Finding the bytes that are not UTF-8, for formats that must not have any. */
#ifndef PGO_BASE_UTF8_H
#define PGO_BASE_UTF8_H

#include "base/str.h"

/* How many bytes of `text`, which starts with one above 127, belong to one UTF-8 sequence. Unicode
 * advises one U+FFFD for each such run that is not whole. */
size_t pgo_utf8_length(pgo_str text, bool *is_whole);

#endif

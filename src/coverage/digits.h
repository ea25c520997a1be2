/* Numbers for the writers, whose output is mostly small numbers between punctuation. They take room
 * for a whole record at once, and write into it without further checks:
 *
 *     char *at = pgo_room_for(out, 2 * PGO_NUMBER_ROOM);
 *     if (at)
 *         pgo_written_to(out, pgo_write_number(pgo_write_number(at, line, ','), count, '\n'));
 */
#ifndef PGO_COVERAGE_DIGITS_H
#define PGO_COVERAGE_DIGITS_H

#include "base/buffer.h"

enum { PGO_NUMBER_ROOM = 21 }; /* the digits, and the character after them */

static inline char *pgo_room_for(pgo_buffer *out, size_t size)
{
    char *room = pgo_put_space(out, size);
    if (room)
        out->size -= size;
    return room;
}

static inline void pgo_written_to(pgo_buffer *out, const char *end)
{
    out->size = (size_t)(end - out->data);
}

static inline char *pgo_write_text(char *at, const char *text)
{
    return mempcpy(at, text, strlen(text));
}

static inline char *pgo_write_number(char *at, uint64_t number, char after)
{
    size_t length = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        length++;
    for (size_t i = length; i > 1; number /= 10)
        at[--i] = (char)('0' + number % 10);
    at[0] = (char)('0' + number);
    at[length] = after;
    return at + length + 1;
}

#endif

#include "format.h"

enum {
    P = sizeof(void *),
    WORDS_11 = (1 << PGO_RT_WORDS) - 1,
    WORDS_10 = WORDS_11 &
               ~(1 << PGO_RT_UNIFORM_COUNT | 1 << PGO_RT_AFTER_UNIFORM | 1 << PGO_RT_UNIFORM_DELTA),
    WORDS_9 = WORDS_10 & ~(1 << PGO_RT_VTABLE_COUNT | 1 << PGO_RT_VTABLE_NAMES_SIZE),
    WORDS_7 =
        WORDS_9 & ~(1 << PGO_RT_BITMAP_SIZE | 1 << PGO_RT_AFTER_BITMAP | 1 << PGO_RT_BITMAP_DELTA)
};

const pgo_rt_format pgo_rt_formats[] = {
    /* words, version, header, record, function, bitmap size, kinds */
    {WORDS_7, 7, 88, 32 + 2 * P, 16 + P, 0, 2},
    {WORDS_7, 8, 88, 32 + 2 * P, 16 + P, 0, 2},
    {WORDS_9, 9, 112, 32 + 4 * P, 16 + 2 * P, 24 + 4 * P, 2},
    {WORDS_10, 10, 128, 32 + 4 * P, 16 + 2 * P, 28 + 4 * P, 3},
    {WORDS_11, 11, 152, 40 + 4 * P, 16 + 3 * P, 28 + 5 * P, 3},
};

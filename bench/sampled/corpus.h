/* Made-up data for the compressors. */
#ifndef CORPUS_H
#define CORPUS_H

#include <stdint.h>
#include <stdio.h>

enum { CORPUS = 1 << 19, WORDS = 2000 };

static char corpus[CORPUS + 64];

static int below(uint64_t *seed, int limit)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (int)(*seed >> 33) % limit;
}

/* Stretches of words, of which a few are common; of rows of numbers; and of random bytes. */
static void make_corpus(uint64_t *seed)
{
    static char words[WORDS][12];
    for (int word = 0; word < WORDS; word++)
        for (int i = 2 + below(seed, 8); i >= 0; i--)
            words[word][i] = (char)('a' + below(seed, 26));
    for (int size = 0; size < CORPUS;) {
        int kind = below(seed, 8), end = size + 500 + below(seed, 4000);
        while (size < end && size < CORPUS) {
            if (kind < 5)
                size += sprintf(corpus + size, "%s ", words[below(seed, 1 + below(seed, WORDS))]);
            else if (kind < 7)
                size += sprintf(corpus + size, "%08d,ok,%4d,0.00\n", size / 64, below(seed, 300));
            else
                corpus[size++] = (char)below(seed, 256);
        }
    }
}

#endif

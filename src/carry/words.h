/* What is left of a function's name when its file, signature or instantiation changes. */
#ifndef PGO_CARRY_WORDS_H
#define PGO_CARRY_WORDS_H

#include "base/buffer.h"

/* A hash that maps store, so it must never change: 32-bit FNV-1a, going on from `hash`. */
static inline uint32_t pgo_feature_of_text(uint32_t hash, pgo_str text)
{
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (uint8_t)text.data[i]) * 16777619;
    return hash;
}

/* Likewise, of two hashes in order. */
static inline uint32_t pgo_feature_of_pair(uint32_t a, uint32_t b)
{
    uint32_t hash = (a * 0x9e3779b1 ^ b) * 0x85ebca6b;
    return hash ^ hash >> 15;
}

/* The demangled name without its path, and without the hashes of rustc. It lies in `room`. */
pgo_str pgo_plain_name(pgo_str name, pgo_buffer *room);

/* A hash of the last two identifiers of a plain name, outside all brackets: the class and the
 * method, say, without template arguments and parameters. */
uint32_t pgo_bare_name_hash(pgo_str plain);

/* Takes the next word from `rest`, and gives its hash. Words end at signs, at underscores and
 * before a capital that follows a small letter. */
bool pgo_next_name_word(pgo_str *rest, uint32_t *word);

#endif

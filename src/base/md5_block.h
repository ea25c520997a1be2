/* The steps of MD5 (RFC 1321), for one message or for several at once.
 *
 * A message is padded to whole blocks of 64 bytes, and each block is mixed into four words of
 * state, which in the end are the digest. Before including this file, define the type `md5_word`:
 * uint32_t, or a vector of those with a message in each lane. The arithmetic reads the same. */
#ifndef PGO_BASE_MD5_BLOCK_H
#define PGO_BASE_MD5_BLOCK_H

#include "base/number.h"
#include "base/str.h"

enum { MD5_BLOCK = 64, MD5_WORDS = 16, MD5_LENGTH_AT = 56 };

static const uint32_t md5_initial_state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};

/* The last block is the first with room for a byte 0x80 and the length after the message. */
static inline bool md5_is_last_block(pgo_str message, size_t offset)
{
    return message.size < offset + MD5_LENGTH_AT;
}

/* The block at `offset` of the padded message: in place, or in `scratch` if it has padding. */
static inline const uint8_t *md5_block_at(pgo_str message, size_t offset,
                                          uint8_t scratch[MD5_BLOCK])
{
    if (message.size >= offset + MD5_BLOCK)
        return (const uint8_t *)message.data + offset;
    memset(scratch, 0, MD5_BLOCK);
    if (message.size > offset)
        memcpy(scratch, message.data + offset, message.size - offset);
    if (message.size >= offset)
        scratch[message.size - offset] = 0x80;
    if (md5_is_last_block(message, offset))
        pgo_store_le64(scratch + MD5_LENGTH_AT, 8 * (uint64_t)message.size);
    return scratch;
}

/* Four rounds of sixteen steps. Unrolled, every look-up in the tables is a constant. */
static inline void md5_compress(md5_word state[4], const md5_word words[MD5_WORDS])
{
    /* The whole part of 2^32 |sin(step + 1)|. */
    static const uint32_t sines[64] = {
        0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613,
        0xfd469501, 0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193,
        0xa679438e, 0x49b40821, 0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d,
        0x02441453, 0xd8a1e681, 0xe7d3fbc8, 0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed,
        0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a, 0xfffa3942, 0x8771f681, 0x6d9d6122,
        0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70, 0x289b7ec6, 0xeaa127fa,
        0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665, 0xf4292244,
        0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
        0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb,
        0xeb86d391};
    static const uint8_t rotations[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t first_word[4] = {0, 1, 5, 0}, word_stride[4] = {1, 5, 3, 7};
    md5_word a = state[0], b = state[1], c = state[2], d = state[3];
#pragma GCC unroll 64
    for (unsigned step = 0; step < 64; step++) {
        unsigned round = step / 16, rotation = rotations[round][step % 4];
        a += words[(first_word[round] + word_stride[round] * step) % MD5_WORDS] + sines[step];
        if (round == 0)
            a += d ^ (b & (c ^ d));
        else if (round == 1)
            a += c ^ (d & (b ^ c));
        else if (round == 2)
            a += b ^ c ^ d;
        else
            a += c ^ (b | ~d);
        md5_word next = b + (a << rotation | a >> (32 - rotation));
        a = d;
        d = c;
        c = b;
        b = next;
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

#endif

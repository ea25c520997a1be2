/* The MD5 kernel (RFC 1321). Each step of MD5 waits for the one before, so one name cannot be
 * hashed quickly, but sixteen can: each has a lane of a vector, and a lane whose name ends takes
 * the next. The compiler fits the vectors to the instruction set that includes this file. */
#ifndef PGO_BASE_KERNELS_MD5_H
#define PGO_BASE_KERNELS_MD5_H

#include "base/kernels/kernels.h"
#include "base/number.h"

enum { MD5_LANES = 16, MD5_BLOCK = 64, MD5_WORDS = 16, MD5_LENGTH_AT = 56 };

typedef uint32_t md5_vector __attribute__((vector_size(4 * MD5_LANES)));

typedef struct md5_lanes {
    md5_vector state[4], words[MD5_WORDS];
    size_t name[MD5_LANES], done[MD5_LANES]; /* its number, and the bytes of it that were hashed */
    unsigned busy;                           /* a bit for each lane */
} md5_lanes;

static inline void md5_compress(md5_lanes *lanes)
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
    static const uint8_t turns[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t first_word[4] = {0, 1, 5, 0}, word_stride[4] = {1, 5, 3, 7};
    md5_vector a = lanes->state[0], b = lanes->state[1], c = lanes->state[2], d = lanes->state[3];
#pragma GCC unroll 64
    for (unsigned step = 0; step < 64; step++) {
        unsigned round = step / 16, turn = turns[round][step % 4];
        a +=
            lanes->words[(first_word[round] + word_stride[round] * step) % MD5_WORDS] + sines[step];
        if (round == 0)
            a += d ^ (b & (c ^ d));
        else if (round == 1)
            a += c ^ (d & (b ^ c));
        else if (round == 2)
            a += b ^ c ^ d;
        else
            a += c ^ (b | ~d);
        md5_vector next = b + (a << turn | a >> (32 - turn));
        a = d;
        d = c;
        c = b;
        b = next;
    }
    lanes->state[0] += a;
    lanes->state[1] += b;
    lanes->state[2] += c;
    lanes->state[3] += d;
}

static inline void md5_start(md5_lanes *lanes, unsigned lane, size_t name)
{
    static const uint32_t start[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    for (unsigned i = 0; i < 4; i++)
        lanes->state[i][lane] = start[i];
    lanes->name[lane] = name;
    lanes->done[lane] = 0;
    lanes->busy |= 1U << lane;
}

/* Gives a lane the next block of its name, padding included. Returns whether that is the last. */
static inline bool md5_load(md5_lanes *lanes, unsigned lane, pgo_str name)
{
    size_t done = lanes->done[lane];
    lanes->done[lane] += MD5_BLOCK;
    bool is_last = name.size < done + MD5_LENGTH_AT;
    uint8_t tail[MD5_BLOCK];
    const uint8_t *block = tail;
    if (name.size >= done + MD5_BLOCK) {
        block = (const uint8_t *)name.data + done;
    } else {
        memset(tail, 0, sizeof tail);
        if (name.size > done)
            memcpy(tail, name.data + done, name.size - done);
        if (name.size >= done)
            tail[name.size - done] = 0x80;
        if (is_last)
            pgo_store_le64(tail + MD5_LENGTH_AT, 8 * (uint64_t)name.size);
    }
#pragma GCC unroll 16
    for (size_t word = 0; word < MD5_WORDS; word++)
        lanes->words[word][lane] = pgo_le32(block + 4 * word);
    return is_last;
}

static inline void hash_names(const pgo_str *names, size_t count, uint64_t *md5s)
{
    md5_lanes lanes = {0};
    size_t next = 0;
    for (; next < count && next < MD5_LANES; next++)
        md5_start(&lanes, (unsigned)next, next);
    while (lanes.busy) {
        unsigned ending = 0;
        for (unsigned left = lanes.busy; left; left &= left - 1) {
            unsigned lane = (unsigned)__builtin_ctz(left);
            ending |= (unsigned)md5_load(&lanes, lane, names[lanes.name[lane]]) << lane;
        }
        md5_compress(&lanes);
        for (lanes.busy &= ~ending; ending; ending &= ending - 1) {
            unsigned lane = (unsigned)__builtin_ctz(ending);
            md5s[lanes.name[lane]] = lanes.state[0][lane] | (uint64_t)lanes.state[1][lane] << 32;
            if (next < count)
                md5_start(&lanes, lane, next++);
        }
    }
}

#endif

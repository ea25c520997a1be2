/* Branch records, one in each pass: masks over 64 bytes find the ends of both addresses and the
 * next record, and the two halves of a vector convert the two addresses. */
#include "trace/script/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

static inline __m256i load(const char *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

static inline uint64_t mask_of(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

static inline __m256i equal_to(__m256i bytes, char c)
{
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c));
}

static inline __m256i at_most(__m256i bytes, char limit)
{
    return _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(limit)), bytes);
}

static inline __m256i load_pair(const char *low, const char *high)
{
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

/* Converts the digits before `from_end` and `to_end`. False if any is not a lower-case digit. */
static inline bool convert(const char *from_end, size_t from_digits, const char *to_end,
                           size_t to_digits, pgo_branch *branch)
{
    static const char keep[32] = {[16] = -1, -1, -1, -1, -1, -1, -1, -1,
                                  -1,        -1, -1, -1, -1, -1, -1, -1};
    __m256i text = _mm256_sub_epi8(load_pair(from_end - 16, to_end - 16), _mm256_set1_epi8('0'));
    text = _mm256_and_si256(text, load_pair(keep + from_digits, keep + to_digits));
    __m256i letter = at_most(_mm256_sub_epi8(text, _mm256_set1_epi8('a' - '0')), 5);
    __m256i digits =
        _mm256_sub_epi8(text, _mm256_and_si256(letter, _mm256_set1_epi8('a' - '9' - 1)));
    __m256i bytes = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x0110));
    __m256i values = _mm256_shuffle_epi8(bytes, _mm256_set1_epi64x(0x00020406080a0c0e));
    _mm_storeu_si128((__m128i *)branch,
                     _mm256_castsi256_si128(_mm256_permute4x64_epi64(values, 8)));
    return _mm256_movemask_epi8(_mm256_or_si256(letter, at_most(text, 9))) == -1;
}

/* As pgo_scan_branch, for a record with flags in the usual spelling; NULL for anything else. */
static inline const char *scan_usual(const char *at, pgo_branch *branch)
{
    const uint64_t last = (uint64_t)1 << 63;
    __m256i low = load(at), high = load(at + 32);
    uint64_t slashes = mask_of(equal_to(low, '/'), equal_to(high, '/'));
    uint64_t ends = mask_of(at_most(low, ' '), at_most(high, ' '));
    uint64_t gaps = ends & ~mask_of(equal_to(low, '\n'), equal_to(high, '\n'));
    size_t first = (size_t)__builtin_ctzll(slashes | last);
    size_t second = (size_t)__builtin_ctzll((slashes & (slashes - 1)) | last);
    size_t from_digits = first - 2, to_digits = second - first - 3;
    if (from_digits - 1 > 15 || to_digits - 1 > 15 || memcmp(at, "0x", 2) != 0 ||
        memcmp(at + first + 1, "0x", 2) != 0 ||
        !convert(at + first, from_digits, at + second, to_digits, branch))
        return NULL;
    /* Adding the lowest end carries through the gap that starts there. */
    uint64_t next = (gaps + (ends & -ends)) & ~gaps;
    return next ? at + __builtin_ctzll(next) : pgo_skip_gap(pgo_skip_word(at + second));
}

size_t pgo_scan_branches_avx2(const char **start, pgo_branch *branches, size_t room)
{
    const char *at = *start;
    size_t count = 0;
    for (; count < room && *at != '\n'; count++) {
        const char *next = scan_usual(at, &branches[count]);
        if (!next && !(next = pgo_scan_branch(at, &branches[count])))
            break;
        at = next;
    }
    *start = at;
    return count;
}
#endif

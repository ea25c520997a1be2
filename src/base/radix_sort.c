#include "base/radix_sort.h"

/* One stable pass of a radix sort, by the falling value of the byte at `shift`. */
static void distribute(const uint64_t *keys, const uint32_t *from, uint32_t *to, size_t count,
                       unsigned shift)
{
    size_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(~keys[i] >> shift & 255) + 1]++;
    for (size_t digit = 1; digit < 256; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[~keys[from[i]] >> shift & 255]++] = from[i];
}

/* Sorts by each byte in turn, from the lowest. A pass is stable, so it keeps the order of the lower
 * bytes among equals, and in the end that of the indexes. High bytes that all keys share need no
 * pass, which leaves two or three for most counts. */
uint32_t *pgo_rank_falling(const uint64_t *keys, size_t count, pgo_failure *err)
{
    uint32_t *scratch = PGO_NEW(uint32_t, count, err);
    uint32_t *order = PGO_NEW(uint32_t, count, err);
    if (!scratch || !order) {
        free(scratch);
        free(order);
        return NULL;
    }
    uint64_t varying_bits = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        order[i] = (uint32_t)i;
        varying_bits |= keys[i] ^ keys[0];
        is_sorted &= i == 0 || keys[i] <= keys[i - 1];
    }
    for (unsigned shift = 0; !is_sorted && shift < 64 && varying_bits >> shift; shift += 8) {
        uint32_t *sorted = scratch;
        distribute(keys, order, sorted, count, shift);
        scratch = order;
        order = sorted;
    }
    free(scratch);
    return order;
}

#include "binary/sorted.h"

#include "base/alloc.h"

/* Items are a few words long, so this beats a call of memcpy. */
static void copy_item(char *to, const char *from, size_t size)
{
    size_t at = 0;
    for (; at + 8 <= size; at += 8)
        memcpy(to + at, from + at, 8);
    for (; at < size; at++)
        to[at] = from[at];
}

/* Halves that are in order already are not merged, nor is the start of the left half that precedes
 * all of the right one. */
static void merge_sort(char *items, size_t count, size_t size, char *scratch)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    char *right = items + half * size, *end = items + count * size;
    merge_sort(items, half, size, scratch);
    merge_sort(right, count - half, size, scratch);
    if (pgo_item_address(right - size) <= pgo_item_address(right))
        return;

    char *out = items + pgo_count_through(items, half, size, pgo_item_address(right)) * size;
    const char *left = scratch, *left_end = scratch + (right - out);
    memcpy(scratch, out, (size_t)(right - out));
    for (; left < left_end && right < end; out += size) {
        bool takes_right = pgo_item_address(right) < pgo_item_address(left);
        copy_item(out, takes_right ? right : left, size);
        right += takes_right ? size : 0;
        left += takes_right ? 0 : size;
    }
    memcpy(out, left, (size_t)(left_end - left));
}

bool pgo_sort_by_address(void *items, size_t count, size_t item_size, pgo_failure *err)
{
    PGO_VEC(char) scratch = {0};
    if (count > 1 && PGO_RESERVE(&scratch, count / 2 * item_size, err) && scratch.items)
        merge_sort(items, count, item_size, scratch.items);
    free(scratch.items);
    return pgo_ok(err);
}

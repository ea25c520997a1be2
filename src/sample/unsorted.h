/* Building long arrays of the sampled model from items in any order.
 *
 * Keeping an array sorted while it grows takes time that is quadratic in its length. So while a
 * file is read, a long array takes new items at its end and finds old ones through a hash index,
 * and is sorted once, when the reading is done. */
#ifndef PGO_SAMPLE_UNSORTED_H
#define PGO_SAMPLE_UNSORTED_H

#include "base/index.h"
#include "base/map.h"
#include "sample/arrays.h"

enum { PGO_SAMPLE_LONG_ARRAY = 1024 };

/* All zero is empty. */
typedef struct pgo_sample_unsorted {
    PGO_VEC(struct pgo_sample_unsorted_array) arrays;
    pgo_map place_of_array; /* its address -> one more than its place in `arrays` */
} pgo_sample_unsorted;

/* The place in a long `array` of `count` items that has `key`, or else `count`, where the caller
 * then puts it. Also `count` on failure. */
uint32_t pgo_sample_unsorted_place(pgo_sample_unsorted *unsorted, void *array, uint32_t count,
                                   const pgo_sample_item_kind *kind, pgo_sample_key key,
                                   pgo_failure *err);

/* Sorts the arrays, and leaves `unsorted` empty. */
void pgo_sample_unsorted_finish(pgo_sample_unsorted *unsorted);

#endif

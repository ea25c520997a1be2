/* Sorting functions by name, in the order of their bytes. Text profiles list them so, and the order
 * in an indexed profile follows from it. */
#ifndef PGO_INSTR_FUNCTION_SORT_H
#define PGO_INSTR_FUNCTION_SORT_H

#include "instr/model.h"

/* The names are distinct. `threads` is 0 for all cores. */
bool pgo_sort_functions(pgo_function *functions, size_t count, unsigned threads, pgo_failure *err);

/* A small part of that work. `cuts` are up to 255 rising places in the sorted order; intervals[i]
 * becomes the number of those that are at or before the place of function i. */
bool pgo_cut_functions(const pgo_function *functions, size_t count, const size_t *cuts,
                       size_t cut_count, uint8_t *intervals, pgo_failure *err);

#endif

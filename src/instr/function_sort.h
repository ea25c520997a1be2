/* Sorting functions by name. */
#ifndef PGO_INSTR_FUNCTION_SORT_H
#define PGO_INSTR_FUNCTION_SORT_H

#include "instr/model.h"

/* The names are distinct. `threads` is 0 for all cores. */
bool pgo_sort_functions(pgo_function *functions, size_t count, unsigned threads, pgo_error *err);

#endif

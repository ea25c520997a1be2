/* The profile that `llvm-bolt -data` reads. A line is an edge of the binary's control flow:
 *
 *     1 main 2f 1 helper/1 0 0 1500
 *
 * Each end is 1, a symbol and an offset in hexadecimal, or "0 [unknown] 0" for another binary. Then
 * come the mispredictions, which we do not know, and the count. */
#ifndef PGO_GEN_BOLT_FDATA_H
#define PGO_GEN_BOLT_FDATA_H

#include "gen/count_table.h"
#include "gen/program.h"

/* Refuses a binary whose profile BOLT could not use. */
bool pgo_fdata_check_program(const pgo_program *program, pgo_failure *err);

/* Writes the result of pgo_count_edges, and gives the number of functions that it names. */
uint64_t pgo_put_fdata(pgo_buffer *out, const pgo_program *program, const pgo_count_table *edges);

#endif

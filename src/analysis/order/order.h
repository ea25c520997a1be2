/* An order of functions that makes a program touch few pages of code, and touch them late.
 *
 * A temporal trace lists the functions of one run as they were first called. */
#ifndef PGO_ANALYSIS_ORDER_ORDER_H
#define PGO_ANALYSIS_ORDER_ORDER_H

#include "base/buffer.h"
#include "instr/model.h"

/* Profiles do not tell the sizes of functions, so a page is taken to hold this many. */
enum { PGO_FUNCTIONS_IN_PAGE = 32 };

/* Start at zero and free `items`. */
typedef PGO_VEC(uint64_t) pgo_function_order;

/* Lists each function of the traces once. The order of the traces makes no difference. */
bool pgo_order_functions(const pgo_temporal_trace *traces, size_t count, pgo_function_order *order,
                         pgo_failure *err);

/* The area under the page-fault curves of `traces`: the sum, over each call of a function in
 * `order`, of the pages that its trace has touched by then. */
uint64_t pgo_order_fault_area(const pgo_function_order *order, const pgo_temporal_trace *traces,
                              size_t count, pgo_failure *err);

/* A linker's order file, as LLVM writes it, or the same as JSON. The last `test_count` traces only
 * rate the order. Several threads use `symbols` at once. */
bool pgo_put_order_file(pgo_buffer *out, const pgo_extras *extras, size_t test_count, bool as_json,
                        pgo_namer symbols, const pgo_observer *observer);

#endif

/* An order of functions that makes a program touch few pages of code, and touch them late.
 *
 * A temporal trace lists the functions of one run as they were first called. */
#ifndef PGO_INSTR_ORDER_ORDER_H
#define PGO_INSTR_ORDER_ORDER_H

#include "base/alloc.h"

/* Profiles do not tell the sizes of functions, so a page is taken to hold this many. */
enum { PGO_FUNCTIONS_IN_PAGE = 32 };

typedef struct pgo_order_trace {
    uint64_t weight;
    const uint64_t *functions; /* the MD5s of their names */
    size_t count;
} pgo_order_trace;

/* Start at zero and free `items`. */
typedef PGO_VEC(uint64_t) pgo_function_order;

/* Lists each function of the traces once. The order of the traces makes no difference. */
bool pgo_order_functions(const pgo_order_trace *traces, size_t count, pgo_function_order *order,
                         pgo_error *err);

/* The area under the page-fault curves of `traces`: the sum, over each call of a function in
 * `order`, of the pages that its trace has touched by then. */
uint64_t pgo_order_fault_area(const pgo_function_order *order, const pgo_order_trace *traces,
                              size_t count, pgo_error *err);

#endif

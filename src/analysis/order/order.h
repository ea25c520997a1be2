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

typedef enum pgo_order_format {
    PGO_ORDER_SYMBOLS,  /* lld's, as LLVM writes it */
    PGO_ORDER_SECTIONS, /* objcopy's options, which give the sections names that sort in order */
    PGO_ORDER_JSON,
} pgo_order_format;

typedef struct pgo_ordered_names {
    const pgo_str *items; /* a static function may be "file;name" */
    size_t count;
    const uint64_t *area; /* NULL without test traces */
} pgo_ordered_names;

void pgo_put_order(pgo_buffer *out, pgo_ordered_names names, pgo_order_format format,
                   const pgo_observer *observer);

/* The order of the traces. The last `test_count` only rate it. Several threads use `symbols` at
 * once. */
bool pgo_put_order_file(pgo_buffer *out, const pgo_extras *extras, size_t test_count,
                        pgo_order_format format, pgo_namer symbols, const pgo_observer *observer);

#endif

/* Where the processor performs one of another thread's instructions for us.
 *
 * The executor is a block of memory with that thread's registers, one memory operand, and a routine
 * for each instruction, which loads the registers that it uses and stores those that it changes. */
#ifndef PGO_RECORD_LOOKAHEAD_EXECUTOR_H
#define PGO_RECORD_LOOKAHEAD_EXECUTOR_H

#include "base/failure.h"
#include "record/lookahead/operation.h"

#include <stdalign.h>

typedef struct pgo_executor {
    uint8_t vectors[PGO_REGISTERS - PGO_FIRST_VECTOR][PGO_WIDEST_OPERAND];
    uint8_t operand[PGO_WIDEST_OPERAND];
    uint64_t registers[PGO_FIRST_VECTOR]; /* all flags are in PGO_FLAGS */
    uint64_t our_stack;
    size_t code_size; /* setting it to 0 drops all routines */
    /* Code has pages of its own: a store beside it would flush the pipeline. */
    alignas(4096) uint8_t code[2 << 20];
} pgo_executor;

/* Returns the flags. While it runs, the stack pointer may be the other thread's. */
typedef uint64_t pgo_routine(void);

pgo_executor *pgo_executor_new(pgo_failure *err);
void pgo_executor_free(pgo_executor *executor);

bool pgo_executor_is_full(const pgo_executor *executor);

/* For a native operation, with `operand` in the place of its memory operand. */
pgo_routine *pgo_executor_add(pgo_executor *executor, const pgo_operation *operation,
                              const pgo_encoding *encoding);

#endif

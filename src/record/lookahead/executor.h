/* Where the processor performs one of another thread's instructions for us.
 *
 * The executor is a block of memory with that thread's registers, one memory operand, and a slot of
 * code for each instruction. The code around a slot loads the registers, and stores them again. */
#ifndef PGO_RECORD_LOOKAHEAD_EXECUTOR_H
#define PGO_RECORD_LOOKAHEAD_EXECUTOR_H

#include "base/failure.h"
#include "record/lookahead/operation.h"

#include <stdalign.h>

enum { PGO_EXECUTOR_SLOTS = 1 << 16, PGO_SLOT_SIZE = 32 };

/* Places in the XSAVE area. */
enum { PGO_XSAVE_MXCSR = 24, PGO_XSAVE_XMM = 160, PGO_XSAVE_IN_USE = 512 };

/* Its parts that we load and store: SSE, AVX and the three of AVX-512. */
enum { PGO_XSAVE_SSE = 2, PGO_XSAVE_VECTORS = 0xe6 };

typedef struct pgo_executor {
    uint8_t vectors[4096];
    uint8_t operand[PGO_WIDEST_OPERAND];
    uint64_t registers[PGO_REGISTERS], flags;
    uint64_t our_stack, slot;
    void (*perform[PGO_DO_NATIVE_AVX + 1])(const uint8_t *slot);
    /* Code has pages of its own: a store beside it would flush the pipeline. */
    alignas(4096) uint8_t routines[4096];
    uint8_t slots[PGO_EXECUTOR_SLOTS][PGO_SLOT_SIZE];
} pgo_executor;

pgo_executor *pgo_executor_new(pgo_failure *err);
void pgo_executor_free(pgo_executor *executor);

/* Puts a native operation in a slot, with `operand` in the place of its memory operand. */
void pgo_executor_prepare(pgo_executor *executor, size_t slot, const pgo_operation *operation);

#endif

/* An x86-64 instruction, prepared for the look-ahead.
 *
 * Whatever only computes is left to the processor (see executor.h), so there is no model of
 * arithmetic or vectors to get wrong. We perform only what moves control or the stack, and what
 * could trap. */
#ifndef PGO_RECORD_LOOKAHEAD_OPERATION_H
#define PGO_RECORD_LOOKAHEAD_OPERATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order of their encoding, then two of our own. */
enum {
    PGO_RAX,
    PGO_RCX,
    PGO_RDX,
    PGO_RBX,
    PGO_RSP,
    PGO_RBP,
    PGO_RSI,
    PGO_RDI,
    PGO_ZERO = 16,
    PGO_FS_BASE,
    PGO_REGISTERS
};

enum { PGO_LONGEST_INSTRUCTION = 15, PGO_WIDEST_OPERAND = 64 };

typedef enum pgo_action {
    PGO_DO_NATIVE, /* these three by the registers that they need */
    PGO_DO_NATIVE_SSE,
    PGO_DO_NATIVE_AVX,
    PGO_DO_NOTHING,
    PGO_DO_STOP,
    PGO_DO_ADDRESS,
    PGO_DO_PUSH,
    PGO_DO_POP,
    PGO_DO_LEAVE,
    PGO_DO_CALL,
    PGO_DO_RETURN,
    PGO_DO_JUMP,
    PGO_DO_BRANCH,
    PGO_DO_DIVIDE,
    PGO_DO_DIVIDE_SIGNED,
    PGO_DO_COPY,
    PGO_DO_FILL,
    PGO_DO_LOAD_MXCSR,
    PGO_DO_STORE_MXCSR,
} pgo_action;

typedef struct pgo_operation {
    /* The operand is segment + base + (index << shift) + offset; or, if `width` is not 0, that many
     * bytes of memory there. So it can be a register, a constant or a target too. */
    uint64_t offset;
    uint8_t segment, base, index, shift, width;
    bool is_written, is_repeated;

    uint8_t action, size;
    uint8_t result;    /* the register that an address or a pop goes to */
    uint8_t data_size; /* in bytes */
    uint8_t condition; /* as encoded */
    /* With a memory operand: where its ModRM byte is, and where what follows its address starts. */
    uint8_t modrm_at, tail_at, prefix_count;
    uint8_t bytes[PGO_LONGEST_INSTRUCTION];
} pgo_operation;

pgo_operation pgo_operation_decode(const uint8_t *bytes, size_t size, uint64_t address);

#endif

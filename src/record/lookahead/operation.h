/* An x86-64 instruction, prepared for the look-ahead.
 *
 * Whatever only computes is left to the processor (see executor.h), so there is no model of
 * arithmetic or vectors to get wrong. We perform only plain moves, what moves control or the stack,
 * and what could trap. */
#ifndef PGO_RECORD_LOOKAHEAD_OPERATION_H
#define PGO_RECORD_LOOKAHEAD_OPERATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The general registers in the order of their encoding, then the rest. A set of them is a word. */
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
    PGO_CARRY, /* apart from the other flags, as many instructions leave it alone */
    PGO_FLAGS,
    PGO_X87,     /* stands for all registers of which we keep no copy */
    PGO_NOWHERE, /* takes what is written, and is never read */
    PGO_FIRST_MASK = 24,
    PGO_FIRST_VECTOR = 32,
    PGO_REGISTERS = 64
};

#define PGO_SET_OF(number) (UINT64_C(1) << (number))

enum {
    PGO_FLAG_CARRY = 1,
    PGO_FLAG_PARITY = 4,
    PGO_FLAG_ZERO = 0x40,
    PGO_FLAG_SIGN = 0x80,
    PGO_FLAG_OVERFLOW = 0x800,
    PGO_ARITHMETIC_FLAGS = 0x8c5,
};

enum { PGO_LONGEST_INSTRUCTION = 15, PGO_WIDEST_OPERAND = 64 };

typedef enum pgo_action {
    PGO_DO_NATIVE,
    PGO_DO_FORGET, /* it only computes, and we cannot, so its results become unknown */
    PGO_DO_NOTHING,
    PGO_DO_STOP,
    PGO_DO_ADDRESS,
    PGO_DO_LOAD,
    PGO_DO_STORE,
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
    bool is_read, is_written, is_repeated;

    /* The registers on which its results depend, but for those of a memory operand's address; and
     * those that it changes. One that it may change only in part is in both. */
    uint64_t reads, writes;
    uint8_t inputs[3], outputs[3]; /* the first of the same, filled up with ZERO and NOWHERE */
    uint16_t written_flags;
    uint8_t latency; /* in cycles, not counting a load */

    uint8_t action, size;
    uint8_t result; /* the register that an address, load or pop goes to, or a store comes from */
    uint8_t data_size;   /* in bytes */
    uint8_t condition;   /* as encoded */
    uint8_t vector_size; /* in bytes, to which it clears its vectors; 0 for SSE, which does not */
    uint8_t bytes[PGO_LONGEST_INSTRUCTION];
} pgo_operation;

/* What only the executor needs of a native operation. */
typedef struct pgo_encoding {
    uint64_t registers; /* all that it names or implies, but for those of an address */
    /* With a memory operand: where its ModRM byte is, and where what follows its address starts. */
    uint8_t modrm_at, tail_at, prefix_count;
} pgo_encoding;

pgo_operation pgo_operation_decode(const uint8_t *bytes, size_t size, uint64_t address,
                                   pgo_encoding *encoding);

#endif

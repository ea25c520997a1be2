/* One machine instruction: how long it is and where control goes next. Stateless. */
#ifndef PGO_BINARY_DISASM_INSTRUCTION_H
#define PGO_BINARY_DISASM_INSTRUCTION_H

#include "base/buffer.h"
#include "binary/binary.h"

typedef enum pgo_instruction_kind {
    PGO_INSTRUCTION_INVALID,
    PGO_INSTRUCTION_PLAIN, /* goes on to the next; system calls too */
    PGO_INSTRUCTION_TRAP,  /* ud2, int3, hlt, brk, udf: no branch, yet it does not go on */
    PGO_INSTRUCTION_CALL,
    PGO_INSTRUCTION_RETURN,
    PGO_INSTRUCTION_JUMP,
    PGO_INSTRUCTION_CONDITIONAL,
} pgo_instruction_kind;

typedef struct pgo_instruction {
    uint64_t address;
    uint64_t target; /* of a direct call, jump or conditional jump; else 0 */
    uint8_t size;    /* at least 1; of an invalid one, the bytes to skip */
    uint8_t kind;    /* a pgo_instruction_kind */
    bool is_indirect, is_nop;
} pgo_instruction;

/* Decodes the start of `code`, which lies at `address`. x86's lock prefix is an instruction of its
 * own, as it is to LLVM, whose profiles count instructions. */
pgo_instruction pgo_instruction_decode(pgo_machine machine, pgo_str code, uint64_t address);

typedef enum pgo_x86_syntax { PGO_SYNTAX_ATT, PGO_SYNTAX_INTEL } pgo_x86_syntax;

/* The mnemonic, then a tab and any operands; "<unknown>" for an invalid one. Intel's APX is
 * "<apx>", and on AArch64 only branches are spelled out. */
void pgo_put_instruction(pgo_buffer *out, pgo_machine machine, pgo_x86_syntax syntax, pgo_str code,
                         uint64_t address);

#endif

/* x86 instructions, decoded by Zydis and spelled much as LLVM spells them. */
#ifndef PGO_BINARY_DISASM_X86_H
#define PGO_BINARY_DISASM_X86_H

#include "binary/disasm/decoded.h"

/* Invalid for those that Zydis does not know; see x86_apx.h. */
pgo_instruction pgo_x86_decode(pgo_machine machine, pgo_str code, uint64_t address);

/* Prints an instruction that was decoded from `code` and is valid. */
void pgo_x86_put(pgo_buffer *out, pgo_machine machine, pgo_x86_syntax syntax, pgo_str code,
                 const pgo_instruction *instruction);

#endif

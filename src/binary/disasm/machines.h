/* The decoders behind instruction.h. */
#ifndef PGO_BINARY_DISASM_MACHINES_H
#define PGO_BINARY_DISASM_MACHINES_H

#include "binary/disasm/instruction.h"

pgo_instruction pgo_x86_decode(pgo_machine machine, pgo_str code, uint64_t address);
pgo_instruction pgo_aarch64_decode(pgo_str code, uint64_t address);

/* The two parts of pgo_x86_decode: what Zydis knows, and what it does not. */
pgo_instruction pgo_x86_decode_known(pgo_machine machine, pgo_str code, uint64_t address);
pgo_instruction pgo_x86_decode_apx(pgo_str code, uint64_t address);

/* These print an instruction that was decoded from `code` and is valid. */
void pgo_x86_put(pgo_buffer *out, pgo_machine machine, pgo_x86_syntax syntax, pgo_str code,
                 const pgo_instruction *instruction);
void pgo_aarch64_put(pgo_buffer *out, pgo_str code, const pgo_instruction *instruction);

#endif

/* AArch64: every instruction is four bytes, so only those that steer control need a table. */
#ifndef PGO_BINARY_DISASM_AARCH64_H
#define PGO_BINARY_DISASM_AARCH64_H

#include "binary/disasm/decoded.h"

pgo_instruction pgo_aarch64_decode(pgo_str code, uint64_t address);

/* Prints an instruction that was decoded from `code` and is valid. */
void pgo_aarch64_put(pgo_buffer *out, pgo_str code, const pgo_instruction *instruction);

#endif

/* Intel's APX, which Zydis 4.0 does not know. A profile needs only each instruction's size and
 * kind, so an older instruction with the same operand bytes is decoded in its place. */
#ifndef PGO_BINARY_DISASM_X86_APX_H
#define PGO_BINARY_DISASM_X86_APX_H

#include "binary/disasm/decoded.h"

pgo_instruction pgo_x86_decode_apx(pgo_str code, uint64_t address);

#endif

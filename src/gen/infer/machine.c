#include "gen/infer/machine.h"

#include <Zydis/Zydis.h>

/* Averages over real programs on an out-of-order processor. Only their ratios matter. */
static const float plain = 0.45F, stack = 0.75F, store = 0.85F, load = 2, vector = 1.5F,
                   division = 6;

static pgo_instruction_model model_x86(const pgo_binary *binary, pgo_str code, uint64_t address)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction in;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    bool is_long = binary->machine == PGO_MACHINE_X86_64; /* also in the 32-bit files of x32 */
    ZydisDecoderInit(&decoder, is_long ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_long ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    pgo_instruction_model model = {plain};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &in, operands)))
        return model;
    model.jumps_if_above = in.mnemonic == ZYDIS_MNEMONIC_JNBE;
    model.uses_flags = in.attributes & ZYDIS_ATTRIB_CPUFLAG_ACCESS;
    if (in.mnemonic == ZYDIS_MNEMONIC_CMP && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        model.values_allowed = (uint32_t)operands[1].imm.value.u + 1;
    if (in.meta.category == ZYDIS_CATEGORY_SSE || in.meta.category == ZYDIS_CATEGORY_AVX)
        model.delay = vector;
    for (const ZydisDecodedOperand *at = operands; at < operands + in.operand_count; at++) {
        if (at->type != ZYDIS_OPERAND_TYPE_MEMORY || in.mnemonic == ZYDIS_MNEMONIC_NOP)
            continue;
        if (in.mnemonic == ZYDIS_MNEMONIC_LEA && at->mem.base == ZYDIS_REGISTER_RIP)
            return (pgo_instruction_model){plain,
                                           address + in.length + (uint64_t)at->mem.disp.value, 4};
        if (at->mem.type != ZYDIS_MEMOP_TYPE_MEM)
            continue;
        if (at->mem.base == ZYDIS_REGISTER_NONE && at->mem.scale == 8)
            return (pgo_instruction_model){load, (uint64_t)at->mem.disp.value, 8};
        if (at->mem.base == ZYDIS_REGISTER_RSP)
            model.delay = stack;
        else
            model.delay = at->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? load : store;
    }
    if (in.mnemonic == ZYDIS_MNEMONIC_DIV || in.mnemonic == ZYDIS_MNEMONIC_IDIV ||
        in.mnemonic == ZYDIS_MNEMONIC_DIVSD || in.mnemonic == ZYDIS_MNEMONIC_DIVSS)
        model.delay = division;
    return model;
}

static float aarch64_delay(uint32_t word)
{
    enum { STACK_POINTER = 31 };
    bool uses_memory = (word & 0x0a000000) == 0x08000000;
    if (uses_memory && (word >> 5 & 31) == STACK_POINTER)
        return stack;
    if (uses_memory)
        return word >> 22 & 1 ? load : store;
    if ((word & 0x7fe0f800) == 0x1ac00800)
        return division;
    return (word & 0x0e000000) == 0x0e000000 ? vector : plain;
}

pgo_instruction_model pgo_model_instruction(const pgo_binary *binary,
                                            const pgo_instruction *instruction)
{
    pgo_str code = pgo_binary_code(binary, instruction->address);
    if (binary->machine == PGO_MACHINE_AARCH64)
        return (pgo_instruction_model){aarch64_delay(pgo_le32(code.data))};
    return model_x86(binary, code, instruction->address);
}

uint64_t pgo_table_target(const pgo_binary *binary, pgo_instruction_model model, size_t index)
{
    pgo_str entry = pgo_binary_data(binary, model.table + index * model.entry_size);
    if (entry.size < model.entry_size)
        return 0;
    return model.entry_size == 8 ? pgo_le64(entry.data)
                                 : model.table + (uint64_t)(int32_t)pgo_le32(entry.data);
}

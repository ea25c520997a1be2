#include "record/lookahead/operation.h"

#include "base/alloc.h"

#include <Zydis/Zydis.h>
#include <string.h>

typedef struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t next; /* its address */
} decoded;

/* Only these ever reach the processor. They change nothing but their operands and the flags. */
static bool only_computes(ZydisInstructionCategory category)
{
    static const ZydisInstructionCategory computing[] = {
        ZYDIS_CATEGORY_DATAXFER,    ZYDIS_CATEGORY_BINARY,    ZYDIS_CATEGORY_LOGICAL,
        ZYDIS_CATEGORY_SHIFT,       ZYDIS_CATEGORY_ROTATE,    ZYDIS_CATEGORY_CMOV,
        ZYDIS_CATEGORY_SETCC,       ZYDIS_CATEGORY_CONVERT,   ZYDIS_CATEGORY_BITBYTE,
        ZYDIS_CATEGORY_BMI1,        ZYDIS_CATEGORY_BMI2,      ZYDIS_CATEGORY_LZCNT,
        ZYDIS_CATEGORY_ADOX_ADCX,   ZYDIS_CATEGORY_SEMAPHORE, ZYDIS_CATEGORY_SSE,
        ZYDIS_CATEGORY_LOGICAL_FP,  ZYDIS_CATEGORY_STTNI,     ZYDIS_CATEGORY_AVX,
        ZYDIS_CATEGORY_AVX2,        ZYDIS_CATEGORY_AVX512,    ZYDIS_CATEGORY_AVX512_BITALG,
        ZYDIS_CATEGORY_AVX512_VBMI, ZYDIS_CATEGORY_VBMI2,     ZYDIS_CATEGORY_KMASK,
        ZYDIS_CATEGORY_BROADCAST,   ZYDIS_CATEGORY_BLEND,     ZYDIS_CATEGORY_COMPRESS,
        ZYDIS_CATEGORY_EXPAND,      ZYDIS_CATEGORY_VFMA,      ZYDIS_CATEGORY_AES,
        ZYDIS_CATEGORY_VAES,        ZYDIS_CATEGORY_PCLMULQDQ, ZYDIS_CATEGORY_VPCLMULQDQ,
        ZYDIS_CATEGORY_SHA,         ZYDIS_CATEGORY_GFNI,
    };
    for (size_t i = 0; i < PGO_COUNT(computing); i++)
        if (computing[i] == category)
            return true;
    return false;
}

static uint8_t number_of(ZydisRegister name)
{
    return name == ZYDIS_REGISTER_NONE || name == ZYDIS_REGISTER_RIP
               ? PGO_ZERO
               : (uint8_t)ZydisRegisterGetId(name);
}

static bool set_memory(pgo_operation *op, const decoded *d, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    bool is_access = memory->type == ZYDIS_MEMOP_TYPE_MEM;
    op->base = number_of(memory->base);
    op->index = number_of(memory->index);
    op->shift = memory->scale ? (uint8_t)__builtin_ctz(memory->scale) : 0;
    op->offset = (uint64_t)memory->disp.value + (memory->base == ZYDIS_REGISTER_RIP ? d->next : 0);
    op->segment = is_access && memory->segment == ZYDIS_REGISTER_FS ? PGO_FS_BASE : PGO_ZERO;
    op->width = is_access ? (uint8_t)(operand->size / 8) : 0;
    op->is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (d->instruction.address_width != 64 || memory->segment == ZYDIS_REGISTER_GS)
        return false;
    return memory->type == ZYDIS_MEMOP_TYPE_AGEN ||
           (is_access && op->width && operand->size <= 8 * PGO_WIDEST_OPERAND);
}

static bool is_whole_register(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return false;
    ZydisRegisterClass kind = ZydisRegisterGetClass(operand->reg.value);
    return kind == ZYDIS_REGCLASS_GPR64 || kind == ZYDIS_REGCLASS_GPR32;
}

/* Returns `action`, or PGO_DO_STOP if the operand is of a rare sort. */
static pgo_action with_operand(pgo_operation *op, const decoded *d, size_t index, pgo_action action)
{
    const ZydisDecodedOperand *operand = &d->operands[index];
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return set_memory(op, d, operand) && op->width <= 8 ? action : PGO_DO_STOP;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        op->offset = operand->imm.value.u + (operand->imm.is_relative ? d->next : 0);
    else if (is_whole_register(operand))
        op->base = number_of(operand->reg.value);
    else
        return PGO_DO_STOP;
    return action;
}

static pgo_action with_result(pgo_operation *op, const decoded *d, pgo_action action)
{
    if (!is_whole_register(&d->operands[0]))
        return PGO_DO_STOP;
    op->result = number_of(d->operands[0].reg.value);
    return action;
}

/* The native action that has a register at hand; PGO_DO_STOP for x87, segment and system ones. */
static pgo_action action_for_register(const ZydisDecodedOperand *operand, bool is_legacy)
{
    switch (ZydisRegisterGetClass(operand->reg.value)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
    case ZYDIS_REGCLASS_FLAGS:
        return PGO_DO_NATIVE;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
    case ZYDIS_REGCLASS_MASK:
        return is_legacy ? PGO_DO_NATIVE_SSE : PGO_DO_NATIVE_AVX;
    default:
        return PGO_DO_STOP;
    }
}

/* A memory operand must be one that ModRM spells, so that the executor can put its own in. */
static bool set_native_memory(pgo_operation *op, const decoded *d,
                              const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *in = &d->instruction;
    bool reaches_beyond = in->meta.category == ZYDIS_CATEGORY_BITBYTE &&
                          d->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    op->modrm_at = in->raw.modrm.offset;
    op->tail_at =
        op->modrm_at + 1 + ((in->attributes & ZYDIS_ATTRIB_HAS_SIB) != 0) + in->raw.disp.size / 8;
    op->prefix_count = in->raw.prefix_count;
    return operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM && !reaches_beyond &&
           op->modrm_at + 5 + op->size - op->tail_at <= PGO_LONGEST_INSTRUCTION &&
           set_memory(op, d, operand) && op->width;
}

static pgo_action native_action(pgo_operation *op, const decoded *d)
{
    const ZydisDecodedInstruction *in = &d->instruction;
    if (!only_computes(in->meta.category) || (in->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED))
        return PGO_DO_STOP;
    pgo_action action = in->meta.category == ZYDIS_CATEGORY_AVX ? PGO_DO_NATIVE_AVX : PGO_DO_NATIVE;
    for (const ZydisDecodedOperand *at = d->operands; at < d->operands + in->operand_count; at++) {
        pgo_action needed = PGO_DO_NATIVE;
        if (at->type == ZYDIS_OPERAND_TYPE_REGISTER)
            needed = action_for_register(at, in->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY);
        else if (at->type == ZYDIS_OPERAND_TYPE_MEMORY && !set_native_memory(op, d, at))
            needed = PGO_DO_STOP;
        if (needed > action)
            action = needed;
    }
    return action;
}

static pgo_action string_action(pgo_operation *op, const decoded *d)
{
    const ZydisDecodedInstruction *in = &d->instruction;
    op->is_repeated = in->attributes & ZYDIS_ATTRIB_HAS_REP;
    op->data_size =
        in->opcode & 1 ? op->data_size : 1; /* its operands are hidden, in no set order */
    if (in->address_width != 64 || (in->attributes & ZYDIS_ATTRIB_HAS_SEGMENT))
        return PGO_DO_STOP;
    return (in->opcode & ~1) == 0xa4   ? PGO_DO_COPY
           : (in->opcode & ~1) == 0xaa ? PGO_DO_FILL
                                       : PGO_DO_STOP;
}

static pgo_action action_by_category(pgo_operation *op, const decoded *d)
{
    const ZydisDecodedInstruction *in = &d->instruction;
    switch (in->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
        return PGO_DO_NOTHING;
    case ZYDIS_CATEGORY_COND_BR: /* but not jrcxz, loop or xbegin */
        op->condition = in->opcode & 15;
        return in->opcode >> 4 == 7 || in->opcode >> 4 == 8 ? with_operand(op, d, 0, PGO_DO_BRANCH)
                                                            : PGO_DO_STOP;
    case ZYDIS_CATEGORY_STRINGOP:
        return string_action(op, d);
    default:
        return native_action(op, d);
    }
}

static pgo_action action_of(pgo_operation *op, const decoded *d)
{
    const ZydisDecodedInstruction *in = &d->instruction;
    bool is_wide = op->data_size == 8 && in->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
        return PGO_DO_NOTHING;
    case ZYDIS_MNEMONIC_LDMXCSR:
    case ZYDIS_MNEMONIC_VLDMXCSR:
        return with_operand(op, d, 0, PGO_DO_LOAD_MXCSR);
    case ZYDIS_MNEMONIC_STMXCSR:
    case ZYDIS_MNEMONIC_VSTMXCSR:
        return with_operand(op, d, 0, PGO_DO_STORE_MXCSR);
    case ZYDIS_MNEMONIC_LEA:
        return with_result(op, d, with_operand(op, d, 1, PGO_DO_ADDRESS));
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        return d->operands[0].size < 32
                   ? PGO_DO_STOP
                   : with_operand(op, d, 0,
                                  in->mnemonic == ZYDIS_MNEMONIC_DIV ? PGO_DO_DIVIDE
                                                                     : PGO_DO_DIVIDE_SIGNED);
    case ZYDIS_MNEMONIC_PUSH:
        return is_wide ? with_operand(op, d, 0, PGO_DO_PUSH) : PGO_DO_STOP;
    case ZYDIS_MNEMONIC_POP:
        return with_result(op, d, PGO_DO_POP);
    case ZYDIS_MNEMONIC_LEAVE:
        return is_wide ? PGO_DO_LEAVE : PGO_DO_STOP;
    case ZYDIS_MNEMONIC_CALL:
        return is_wide ? with_operand(op, d, 0, PGO_DO_CALL) : PGO_DO_STOP;
    case ZYDIS_MNEMONIC_JMP:
        return is_wide ? with_operand(op, d, 0, PGO_DO_JUMP) : PGO_DO_STOP;
    case ZYDIS_MNEMONIC_RET:
        return is_wide && in->operand_count_visible == 0 ? PGO_DO_RETURN : PGO_DO_STOP;
    default:
        return action_by_category(op, d);
    }
}

pgo_operation pgo_operation_decode(const uint8_t *bytes, size_t size, uint64_t address)
{
    pgo_operation op = {
        .segment = PGO_ZERO, .base = PGO_ZERO, .index = PGO_ZERO, .action = PGO_DO_STOP};
    ZydisDecoder decoder;
    decoded d;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &d.instruction, d.operands)))
        return op;
    op.size = d.instruction.length;
    op.data_size = d.instruction.operand_width / 8;
    memcpy(op.bytes, bytes, op.size);
    d.next = address + op.size;
    op.action = (uint8_t)action_of(&op, &d);
    return op;
}

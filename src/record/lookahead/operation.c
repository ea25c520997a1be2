#include "record/lookahead/operation.h"

#include "base/alloc.h"

#include <Zydis/Zydis.h>
#include <string.h>

typedef struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t next; /* its address */
    pgo_encoding *encoding;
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

/* These touch nothing but their operands either, but need what we do not have. */
static bool has_unknown_results(const ZydisDecodedInstruction *in)
{
    switch (in->meta.category) {
    case ZYDIS_CATEGORY_X87_ALU:
    case ZYDIS_CATEGORY_FCMOV:
    case ZYDIS_CATEGORY_MMX:
    case ZYDIS_CATEGORY_AVX2GATHER:
    case ZYDIS_CATEGORY_GATHER:
    case ZYDIS_CATEGORY_RDRAND:
    case ZYDIS_CATEGORY_RDSEED:
    case ZYDIS_CATEGORY_RDPID:
        return true;
    default:
        return in->mnemonic == ZYDIS_MNEMONIC_RDTSC || in->mnemonic == ZYDIS_MNEMONIC_RDTSCP;
    }
}

static uint8_t number_of(ZydisRegister name)
{
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return (uint8_t)ZydisRegisterGetId(
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name));
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return (uint8_t)(PGO_FIRST_VECTOR + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_MASK:
        return (uint8_t)(PGO_FIRST_MASK + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_FLAGS:
    case ZYDIS_REGCLASS_IP:
        return PGO_ZERO;
    default:
        return name == ZYDIS_REGISTER_NONE || name == ZYDIS_REGISTER_MXCSR ? PGO_ZERO : PGO_X87;
    }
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
    op->is_read = is_access && operand->actions != ZYDIS_OPERAND_ACTION_WRITE;
    if (!is_access)
        op->reads |= PGO_SET_OF(op->base) | PGO_SET_OF(op->index);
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

/* A memory operand must be one that ModRM spells, so that the executor can put its own in. */
static bool set_native_memory(pgo_operation *op, const decoded *d,
                              const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *in = &d->instruction;
    bool reaches_beyond = in->meta.category == ZYDIS_CATEGORY_BITBYTE &&
                          d->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    pgo_encoding *e = d->encoding;
    e->modrm_at = in->raw.modrm.offset;
    e->tail_at =
        e->modrm_at + 1 + ((in->attributes & ZYDIS_ATTRIB_HAS_SIB) != 0) + in->raw.disp.size / 8;
    e->prefix_count = in->raw.prefix_count;
    if (operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM || reaches_beyond)
        return false;
    if (e->modrm_at + 5 + op->size - e->tail_at > PGO_LONGEST_INSTRUCTION)
        return false;
    return set_memory(op, d, operand) && op->width;
}

static pgo_action computing_action(pgo_operation *op, const decoded *d)
{
    const ZydisDecodedInstruction *in = &d->instruction;
    bool is_native = only_computes(in->meta.category);
    if (!(is_native || has_unknown_results(in)) || (in->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED))
        return PGO_DO_STOP;
    for (const ZydisDecodedOperand *at = d->operands; at < d->operands + in->operand_count; at++) {
        if (at->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        bool is_gathered = at->mem.type == ZYDIS_MEMOP_TYPE_VSIB && !is_native;
        if (!is_gathered && !set_native_memory(op, d, at))
            return PGO_DO_STOP;
    }
    if (d->encoding->registers & PGO_SET_OF(PGO_X87))
        return PGO_DO_FORGET;
    return is_native ? PGO_DO_NATIVE : PGO_DO_FORGET;
}

/* A third of all instructions, and quicker to perform than to call. */
static pgo_action move_action(pgo_operation *op, const decoded *d)
{
    const ZydisDecodedOperand *to = &d->operands[0], *from = &d->operands[1];
    if (is_whole_register(to) && from->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return with_result(op, d, with_operand(op, d, 1, PGO_DO_LOAD));
    if (is_whole_register(to) &&
        (is_whole_register(from) || from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE))
        return with_result(op, d, with_operand(op, d, 1, PGO_DO_ADDRESS));
    if (to->type != ZYDIS_OPERAND_TYPE_MEMORY || !is_whole_register(from))
        return computing_action(op, d);
    op->result = number_of(from->reg.value);
    return with_operand(op, d, 0, PGO_DO_STORE);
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
        return computing_action(op, d);
    }
}

static pgo_action action_of(pgo_operation *op, const decoded *d)
{
    const ZydisDecodedInstruction *in = &d->instruction;
    bool is_wide = op->data_size == 8 && in->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_VZEROUPPER:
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
    case ZYDIS_MNEMONIC_MOV:
        return move_action(op, d);
    case ZYDIS_MNEMONIC_LEA:
        return with_result(op, d, with_operand(op, d, 1, PGO_DO_ADDRESS));
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        return d->operands[0].size < 32
                   ? with_operand(op, d, 0, PGO_DO_FORGET)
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

static bool is_among(ZydisMnemonic name, const ZydisMnemonic *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] == name)
            return true;
    return false;
}

/* Whether it gives a constant when both of its sources are one register: `xor eax, eax`. */
static bool cancels_out(const decoded *d)
{
    static const ZydisMnemonic cancelling[] = {
        ZYDIS_MNEMONIC_XOR,     ZYDIS_MNEMONIC_SUB,      ZYDIS_MNEMONIC_SBB,
        ZYDIS_MNEMONIC_PXOR,    ZYDIS_MNEMONIC_XORPS,    ZYDIS_MNEMONIC_XORPD,
        ZYDIS_MNEMONIC_VPXOR,   ZYDIS_MNEMONIC_VXORPS,   ZYDIS_MNEMONIC_VXORPD,
        ZYDIS_MNEMONIC_VPXORD,  ZYDIS_MNEMONIC_VPXORQ,   ZYDIS_MNEMONIC_PCMPEQB,
        ZYDIS_MNEMONIC_PCMPEQD, ZYDIS_MNEMONIC_VPCMPEQB, ZYDIS_MNEMONIC_VPCMPEQD,
    };
    size_t count = d->instruction.operand_count_visible;
    if (count < 2)
        return false;
    const ZydisDecodedOperand *last = &d->operands[count - 1];
    if (last->type != ZYDIS_OPERAND_TYPE_REGISTER || last[-1].type != last->type ||
        last[-1].reg.value != last->reg.value || last->size < 32)
        return false;
    return is_among(d->instruction.mnemonic, cancelling, PGO_COUNT(cancelling));
}

/* A scalar in a vector register counts as all of it, since nothing looks at the rest. So an operand
 * that only fills up the rest, as the first of `cvtsi2sd xmm0, rax` does, is no input. */
static bool only_fills_up(const decoded *d, const ZydisDecodedOperand *operand)
{
    static const ZydisMnemonic scalar[] = {
        ZYDIS_MNEMONIC_CVTSI2SD,  ZYDIS_MNEMONIC_CVTSI2SS,  ZYDIS_MNEMONIC_CVTSS2SD,
        ZYDIS_MNEMONIC_CVTSD2SS,  ZYDIS_MNEMONIC_SQRTSD,    ZYDIS_MNEMONIC_SQRTSS,
        ZYDIS_MNEMONIC_ROUNDSD,   ZYDIS_MNEMONIC_ROUNDSS,   ZYDIS_MNEMONIC_VCVTSI2SD,
        ZYDIS_MNEMONIC_VCVTSI2SS, ZYDIS_MNEMONIC_VCVTSS2SD, ZYDIS_MNEMONIC_VCVTSD2SS,
        ZYDIS_MNEMONIC_VSQRTSD,   ZYDIS_MNEMONIC_VSQRTSS,   ZYDIS_MNEMONIC_VROUNDSD,
        ZYDIS_MNEMONIC_VROUNDSS,
    };
    /* Nor does anything look at what a masked load leaves, as in the C library's memcmp. */
    if (d->instruction.avx.mask.mode == ZYDIS_MASK_MODE_MERGING &&
        d->instruction.meta.category == ZYDIS_CATEGORY_DATAXFER)
        return operand == d->operands && d->operands[2].type == ZYDIS_OPERAND_TYPE_MEMORY;
    bool is_legacy = d->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    if (is_legacy ? operand != d->operands : operand->encoding != ZYDIS_OPERAND_ENCODING_NDSNDD)
        return false;
    return is_among(d->instruction.mnemonic, scalar, PGO_COUNT(scalar));
}

static bool keeps_a_part(const decoded *d, const ZydisDecodedOperand *operand)
{
    ZydisMnemonic name = d->instruction.mnemonic;
    if ((operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE) ||
        number_of(operand->reg.value) == PGO_X87)
        return true;
    if (number_of(operand->reg.value) < PGO_ZERO)
        return operand->size < 32;
    return name == ZYDIS_MNEMONIC_MOVHPS || name == ZYDIS_MNEMONIC_MOVHPD ||
           name == ZYDIS_MNEMONIC_MOVLHPS;
}

static uint64_t registers_of_flags(uint32_t flags)
{
    return (flags & PGO_FLAG_CARRY ? PGO_SET_OF(PGO_CARRY) : 0) |
           (flags & PGO_ARITHMETIC_FLAGS & ~PGO_FLAG_CARRY ? PGO_SET_OF(PGO_FLAGS) : 0);
}

static void find_flags(pgo_operation *op, const decoded *d)
{
    const ZydisAccessedFlags *flags = d->instruction.cpu_flags;
    if (!flags)
        return;
    op->written_flags =
        (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & PGO_ARITHMETIC_FLAGS;
    op->reads |= registers_of_flags(flags->tested);
    op->writes |= registers_of_flags(op->written_flags);
    /* A shift by a count of zero changes none. */
    ZydisInstructionCategory category = d->instruction.meta.category;
    if ((category == ZYDIS_CATEGORY_SHIFT || category == ZYDIS_CATEGORY_ROTATE) &&
        (op->reads & PGO_SET_OF(PGO_RCX)))
        op->reads |= registers_of_flags(op->written_flags);
}

static void find_registers(pgo_operation *op, const decoded *d)
{
    const ZydisDecodedInstruction *in = &d->instruction;
    bool is_constant = cancels_out(d);
    if (in->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        op->vector_size = 32;
    for (const ZydisDecodedOperand *at = d->operands; at < d->operands + in->operand_count; at++) {
        if (at->type != ZYDIS_OPERAND_TYPE_REGISTER || number_of(at->reg.value) == PGO_ZERO)
            continue;
        if (at->encoding == ZYDIS_OPERAND_ENCODING_MASK && at->reg.value == ZYDIS_REGISTER_K0)
            continue; /* which there means no mask */
        uint64_t set = PGO_SET_OF(number_of(at->reg.value));
        bool is_written = at->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        bool is_read = (at->actions & ZYDIS_OPERAND_ACTION_MASK_READ) && !is_constant;
        is_read |= is_written && keeps_a_part(d, at);
        if (is_read && !only_fills_up(d, at))
            op->reads |= set;
        if (is_written)
            op->writes |= set;
        if (ZydisRegisterGetClass(at->reg.value) == ZYDIS_REGCLASS_ZMM)
            op->vector_size = 64;
        d->encoding->registers |= set;
    }
    find_flags(op, d);
}

static void list_registers(uint64_t set, uint8_t list[3], uint8_t filler)
{
    for (size_t i = 0; i < 3; i++, set &= set - 1)
        list[i] = set ? (uint8_t)__builtin_ctzll(set) : filler;
}

/* About the same on all large cores of Intel and AMD since 2019. */
static uint8_t latency_of(const pgo_operation *op, const decoded *d)
{
    enum { MULTIPLY = 3, FLOAT = 3, DIVIDE = 14, LOCKED = 18, PAUSE = 60, TRANSCENDENTAL = 80 };
    const ZydisDecodedInstruction *in = &d->instruction;
    const char *name = ZydisMnemonicGetString(in->mnemonic);
    if (in->attributes & ZYDIS_ATTRIB_HAS_LOCK)
        return LOCKED;
    if (in->mnemonic == ZYDIS_MNEMONIC_PAUSE)
        return PAUSE;
    if (strstr(name, "div") || strstr(name, "sqrt"))
        return DIVIDE;
    if (strstr(name, "mul") || strstr(name, "crc") || strstr(name, "aes"))
        return MULTIPLY;
    if (in->meta.category == ZYDIS_CATEGORY_X87_ALU) {
        bool is_long = in->opcode == 0xd9 && in->raw.modrm.mod == 3 && in->raw.modrm.reg >= 6;
        if (is_long)
            return TRANSCENDENTAL;
        return strstr(name, "add") || strstr(name, "sub") ? FLOAT : 0;
    }
    if (in->meta.category == ZYDIS_CATEGORY_DATAXFER || op->action == PGO_DO_NOTHING)
        return 0;
    if (op->action >= PGO_DO_PUSH && op->action <= PGO_DO_RETURN)
        return 0;
    bool is_float = d->operands[0].element_type == ZYDIS_ELEMENT_TYPE_FLOAT32 ||
                    d->operands[0].element_type == ZYDIS_ELEMENT_TYPE_FLOAT64;
    return is_float || in->meta.category == ZYDIS_CATEGORY_CONVERT ? FLOAT : 1;
}

pgo_operation pgo_operation_decode(const uint8_t *bytes, size_t size, uint64_t address,
                                   pgo_encoding *encoding)
{
    pgo_operation op = {
        .segment = PGO_ZERO, .base = PGO_ZERO, .index = PGO_ZERO, .action = PGO_DO_STOP};
    ZydisDecoder decoder;
    decoded d = {.encoding = encoding};
    *encoding = (pgo_encoding){0};
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &d.instruction, d.operands)))
        return op;
    op.size = d.instruction.length;
    op.data_size = d.instruction.operand_width / 8;
    memcpy(op.bytes, bytes, op.size);
    d.next = address + op.size;
    find_registers(&op, &d);
    op.action = (uint8_t)action_of(&op, &d);
    if (op.action == PGO_DO_NOTHING)
        op.reads = op.writes = 0;
    /* The stack pointer stays known, whatever is pushed or popped. */
    if (op.action >= PGO_DO_PUSH && op.action <= PGO_DO_RETURN) {
        op.reads &= ~PGO_SET_OF(PGO_RSP);
        op.writes &= ~PGO_SET_OF(PGO_RSP);
    }
    list_registers(op.reads & ~PGO_SET_OF(PGO_ZERO), op.inputs, PGO_ZERO);
    list_registers(op.writes, op.outputs, PGO_NOWHERE);
    op.latency = latency_of(&op, &d);
    return op;
}

#include "binary/disasm/x86.h"

#include "base/alloc.h"

#include <Zydis/Zydis.h>

static void start_decoder(ZydisDecoder *decoder, pgo_machine machine)
{
    if (machine == PGO_MACHINE_X86_64)
        ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
}

/* The name of a leading prefix that counts as an instruction; NULL if there is none. */
static const char *lone_prefix(pgo_str code)
{
    uint8_t first = (uint8_t)code.data[0], second = code.size > 1 ? (uint8_t)code.data[1] : 0;
    if (first == 0xf0)
        return "lock";
    bool is_atomic = second == 0xf0 || (second & 0xfe) == 0x86;
    bool is_store = (second & 0xfe) == 0x88 || (second & 0xfe) == 0xc6;
    if (first == 0xf2 && is_atomic)
        return "xacquire";
    if (first == 0xf3 && (is_atomic || is_store))
        return "xrelease";
    return NULL;
}

static pgo_instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return PGO_INSTRUCTION_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return PGO_INSTRUCTION_JUMP;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return PGO_INSTRUCTION_RETURN;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
        return PGO_INSTRUCTION_TRAP;
    default:
        return decoded->raw.imm[0].is_relative ? PGO_INSTRUCTION_CONDITIONAL
                                               : PGO_INSTRUCTION_PLAIN;
    }
}

pgo_instruction pgo_x86_decode(pgo_machine machine, pgo_str code, uint64_t address)
{
    pgo_instruction result = {.address = address, .size = 1};
    if (lone_prefix(code)) {
        result.kind = PGO_INSTRUCTION_PLAIN;
        return result;
    }
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    start_decoder(&decoder, machine);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&decoder, NULL, code.data, code.size, &decoded)))
        return result;
    result.size = decoded.length;
    result.kind = kind_of(&decoded);
    result.is_nop = decoded.mnemonic == ZYDIS_MNEMONIC_NOP;
    if (decoded.raw.imm[0].is_relative)
        result.target = address + decoded.length + decoded.raw.imm[0].value.u;
    else
        result.is_indirect =
            result.kind == PGO_INSTRUCTION_CALL || result.kind == PGO_INSTRUCTION_JUMP;
    return result;
}

typedef struct printer {
    pgo_buffer *out;
    bool is_att;
    const pgo_instruction *summary;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} printer;

/* Assemblers say "je" and "cmova" where Zydis says "jz" and "cmovnbe". */
static void put_stem(printer *p)
{
    static const char *const stems[] = {"j", "set", "cmov"};
    static const char *const conditions[][2] = {{"z", "e"},   {"nz", "ne"}, {"nb", "ae"},
                                                {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"}};
    pgo_str name = pgo_str_of(ZydisMnemonicGetString(p->decoded.mnemonic));
    for (size_t s = 0; s < PGO_COUNT(stems); s++)
        for (size_t c = 0; pgo_str_starts(name, stems[s]) && c < PGO_COUNT(conditions); c++)
            if (pgo_str_is(pgo_str_after(name, strlen(stems[s])), conditions[c][0])) {
                pgo_putf(p->out, "%s%s", stems[s], conditions[c][1]);
                return;
            }
    pgo_put_str(p->out, name);
}

static const char *size_suffix(unsigned bits)
{
    static const char *const suffixes[] = {"b", "w", "l", "q"};
    for (size_t i = 0; i < PGO_COUNT(suffixes); i++)
        if (bits == 8U << i)
            return suffixes[i];
    return "";
}

static bool takes_size_suffix(const printer *p)
{
    const pgo_instruction *summary = p->summary;
    if (summary->kind != PGO_INSTRUCTION_PLAIN)
        return summary->is_indirect || summary->kind == PGO_INSTRUCTION_CALL ||
               p->decoded.mnemonic == ZYDIS_MNEMONIC_RET;
    return p->decoded.operand_count_visible && p->decoded.meta.category != ZYDIS_CATEGORY_SETCC &&
           p->decoded.meta.isa_ext == ZYDIS_ISA_EXT_BASE;
}

static void put_mnemonic(printer *p)
{
    ZydisMnemonic mnemonic = p->decoded.mnemonic;
    if (p->decoded.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE))
        pgo_put(p->out, "rep\t");
    else if (p->decoded.attributes & ZYDIS_ATTRIB_HAS_REPNE)
        pgo_put(p->out, "repne\t");
    bool extends = mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX ||
                   mnemonic == ZYDIS_MNEMONIC_MOVSXD;
    if (p->is_att && extends)
        pgo_putf(p->out, "mov%c%s", mnemonic == ZYDIS_MNEMONIC_MOVZX ? 'z' : 's',
                 size_suffix(p->operands[1].size));
    else
        put_stem(p);
    if (p->is_att && (extends || takes_size_suffix(p)))
        pgo_put(p->out, size_suffix(p->decoded.operand_width));
}

static void put_register(printer *p, ZydisRegister name)
{
    if (name != ZYDIS_REGISTER_NONE)
        pgo_putf(p->out, "%s%s", p->is_att ? "%" : "", ZydisRegisterGetString(name));
}

static void put_att_address(printer *p, const ZydisDecodedOperandMem *memory)
{
    bool has_registers = memory->base || memory->index;
    if (memory->disp.value || !has_registers)
        pgo_putf(p->out, "%" PRId64, (int64_t)memory->disp.value);
    if (!has_registers)
        return;
    pgo_put_char(p->out, '(');
    put_register(p, memory->base);
    pgo_put(p->out, memory->index ? "," : "");
    put_register(p, memory->index);
    if (memory->scale > 1)
        pgo_putf(p->out, ",%u", memory->scale);
    pgo_put_char(p->out, ')');
}

static void put_intel_address(printer *p, const ZydisDecodedOperandMem *memory)
{
    int64_t offset = memory->disp.value;
    pgo_put_char(p->out, '[');
    put_register(p, memory->base);
    pgo_put(p->out, memory->base && memory->index ? " + " : "");
    if (memory->scale > 1)
        pgo_putf(p->out, "%u*", memory->scale);
    put_register(p, memory->index);
    if (!memory->base && !memory->index)
        pgo_putf(p->out, "%" PRId64, offset);
    else if (offset)
        pgo_putf(p->out, " %c %" PRId64, offset < 0 ? '-' : '+', offset < 0 ? -offset : offset);
    pgo_put_char(p->out, ']');
}

static void put_memory(printer *p, const ZydisDecodedOperand *operand)
{
    static const char *const widths[] = {"byte",    "word",    "dword",  "qword",
                                         "xmmword", "ymmword", "zmmword"};
    for (size_t i = 0; i < PGO_COUNT(widths); i++)
        if (!p->is_att && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN && operand->size == 8U << i)
            pgo_putf(p->out, "%s ptr ", widths[i]);
    if (p->decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT) {
        put_register(p, operand->mem.segment);
        pgo_put_char(p->out, ':');
    }
    if (p->is_att)
        put_att_address(p, &operand->mem);
    else
        put_intel_address(p, &operand->mem);
}

static void put_operand(printer *p, const ZydisDecodedOperand *operand)
{
    if (p->is_att && p->summary->is_indirect)
        pgo_put_char(p->out, '*');
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        put_register(p, operand->reg.value);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        put_memory(p, operand);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_POINTER) {
        pgo_putf(p->out, "%u:%u", operand->ptr.segment, operand->ptr.offset);
    } else if (operand->imm.is_relative) {
        pgo_putf(p->out, "0x%" PRIx64, p->summary->target);
    } else {
        bool is_extended = operand->size != 32 || p->decoded.operand_width != 32;
        pgo_putf(p->out, "%s%" PRId64, p->is_att ? "$" : "",
                 is_extended ? (int64_t)operand->imm.value.s : (uint32_t)operand->imm.value.u);
    }
}

/* Zydis lists AVX-512's mask as an operand, and gives a long nop a register that it does not use.
 */
static void put_operands(printer *p)
{
    size_t count = pgo_min(p->decoded.operand_count_visible, p->summary->is_nop ? 1 : SIZE_MAX);
    for (size_t i = 0; i < count; i++) {
        size_t at = p->is_att ? count - 1 - i : i;
        if (p->operands[at].encoding == ZYDIS_OPERAND_ENCODING_MASK)
            continue;
        pgo_put(p->out, i ? ", " : "\t");
        put_operand(p, &p->operands[at]);
        if (at == 0 && p->decoded.avx.mask.reg > ZYDIS_REGISTER_K0) {
            pgo_put(p->out, " {");
            put_register(p, p->decoded.avx.mask.reg);
            pgo_put(p->out, p->decoded.avx.mask.mode == ZYDIS_MASK_MODE_ZEROING ? "} {z}" : "}");
        }
    }
}

void pgo_x86_put(pgo_buffer *out, pgo_machine machine, pgo_x86_syntax syntax, pgo_str code,
                 const pgo_instruction *instruction)
{
    printer p = {.out = out, .is_att = syntax == PGO_SYNTAX_ATT, .summary = instruction};
    ZydisDecoder decoder;
    start_decoder(&decoder, machine);
    const char *prefix = lone_prefix(code);
    if (prefix) {
        pgo_put(out, prefix);
        return;
    }
    ZyanStatus status =
        ZydisDecoderDecodeFull(&decoder, code.data, code.size, &p.decoded, p.operands);
    if (!ZYAN_SUCCESS(status)) {
        pgo_put(out, "<apx>");
        return;
    }
    put_mnemonic(&p);
    put_operands(&p);
}

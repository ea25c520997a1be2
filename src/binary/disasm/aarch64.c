#include "binary/disasm/aarch64.h"

#include "base/alloc.h"

typedef enum operands {
    NO_OPERANDS,
    LABEL,            /* 26 bits of distance */
    CONDITION_LABEL,  /* 19 bits */
    REGISTER_LABEL,   /* 19 bits */
    BIT_LABEL,        /* 14 bits */
    COMPARISON_LABEL, /* 9 bits */
    SIGNING_LABEL,    /* 16 bits backwards, and no branch's target */
    REGISTER,
    LOW_REGISTER,
    TWO_REGISTERS,
    NUMBER,
} operands;

typedef struct encoding {
    uint32_t mask, bits;
    const char *mnemonic;
    pgo_instruction_kind kind;
    operands operands;
} encoding;

static const encoding encodings[] = {
    {0xfc000000, 0x14000000, "b", PGO_INSTRUCTION_JUMP, LABEL},
    {0xfc000000, 0x94000000, "bl", PGO_INSTRUCTION_CALL, LABEL},
    {0xff000010, 0x54000000, "b", PGO_INSTRUCTION_CONDITIONAL, CONDITION_LABEL},
    {0xff000010, 0x54000010, "bc", PGO_INSTRUCTION_CONDITIONAL, CONDITION_LABEL},
    {0x7f000000, 0x34000000, "cbz", PGO_INSTRUCTION_CONDITIONAL, REGISTER_LABEL},
    {0x7f000000, 0x35000000, "cbnz", PGO_INSTRUCTION_CONDITIONAL, REGISTER_LABEL},
    {0x7f000000, 0x36000000, "tbz", PGO_INSTRUCTION_CONDITIONAL, BIT_LABEL},
    {0x7f000000, 0x37000000, "tbnz", PGO_INSTRUCTION_CONDITIONAL, BIT_LABEL},
    {0x7f00c000, 0x74000000, "cb", PGO_INSTRUCTION_CONDITIONAL, COMPARISON_LABEL},
    {0xff00c000, 0x74008000, "cbb", PGO_INSTRUCTION_CONDITIONAL, COMPARISON_LABEL},
    {0xff00c000, 0x7400c000, "cbh", PGO_INSTRUCTION_CONDITIONAL, COMPARISON_LABEL},
    {0x7f004000, 0x75000000, "cb", PGO_INSTRUCTION_CONDITIONAL, COMPARISON_LABEL},
    {0xffffffff, 0xd65f03c0, "ret", PGO_INSTRUCTION_RETURN, NO_OPERANDS},
    {0xfffffc1f, 0xd65f0000, "ret", PGO_INSTRUCTION_RETURN, REGISTER},
    {0xffffffff, 0xd65f0bff, "retaa", PGO_INSTRUCTION_RETURN, NO_OPERANDS},
    {0xffffffff, 0xd65f0fff, "retab", PGO_INSTRUCTION_RETURN, NO_OPERANDS},
    {0xffffffe0, 0xd65f0be0, "retaasppcr", PGO_INSTRUCTION_RETURN, LOW_REGISTER},
    {0xffffffe0, 0xd65f0fe0, "retabsppcr", PGO_INSTRUCTION_RETURN, LOW_REGISTER},
    {0xffe0001f, 0x5500001f, "retaasppc", PGO_INSTRUCTION_RETURN, SIGNING_LABEL},
    {0xffe0001f, 0x5520001f, "retabsppc", PGO_INSTRUCTION_RETURN, SIGNING_LABEL},
    {0xffffffff, 0xd69f03e0, "eret", PGO_INSTRUCTION_RETURN, NO_OPERANDS},
    {0xffffffff, 0xd69f0bff, "eretaa", PGO_INSTRUCTION_RETURN, NO_OPERANDS},
    {0xffffffff, 0xd69f0fff, "eretab", PGO_INSTRUCTION_RETURN, NO_OPERANDS},
    {0xfffffc1f, 0xd61f0000, "br", PGO_INSTRUCTION_JUMP, REGISTER},
    {0xfffffc1f, 0xd61f081f, "braaz", PGO_INSTRUCTION_JUMP, REGISTER},
    {0xfffffc1f, 0xd61f0c1f, "brabz", PGO_INSTRUCTION_JUMP, REGISTER},
    {0xfffffc00, 0xd71f0800, "braa", PGO_INSTRUCTION_JUMP, TWO_REGISTERS},
    {0xfffffc00, 0xd71f0c00, "brab", PGO_INSTRUCTION_JUMP, TWO_REGISTERS},
    {0xfffffc1f, 0xd63f0000, "blr", PGO_INSTRUCTION_CALL, REGISTER},
    {0xfffffc1f, 0xd63f081f, "blraaz", PGO_INSTRUCTION_CALL, REGISTER},
    {0xfffffc1f, 0xd63f0c1f, "blrabz", PGO_INSTRUCTION_CALL, REGISTER},
    {0xfffffc00, 0xd73f0800, "blraa", PGO_INSTRUCTION_CALL, TWO_REGISTERS},
    {0xfffffc00, 0xd73f0c00, "blrab", PGO_INSTRUCTION_CALL, TWO_REGISTERS},
    {0xffe0001f, 0xd4200000, "brk", PGO_INSTRUCTION_TRAP, NUMBER},
    {0xffe0001f, 0xd4400000, "hlt", PGO_INSTRUCTION_TRAP, NUMBER},
    {0xffff0000, 0x00000000, "udf", PGO_INSTRUCTION_TRAP, NO_OPERANDS},
    {0xffffffff, 0xd503201f, "nop", PGO_INSTRUCTION_PLAIN, NO_OPERANDS},
};

static const encoding *find_encoding(uint32_t word)
{
    bool is_branch_or_system = (word >> 26 & 7) == 5;
    if (is_branch_or_system || word >> 16 == 0)
        for (size_t i = 0; i < PGO_COUNT(encodings); i++)
            if ((word & encodings[i].mask) == encodings[i].bits)
                return &encodings[i];
    return NULL;
}

/* A signed field of `bits` bits that counts instructions, in bytes. */
static uint64_t distance(uint32_t field, unsigned bits)
{
    uint64_t sign = 1ULL << (bits - 1);
    return (((field & (2 * sign - 1)) ^ sign) - sign) * 4;
}

pgo_instruction pgo_aarch64_decode(pgo_str code, uint64_t address)
{
    if (code.size < 4)
        return (pgo_instruction){.address = address, .size = (uint8_t)code.size};
    pgo_instruction result = {.address = address, .size = 4, .kind = PGO_INSTRUCTION_PLAIN};
    uint32_t word = pgo_le32(code.data);
    const encoding *found = find_encoding(word);
    if (!found)
        return result;
    result.kind = found->kind;
    result.is_nop = found->kind == PGO_INSTRUCTION_PLAIN;
    if (found->operands == LABEL)
        result.target = address + distance(word, 26);
    else if (found->operands == COMPARISON_LABEL)
        result.target = address + distance(word >> 5, 9);
    else if (found->kind == PGO_INSTRUCTION_CONDITIONAL)
        result.target = address + distance(word >> 5, found->operands == BIT_LABEL ? 14 : 19);
    else
        result.is_indirect =
            found->kind == PGO_INSTRUCTION_CALL || found->kind == PGO_INSTRUCTION_JUMP;
    return result;
}

/* Of a register with another, or with six bits of number. */
static void put_comparison(pgo_buffer *out, uint32_t word, char width)
{
    bool has_number = word >> 24 & 1;
    const char *conditions = has_number ? "gtlthilo????eqne" : "gtgehihs????eqne";
    pgo_putf(out, "%.2s\t%c%u, ", &conditions[(word >> 21 & 7) * 2], width, word & 31);
    if (has_number)
        pgo_putf(out, "#%u, ", word >> 15 & 63);
    else
        pgo_putf(out, "%c%u, ", width, word >> 16 & 31);
}

void pgo_aarch64_put(pgo_buffer *out, pgo_str code, const pgo_instruction *instruction)
{
    static const char conditions[] = "eqnehslomiplvsvchilsgeltgtlealnv";
    uint32_t word = pgo_le32(code.data), low = word & 31;
    const encoding *found = find_encoding(word);
    if (!found) {
        pgo_putf(out, ".inst\t0x%08x", word);
        return;
    }
    pgo_put(out, found->mnemonic);
    char width = word >> 31 ? 'x' : 'w';
    switch (found->operands) {
    case NO_OPERANDS:
        return;
    case REGISTER:
        pgo_putf(out, "\tx%u", word >> 5 & 31);
        return;
    case LOW_REGISTER:
        pgo_putf(out, "\tx%u", low);
        return;
    case SIGNING_LABEL:
        pgo_putf(out, "\t0x%" PRIx64, instruction->address - (uint64_t)(word >> 5 & 0xffff) * 4);
        return;
    case TWO_REGISTERS:
        pgo_putf(out, "\tx%u, x%u", word >> 5 & 31, low);
        return;
    case NUMBER:
        pgo_putf(out, "\t#%#x", word >> 5 & 0xffff);
        return;
    case LABEL:
        pgo_put_char(out, '\t');
        break;
    case CONDITION_LABEL:
        pgo_putf(out, ".%.2s\t", &conditions[(word & 15) * 2]);
        break;
    case REGISTER_LABEL:
        pgo_putf(out, "\t%c%u, ", width, low);
        break;
    case COMPARISON_LABEL:
        put_comparison(out, word, width);
        break;
    case BIT_LABEL:
        pgo_putf(out, "\t%c%u, #%u, ", width, low, (word >> 31) * 32 + (word >> 19 & 31));
        break;
    }
    pgo_putf(out, "0x%" PRIx64, instruction->target);
}

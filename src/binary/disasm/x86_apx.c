#include "binary/disasm/x86_apx.h"

#include "base/alloc.h"
#include "binary/disasm/x86.h"

#include <string.h>

enum { LONGEST = 15, REX2 = 0xd5, EVEX = 0x62, REX = 0x40, ESCAPE = 0x0f, MOVE = 0x8b };

static bool is_among(uint8_t byte, const char *set)
{
    return byte && strchr(set, byte);
}

/* Decodes `head` followed by `tail`, which stand for an instruction `extra` bytes longer. */
static pgo_instruction stand_in(const uint8_t *head, size_t head_size, pgo_str tail, size_t extra,
                                uint64_t address)
{
    char bytes[2 * LONGEST];
    memcpy(bytes, head, head_size);
    memcpy(bytes + head_size, tail.data, tail.size);
    pgo_instruction found = pgo_x86_decode(
        PGO_MACHINE_X86_64, (pgo_str){bytes, head_size + tail.size}, address + extra);
    found.address = address;
    found.size += extra;
    return found;
}

/* REX2's second byte is REX's four bits, three more for registers, and the escape to map 1. */
static pgo_instruction decode_rex2(pgo_str code, size_t prefixes, uint64_t address)
{
    uint8_t head[LONGEST], payload = (uint8_t)code.data[prefixes + 1];
    bool is_escaped = payload & 0x80;
    memcpy(head, code.data, prefixes);
    head[prefixes] = REX | (payload & 0x0f);
    head[prefixes + 1] = ESCAPE;
    return stand_in(head, prefixes + 1 + is_escaped, pgo_str_after(code, prefixes + 2), !is_escaped,
                    address);
}

/* `evex` is the four bytes of the prefix, the opcode and ModRM. Map 4 holds the integer
 * instructions, with the immediates of their old forms. */
static size_t immediate_size(const uint8_t evex[6])
{
    unsigned map = evex[1] & 7;
    uint8_t opcode = evex[4];
    size_t full = (evex[2] & 0x83) == 0x01 ? 2 : 4; /* a 0x66 prefix without W gives 16 bits */
    if (map == 1)
        return is_among(opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6");
    if (map == 3)
        return 1;
    if (map == 7)
        return 4;
    if (map != 4)
        return 0;
    bool is_test = (evex[5] & 0x30) == 0;
    if (is_among(opcode, "\x69\x81") || (opcode == 0xf7 && is_test))
        return full;
    return is_among(opcode, "\x24\x2c\x6b\x80\x83\xc0\xc1") || (opcode == 0xf6 && is_test);
}

/* Nothing with this prefix branches, and all of it has ModRM. */
static pgo_instruction decode_evex(pgo_str code, size_t prefixes, uint64_t address)
{
    size_t immediate = immediate_size((const uint8_t *)code.data + prefixes);
    return stand_in((const uint8_t[]){MOVE}, 1, pgo_str_after(code, prefixes + 5),
                    prefixes + 4 + immediate, address);
}

pgo_instruction pgo_x86_decode_apx(pgo_str code, uint64_t address)
{
    const uint8_t *bytes = (const uint8_t *)code.data;
    pgo_instruction invalid = {.address = address, .size = 1}, found = invalid;
    code.size = pgo_min(code.size, LONGEST);
    size_t at = 0;
    while (at < code.size && is_among(bytes[at], "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3"))
        at++;
    if (at + 3 <= code.size && bytes[at] == REX2)
        found = decode_rex2(code, at, address);
    else if (at + 6 <= code.size && bytes[at] == EVEX && (bytes[at + 1] & 7))
        found = decode_evex(code, at, address);
    if (found.kind == PGO_INSTRUCTION_INVALID || found.size > code.size)
        return invalid;
    return found;
}

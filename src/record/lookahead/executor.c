#include "record/lookahead/executor.h"

#include "base/number.h"

#include <sys/mman.h>

enum { MODRM_RELATIVE = 5, MODRM_REGISTER_BITS = 0x38 };

static uint8_t *put(uint8_t *at, const void *code, size_t size)
{
    memcpy(at, code, size);
    return at + size;
}

#define PUT(at, code) put(at, code, sizeof(code) - 1)

/* The distance to `place` from the end of an instruction that has `tail` bytes more. */
static uint8_t *put_distance(uint8_t *at, const void *place, size_t tail)
{
    pgo_store_le32(at, (uint32_t)((const uint8_t *)place - (at + 4 + tail)));
    return at + 4;
}

/* A move between register `number` and `place`. `rex` is that for registers 0 to 7. */
static uint8_t *put_move(uint8_t *at, uint8_t rex, const char *opcode, unsigned number,
                         const void *place)
{
    *at++ = rex | number >> 3 << 2;
    at = put(at, opcode, strlen(opcode));
    *at++ = (uint8_t)((number & 7) << 3 | MODRM_RELATIVE);
    return put_distance(at, place, 0);
}

static uint8_t *put_registers(uint8_t *at, const pgo_executor *executor, const char *opcode)
{
    for (unsigned i = 0; i < 16; i++)
        at = put_move(at, 0x48, opcode, i, &executor->registers[i]);
    return at;
}

static uint8_t *put_xmms(uint8_t *at, const pgo_executor *executor, const char *opcode)
{
    for (unsigned i = 0; i < 16; i++)
        at = put_move(at, 0x40, opcode, i, executor->vectors + PGO_XSAVE_XMM + 16 * i);
    return at;
}

/* Every slot ends with a jump to this, the first routine. */
static uint8_t *put_exit(uint8_t *at, const pgo_executor *executor)
{
    at = put_registers(at, executor, "\x89");
    at = put_move(at, 0x48, "\x8b", PGO_RSP, &executor->our_stack);
    at = put_distance(PUT(at, "\x9c\x8f\x05"), &executor->flags, 0); /* pushf; pop */
    return PUT(at, "\x41\x5f\x41\x5e\x41\x5d\x41\x5c\x5d\x5b\xc3");  /* pop r15 to rbx; ret */
}

static uint8_t *put_entry(uint8_t *at, const pgo_executor *executor)
{
    at = PUT(at, "\x53\x55\x41\x54\x41\x55\x41\x56\x41\x57"); /* push rbx, rbp, r12 to r15 */
    at = put_move(at, 0x48, "\x89", PGO_RSP, &executor->our_stack);
    at = put_move(at, 0x48, "\x89", PGO_RDI, &executor->slot);
    at = PUT(put_distance(PUT(at, "\xff\x35"), &executor->flags, 0), "\x9d"); /* push; popf */
    at = put_registers(at, executor, "\x8b");
    return put_distance(PUT(at, "\xff\x25"), &executor->slot, 0); /* jmp */
}

static uint8_t *put_sse_entry(uint8_t *at, const pgo_executor *executor, const uint8_t *entry)
{
    at = put_xmms(at, executor, "\x0f\x28");
    at = put_distance(PUT(at, "\xe8"), entry, 0); /* call */
    return PUT(put_xmms(at, executor, "\x0f\x29"), "\xc3");
}

static uint8_t *put_xsave(uint8_t *at, const pgo_executor *executor, uint8_t modrm)
{
    /* mov eax, parts; xor edx, edx; then the opcode */
    const uint8_t code[] = {0xb8, PGO_XSAVE_VECTORS, 0, 0, 0, 0x31, 0xd2, 0x0f, 0xae, modrm};
    return put_distance(put(at, code, sizeof code), executor->vectors, 0);
}

static uint8_t *put_avx_entry(uint8_t *at, const pgo_executor *executor, const uint8_t *entry)
{
    enum { XSAVE = 0x25, XRSTOR = 0x2d };
    /* XSAVE may have marked the SSE registers as unused before an SSE instruction set them. */
    at = put_distance(PUT(at, "\x80\x0d"), executor->vectors + PGO_XSAVE_IN_USE, 1); /* or */
    *at++ = PGO_XSAVE_SSE;
    /* MXCSR stays in the processor, so XRSTOR must find it as it is. */
    at =
        put_distance(PUT(at, "\x0f\xae\x1d"), executor->vectors + PGO_XSAVE_MXCSR, 0); /* stmxcsr */
    at = put_xsave(at, executor, XRSTOR);
    at = put_distance(PUT(at, "\xe8"), entry, 0);
    return PUT(put_xsave(at, executor, XSAVE), "\xc5\xf8\x77\xc3"); /* vzeroupper; ret */
}

pgo_executor *pgo_executor_new(pgo_failure *err)
{
    pgo_executor *executor = mmap(NULL, sizeof *executor, PROT_READ | PROT_WRITE | PROT_EXEC,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (executor == MAP_FAILED) {
        pgo_failure_set_errno(err, "the software source needs writable, executable memory");
        return NULL;
    }
    uint8_t *entries[PGO_DO_NATIVE_AVX + 1], *plain = put_exit(executor->routines, executor);
    entries[PGO_DO_NATIVE] = plain;
    entries[PGO_DO_NATIVE_SSE] = put_entry(plain, executor);
    entries[PGO_DO_NATIVE_AVX] = put_sse_entry(entries[PGO_DO_NATIVE_SSE], executor, plain);
    put_avx_entry(entries[PGO_DO_NATIVE_AVX], executor, plain);
    memcpy(executor->perform, entries, sizeof entries);
    return executor;
}

void pgo_executor_free(pgo_executor *executor)
{
    if (executor)
        munmap(executor, sizeof *executor);
}

void pgo_executor_prepare(pgo_executor *executor, size_t slot, const pgo_operation *operation)
{
    enum { FS_PREFIX = 0x64, IDLE_PREFIX = 0x3e };
    uint8_t *start = executor->slots[slot], *at = put(start, operation->bytes, operation->size);
    if (operation->width) {
        for (size_t i = 0; i < operation->prefix_count; i++)
            if (start[i] == FS_PREFIX)
                start[i] = IDLE_PREFIX;
        size_t tail = operation->size - operation->tail_at;
        at = start + operation->modrm_at;
        *at = (*at & MODRM_REGISTER_BITS) | MODRM_RELATIVE;
        at = put_distance(at + 1, executor->operand, tail);
        at = put(at, operation->bytes + operation->tail_at, tail);
    }
    put_distance(PUT(at, "\xe9"), executor->routines, 0); /* jmp */
}

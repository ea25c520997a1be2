#include "record/lookahead/executor.h"

#include "base/number.h"

#include <sys/mman.h>

enum { MODRM_RELATIVE = 5, MODRM_REGISTER_BITS = 0x38, LONGEST_ROUTINE = 512 };

/* rbx, rbp and r12 to r15, which a function must leave as it found them. */
enum { CALLEE_SAVED = 0xf028 };

typedef enum direction { LOAD, STORE } direction;

pgo_executor *pgo_executor_new(pgo_failure *err)
{
    pgo_executor *executor = mmap(NULL, sizeof *executor, PROT_READ | PROT_WRITE | PROT_EXEC,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (executor != MAP_FAILED)
        return executor;
    pgo_failure_set_errno(err, "the software source needs writable, executable memory");
    pgo_failure_advise(err, "use --source=timer");
    return NULL;
}

void pgo_executor_free(pgo_executor *executor)
{
    if (executor)
        munmap(executor, sizeof *executor);
}

bool pgo_executor_is_full(const pgo_executor *executor)
{
    return executor->code_size + LONGEST_ROUTINE > sizeof executor->code;
}

static uint8_t *put(uint8_t *at, const void *code, size_t size)
{
    memcpy(at, code, size);
    return at + size;
}

#define PUT(at, ...) put(at, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* ModRM for register `number` and `place`, in an instruction that has `tail` bytes more. */
static uint8_t *put_place(uint8_t *at, unsigned number, const void *place, size_t tail)
{
    *at++ = (uint8_t)((number & 7) << 3 | MODRM_RELATIVE);
    pgo_store_le32(at, (uint32_t)((const uint8_t *)place - (at + 4 + tail)));
    return at + 4;
}

static uint8_t *put_general(uint8_t *at, direction way, unsigned number, const void *place)
{
    at = PUT(at, 0x48 | number >> 3 << 2, way == LOAD ? 0x8b : 0x89);
    return put_place(at, number, place, 0);
}

/* movups, in an encoding that the processor has if it has the operation's. */
static uint8_t *put_vector(uint8_t *at, direction way, unsigned number, unsigned size,
                           const void *place)
{
    unsigned bit3 = number >> 3 & 1, bit4 = number >> 4;
    if (size == 0)
        at = PUT(at, 0x40 | bit3 << 2, 0x0f);
    else if (size == 32 && !bit4)
        at = PUT(at, 0xc5, 0xfc ^ bit3 << 7);
    else
        at = PUT(at, 0x62, 0xf1 ^ bit3 << 7 ^ bit4 << 4, 0x7c, size == 64 ? 0x48 : 0x28);
    return put_place(PUT(at, 0x10 + way), number, place, 0);
}

/* The moves leave the flags alone. */
static uint8_t *put_moves(uint8_t *at, pgo_executor *executor, direction way, uint64_t set,
                          unsigned vector_size)
{
    for (; set; set &= set - 1) {
        unsigned number = (unsigned)__builtin_ctzll(set);
        if (number >= PGO_FIRST_VECTOR)
            at = put_vector(at, way, number - PGO_FIRST_VECTOR, vector_size,
                            executor->vectors[number - PGO_FIRST_VECTOR]);
        else if (number >= PGO_FIRST_MASK) /* kmovq */
            at = put_place(PUT(at, 0xc4, 0xe1, 0xf8, 0x90 + way), number - PGO_FIRST_MASK,
                           &executor->registers[number], 0);
        else if (number < PGO_ZERO)
            at = put_general(at, way, number, &executor->registers[number]);
    }
    return at;
}

static uint8_t *put_operation(uint8_t *start, const pgo_executor *executor,
                              const pgo_operation *operation, const pgo_encoding *encoding)
{
    enum { FS_PREFIX = 0x64, IDLE_PREFIX = 0x3e };
    uint8_t *at = put(start, operation->bytes, operation->size);
    if (!operation->width)
        return at;
    for (size_t i = 0; i < encoding->prefix_count; i++)
        if (start[i] == FS_PREFIX)
            start[i] = IDLE_PREFIX;
    size_t tail = operation->size - encoding->tail_at;
    at = start + encoding->modrm_at;
    at = put_place(at, (*at & MODRM_REGISTER_BITS) >> 3, executor->operand, tail);
    return put(at, operation->bytes + encoding->tail_at, tail);
}

pgo_routine *pgo_executor_add(pgo_executor *executor, const pgo_operation *operation,
                              const pgo_encoding *encoding)
{
    enum { PUSH = 0x50, POP = 0x58, PUSH_MEMORY = 6, PUSHF = 0x9c, POPF = 0x9d, RET = 0xc3 };
    uint8_t *start = executor->code + executor->code_size, *at = start;
    uint64_t used = encoding->registers;
    for (unsigned i = 0; i < PGO_ZERO; i++)
        if (used & CALLEE_SAVED & PGO_SET_OF(i))
            at = PUT(at, 0x40 | i >> 3, PUSH | (i & 7));
    if (operation->reads & (PGO_SET_OF(PGO_CARRY) | PGO_SET_OF(PGO_FLAGS)))
        at = PUT(put_place(PUT(at, 0xff), PUSH_MEMORY, &executor->registers[PGO_FLAGS], 0), POPF);
    if (used & PGO_SET_OF(PGO_RSP))
        at = put_general(at, STORE, PGO_RSP, &executor->our_stack);

    at = put_moves(at, executor, LOAD, used, operation->vector_size);
    at = put_operation(at, executor, operation, encoding);
    at = put_moves(at, executor, STORE, operation->writes, operation->vector_size);

    if (used & PGO_SET_OF(PGO_RSP))
        at = put_general(at, LOAD, PGO_RSP, &executor->our_stack);
    if (operation->written_flags)
        at = PUT(at, PUSHF, POP | PGO_RAX);
    if (operation->vector_size && used >> PGO_FIRST_VECTOR)
        at = PUT(at, 0xc5, 0xf8, 0x77); /* vzeroupper */
    for (unsigned i = PGO_ZERO; i--;)
        if (used & CALLEE_SAVED & PGO_SET_OF(i))
            at = PUT(at, 0x40 | i >> 3, POP | (i & 7));
    executor->code_size = (size_t)(PUT(at, RET) - executor->code);
    pgo_routine *routine;
    memcpy(&routine, &start, sizeof routine);
    return routine;
}

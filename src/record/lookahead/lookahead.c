#include "record/lookahead/lookahead.h"

#include "base/hash.h"
#include "record/lookahead/executor.h"
#include "record/lookahead/pages.h"

#ifdef __x86_64__
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <xmmintrin.h>

enum { MAX_REPEATS = 8192 };
enum { CARRY = 1, PARITY = 4, ZERO = 0x40, SIGN = 0x80, BACKWARDS = 0x400, OVERFLOW = 0x800 };

/* The operation in the executor's slot of the same number. */
typedef struct prepared {
    uint64_t address;
    uint64_t look; /* in which its bytes were last seen to be there */
    pgo_operation operation;
} prepared;

struct pgo_lookahead {
    pgo_executor *executor;
    uint64_t look, ip;
    uint32_t exception_masks; /* of the thread's MXCSR */
    prepared prepared[PGO_EXECUTOR_SLOTS];
    pgo_pages pages;
};

pgo_lookahead *pgo_lookahead_new(pgo_failure *err)
{
    pgo_lookahead *l = PGO_NEW(pgo_lookahead, 1, err);
    if (l && (l->executor = pgo_executor_new(err)))
        return l;
    free(l);
    return NULL;
}

void pgo_lookahead_free(pgo_lookahead *lookahead)
{
    if (lookahead)
        pgo_executor_free(lookahead->executor);
    free(lookahead);
}

/* For the time of a look the processor has the thread's MXCSR, so arithmetic rounds and raises
 * flags as it will there. But all exceptions stay masked, or they would trap in us. */
static bool load_mxcsr(pgo_lookahead *l, uint32_t value)
{
    if (value > UINT16_MAX) /* reserved bits, which trap too */
        return false;
    l->exception_masks = value & _MM_MASK_MASK;
    _mm_setcsr(value | _MM_MASK_MASK);
    return true;
}

static bool store_mxcsr(pgo_lookahead *l, uint64_t address)
{
    uint32_t value = (_mm_getcsr() & ~(uint32_t)_MM_MASK_MASK) | l->exception_masks;
    return pgo_pages_write(&l->pages, address, &value, sizeof value);
}

static bool load_registers(pgo_lookahead *l, pid_t thread)
{
    enum { CODE_SEGMENT_64 = 0x33 };
    pgo_executor *executor = l->executor;
    struct user_regs_struct r;
    struct iovec vectors = {executor->vectors, sizeof executor->vectors};
    if (ptrace(PTRACE_GETREGS, thread, NULL, &r) != 0 || r.cs != CODE_SEGMENT_64 ||
        (r.eflags & BACKWARDS) || ptrace(PTRACE_GETREGSET, thread, NT_X86_XSTATE, &vectors) != 0)
        return false;
    const uint64_t registers[PGO_REGISTERS] = {r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp,
                                               r.rsi, r.rdi, r.r8,  r.r9,  r.r10, r.r11,
                                               r.r12, r.r13, r.r14, r.r15, 0,     r.fs_base};
    memcpy(executor->registers, registers, sizeof registers);
    executor->flags = r.eflags & (CARRY | PARITY | ZERO | SIGN | OVERFLOW);
    l->ip = r.rip;
    return load_mxcsr(l, pgo_le32(executor->vectors + PGO_XSAVE_MXCSR));
}

/* The slot of the instruction at `ip`. Code can change between looks, as can the process. */
static size_t prepare(pgo_lookahead *l)
{
    size_t slot = (l->ip + pgo_hash_u64(l->ip / PGO_PAGE_SIZE)) % PGO_EXECUTOR_SLOTS;
    prepared *p = &l->prepared[slot];
    if (p->address == l->ip && p->look == l->look)
        return slot;
    uint8_t bytes[PGO_LONGEST_INSTRUCTION];
    size_t size = sizeof bytes;
    while (size && !pgo_pages_read(&l->pages, l->ip, bytes, size))
        size--;
    if (p->address != l->ip || p->operation.size == 0 || p->operation.size > size ||
        memcmp(bytes, p->operation.bytes, p->operation.size) != 0) {
        p->operation = pgo_operation_decode(bytes, size, l->ip);
        if (p->operation.action <= PGO_DO_NATIVE_AVX)
            pgo_executor_prepare(l->executor, slot, &p->operation);
    }
    p->address = l->ip;
    p->look = l->look;
    return slot;
}

static bool holds(unsigned condition, uint64_t flags)
{
    static const uint16_t any_of[8] = {OVERFLOW, CARRY, ZERO, CARRY | ZERO, SIGN, PARITY, 0, ZERO};
    bool is_less = condition >= 12 && !(flags & SIGN) != !(flags & OVERFLOW);
    return (is_less || (flags & any_of[condition / 2])) != (condition & 1);
}

static bool push(pgo_lookahead *l, uint64_t value)
{
    return pgo_pages_write(&l->pages, l->executor->registers[PGO_RSP] -= 8, &value, sizeof value);
}

static bool pop(pgo_lookahead *l, uint64_t *value)
{
    return pgo_pages_read(&l->pages, (l->executor->registers[PGO_RSP] += 8) - 8, value,
                          sizeof *value);
}

/* False where the processor would trap. */
static bool divide(uint64_t *registers, const pgo_operation *op, uint64_t divisor)
{
    unsigned bits = 8 * op->data_size, spare = 64 - bits;
    uint64_t mask = UINT64_MAX >> spare, high = registers[PGO_RDX], low = registers[PGO_RAX] & mask;
    bool is_signed = op->action == PGO_DO_DIVIDE_SIGNED;
    bool is_negative = is_signed && (high >> (bits - 1) & 1);
    bool divisor_is_negative = is_signed && (divisor >> (bits - 1) & 1);
    __uint128_t dividend = (__uint128_t)(high & mask) << bits | low;
    dividend = is_negative ? -dividend << 2 * spare >> 2 * spare : dividend;
    divisor = (divisor_is_negative ? -divisor : divisor) & mask;
    if (divisor == 0 || dividend / divisor > mask >> is_signed)
        return false;
    uint64_t quotient = (uint64_t)(dividend / divisor), rest = (uint64_t)(dividend % divisor);
    registers[PGO_RAX] = (is_negative != divisor_is_negative ? -quotient : quotient) & mask;
    registers[PGO_RDX] = (is_negative ? -rest : rest) & mask;
    return true;
}

static bool move_string(pgo_lookahead *l, const pgo_operation *op)
{
    uint64_t *registers = l->executor->registers, value = registers[PGO_RAX];
    uint64_t count = op->is_repeated ? registers[PGO_RCX] : 1;
    if (count > MAX_REPEATS)
        return false;
    for (; count; count--, registers[PGO_RDI] += op->data_size) {
        if (op->action == PGO_DO_COPY) {
            if (!pgo_pages_read(&l->pages, registers[PGO_RSI], &value, op->data_size))
                return false;
            registers[PGO_RSI] += op->data_size;
        }
        if (!pgo_pages_write(&l->pages, registers[PGO_RDI], &value, op->data_size))
            return false;
    }
    if (op->is_repeated)
        registers[PGO_RCX] = 0;
    return true;
}

/* Performs an operation that is not native. `*target` is left alone unless a branch is taken. */
static bool interpret(pgo_lookahead *l, const pgo_operation *op, uint64_t place, uint64_t *target)
{
    uint64_t *registers = l->executor->registers;
    uint64_t value = op->width ? pgo_le64(l->executor->operand) : place;
    switch ((pgo_action)op->action) {
    case PGO_DO_NOTHING:
        return true;
    case PGO_DO_ADDRESS:
        registers[op->result] = op->data_size == 8 ? value : (uint32_t)value;
        return true;
    case PGO_DO_PUSH:
        return push(l, value);
    case PGO_DO_POP:
        return pop(l, &registers[op->result]);
    case PGO_DO_LEAVE:
        registers[PGO_RSP] = registers[PGO_RBP];
        return pop(l, &registers[PGO_RBP]);
    case PGO_DO_CALL:
        *target = value;
        return push(l, l->ip + op->size);
    case PGO_DO_RETURN:
        return pop(l, target);
    case PGO_DO_JUMP:
    case PGO_DO_BRANCH:
        if (op->action == PGO_DO_JUMP || holds(op->condition, l->executor->flags))
            *target = value;
        return true;
    case PGO_DO_DIVIDE:
    case PGO_DO_DIVIDE_SIGNED:
        return divide(registers, op, value);
    case PGO_DO_COPY:
    case PGO_DO_FILL:
        return move_string(l, op);
    case PGO_DO_LOAD_MXCSR:
        return load_mxcsr(l, (uint32_t)value);
    case PGO_DO_STORE_MXCSR:
        return store_mxcsr(l, place);
    default:
        return false;
    }
}

static bool step(pgo_lookahead *l, pgo_burst *burst)
{
    size_t slot = prepare(l);
    const pgo_operation *op = &l->prepared[slot].operation;
    pgo_executor *executor = l->executor;
    const uint64_t *registers = executor->registers;
    uint64_t place = registers[op->segment] + registers[op->base] +
                     (registers[op->index] << op->shift) + op->offset;
    uint64_t target = 0;
    if (op->action == PGO_DO_STOP ||
        (op->width && !pgo_pages_read(&l->pages, place, executor->operand, op->width)))
        return false;
    if (op->action <= PGO_DO_NATIVE_AVX) {
        executor->perform[op->action](executor->slots[slot]);
        if (op->is_written)
            pgo_pages_write(&l->pages, place, executor->operand, op->width);
    } else if (!interpret(l, op, place, &target)) {
        return false;
    }
    if (target)
        burst->branches[burst->count++] = (pgo_branch){l->ip, target};
    l->ip = target ? target : l->ip + op->size;
    return true;
}

static void walk_frames(pgo_lookahead *l, pgo_burst *burst)
{
    uint64_t frame[2]; /* the caller's frame, and the return address */
    for (uint64_t at = l->executor->registers[PGO_RBP];
         burst->depth < PGO_BURST_FRAMES && pgo_pages_read(&l->pages, at, frame, sizeof frame);
         at = frame[0] > at ? frame[0] : 0)
        burst->stack[burst->depth++] = frame[1];
}

void pgo_look_ahead(pgo_lookahead *l, pid_t thread, bool with_stack, pgo_burst *burst)
{
    burst->count = burst->depth = 0;
    uint32_t our_mxcsr = _mm_getcsr();
    if (!load_registers(l, thread))
        return;
    l->look++;
    pgo_pages_start(&l->pages, thread);
    for (size_t i = 0; i < PGO_BURST_INSTRUCTIONS && burst->count < PGO_BURST_BRANCHES; i++)
        if (!step(l, burst))
            break;
    _mm_setcsr(our_mxcsr);
    burst->stack[burst->depth++] = l->ip;
    if (with_stack)
        walk_frames(l, burst);
}

#else

pgo_lookahead *pgo_lookahead_new(pgo_failure *err)
{
    pgo_failure_set(err, PGO_UNSUPPORTED, "the software source needs x86-64; use --source=auto");
    return NULL;
}

/* With no look-ahead to pass, these are never reached. */
void pgo_lookahead_free(pgo_lookahead *lookahead)
{
    free(lookahead);
}

void pgo_look_ahead(pgo_lookahead *lookahead, pid_t thread, bool with_stack, pgo_burst *burst)
{
    (void)lookahead, (void)thread, (void)with_stack;
    burst->count = burst->depth = 0;
}

#endif

#include "record/lookahead/lookahead.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/number.h"
#include "record/lookahead/executor.h"
#include "record/lookahead/pages.h"
#include "record/lookahead/timing.h"

#ifdef __x86_64__
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xmmintrin.h>

enum { MAX_REPEATS = 8192, PREPARED = 1 << 16, FLAG_BACKWARDS = 0x400 };

/* A sample lacks MXCSR too. Nearly all code runs with the rounding that a process starts with, and
 * asks for no flags of exceptions. */
enum { USUAL_MXCSR = _MM_MASK_MASK };

typedef struct prepared {
    uint64_t address;
    uint64_t look; /* in which its bytes were last seen to be there */
    pgo_routine *routine;
    uint16_t likely_next; /* what followed it last time */
    pgo_operation operation;
} prepared;

struct pgo_lookahead {
    pgo_executor *executor;
    uint64_t look, ip;
    uint64_t unknown; /* a set of registers */
    bool has_sought_fs_base;
    uint32_t exception_masks; /* of the thread's MXCSR */
    pgo_timing timing;
    prepared prepared[PREPARED]; /* in the order in which they first ran; the first is none */
    prepared *last;
    size_t prepared_count;
    uint16_t by_address[2 * PREPARED]; /* a hash table of their indices */
    pgo_pages pages;
    char signal_stack[64 << 10];
};

/* One operation, as it is performed. */
typedef struct step {
    const pgo_operation *op;
    uint64_t place, target; /* the second stays 0 unless a branch is taken */
    uint32_t repeats;
    bool is_unknown; /* one of its inputs, and so all of its results */
} step;

/* Another thread may change memory under a look, and so send it into bytes that are no code, or
 * code for another processor. That ends the look. */
static _Thread_local sigjmp_buf *on_illegal_instruction;

static void handle_illegal_instruction(int number)
{
    if (on_illegal_instruction)
        siglongjmp(*on_illegal_instruction, 1);
    signal(number, SIG_DFL);
    raise(number);
}

pgo_lookahead *pgo_lookahead_new(pgo_failure *err)
{
    pgo_lookahead *l = PGO_NEW(pgo_lookahead, 1, err);
    if (!l || !(l->executor = pgo_executor_new(err))) {
        free(l);
        return NULL;
    }
    struct sigaction action = {.sa_handler = handle_illegal_instruction,
                               .sa_flags = SA_ONSTACK | SA_NODEFER};
    sigaction(SIGILL, &action, NULL);
    return l;
}

void pgo_lookahead_free(pgo_lookahead *lookahead)
{
    if (lookahead)
        pgo_executor_free(lookahead->executor);
    free(lookahead);
}

/* For the time of a look the processor has the thread's MXCSR, so arithmetic rounds as it will
 * there. But all exceptions stay masked, or they would trap in us. */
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
    return pgo_pages_write(&l->pages, address, &value, sizeof value, false);
}

/* Thread-local data, which malloc and the stack protector use, lies at FS. Only ptrace tells that
 * register. But it points to the thread's control block, whose first and third words point to
 * itself, and glibc has told the kernel of a list that lies a little further on in that block. */
static void seek_fs_base(pgo_lookahead *l)
{
    enum { BLOCK_ALIGNMENT = 64, FARTHEST = 2048 };
    uint64_t list, words[3];
    size_t size;
    bool is_unknown = false;
    l->has_sought_fs_base = true;
    if (syscall(SYS_get_robust_list, l->pages.memory->thread, &list, &size) != 0)
        return;
    for (uint64_t at = list - list % BLOCK_ALIGNMENT; list - at < FARTHEST; at -= BLOCK_ALIGNMENT) {
        if (!pgo_pages_read(&l->pages, at, words, sizeof words, &is_unknown))
            return;
        if (words[0] == at && words[2] == at) {
            l->executor->registers[PGO_FS_BASE] = at;
            l->unknown &= ~PGO_SET_OF(PGO_FS_BASE);
            return;
        }
    }
}

static void forget_code(pgo_lookahead *l)
{
    memset(l->by_address, 0, sizeof l->by_address);
    l->prepared_count = 0;
    l->executor->code_size = 0;
    l->last = l->prepared;
    *l->last = (prepared){0};
}

/* The place for the instruction at `ip`, which may be new. */
static prepared *find_prepared(pgo_lookahead *l)
{
    size_t at = pgo_hash_u64(l->ip) % PGO_COUNT(l->by_address);
    while (l->by_address[at] && l->prepared[l->by_address[at]].address != l->ip)
        at = (at + 1) % PGO_COUNT(l->by_address);
    if (!l->by_address[at]) {
        l->by_address[at] = (uint16_t)++l->prepared_count;
        l->prepared[l->prepared_count] = (prepared){.address = l->ip};
    }
    return &l->prepared[l->by_address[at]];
}

/* Code can change between looks, as can the process. */
static void refresh(pgo_lookahead *l, prepared *p)
{
    uint8_t bytes[PGO_LONGEST_INSTRUCTION];
    size_t size = sizeof bytes;
    bool is_unknown = false;
    while (size && !pgo_pages_read(&l->pages, l->ip, bytes, size, &is_unknown))
        size--;
    p->look = l->look;
    pgo_operation *op = &p->operation;
    if (op->size && op->size <= size && memcmp(bytes, op->bytes, op->size) == 0)
        return;
    pgo_encoding encoding;
    *op = pgo_operation_decode(bytes, size, l->ip, &encoding);
    if (op->action == PGO_DO_NATIVE)
        p->routine = pgo_executor_add(l->executor, op, &encoding);
}

static const prepared *prepare(pgo_lookahead *l)
{
    prepared *p = &l->prepared[l->last->likely_next];
    if (p->address != l->ip || p->look != l->look) {
        if (l->prepared_count + 1 == PREPARED || pgo_executor_is_full(l->executor)) {
            forget_code(l);
            p = l->prepared;
        }
        if (p->address != l->ip || p == l->prepared)
            p = find_prepared(l);
        if (p->look != l->look)
            refresh(l, p);
        l->last->likely_next = (uint16_t)(p - l->prepared);
    }
    return l->last = p;
}

static bool holds(unsigned condition, uint64_t flags)
{
    static const uint16_t any_of[8] = {PGO_FLAG_OVERFLOW,
                                       PGO_FLAG_CARRY,
                                       PGO_FLAG_ZERO,
                                       PGO_FLAG_CARRY | PGO_FLAG_ZERO,
                                       PGO_FLAG_SIGN,
                                       PGO_FLAG_PARITY,
                                       0,
                                       PGO_FLAG_ZERO};
    bool is_less = condition >= 12 && !(flags & PGO_FLAG_SIGN) != !(flags & PGO_FLAG_OVERFLOW);
    return (is_less || (flags & any_of[condition / 2])) != (condition & 1);
}

static bool push(pgo_lookahead *l, uint64_t value, bool is_unknown)
{
    uint64_t top = l->executor->registers[PGO_RSP] -= 8;
    return pgo_pages_write(&l->pages, top, &value, sizeof value, is_unknown);
}

static bool pop(pgo_lookahead *l, step *s, uint64_t *value)
{
    uint64_t top = (l->executor->registers[PGO_RSP] += 8) - 8;
    return pgo_pages_read(&l->pages, top, value, sizeof *value, &s->is_unknown);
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

static bool move_string(pgo_lookahead *l, step *s)
{
    enum { BYTES_PER_TICK = 8 };
    const pgo_operation *op = s->op;
    uint64_t *registers = l->executor->registers, value = registers[PGO_RAX];
    uint64_t count = op->is_repeated ? registers[PGO_RCX] : 1;
    if (count > MAX_REPEATS || s->is_unknown)
        return false;
    s->repeats = (uint32_t)(count * op->data_size / BYTES_PER_TICK);
    for (; count; count--, registers[PGO_RDI] += op->data_size) {
        bool is_unknown = false;
        if (op->action == PGO_DO_COPY) {
            if (!pgo_pages_read(&l->pages, registers[PGO_RSI], &value, op->data_size, &is_unknown))
                return false;
            registers[PGO_RSI] += op->data_size;
        }
        if (!pgo_pages_write(&l->pages, registers[PGO_RDI], &value, op->data_size, is_unknown))
            return false;
    }
    if (op->is_repeated)
        registers[PGO_RCX] = 0;
    return true;
}

static void run_natively(pgo_executor *executor, const prepared *p)
{
    const pgo_operation *op = &p->operation;
    uint64_t flags = p->routine(), *kept = &executor->registers[PGO_FLAGS];
    *kept ^= (*kept ^ flags) & op->written_flags;
    for (uint64_t set = op->vector_size == 32 ? op->writes >> PGO_FIRST_VECTOR : 0; set;
         set &= set - 1)
        memset(executor->vectors[__builtin_ctzll(set)] + 32, 0, PGO_WIDEST_OPERAND - 32);
}

static bool perform(pgo_lookahead *l, const prepared *p, step *s)
{
    const pgo_operation *op = s->op;
    pgo_executor *executor = l->executor;
    uint64_t *registers = executor->registers;
    uint64_t value = op->width ? pgo_le64(executor->operand) : s->place;
    switch ((pgo_action)op->action) {
    case PGO_DO_NATIVE:
    case PGO_DO_FORGET:
        s->is_unknown |= op->action == PGO_DO_FORGET;
        if (!s->is_unknown)
            run_natively(executor, p);
        return !op->is_written ||
               pgo_pages_write(&l->pages, s->place, executor->operand, op->width, s->is_unknown);
    case PGO_DO_NOTHING:
        return true;
    case PGO_DO_ADDRESS:
    case PGO_DO_LOAD:
        registers[op->result] = op->data_size == 8 ? value : (uint32_t)value;
        return true;
    case PGO_DO_STORE:
        return pgo_pages_write(&l->pages, s->place, &registers[op->result], op->width,
                               s->is_unknown);
    case PGO_DO_PUSH:
        return push(l, value, s->is_unknown);
    case PGO_DO_POP:
        return pop(l, s, &registers[op->result]);
    case PGO_DO_LEAVE:
        registers[PGO_RSP] = registers[PGO_RBP];
        return !s->is_unknown && pop(l, s, &registers[PGO_RBP]);
    case PGO_DO_CALL:
        s->target = value;
        return !s->is_unknown && push(l, l->ip + op->size, false);
    case PGO_DO_RETURN:
        return pop(l, s, &s->target) && !s->is_unknown;
    case PGO_DO_JUMP:
    case PGO_DO_BRANCH:
        if (op->action == PGO_DO_JUMP || holds(op->condition, registers[PGO_FLAGS]))
            s->target = value;
        return !s->is_unknown;
    case PGO_DO_DIVIDE:
    case PGO_DO_DIVIDE_SIGNED:
        return s->is_unknown || divide(registers, op, value);
    case PGO_DO_COPY:
    case PGO_DO_FILL:
        return move_string(l, s);
    case PGO_DO_LOAD_MXCSR:
        return !s->is_unknown && load_mxcsr(l, (uint32_t)value);
    case PGO_DO_STORE_MXCSR:
        return store_mxcsr(l, s->place);
    default:
        return false;
    }
}

/* What is loaded from an unknown address is unknown. A store there could have changed anything. */
static bool find_operand(pgo_lookahead *l, step *s)
{
    const pgo_operation *op = s->op;
    const uint64_t *registers = l->executor->registers;
    if (op->segment == PGO_FS_BASE && !l->has_sought_fs_base)
        seek_fs_base(l);
    s->place = registers[op->segment] + registers[op->base] + (registers[op->index] << op->shift) +
               op->offset;
    if (!op->width)
        return true;
    if (l->unknown & (PGO_SET_OF(op->segment) | PGO_SET_OF(op->base) | PGO_SET_OF(op->index))) {
        s->place = 0;
        s->is_unknown = true;
        return !op->is_written;
    }
    return !op->is_read ||
           pgo_pages_read(&l->pages, s->place, l->executor->operand, op->width, &s->is_unknown);
}

static uint32_t cycles_so_far(const pgo_lookahead *l)
{
    return l->timing.now.retired / PGO_TICKS_PER_CYCLE;
}

static bool take_step(pgo_lookahead *l, pgo_burst *burst)
{
    const prepared *p = prepare(l);
    const pgo_operation *op = &p->operation;
    step s = {op, .is_unknown = l->unknown & op->reads};
    if (op->action == PGO_DO_STOP || !find_operand(l, &s) || !perform(l, p, &s))
        return false;
    l->unknown = s.is_unknown ? l->unknown | op->writes : l->unknown & ~op->writes;
    uint64_t next = s.target ? s.target : l->ip + op->size;
    pgo_timing_add(&l->timing, op, l->ip, next, op->width ? s.place : 0, s.repeats);
    if (s.target) {
        burst->times[burst->count] = (uint16_t)pgo_min(cycles_so_far(l), PGO_BURST_CYCLES);
        burst->branches[burst->count++] = (pgo_branch){l->ip, s.target};
    }
    l->ip = next;
    return !(l->unknown & PGO_SET_OF(PGO_RSP));
}

/* Only whole ranges from one branch to the next are counted. So that long ones have the same chance
 * as short ones, the look takes all that start in its time, and runs on to the end of the last. */
static void run(pgo_lookahead *l, pgo_burst *burst)
{
    while (burst->count < PGO_BURST_BRANCHES && pgo_burst_cycles(burst) < PGO_BURST_CYCLES)
        if (cycles_so_far(l) > 4 * PGO_BURST_CYCLES || !take_step(l, burst))
            return;
}

static void walk_frames(pgo_lookahead *l, pgo_burst *burst)
{
    uint64_t frame[2]; /* the caller's frame, and the return address */
    bool is_unknown = l->unknown & PGO_SET_OF(PGO_RBP);
    for (uint64_t at = l->executor->registers[PGO_RBP];
         burst->depth<PGO_BURST_FRAMES; at = frame[0]> at ? frame[0] : 0) {
        if (!pgo_pages_read(&l->pages, at, frame, sizeof frame, &is_unknown) || is_unknown)
            return;
        burst->stack[burst->depth++] = frame[1];
    }
}

static void start(pgo_lookahead *l, const pgo_thread_state *state)
{
    memcpy(l->executor->registers, state->registers, sizeof state->registers);
    l->executor->registers[PGO_FLAGS] = state->flags & PGO_ARITHMETIC_FLAGS;
    l->ip = state->ip;
    l->unknown = PGO_SET_OF(PGO_FS_BASE) | UINT64_MAX << PGO_X87;
    l->has_sought_fs_base = false;
    l->look++;
    l->last = l->prepared;
    load_mxcsr(l, USUAL_MXCSR);
    pgo_pages_start(&l->pages, state->memory);
    pgo_timing_start(&l->timing);
}

static void run_guarded(pgo_lookahead *l, pgo_burst *burst)
{
    stack_t old_stack;
    sigjmp_buf escape;
    sigaltstack(&(stack_t){.ss_sp = l->signal_stack, .ss_size = sizeof l->signal_stack},
                &old_stack);
    on_illegal_instruction = &escape;
    if (sigsetjmp(escape, 0) == 0)
        run(l, burst);
    on_illegal_instruction = NULL;
    sigaltstack(&old_stack, NULL);
}

void pgo_look_ahead(pgo_lookahead *l, const pgo_thread_state *state, bool with_stack,
                    pgo_burst *burst)
{
    burst->count = burst->depth = 0;
    uint32_t our_mxcsr = _mm_getcsr();
    start(l, state);
    if (!(state->flags & FLAG_BACKWARDS))
        run_guarded(l, burst);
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

void pgo_look_ahead(pgo_lookahead *lookahead, const pgo_thread_state *state, bool with_stack,
                    pgo_burst *burst)
{
    (void)lookahead, (void)state, (void)with_stack;
    burst->count = burst->depth = 0;
}

#endif

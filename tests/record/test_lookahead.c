/* The branches that the look-ahead foresees are those that single steps then show. */
#include "binary/disasm/instruction.h"
#include "record/lookahead/lookahead.h"
#include "support/unit.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#include <xmmintrin.h>

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Integers, division, floating point, thread-local data and the C library's vector code. */
static _Noreturn void work(void)
{
    static _Thread_local char words[12][80];
    for (uint64_t seed = 1;;) {
        for (size_t i = 0; i < PGO_COUNT(words); i++) {
            int64_t number = (int64_t)next_random(&seed);
            int32_t small = (int32_t)number / (((int32_t)(seed % 1000) - 500) | 1);
            snprintf(words[i], sizeof words[i], "%*d %" PRId64 " %d", small % 40, small,
                     number / (small | 1), (double)number * 1e-18 > 3.5);
        }
        qsort(words, PGO_COUNT(words), sizeof words[0], by_text);
        seed += strlen(words[0]) + (strchr(words[1], '7') != NULL);
    }
}

/* Branches on the rounding and the masks of MXCSR, which it keeps changing as the C
 * library's sin does. */
static _Noreturn void round_every_way(void)
{
    volatile float quotient, divisor, seven = 7;
    volatile int taken;
    for (uint64_t seed = 1;;) {
        uint64_t choice = next_random(&seed);
        _mm_setcsr((_MM_MASK_MASK ^ (choice & _MM_MASK_DIV_ZERO)) | (choice & _MM_ROUND_MASK));
        divisor = (float)((int)(choice >> 32 & 7) + 1);
        quotient = seven / divisor;
        if (__builtin_cpu_supports("avx"))
            __asm__ volatile("vxorps %%xmm1, %%xmm1, %%xmm1" ::: "xmm1");
        if (_mm_getcsr() & _MM_MASK_DIV_ZERO)
            taken = 2;
        if (_mm_cvtss_si32(_mm_set_ss(quotient)) & 1)
            taken = 3;
        _mm_setcsr(_MM_MASK_MASK);
        (void)taken;
    }
}

/* Branches on how far string instructions of each width reach. */
static _Noreturn void move_strings(void)
{
    volatile int taken;
    for (uint64_t seed = 1;;) {
        uint64_t from[2] = {next_random(&seed), next_random(&seed)};
        volatile uint8_t to[32] = {0};
        volatile void *source = from, *target = to;
        __asm__ volatile("movsb; movsw; movsl; movsq; stosb; stosw; stosl; stosq"
                         : "+S"(source), "+D"(target)
                         : "a"(seed)
                         : "memory");
        for (size_t i = 0; i < sizeof to; i++)
            if (to[i] & 1)
                taken = 1;
        (void)taken;
    }
}

/* Every turn branches on what lives in a vector register, or passes through x87 and memory. A look
 * that took those for zero would go wrong at once. */
static _Noreturn void branch_on_unknowns(void)
{
    volatile int taken;
    volatile double stored;
    double sum = 0.5;
    for (uint64_t seed = 1;;) {
        for (int i = 0; i < 40; i++) {
            stored = (double)((long double)(next_random(&seed) % 100) * 1.5L);
            __asm__ volatile("addsd %1, %0" : "+x"(sum) : "x"(1.0));
        }
        if (seed & 64 ? stored > 1 : sum > 1)
            taken = 1;
        (void)taken;
    }
}

/* Flags that instructions change only in part, or only at times, and the stack pointer as data. */
static _Noreturn void keep_flags(void)
{
    volatile int taken;
    for (uint64_t seed = 1;;) {
        uint64_t a = next_random(&seed), b = next_random(&seed), count = a >> 20 & 1;
        __asm__ volatile("add %0, %1; inc %0; adc %1, %0; shl %%cl, %1; sbb %1, %1; add %%rsp, %0;"
                         "xor %1, %0; bt $9, %0; rcl $1, %0"
                         : "+r"(a), "+r"(b)
                         : "c"(count)
                         : "cc");
        if (a & 1)
            taken = 1;
        if (a & 32)
            taken = 2;
        (void)taken;
    }
}

/* As a sample would give it, at a place where the thread rounds as usual. */
static pgo_thread_state state_of(const pgo_memory *memory)
{
    pid_t child = memory->thread;
    for (struct user_fpregs_struct vectors;;) {
        assert_int_equal(ptrace(PTRACE_GETFPREGS, child, NULL, &vectors), 0);
        if ((vectors.mxcsr & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK)
            break;
        assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
        assert_int_equal(waitpid(child, NULL, 0), child);
    }
    struct user_regs_struct r;
    assert_int_equal(ptrace(PTRACE_GETREGS, child, NULL, &r), 0);
    return (pgo_thread_state){memory,
                              r.rip,
                              r.eflags,
                              {r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9,
                               r.r10, r.r11, r.r12, r.r13, r.r14, r.r15}};
}

/* The child is a copy of us, so its code can be read here. */
static pgo_branch step_to_next_branch(pid_t child)
{
    for (uint64_t
             from = (uint64_t)ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip), NULL),
             to;
         ; from = to) {
        assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
        assert_int_equal(waitpid(child, NULL, 0), child);
        to = (uint64_t)ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip), NULL);
        pgo_instruction in =
            pgo_instruction_decode(PGO_MACHINE_X86_64, (pgo_str){(const char *)from, 15}, from);
        if (in.kind > PGO_INSTRUCTION_TRAP &&
            (in.kind != PGO_INSTRUCTION_CONDITIONAL || to != from + in.size))
            return (pgo_branch){from, to};
    }
}

static void check_looks_at(void (*program)(void), size_t fewest_branches)
{
    enum { LOOKS = 8 };
    pgo_failure err = {0};
    pgo_lookahead *lookahead = pgo_lookahead_new(&err);
    assert_non_null(lookahead);
    pid_t child = fork();
    if (child == 0)
        program();
    assert_int_equal(ptrace(PTRACE_SEIZE, child, NULL, (long)PTRACE_O_EXITKILL), 0);
    pgo_memory memory;
    assert_true(pgo_memory_open(&memory, child));
    size_t foreseen = 0;
    for (int look = 0; look < LOOKS; look++) {
        usleep(5000);
        assert_int_equal(ptrace(PTRACE_INTERRUPT, child, NULL, NULL), 0);
        assert_int_equal(waitpid(child, NULL, 0), child);
        pgo_burst burst;
        uint32_t mxcsr = _mm_getcsr();
        pgo_thread_state state = state_of(&memory);
        pgo_look_ahead(lookahead, &state, false, &burst);
        assert_int_equal(_mm_getcsr(), mxcsr);
        for (size_t i = 0; i < burst.count; i++) {
            pgo_branch taken = step_to_next_branch(child);
            assert_int_equal(burst.branches[i].from, taken.from);
            assert_int_equal(burst.branches[i].to, taken.to);
        }
        foreseen += burst.count;
        assert_int_equal(ptrace(PTRACE_CONT, child, NULL, NULL), 0);
    }
    pgo_memory_close(&memory);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    pgo_lookahead_free(lookahead);
    assert_true(foreseen > LOOKS * fewest_branches);
}

UNIT_TEST(foreseen_branches_are_taken)
{
    check_looks_at(work, 30);
    check_looks_at(round_every_way, 10);
    check_looks_at(move_strings, 20);
    check_looks_at(keep_flags, 10);
    check_looks_at(branch_on_unknowns, 2);
}

/* Of our own memory, from a state that no thread is in. */
static pgo_burst *look_at(const uint8_t *code)
{
    static pgo_burst burst;
    pgo_failure err = {0};
    pgo_lookahead *lookahead = pgo_lookahead_new(&err);
    assert_non_null(lookahead);
    pgo_memory memory;
    assert_true(pgo_memory_open(&memory, getpid()));
    (void)*(const volatile uint8_t *)code; /* maps it in */
    pgo_look_ahead(lookahead, &(pgo_thread_state){&memory, (uintptr_t)code}, false, &burst);
    pgo_memory_close(&memory);
    pgo_lookahead_free(lookahead);
    return &burst;
}

UNIT_TEST(an_instruction_that_the_processor_lacks_ends_the_look)
{
    /* jmp; vexp2ps zmm0, zmm0, which only Xeon Phi had, after vpxor to make that known; jmp back */
    static const _Alignas(32) uint8_t code[32] = {0xeb, 0,    0xc5, 0xf9, 0xef, 0xc0, 0x62,
                                                  0xf2, 0x7d, 0x48, 0xc8, 0xc0, 0xeb, 0xf2};
    assert_int_equal(look_at(code)->count, 1);
}

UNIT_TEST(a_look_at_slow_code_is_shorter)
{
    /* add rax, rax or imul rax, rax; then jmp back */
    static const _Alignas(32) uint8_t adds[32] = {0x48, 0x01, 0xc0, 0xeb, 0xfb};
    static const _Alignas(32) uint8_t multiplies[32] = {0x48, 0x0f, 0xaf, 0xc0, 0xeb, 0xfa};
    assert_int_equal(look_at(adds)->count, PGO_BURST_CYCLES);
    assert_int_equal(look_at(multiplies)->count, PGO_BURST_CYCLES / 3 + 1);
}

static uint8_t *new_page(void)
{
    void *page =
        mmap(NULL, PGO_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(page != MAP_FAILED);
    return page;
}

UNIT_TEST(a_look_faults_no_page_in)
{
    /* mov rax, PAGE; mov ecx, [rax]; jmp back */
    uint8_t code[32] = {0x48, 0xb8, [10] = 0x8b, 0x08, 0xeb, 0xfc}, *page = new_page(), is_resident;
    memcpy(code + 2, (const void *)&page, sizeof page);
    assert_int_equal(look_at(code)->count, 0);
    assert_int_equal(mincore(page, PGO_PAGE_SIZE, &is_resident), 0);
    assert_int_equal(is_resident & 1, 0);
    page[0] = 1;
    assert_int_not_equal(look_at(code)->count, 0);
    munmap(page, PGO_PAGE_SIZE);
}

UNIT_TEST(a_page_that_a_child_shares_stays_shared)
{
    enum { EXCLUSIVE_BIT = 56, PRESENT_BIT = 63 };
    uint8_t *page = new_page(), byte = 0;
    page[0] = 7;
    pid_t child = fork();
    if (child == 0)
        _exit((int)sleep(60));
    pgo_memory memory;
    assert_true(pgo_memory_open(&memory, child));
    pgo_memory_read(&memory, (uintptr_t)page, &byte, 1);
    uint64_t entry = 0;
    off_t place = (off_t)((uintptr_t)page / PGO_PAGE_SIZE * sizeof entry);
    assert_int_equal(pread(memory.page_map, &entry, sizeof entry, place), sizeof entry);
    pgo_memory_close(&memory);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    munmap(page, PGO_PAGE_SIZE);
    assert_int_equal(byte, 7);
    assert_int_equal(entry >> PRESENT_BIT, 1);
    assert_int_equal(entry >> EXCLUSIVE_BIT & 1, 0);
}

/* Random bytes after some prefixes and an escape, so that all maps of opcodes are reached. */
static void write_random_instruction(uint8_t *at, uint64_t *seed)
{
    static const char *const prefixes[] = {"",     "",     "",         "\x66", "\xf2", "\xf3",
                                           "\xf0", "\x64", "\x65\x64", "\x67", "\x48", "\x66\x4c"};
    static const char *const escapes[] = {"",         "\x0f",     "\x0f\x38", "\x0f\x3a", "\xc5",
                                          "\xc4\xe2", "\xc4\xe3", "\x62\xf1", "\x62\xf2"};
    at = (uint8_t *)stpcpy((char *)at, prefixes[next_random(seed) % PGO_COUNT(prefixes)]);
    at = (uint8_t *)stpcpy((char *)at, escapes[next_random(seed) % PGO_COUNT(escapes)]);
    memcpy(at, (uint64_t[]){next_random(seed), next_random(seed)}, 2 * sizeof(uint64_t));
}

/* The look is at our own memory, so an instruction that escaped would write to it, or trap. */
UNIT_TEST(no_instruction_acts_outside_the_copies)
{
    enum { LOOKS = 10000, VECTORS = 8 };
    static pgo_burst burst;
    pgo_failure err = {0};
    pgo_lookahead *lookahead = pgo_lookahead_new(&err);
    assert_non_null(lookahead);
    pgo_memory memory;
    assert_true(pgo_memory_open(&memory, getpid()));
    uint8_t *data = new_page(), before[PGO_PAGE_SIZE], code[128] = {0}, *at = code;
    memset(data, 0x5a, PGO_PAGE_SIZE);
    memcpy(before, data, PGO_PAGE_SIZE);
    for (int i = 0; i < VECTORS; i++) /* xorps, which makes them known */
        at = mempcpy(at, (uint8_t[]){0x0f, 0x57, (uint8_t)(0xc0 | i << 3 | i)}, 3);
    pgo_thread_state start = {&memory, (uintptr_t)code};
    for (size_t i = 0; i < PGO_COUNT(start.registers); i++)
        start.registers[i] = (uintptr_t)data + PGO_PAGE_SIZE / 2 + i;
    uint64_t seed = 1;
    size_t performed = 0;
    for (int look = 0; look < LOOKS; look++) {
        write_random_instruction(at, &seed);
        pgo_look_ahead(lookahead, &start, false, &burst);
        performed += burst.stack[0] != (uintptr_t)at;
    }
    assert_memory_equal(data, before, PGO_PAGE_SIZE);
    assert_true(performed > LOOKS / 10);
    munmap(data, PGO_PAGE_SIZE);
    pgo_memory_close(&memory);
    pgo_lookahead_free(lookahead);
}

#else

UNIT_TEST(foreseen_branches_are_taken)
{
    skip();
}

#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(foreseen_branches_are_taken),
#ifdef __x86_64__
        cmocka_unit_test(an_instruction_that_the_processor_lacks_ends_the_look),
        cmocka_unit_test(a_look_at_slow_code_is_shorter),
        cmocka_unit_test(a_look_faults_no_page_in),
        cmocka_unit_test(a_page_that_a_child_shares_stays_shared),
        cmocka_unit_test(no_instruction_acts_outside_the_copies),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The branches that the look-ahead foresees are those that single steps then show. */
#include "binary/disasm/instruction.h"
#include "record/lookahead/lookahead.h"
#include "support/unit.h"

#include <signal.h>
#include <stdio.h>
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

/* Branches on the rounding, the flags and the masks of MXCSR, which it keeps changing as the C
 * library's sin does. */
static _Noreturn void round_every_way(void)
{
    volatile float quotient, divisor;
    volatile int taken;
    for (uint64_t seed = 1;;) {
        uint64_t choice = next_random(&seed);
        _mm_setcsr((_MM_MASK_MASK ^ (choice & _MM_MASK_DIV_ZERO)) | (choice & _MM_ROUND_MASK));
        divisor = (float)(choice >> 32 & 7) + 1;
        quotient = 7 / divisor;
        if (__builtin_cpu_supports("avx"))
            __asm__ volatile("vxorps %%xmm1, %%xmm1, %%xmm1" ::: "xmm1");
        if (_mm_getcsr() & _MM_EXCEPT_INEXACT)
            taken = 1;
        if (_mm_getcsr() & _MM_MASK_DIV_ZERO)
            taken = 2;
        if (_mm_cvtss_si32(_mm_set_ss(quotient)) & 1)
            taken = 3;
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

static void check_looks_at(void (*program)(void))
{
    enum { LOOKS = 8 };
    pgo_failure err = {0};
    pgo_lookahead *lookahead = pgo_lookahead_new(&err);
    assert_non_null(lookahead);
    pid_t child = fork();
    if (child == 0)
        program();
    assert_int_equal(ptrace(PTRACE_SEIZE, child, NULL, (long)PTRACE_O_EXITKILL), 0);
    size_t foreseen = 0;
    for (int look = 0; look < LOOKS; look++) {
        usleep(5000);
        assert_int_equal(ptrace(PTRACE_INTERRUPT, child, NULL, NULL), 0);
        assert_int_equal(waitpid(child, NULL, 0), child);
        pgo_burst burst;
        uint32_t mxcsr = _mm_getcsr();
        pgo_look_ahead(lookahead, child, false, &burst);
        assert_int_equal(_mm_getcsr(), mxcsr);
        for (size_t i = 0; i < burst.count; i++) {
            pgo_branch taken = step_to_next_branch(child);
            assert_int_equal(burst.branches[i].from, taken.from);
            assert_int_equal(burst.branches[i].to, taken.to);
        }
        foreseen += burst.count;
        assert_int_equal(ptrace(PTRACE_CONT, child, NULL, NULL), 0);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    pgo_lookahead_free(lookahead);
    assert_true(foreseen > LOOKS * PGO_BURST_INSTRUCTIONS / 32);
}

UNIT_TEST(foreseen_branches_are_taken)
{
    check_looks_at(work);
    check_looks_at(round_every_way);
    check_looks_at(move_strings);
}

#else

UNIT_TEST(foreseen_branches_are_taken)
{
    skip();
}

#endif

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(foreseen_branches_are_taken)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

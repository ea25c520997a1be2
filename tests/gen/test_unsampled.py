"""What Clang makes of code without samples, and of coroutines, which it splits and renames."""
import re
from pathlib import Path

import pytest
from support.branches import LINES, PROBES, compile_program, mmap_line, script
from support.tools import BUILD, clang, llvm, pgokit, run

STRAIGHT = "".join(f"sink = sink * {i} + 1;" for i in range(3, 40))
SOURCE = f"""
#define APART __attribute__((noinline))
volatile long sink;
short a[4099], b[4099];
static inline __attribute__((always_inline)) int dot(int n) {{
    int s = 0;
    for (int i = 0; i < n; i++)
        s += a[i] * b[i];
    return s;
}}
APART int loops(int n) {{ {STRAIGHT} return dot(n); }}
APART void straight(void) {{ {STRAIGHT} }}
APART int small(int x) {{ return x * x; }}
APART void mixed(long n, int rounds) {{
    for (long v = n; v != 1; sink++)
        v = v & 1 ? 3 * v + 1 : v / 2;
    for (int i = 0; i < rounds; i++) {{
        sink = dot(n);
        __asm__ volatile("" ::: "memory");
    }}
}}
void _start(void) {{}}
"""
COROUTINE = """
void *volatile frame;
namespace std {
template <class R> struct coroutine_traits { using promise_type = typename R::promise_type; };
template <class P = void> struct coroutine_handle {
    static coroutine_handle from_address(void *it) noexcept { frame = it; return {}; }
    operator coroutine_handle<>() const noexcept { return {}; }
};
}
struct Pause {
    bool await_ready() noexcept { return false; }
    void await_suspend(std::coroutine_handle<>) noexcept {}
    void await_resume() noexcept {}
};
struct Task { struct promise_type {
    Task get_return_object() { return {}; }
    Pause initial_suspend() { return {}; }
    Pause final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
}; };
volatile long sum;
Task ticker() {
    for (long i = 0;; i++) {
        for (int k = 0; k < sum; k++)
            if ((i + k) % 7 == 0)
                sum = sum + k;
        co_await Pause{};
    }
}
extern "C" void _start() {}
"""


def write_hits(program, addresses, each):
    Path("script").write_text(mmap_line(program) +
                              "".join(f"{each}\n {at:16x}\n" for at in addresses))


def first_loop(program, function):
    last = next(at for at in program.addresses(function, "conditional")
                if program.code[at].target < at and program.code[at].target in program.code and
                not any(program.code[it].kind in ("return", "jump") for it in program.code
                        if program.code[at].target <= it < at))
    return [at for at in program.code if program.code[last].target <= at <= last]


def compiled(function, flags):
    code = clang("--target=x86_64-linux-gnu", "-O2", *flags, "-fprofile-sample-use=app.prof",
                 "app.c", "-S", "-o", "-").stdout
    return re.search(rf"^{function}:.*?^\.Lfunc_end", code, re.M | re.S)[0]


@pytest.mark.parametrize("flags", [LINES, PROBES], ids=["lines", "probes"])
def test_loops_without_samples_are_still_vectorized(flags):
    program = compile_program("app", flags, source=SOURCE)

    def vectorized(samples):
        write_hits(program, first_loop(program, "mixed"), samples)
        pgokit("gen", "--binary=app", "script", "-o", "app.prof")
        return [compiled(name, flags).count("pmaddwd") > 0 for name in ("loops", "mixed")]

    assert vectorized(2000) == [True, True]
    assert vectorized(2_000_000) == [False, False]


def test_no_case_of_a_hot_switch_is_cold():
    cases = "".join(f"case {i}: sink = sink * {i + 3} + {i}; break;\n" for i in range(8))
    program = compile_program("app", LINES, source=(
        "volatile long sink;\nvoid seldom(void) {\n" + "sink++;\n" * 20 + "}\n"
        f"void _start(void) {{\nfor (;;) switch (sink & 7) {{\n{cases}}} }}"))
    switch, again = program.addresses("_start", "jump")[:2]

    def rarest_share(samples):
        write_hits(program, [at for at in program.addresses("_start") if switch < at <= again],
                   samples)
        with open("script", "a") as hits:  # these set the threshold of cold counts
            hits.writelines(f"1\n {at:16x}\n" for at in program.addresses("seldom"))
        text = pgokit("gen", "--binary=app", "script", "--format=text", "-o", "-").stdout
        counts = [int(n) for n in re.findall(r"^ [\d.]+: (\d+)", text.split("seldom")[0], re.M)]
        return min(counts) / max(counts)

    assert rarest_share(200_000) > 1 / 60000 > rarest_share(2_000_000)


def test_branch_records_leave_no_loop_cold_either():
    program = compile_program("app", LINES, source=SOURCE)
    loop = first_loop(program, "mixed")
    Path("script").write_text(mmap_line(program) +
                              script([([loop[0]], [(loop[-1], loop[0])] * 16)] * 99))
    pgokit("gen", "--binary=app", "script", "-o", "app.prof")
    assert "pmaddwd" in compiled("mixed", LINES)


@pytest.mark.parametrize("samples, words, listed", [
    (3, [], "mixed"),
    (2000, [], "mixed straight"),
    (2_000_000, [], "_start loops mixed small straight"),
    (3, ["--populate-profile-symbol-list"], "_start loops mixed small straight"),
])
def test_what_is_listed_as_cold_follows_the_evidence(samples, words, listed):
    program = compile_program("app", LINES, source=SOURCE)
    write_hits(program, first_loop(program, "mixed"), samples)
    pgokit("gen", "--binary=app", "script", "-o", "app.prof", *words)
    shown = llvm("show", "--sample", "--show-prof-sym-list", "app.prof").stdout
    assert shown.split("symbol list ========\n")[1].split() == listed.split()


@pytest.mark.parametrize("flags", [LINES, PROBES], ids=["lines", "probes"])
def test_clang_uses_the_samples_of_a_coroutine(flags):
    flags = [*flags, "-std=c++20", "-fno-exceptions"]
    program = compile_program("app", [*flags, "-Wl,--unresolved-symbols=ignore-all"],
                              source=COROUTINE, suffix=".cc")
    write_hits(program, program.addresses("_Z6tickerv.resume"), 100)
    pgokit("gen", "--binary=app", "script", "-o", "app.prof")
    code = clang("--target=x86_64-linux-gnu", "-O2", *flags, "-fprofile-sample-use=app.prof",
                 "app.cc", "-S", "-emit-llvm", "-o", "-").stdout
    body = re.search(r"^define [^\n]*tickerv\.resume\(.*?^}", code, re.M | re.S)[0]
    entry = re.search(r"!prof (!\d+)", body)[1]
    assert int(re.search(rf'^{entry} = .*"function_entry_count", i64 (-?\d+)', code, re.M)[1]) > 9
    assert re.search(r"^  br .*!prof", body, re.M)
    assert "100% of its counts match" in pgokit("check", "app.prof", "--binary=app").stdout


def test_llvm_profgen_keeps_the_names_of_a_coroutine():
    program = compile_program("app", [*LINES, "-std=c++20", "-fno-exceptions",
                                      "-Wl,--unresolved-symbols=ignore-all"],
                              source=COROUTINE, suffix=".cc")
    write_hits(program, program.addresses("_Z6tickerv.resume"), 100)
    assert run(BUILD / "compat" / "llvm-profgen", "--binary=app", "--perfscript=script",
               "--format=text", "--output=-").stdout.startswith("_Z6tickerv.resume:")

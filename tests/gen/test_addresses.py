"""Profiles from samples without branch records."""
import platform
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from support.branches import LINES, PROBES, SOURCE, compile_program, mmap_line, script
from support.perfdata import Sample, perf_data, text_mappings
from support.sampling import need_sampling
from support.tools import clang, llvm, need, pgokit, run

SWITCH = r"""
volatile int a, b, c, d, e;
__attribute__((noinline)) void pick(int x) {
    switch (x) {
    case 0: a = 1; /* falls through */
    case 1: b += a; b *= 3; b ^= a; break;
    case 2: c++; break;
    case 3: d--; break;
    case 4: e = a; break;
    }
    a++;
}
void _start(void) {
    for (volatile int i = 0; i < 100; i++) pick(i % 10 ? 1 : 0);
    __builtin_trap();
}
"""
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="runs an x86-64 program")


def convert(program, hits, *words, **options):
    """`hits` counts the samples at each address."""
    Path("script").write_text(mmap_line(program) +
                              "".join(f"{count}\n {ip:16x}\n" for ip, count in hits.items()))
    return pgokit("gen", "--binary", program.path,
                  "--perfscript=script", "-o", "-", *words, **options)


def inferred(program, hits, *words):
    """The count of each instruction, and of each call."""
    text = convert(program, hits, "--skip-symbolization", "--use-offset=0", *words).stdout
    counts, calls = Counter(), Counter()
    for first, arrow, last, count in re.findall(r"(\w+)-(>?)(\w+):(\d+)", text):
        first, last = int(first, 16), int(last, 16)
        if arrow:
            calls[first, last] = int(count)
        else:
            counts.update({at: int(count) for at in program.code if first <= at <= last})
    return counts, calls


def overlap(a, b):
    return sum(min(a[at] / a.total(), b[at] / b.total()) for at in a)


def noisy(exact):
    """As time would have it: some instructions hide, and a few stall."""
    choose = random.Random(3)
    return Counter({at: round(count * choose.choice((0, 0.2, 1, 1, 2, 3, 3, 30)))
                    for at, count in exact.items()})


@pytest.mark.parametrize("target", ["x86_64", "aarch64"])
def test_counts_are_consistent_and_near_the_truth(target):
    program = compile_program("app", LINES, target)
    exact = Counter(at for at in program.walk(1, 30000) if at in program.code)
    hits = noisy(exact)
    counts, calls = inferred(program, hits)
    assert overlap(hits, exact) < 0.5 and overlap(counts, exact) > 0.7
    assert (counts, calls) == inferred(program, hits, "--num-threads=1")
    for name in "leaf", "skip", "fork_in_road", "fib":
        entry = program.symbols[name]
        arrivals = sum(count for (_, to), count in calls.items() if to == entry)
        departures = sum(counts[at] for at in program.addresses(name, "return")) + sum(
            count for (at, _), count in calls.items()
            if at in program.addresses(name) and program.code[at].kind != "call")
        assert arrivals == pytest.approx(counts[entry], rel=0.02)
        assert departures == pytest.approx(counts[entry], abs=3)
    assert all(count == counts[at] for (at, _), count in calls.items()
               if at in program.code and program.code[at].kind == "call")
    assert not any(counts[at] for at in program.addresses("never"))


@x86_only
@pytest.mark.parametrize("flag", ["-fno-pic", "-fpic"])
def test_a_case_that_another_falls_into(flag):
    program = compile_program("app", [*LINES, flag], source=SWITCH)
    exact = Counter(program.execute())
    counts, _ = inferred(program, Counter({at: 10 * count for at, count in exact.items()}))
    rare, common = ([counts[at] for at in program.addresses("pick") if exact[at] == times]
                    for times in (10, 100))
    assert rare and 4 * max(rare) < min(common)


JUMP = "movslq (%rcx,%rax,4), %rax; add %rcx, %rax; jmp *%rax;"
# 4 is 12 bytes after 3, so an entry for it reads as 3 from a table that starts 12 bytes earlier.
CASES = "1: inc %edx; 3: inc %edx; inc %edx; add $1, %rdx; ret; 2: dec %edx; ret; 4: neg %edx; ret;"
TABLE = "lea 5f(%rip), %rcx;"
OTHER = "7: cmp $8, %eax; ja 2f; lea 6f(%rip), %rcx;" + JUMP


def counts_in_assembly(code, data, samples):
    """The counts of the instructions of CASES, which ends the function and has the samples."""
    program = compile_program("app", LINES, source=f"""void _start(void) {{
        __asm__("{code} {CASES} .section .rodata; {data}; .text"); __builtin_unreachable(); }}""")
    cases = program.addresses("_start")[-len(samples):]
    counts, _ = inferred(program, {at: n for at, n in zip(cases, samples) if n})
    return [counts[at] for at in cases]


@pytest.mark.parametrize("code, after", [
    ("cmp $2, %eax; ja 2f;" + TABLE + JUMP, ".long 3b - 5b"),
    (TABLE + "0: cmp $2, %eax; ja 0b;" + JUMP, ".long 3b - 5b"),
    ("jz 7f; cmp $2, %eax; ja 2f;" + TABLE + JUMP + OTHER, ".long 3b - 5b; 6: .long 2b - 6b"),
    ("jz 7f;" + TABLE + JUMP + OTHER, "6: .long 4b - 6b"),
], ids=["checked", "named before a loop", "beside a larger check", "up to the next table"])
def test_a_jump_table_has_no_case_from_what_follows_it(code, after):
    """Misread, the word after the table leads to the middle of the first case."""
    counts = counts_in_assembly(code, "5: .long 1b - 5b, 2b - 5b, 4b - 5b;" + after,
                                [0, 900, 900, 900, 900, 50, 50, 50, 50])
    assert counts[0] == counts[1] > 0


def test_a_comparison_of_something_else_does_not_end_a_jump_table():
    table, samples = "5: .long 2b - 5b, 4b - 5b, 1b - 5b, 3b - 5b", [0, *[900] * 4, *[50] * 4]
    counts = counts_in_assembly("cmp $1, %esi; ja 2f;" + TABLE + JUMP, table, samples)
    assert 4 * counts[0] < counts[1]


def test_x32_code_is_64_bit_code():
    program = compile_program("app", LINES)
    hits = noisy(Counter(at for at in program.walk(1, 3000) if at in program.code))
    wanted = inferred(program, hits)
    run(need("llvm-objcopy-22"), "-O", "elf32-x86-64", program.path)
    assert inferred(program, hits) == wanted


@pytest.mark.parametrize("flags", [LINES, PROBES], ids=["lines", "probes"])
def test_every_encoding_gives_one_profile(flags):
    program = compile_program("app", flags)
    hits = Counter(at for at in program.walk(1, 3000) if at in program.code)
    wanted = convert(program, hits, "--format=text").stdout
    assert re.search(r"^leaf:[1-9]\d*:[1-9]", wanted, re.M) and re.search(r" leaf:[1-9]", wanted)
    assert ("!CFGChecksum" in wanted) == (flags is PROBES)
    for stack in (), (0x1234, 0x5678):
        Path("data").write_bytes(perf_data([*text_mappings(program.path, 0), *(
            Sample(7, ip, stack=stack and (ip, *stack)) for ip in hits.elements())]))
        assert pgokit("gen", "--binary=app", "--perfdata=data", "--format=text",
                      "-o", "-").stdout == wanted


def test_the_symbols_are_listed_unless_that_is_turned_off():
    program = compile_program("app", LINES)
    hits = Counter(at for at in program.walk(1, 3000) if at in program.code)

    def listed(*words):
        convert(program, hits, *words, "-o", "app.prof")
        sections = llvm("show", "--sample", "--show-sec-info-only", "app.prof").stdout
        return int(re.search(r"ProfileSymbolListSection.*Size: (\d+)", sections)[1]) > 0

    assert listed() and not listed("--populate-profile-symbol-list=false")


def test_advice_on_how_long_to_record():
    program = compile_program("app", LINES)
    leaf = program.symbols["leaf"]
    assert "too few" not in convert(program, {leaf: 5000}, "--format=text").stderr
    Path("data").write_bytes(perf_data([*text_mappings(program.path, 0), *(
        Sample(7, leaf, time=10 ** 9 + i * 10 ** 9 // 99) for i in range(100))]))
    said = pgokit("gen", "--binary=app", "--perfdata=data", "-o", "profile").stderr
    assert "record about 10 times as long, or 10 s in all" in said


def test_addresses_give_way_to_branches():
    program = compile_program("app", LINES)
    Path("branches").write_text(
        mmap_line(program) +
        script(
            program.samples(
                program.walk(
                    1,
                    900),
                9)))
    words = ("--format=text", "--perfscript=branches")
    both = convert(program, {program.symbols["never"]: 77}, *words)
    assert both.stdout == pgokit("gen", "--binary=app", "-o", "-", *words).stdout
    assert re.search(r"\(77/\d+\) of samples have no branch records", both.stderr)


@pytest.mark.parametrize("source", ["timer", pytest.param("software", marks=x86_only)])
def test_the_whole_recipe(source):
    need_sampling()
    Path("app.c").write_text(SOURCE.replace("void _start(void)", "int main(void)").replace(
        "    work();\n    __builtin_trap();", "    for (int i = 0; i < 200000; i++) work();"))
    clang("-O2", *LINES, "app.c", "-o", "app")
    # Among a few hundred addresses, a single one could decide the entry count of `work`.
    rate = ["--frequency=10007"] * (source == "timer")
    pgokit("record", f"--source={source}", *rate, "-o", "app.data", "--", "./app")
    said = pgokit("gen", "--binary", "app", "--perfdata", "app.data", "-o", "app.prof").stderr
    assert source != "software" or "times as long" in said
    code = clang("-O2", "-gline-tables-only", "-fprofile-sample-use=app.prof", "app.c", "-S",
                 "-emit-llvm", "-o", "-").stdout

    def entry_count(name):
        label = re.search(rf"define .* @{name}\(.* !prof (!\d+)", code)[1]
        return int(re.search(rf'^{label} = !{{!"function_entry_count", i64 (-?\d+)', code, re.M)[1])

    assert entry_count("leaf") > 10 * entry_count("work") and entry_count("never") <= 0


def test_recording_by_perf_and_its_text():
    need_sampling()
    Path("app.c").write_text("int main(void) {\n for (volatile int i = 0; i < 1 << 26; i++);\n}\n")
    clang("-O1", *LINES, "app.c", "-o", "app")
    run(need("perf"), "record", "-o", "perf.data", "-N", "-g", "-e", "cpu-clock:u", "./app")
    words = ("gen", "--binary=app", "--format=text", "-o", "-")
    wanted = pgokit(*words, "--perfdata=perf.data").stdout
    assert wanted.startswith("main:")
    for fields in ["--no-inline"], ["-G"], ["-G", "-F", "ip"], ["--no-inline", "-F", "pid,ip,dso"]:
        text = run(need("perf"), "script", "--show-mmap-events", *fields).stdout
        assert pgokit(*words, "--perfscript=-", stdin=text).stdout == wanted


def test_the_compiler_inlines_a_large_function_at_its_hot_call():
    body = "".join(f" if (sink == {i}) sink = x * {i + 3};" for i in range(400))
    program = compile_program("app", LINES, source=f"""volatile int sink;
        void large(int x) {{ if (sink) return;
           {body} }}
        void hot(int x) {{ large(x); sink++; }}
        void cold(int x) {{ large(x); sink--; }}
        void _start(void) {{}}""")
    early_exit = program.addresses("large")[:5] + program.addresses("large", "return")
    hits = dict.fromkeys(early_exit + program.addresses("hot"), 50)

    def callers(*words):
        Path("app.prof").write_bytes(convert(program, hits, *words, binary=True).stdout)
        code = clang("--target=x86_64-linux-gnu", "-O2", "-gline-tables-only", "-S", "-o", "-",
                     "-fprofile-sample-use=app.prof", "app.c").stdout
        return len(re.findall(r"call\w*\s+large", code))

    assert callers() == callers("--hot-call-growth=0") == 2
    assert callers("--hot-call-growth=100") == 1

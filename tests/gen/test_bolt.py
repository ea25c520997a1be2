"""Profiles for BOLT. The truth is a single-stepped run, and the judge is llvm-bolt."""
import re
from collections import Counter
from pathlib import Path

import pytest
from support.branches import RECORDS, compile_program, mmap_line, script
from support.sampling import need_sampling, needs_x86
from support.tools import clang, need, pgokit, run

RELOCATIONS = "-Wl,--emit-relocs"
LAYOUT = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions",
          "-split-all-cold"]


def convert(*inputs, binary="app", **options):
    return pgokit("gen", "--format=bolt", "--binary", binary, *inputs, "-o", "app.fdata", **options)


def record(program, addresses, stacks=False):
    """Samples that overlap by one branch, so that each range is in one of them."""
    Path("app.script").write_text(
        mmap_line(program) + script(program.samples(addresses, RECORDS - 1), stacks))


def edges():
    """(function, offset, function, offset) -> count."""
    rows = [line.split() for line in Path("app.fdata").read_text().splitlines()]
    return {(row[1], int(row[2], 16), row[4], int(row[5], 16)): int(row[7]) for row in rows}


def bolt(*flags):
    """Fails unless every edge fits BOLT's own graphs, and every name one of its functions."""
    result = run(need("llvm-bolt-22"), "app", "-data=app.fdata", "-o", "app.bolt", *LAYOUT,
                 "-stale-threshold=0", *flags)
    log = result.stdout + result.stderr
    assert not re.search(r".*invalid \(possibly stale\)", log)
    assert re.findall(r"profile for (\d+) objects was ignored", log) in ([], ["1"])  # [unknown]
    return log


def entries_by_bolt():
    return {name: int(count) for name, count in re.findall(
        r'Binary Function "([^"(]+).*?\{[^}]*?Exec Count *: (\d+)', bolt("-print-cfg"))}


@needs_x86
@pytest.mark.parametrize("stacks", [False, True])
def test_edges_are_those_of_the_run(stacks):
    program = compile_program("app", [RELOCATIONS])  # without debug information
    addresses = program.execute()
    record(program, addresses, stacks)
    convert("app.script")

    def place(address):
        function = program.code[address].function
        return function, address - program.symbols[function]
    steps = Counter(zip(addresses, addresses[1:]))
    truth = {(*place(source), *place(target)): count for (source, target), count in steps.items()}
    branches = {(*place(source), *place(target)) for (source, target), count in steps.items()
                if count > 4 and program.code[source].kind in ("call", "jump", "conditional")}
    ours = edges()
    assert branches <= set(ours) <= set(truth)
    # One branch in 15 is in two samples, and the run's end is in none.
    assert sum(abs(ours[edge] - truth[edge]) for edge in ours) < 0.08 * sum(ours.values())
    entries = entries_by_bolt()
    assert entries["leaf"] == pytest.approx(addresses.count(program.symbols["leaf"]), rel=0.15)
    assert "never" not in entries


@pytest.mark.parametrize("target", ["x86_64", "aarch64"])
def test_bolt_takes_walks_that_visit_a_library(target):
    program = compile_program("app", [RELOCATIONS], target)
    record(program, program.walk(1, 20000))
    convert("app.script")
    assert any(edge[0] == "[unknown]" for edge in edges())
    assert {"leaf", "hop", "fib", "work"} <= set(entries_by_bolt())


def test_branches_that_no_instruction_made_are_left_out():
    program = compile_program("app", [RELOCATIONS])
    record(program, program.walk(1, 5000))
    leaf = program.addresses("leaf", "plain")
    with open("app.script", "a") as text:  # as an interrupt leaves them
        text.write(script([([leaf[1]], [(leaf[2], leaf[1]), (leaf[0], program.symbols["never"])])]))
    convert("app.script")
    entries = entries_by_bolt()
    assert "leaf" in entries and "never" not in entries


SWITCH = r"""
__asm__(".globl _start; .type _start, @function; _start:"
        "cmp $1, %eax; ja 2f; lea 5f(%rip), %rcx; movslq (%rcx,%rax,4), %rax; add %rcx, %rax;"
        "jmp *%rax;"
        "1: inc %edx; 3: inc %edx; jmp _start; 2: dec %edx; jmp _start; .size _start, . - _start;"
        ".section .rodata; 5: .long 1b - 5b, 2b - 5b, 3b - 5b; .text");
"""


def test_an_inferred_jump_table_ends_where_its_check_says():
    """The word after the table happens to lead into the function too."""
    program = compile_program("app", [], source=SWITCH)
    start, code = program.symbols["_start"], program.addresses("_start")
    Path("app.script").write_text(mmap_line(program) + "".join(f" {at:x}\n" for at in code) * 20)
    convert("app.script")
    cases = {start + edge[3] for edge in edges() if edge[:2] == ("_start", code[5] - start)}
    assert cases == {code[6], code[9]}


PART = """
extern volatile unsigned sink;
__attribute__((cold, noinline)) static void complain(void) { sink = 0; }
__attribute__((noinline)) static void step(unsigned i) {
    if (i % 1024 == 0)
        complain();
    switch (i % 7) {
    case 0: sink += 3; break;
    case 1: sink ^= i; break;
    case 2: sink = sink * 5 + 1; break;
    case 3: sink -= i; break;
    case 4: sink = sink >> 1; break;
    default: sink |= 8;
    }
}
void NAME(unsigned i) { step(i); sink++; }
"""
MAIN = """
#include <stdio.h>
#include <stdlib.h>
volatile unsigned sink;
void unused(unsigned), often(unsigned);
int main(int count, char **words) {
    for (unsigned i = 0, end = atoi(words[1]); i < end; i++)
        count > 2 ? unused(i) : often(i);
    printf("%u\\n", sink);
}
"""


@needs_x86
@pytest.mark.parametrize("source, compiler", [
    ("software", ["clang-22", "-fuse-ld=lld"]), ("timer", ["clang-22", "-no-pie"]),
    ("software", ["gcc"])], ids=["software", "timer", "gcc"])
def test_a_recorded_program_is_rewritten_and_runs(source, compiler):
    need_sampling()
    Path("main.c").write_text(MAIN)
    for name in "unused", "often":
        Path(f"{name}.c").write_text(PART.replace("NAME", name))
    run(need(compiler[0]), *compiler[1:], "-O2", RELOCATIONS, "unused.c", "often.c", "main.c",
        "-o", "app")
    pgokit("record", f"--source={source}", "-o", "app.data", "--", "./app", 100_000_000)
    convert("app.data")
    entries = entries_by_bolt()
    assert entries["step/2"] > 20 * entries.get("step/1", 0)  # BOLT numbers static functions
    assert run("./app.bolt", 5000).stdout == run("./app", 5000).stdout
    assert "was written by BOLT" in convert("app.data", binary="app.bolt", status=1).stderr


@pytest.fixture
def walked():
    program = compile_program("app", [RELOCATIONS, "-g"])
    record(program, program.walk(1, 2000))


def test_no_other_consumer_gets_the_profile(walked):
    convert("app.script")
    for words in ["merge", "-o", "out"], ["show"], ["order"], ["check"]:
        assert "a profile for BOLT" in pgokit(*words, "app.fdata", status=1).stderr


@pytest.mark.parametrize("flag, cause", [
    ("--use-md5", "only counts the edges"), ("--skip-symbolization", "only counts the edges"),
    ("--llvm-sample-profile=app.script", "needs the recordings")])
def test_flags_for_compilers_are_refused(walked, flag, cause):
    assert cause in convert("app.script", flag, status=1).stderr
    assert not Path("app.fdata").exists()


def test_the_binary_must_be_one_that_bolt_can_rewrite(walked):
    run(need("llvm-strip-22"), "app", "-o", "stripped")
    assert "is stripped" in convert("app.script", binary="stripped", status=1).stderr
    clang("-c", "app.c", "-o", "app.o")
    assert "no ELF program" in convert("app.script", binary="app.o", status=1).stderr
    assert "exactly one --binary" in pgokit("gen", "--format=bolt", "app.script", "-o", "app.fdata",
                                            status=1).stderr

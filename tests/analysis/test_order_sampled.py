"""Orders from sample profiles, and what real linkers make of them."""
import json
import random
import re
from pathlib import Path

import pytest
from support import traces
from support.branches import LINES, PROBES, compile_program, mmap_line, script
from support.instr import write
from support.sampling import need_sampling, needs_x86
from support.tools import clang, compat, need, pgokit, run


def order(*words):
    lines = pgokit("order", *words).stdout.splitlines()
    return [line for line in lines if not line.startswith("#")]


def function(name, total, *calls):
    return f"{name}:{total}:0\n 1: {total}{''.join(f' {call}' for call in calls)}\n"


def test_callers_stand_beside_their_callees_and_hot_code_comes_first():
    functions = [function("a", 1000, "a_callee:500", "rare:1"), function("b", 900, "b_callee:400"),
                 function("b_callee", 800), function("a_callee", 750), function("rare", 1),
                 function("warm", 100, "never:0"), function("never", 0)]
    for seed in range(3):
        random.Random(seed).shuffle(functions)
        write("app.prof", "".join(functions))
        assert order("app.prof") == ["a", "a_callee", "b", "b_callee", "warm", "rare"]
    answer = json.loads(pgokit("order", "--json", "app.prof").stdout)
    assert [it["name"] for it in answer["functions"]] == order("app.prof")


def test_inlined_code_counts_towards_its_holder():
    write("app.prof", "holder:1001:0\n 1: 1\n 2: inlined:1000\n  1: 1000 callee:300\n"
          + function("callee", 300) + function("other", 400))
    assert order("app.prof") == ["holder", "callee", "other"]


@pytest.mark.parametrize("flags, stacks, gen", [
    (LINES, False, []), (LINES, False, ["--use-md5"]), (PROBES, False, []), (LINES, True, []),
    (PROBES, True, []), (PROBES, True, ["--gen-cs-nested-profile=0", "--csspgo-preinliner=0"]),
    (PROBES, True, ["--gen-cs-nested-profile=0"])])
def test_every_kind_of_profile_lists_the_functions_that_ran(flags, stacks, gen):
    program = compile_program("app", flags)
    addresses = program.walk(1, 20000)
    write("app.script", mmap_line(program) + script(program.samples(addresses, 7), stacks))
    pgokit("gen", "--binary=app", "app.script", *gen, "-o", "app.prof")
    ran = {program.code[at].function for at in addresses if at in program.code}
    listed = order("app.prof", "--binary=app")
    assert sorted(listed[:-1]) == sorted(ran) and listed[-1] == "_start"
    if "--use-md5" in gen:
        assert "give the program with --binary" in pgokit("order", "app.prof", status=1).stderr
    else:
        assert ran <= set(order("app.prof"))


UNSAMPLED = """
#define APART __attribute__((noinline))
volatile int sink;
APART void unused(void) { sink = 1; }
APART void explain(void) { sink = 2; }
APART _Noreturn void die(void) { __builtin_trap(); }
APART void sometimes(void) { sink = 3; }
APART void deep(void) { sink = 4; }
APART void prepare(void) { deep(); sink++; }
APART static int hot(int x) { return sink += x; }
APART void in_table(void) { sink = 5; }
void (*table[])(void) = {in_table};
APART void work(void) {
    prepare();
    if (sink == 7) {
        explain();
        die();
    }
    if (sink & 1)
        if (sink & 2)
            sometimes();
    sink = hot(sink);
}
void _start(void) { work(); sink++; }
"""


@pytest.mark.parametrize("target", ["x86_64", "aarch64"])
def test_the_binary_adds_what_is_likely_to_run(target):
    compile_program("app", [], target, UNSAMPLED)
    write("app.prof", function("work", 1000, "hot:500") + function("hot", 500)
          + function("of_a_library", 300))
    listed = order("app.prof", "--binary=app")
    assert set(listed[:2]) == {"work", "hot"}
    assert listed[2:] == ["deep", "prepare", "_start", "sometimes", "in_table"]


def test_clones_and_aliases_go_with_their_function():
    compile_program("app", [], source="""
        int clone(int) __asm__("hot.constprop.0"), rare(int) __asm__("hot.cold");
        int clone(int x) { return x + 1; }
        int rare(int x) { return x + 2; }
        int other(int x) { return x + 3; }
        int hot(int x) { return x + 4; }
        int alias(int) __attribute__((alias("hot")));
        void _start(void) {}""")
    write("app.prof", function("hot", 500) + function("other", 1))
    assert order("app.prof", "--binary=app") == [
        "hot.constprop.0", "alias", "hot", "other", "_start"]


HOT = [f"hot{n}" for n in range(6)]
SPREAD = "#include <stdio.h>\n#include <stdlib.h>\nvolatile unsigned sink;\n" + "".join(f"""
void filler{n}(void) {{ __asm__(".skip 4096, 0"); }}
__attribute__((noinline)) static void {name}(void) {{
    for (int i = 0; i < 20; i++)
        sink = sink * {2 * n + 3} + i;
}}
void call{n}(void) {{ {name}(); }}""" for n, name in enumerate(HOT)) + f"""
int main(int count, char **words) {{
    for (int i = atoi(words[1]); i; i--) {{ {"".join(f"{name}();" for name in HOT)} }}
    printf("%u\\n", sink);
}}"""


def addresses_of(binary, names):
    symbols = re.findall(r"^(\w+) [tT] (.*)", run(need("llvm-nm-22"), binary).stdout, re.M)
    found = {name: int(address, 16) for address, name in symbols}
    return [found[name] for name in names]


def link(linker, *flags):
    clang(f"--ld-path={need(linker)}", *flags, "-o", "ordered")


@needs_x86
def test_linkers_gather_the_functions_of_a_recorded_program():
    need_sampling()
    write("app.c", SPREAD)
    clang("-O2", "-ffunction-sections", *LINES, "-c", "app.c")
    clang("app.o", "-o", "app")
    assert len({at // 4096 for at in addresses_of("app", HOT)}) == len(HOT)
    pgokit("record", "-o", "app.data", "--", "./app", 2_000_000)
    pgokit("gen", "app.data", "-o", "app.prof")
    listed = [name for name in order("app.prof", "--binary=app") if name in ("main", *HOT)]

    def check():
        addresses = addresses_of("ordered", listed)
        assert len(addresses) == 7 and addresses == sorted(addresses)
        assert addresses[-1] - addresses[0] < 4096
        assert run("./ordered", 9).stdout == run("./app", 9).stdout

    pgokit("order", "app.prof", "--binary=app", "-o", "app.order")
    link("ld.lld-22", "app.o", "-Wl,--symbol-ordering-file=app.order")
    check()
    pgokit("order", "app.prof", "--binary=app", "--for=mold", "-o", "app.sections")
    for objcopy in "objcopy", "llvm-objcopy-22":
        run(need(objcopy), "@app.sections", "app.o", "sorted.o")
        link("mold", "sorted.o", "-Wl,--unique=.text.sorted.*")
        check()
    link("ld.bfd", "sorted.o")
    check()


def test_mold_takes_the_order_of_traces_too():
    traces.write_profile(Path("app.proftext"), [["third", "a.c;first", "b.c;first", "second"]])
    write("app.c", "".join(f"int {name}(void) {{ return 0; }}\n"
                           for name in ("first", "second", "third", "main")))
    clang("-ffunction-sections", "-c", "app.c")
    pgokit("order", "app.proftext", "--for=mold", "-o", "app.sections")
    run(need("objcopy"), "@app.sections", "app.o")
    link("mold", "app.o", "-Wl,--unique=.text.sorted.*")
    addresses = addresses_of("ordered", dict.fromkeys(order("app.proftext")))
    assert len(addresses) == 3 and addresses == sorted(addresses)


def test_a_name_cannot_become_an_option_of_objcopy():
    write("app.prof", function("f --strip-all", 9) + function("g=.text,noload", 9)
          + function("h", 1))
    result = pgokit("order", "--for=mold", "app.prof")
    assert "2 functions are left out" in result.stderr
    assert {re.fullmatch(r"--rename-section=\.text\.(?:\w+\.)?(\w+)=[\w.]+", line)[1]
            for line in result.stdout.splitlines()} == {"h"}


def test_what_cannot_work_is_refused():
    compile_program("app", [])
    run(need("llvm-strip-22"), "app", "-o", "stripped")
    clang("-c", "app.c")
    write("app.prof", function("leaf", 9))
    write("other.prof", function("elsewhere", 90))
    traces.write_profile(Path("app.proftext"), [["leaf"]])
    for words, cause in [
            (["app.prof", "--binary=stripped"], "stripped: is stripped"),
            (["app.prof", "--binary=app.o"], "app.o: is no ELF program"),
            (["other.prof", "--binary=app"], "app: has none of the profile's functions"),
            (["app.prof", "--num-test-traces=1"], "a sample profile has no traces"),
            (["app.prof", "--json", "--for=mold"], "--for has no effect"),
            (["app.prof", "--for=mold", "--num-test-traces=1"], "no place for the rating"),
            (["app.proftext", "--binary=app"], "--binary has no effect")]:
        assert cause in pgokit("order", *words, "-o", "out", status=1).stderr
        assert not Path("out").exists()
    assert "91% of the counts" in pgokit("order", "app.prof", "other.prof", "--binary=app").stderr
    assert compat("order", "app.prof", status=1).stdout == ""

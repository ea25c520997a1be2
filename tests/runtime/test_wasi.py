"""The runtime in wasm modules that Node.js runs."""
import functools
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.manual import check_coverage_recipe
from support.runtime import (FRONT_END, IR, MCDC, calls, compiled, environment, linked, names, play,
                             program, read, runs)
from support.tools import RELEASES, ROOT, clang, llvm, llvm_tool, need, pgokit, run

TARGET = ("--target=wasm32-wasi", "-Wno-deprecated", "-fno-PIC")
HEADERS = ("-isystem", "/usr/include/wasm32-wasi")  # where not every Clang looks
HOST = ROOT / "examples" / "wasi" / "run.mjs"

ACTOR = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define KEPT __attribute__((noinline))
int __llvm_profile_dump(void), __llvm_profile_write_file(void);
void __llvm_profile_reset_counters(void), __llvm_profile_set_filename(const char *);
const char *__llvm_profile_get_filename(void);
volatile int effect;
char bytes[2000];
KEPT void work(void) { effect++; }
KEPT void target(void) { effect += 2; }
void (*volatile pointer)(void) = target;
KEPT void call(void (*callee)(void)) { callee(); effect++; }
KEPT void choose(int a, int b) { if (a && b) effect++; }
KEPT void copy(size_t size) { memcpy(bytes, bytes + 1000, size); }
KEPT void do_work(void) { for (int i = 0; i < 1000; i++) { work(); call(pointer); } }
KEPT void last(void) { effect += 3; }
__attribute__((destructor)) void finish(void) { last(); }
int main(int argc, char **argv) {
    for (char **word = argv + 1; *word; word++) {
        if (!strcmp(*word, "work")) do_work();
        else if (!strcmp(*word, "choose")) choose(argc, 0), choose(0, argc);
        else if (!strcmp(*word, "copy")) for (int size = 0; size < 700; size++) copy(size);
        else if (!strcmp(*word, "dump")) __llvm_profile_dump();
        else if (!strcmp(*word, "write")) __llvm_profile_write_file();
        else if (!strcmp(*word, "reset")) __llvm_profile_reset_counters();
        else if (!strcmp(*word, "name")) __llvm_profile_set_filename(*++word);
        else if (!strcmp(*word, "where")) puts(__llvm_profile_get_filename());
        else if (!strcmp(*word, "chdir")) { if (chdir(*++word)) return 9; }
        else if (!strcmp(*word, "exit")) exit(3);
        else __builtin_trap();
    }
    return 0;
}
"""


@functools.cache
def archive(release):
    found = pgokit("runtime-path", "--target=wasi", f"--for=clang-{release}", status=None)
    return found.stdout.strip() or need("the runtime for WASI")


def module(*flags, release=22, link=(), source=ACTOR):
    """Only Clang 22's helper functions for wasm are installed, so that links."""
    return linked(compiled(source, *TARGET, *HEADERS, *flags, release=release), *TARGET, *link,
                  archive=archive(release))


def node(*words):
    return [need("node"), "--no-warnings", *words]


def actor(*flags, **options):
    return node(HOST, module(*(flags or IR), **options))


def test_the_recipe_reports_coverage():
    archive(22), need("node")
    shutil.copytree(HOST.parent, "examples/wasi")
    check_coverage_recipe("WASI")


@pytest.mark.parametrize("release, flags", [
    *((release, flags) for release in RELEASES for flags in (IR, FRONT_END)), (22, MCDC),
    (22, (*IR, "-mllvm", "-vp-static-alloc=false"))])
def test_counts_equal_those_of_the_same_program_on_linux(release, flags):
    words = "work", "choose", "copy"
    play(actor(*flags, release=release), *words, to="wasm")
    play(program(ACTOR, *flags, release=release), *words, to="linux")
    ours, native = read("wasm", release=release), read("linux", release=release)
    for name in "work", "call", "choose", "copy", "last":
        assert ours[name] == native[name]
    assert ours["work"].counters == [1000] and ours["last"].counters == [1]


def test_clang_optimises_with_the_profile():
    play(actor(), "work")
    pgokit("merge", "p.profraw", "-o", "p.profdata")
    code = clang(*TARGET, "-O1", "-Werror", "-fprofile-use=p.profdata", "-S", "-emit-llvm", "-xc",
                 "-", "-o-", stdin=ACTOR).stdout
    assert '"function_entry_count", i64 1000}' in code
    assert re.search(r"icmp eq ptr %\w+, @target", code)


def test_runs_that_overlap_each_have_a_file():
    children = [subprocess.Popen([*actor(), "work"], env=environment(f"a/b/%h-{field}.profraw"))
                for field in ("%p", "%p", "%m", "%4m")]
    assert [child.wait() for child in children] == [0] * 4
    assert [bool(re.fullmatch(r"wasi-\d+\.profraw", name)) for name in names("a/b")] == [True] * 4
    assert calls("a/b") == runs(4)


def test_an_absolute_name_in_the_working_directory():
    play(actor(), "work", to=str(Path("runs/p.profraw").resolve()))
    assert names() == ["runs"] and calls("runs/p.profraw") == runs(1)


def test_a_run_replaces_the_one_before_even_if_it_traps():
    play(actor(), "work", "work")
    play(actor(), "work", "exit", status=3)
    assert calls("p.profraw") == runs(1)
    play(actor(), "work", "trap", status=1, complaint=True)
    assert names() == ["p.profraw"] and Path("p.profraw").read_bytes() == b""


def test_the_program_can_write_and_name_its_files():
    play(actor(), "work", "write", "reset", "work", "work", "dump", "work", complaint=True)
    assert calls("p.profraw") == runs(3)
    Path("elsewhere").mkdir()
    said = play(actor(), "name", "q.profraw", "where", "work", "chdir", "elsewhere", to=None)
    assert said.stdout == "q.profraw\n" and calls("q.profraw") == runs(1)
    play(actor("-fprofile-generate=built-in"), "work", to=None)
    assert calls("built-in") == runs(1)


@pytest.mark.parametrize("to, variables, message, written", [
    ("p%c.profraw", {}, "no continuous mode", "p.profraw"),
    ("%b.profraw", {}, "binary ID", "default.profraw"),
    ("p.profraw", {"PGOKIT_PROFILE_FORMAT": "compact"}, "=compact", "p.profraw")])
def test_what_wasi_lacks_costs_a_warning_and_no_counts(to, variables, message, written):
    assert message in play(actor(), "work", to=to, complaint=True, **variables).stderr
    assert calls(written) == runs(1)


@pytest.mark.parametrize("to, message", [("../p.profraw", "have the WASI host open"),
                                         ("x" * 5000, "too long")])
def test_a_name_that_cannot_be_written_costs_one_line(to, message, monkeypatch):
    Path("given").mkdir()
    monkeypatch.chdir("given")
    line, = play(actor(), "work", to=to, complaint=True).stderr.splitlines()
    assert line.startswith("LLVM Profile Error: ") and message in line
    assert names() == [] and names("..") == ["given"]


def test_a_profile_longer_than_the_buffer_is_added_whole():
    source = ACTOR + "".join(f"void filler_{n}(void) {{}}\n" for n in range(400))
    play(actor(*FRONT_END, source=source), "work", "write", "write")
    assert Path("p.profraw").stat().st_size > 3 * 16384 and calls("p.profraw")[0] == 3000


def test_the_host_of_a_reactor_asks_for_the_profile():
    built = module(*IR, link=("-mexec-model=reactor", "-Wl,--export=__llvm_profile_dump",
                              "-Wl,--export=do_work"))
    Path("host.mjs").write_text(HOST.read_text().replace(
        "process.exitCode = wasi.start(instance);",
        "wasi.initialize(instance); instance.exports.do_work();"
        "process.exitCode = instance.exports.__llvm_profile_dump();"))
    play(node("host.mjs", built))
    assert calls("p.profraw") == runs(1)


@pytest.mark.parametrize("release", RELEASES)
def test_coverage_of_each_release(release):
    link = ("-Wl,--no-gc-sections",) * (release < 19)
    built = module(*FRONT_END, "-fcoverage-mapping", release=release, link=link)
    play(node(HOST, built), "work")
    pgokit("cov", built, "p.profraw", "-o", "p.lcov")
    assert re.search(r"^FNDA:1000,work$", Path("p.lcov").read_text(), re.M)


def test_llvm_reads_the_coverage_too():
    built = module(*MCDC)
    play(node(HOST, built), "choose")
    llvm("merge", "p.profraw", "-o", "p.profdata")
    words = "export", "--format=lcov", built, "--instr-profile=p.profdata"
    assert "FNDA:2,choose" in run(llvm_tool("llvm-cov"), *words).stdout

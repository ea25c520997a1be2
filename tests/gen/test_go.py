"""Profiles for `go build -pgo`.

With Go's section, a C program passes for one of Go's, and its single-stepped run is the truth. The
real compiler rebuilds its library for each profile, so it judges only in `make test-compilers`.
"""
import re
from collections import Counter
from pathlib import Path

import pytest
from support.branches import LINES, RECORDS, SOURCE, compile_program, mmap_line, script
from support.installed import path_with
from support.manual import recipe
from support.pprof import pprof_samples
from support.sampling import need_sampling, needs_x86
from support.tools import ALL_COMPILERS, BUILD, CONDA, need, pgokit, run

MARKED = SOURCE + '__attribute__((used, retain, section(".go.buildinfo"))) char mark = 1;\n'


def convert(*inputs, binary="app", **options):
    return pgokit("gen", "--format=go", "--binary", binary, *inputs, "-o", "app.pgo", **options)


def record(program, addresses, stacks=False):
    Path("app.script").write_text(
        mmap_line(program) + script(program.samples(addresses, RECORDS - 1), stacks))


def edges(path="app.pgo"):
    """(caller, lines from its start, callee) -> weight, as the compiler sees them."""
    found = Counter()
    for (caller, callee), weight in pprof_samples(path):
        found[caller.name, caller.line - caller.start_line, callee.name] += weight
    return found


@needs_x86
@pytest.mark.parametrize("stacks", [False, True])
def test_weights_are_the_calls_of_the_run(stacks):
    program = compile_program("app", [*LINES, "-fno-optimize-sibling-calls"], source=MARKED)
    addresses = program.execute()
    record(program, addresses, stacks)
    convert("app.script")
    truth, lines = Counter(), set()
    for (source, target), count in Counter(zip(addresses, addresses[1:])).items():
        if program.code[source].kind == "call":
            frame = run(need("llvm-symbolizer-22"), "--verbose", "-e", "app", hex(source)).stdout
            start, line = re.search(r"start line: (\d+).*?Line: (\d+)", frame, re.S).groups()
            callee = program.code[target].function
            truth[frame.split()[0], int(line) - int(start), callee] += count
            lines.add((int(line), callee))
    ours = edges()
    assert {edge for edge in truth if truth[edge] > 2} <= set(ours)
    assert all((caller.line, callee.name) in lines for (caller, callee), _ in
               pprof_samples("app.pgo") if callee.name in program.symbols)
    # One branch in 15 is in two samples, and the run's end is in none.
    assert sum(abs(ours[edge] - truth[edge]) for edge in truth) < 0.1 * truth.total()
    assert ours["round_of", 1, "hop"] > 4 * ours["round_of", 1, "even"] > 0
    assert ours["work", 2, "round_of"] == pytest.approx(40, rel=0.2)
    leaves = addresses.count(program.symbols["leaf"])
    assert ours["leaf", 3, "mix"] == pytest.approx(leaves, rel=0.2)


NESTED = """#define APART __attribute__((noinline))
__attribute__((used, retain, section(".go.buildinfo"))) volatile int sink = 1;
APART void inner(void) { sink++; }
APART void middle(void) { inner(); sink++; }
APART void outer(void) { middle(); sink++; }
APART void other(void) { middle(); sink++; }
APART void loop(int n) { while (n--) sink++; }
APART void work(int i) {
    outer();
    if (i & 1) other();
    loop(30);
}
void _start(void) { for (volatile int i = 0; i < 60; i++) work(i); __builtin_trap(); }
"""


@needs_x86
def test_nested_calls_are_added_and_those_of_long_loops_dropped():
    program = compile_program("app", [*LINES, "-O1", "-fno-optimize-sibling-calls"], source=NESTED)
    record(program, program.execute())
    convert("app.script")
    of_work = {(offset, callee): weight for (caller, offset, callee), weight in edges().items()
               if caller == "work"}
    assert of_work == pytest.approx({(1, "outer"): 60, (2, "other"): 30, (-3, "middle"): 60,
                                     (-2, "middle"): 30, (-4, "inner"): 90}, rel=0.2)


@pytest.fixture
def walked():
    program = compile_program("app", LINES, "aarch64", MARKED)
    record(program, program.walk(1, 3000))


def test_the_file_does_not_depend_on_threads(walked):
    convert("app.script", "-j1")
    alone = Path("app.pgo").read_bytes()
    convert("app.script", "-j3")
    assert Path("app.pgo").read_bytes() == alone and edges()["fib", 3, "fib"]


@pytest.mark.parametrize("flag", ["--use-md5", "--skip-symbolization", "--hot-call-growth=5"])
def test_flags_for_other_compilers_are_refused(walked, flag):
    assert "only counts the calls" in convert("app.script", flag, status=1).stderr
    assert not Path("app.pgo").exists()


def test_the_binary_must_be_of_go_and_have_its_lines(walked):
    run(need("llvm-strip-22"), "--strip-debug", "app", "-o", "stripped")
    assert "without -s or -w" in convert("app.script", binary="stripped", status=1).stderr
    compile_program("plain", LINES, "aarch64")
    assert "was not built by Go" in convert("app.script", binary="plain", status=1).stderr
    assert "exactly one --binary" in pgokit("gen", "--format=go", "app.script", "-o", "app.pgo",
                                            status=1).stderr


def test_profiles_for_other_consumers_name_the_right_one(walked):
    convert("app.script")
    assert "go build -pgo" in pgokit("merge", "app.pgo", "-o", "out", status=1).stderr
    assert "--format=go" in pgokit("gen", "--binary", "app", "app.script", "-o", "app.prof").stderr
    assert "--format=go" in pgokit("report", "app.prof", "--binary", "app", "-o", "p.pprof").stderr


# Each function that has BULK is too large to be inlined without a profile.
PROGRAM = """package main

type shape interface{ area(x int) int }
type square struct{ side, other int }
type circle struct{ radius int }
type triangle struct{ base int }

func (s square) area(x int) int    { BULK; return x + s.side }
func (c *circle) area(x int) int   { BULK; return x + c.radius }
func (t *triangle) area(x int) int { BULK; return x + t.base }

func often(x int) int             { BULK; return x }
func outer(x int) int             { BULK; return inner(x) }
func inner(x int) int             { BULK; return x }
func never(x int) int             { BULK; return x }
func generic[T int | int32](x T) T { BULK; return x }
func depth(n int) int             { if n == 0 { return 0 }; return depth(n-1) + 1 }

func looping(x int) int {
    for i := 0; i < 4; i++ {
        x ^= x >> 3
    }
    return x
}

var values = []shape{square{}, square{}, square{}, &triangle{}}
var pointers = []shape{&circle{}, &circle{}, &circle{}, &triangle{}}
var functions = []func(int) int{often}

//go:noinline
func step(i, x int) int {
    x = often(x)
    x = values[i&3].area(x)
    x = pointers[i&3].area(x)
    x = functions[0](x)
    x = generic(x)
    x = looping(x + i)
    x += depth(2)
    x = outer(x)
    if i < 0 {
        x = never(x)
    }
    return x
}

func main() {
    x := 1
    for i := 0; i < 6000000; i++ {
        x = step(i, x)
    }
    println(x)
}
""".replace("BULK", "; ".join(f"x += x>>{n} ^ {n}" for n in range(1, 14)))

CALLS_IN_A_STEP = {
    ("main.step", 1, "main.often"): 1,
    ("main.step", 2, "main.square.area"): 0.75, ("main.step", 2, "main.(*triangle).area"): 0.25,
    ("main.step", 3, "main.(*circle).area"): 0.75, ("main.step", 3, "main.(*triangle).area"): 0.25,
    ("main.step", 4, "main.often"): 1,
    ("main.step", 5, "main.generic[go.shape.int]"): 1,
    ("main.step", 6, "main.looping"): 1,
    ("main.step", 8, "main.outer"): 1, ("main.outer", 0, "main.inner"): 1,
    ("main.step", 7, "main.depth"): 1, ("main.depth", 0, "main.depth"): 2}


def check_calls(path, wanted):
    found = edges(path)
    steps = found["main.main", 3, "main.step"]
    assert {edge: found[edge] / steps for edge in wanted} == pytest.approx(wanted, rel=0.15)


@needs_x86
@pytest.mark.skipif(not ALL_COMPILERS, reason="make test-compilers builds with Go")
def test_the_recipe_has_go_inline_and_devirtualize():
    need_sampling()
    go = need(CONDA / "go" / "bin" / "go")
    env = {"PATH": path_with(Path(go).parent, BUILD), "CGO_ENABLED": "0", "GOTOOLCHAIN": "local"}
    Path("go.mod").write_text("module app\ngo 1.21\n")
    Path("main.go").write_text(PROGRAM)
    printed = run("sh", "-ec", recipe("guides/optimisers.md", "Go"), env=env).stderr
    assert "newer Go" not in printed
    check_calls("default.pgo", CALLS_IN_A_STEP)

    decisions = run(go, "build", "-gcflags=-m", "-o", "app", env=env).stderr
    for decision in ("inlining call to often", "inlining call to generic[go.shape.int]",
                     "area to square.area", "area to (*circle).area"):
        assert decision in decisions
    assert len(re.findall("PGO devirtualizing", decisions)) == 3
    assert decisions.count("inlining call to inner") >= 2  # into outer, and with that into step
    assert "inlining call to never" not in decisions

    # The calls that are now inlined stay as hot in a recording of this build.
    result = pgokit("record", "-o", "again.data", "--", "./app").stderr
    assert re.search(r"^-?\d+$", result, re.M)[0] in printed
    convert("again.data")
    check_calls("app.pgo", CALLS_IN_A_STEP)
    assert "main.step" in run(go, "tool", "pprof", "-top", "app.pgo", env=env).stdout

"""Inputs so large that each step which can use threads does. `make sanitize-threads` runs these
tests, and all others with threads in their names, under ThreadSanitizer."""
import random
from pathlib import Path

import pytest
from support import branches, heap, instr, perfdata, traces
from support.instr import write
from support.tools import clang, compat, need, pgokit, run


def assert_threads_change_nothing(*commands):
    for command in commands:
        results = [pgokit(*command.split(), f"-j{threads}", "-o", "-", binary=True)
                   for threads in (1, 4)]
        assert results[0].stdout and results[0].stdout == results[1].stdout, command
        assert results[0].stderr == results[1].stderr, command


def test_instrumented_profiles():
    rng = random.Random(1)
    program = instr.random_program(rng, 5000)
    runs = [instr.random_run(rng, program) for _ in range(2)]
    raws = [instr.raw(functions, load=0x10000 * n) for n, functions in enumerate(runs, 1)]
    for n in range(8):
        write(f"d/{n}", raws[n % 2])
    write("d/text", instr.text(runs[0][::-1], "ir"))
    write("d/other", instr.raw([instr.Function(f"f{i}", [i]) for i in range(20000)]))
    pgokit("merge", "d/0", "-o", "d/indexed")
    write("renames", "f1 f2\n")
    assert_threads_change_nothing("merge d", "merge d --text -r renames --remap-path=b=c",
                                  "check d", "minimize d", "diff d/0 d/text",
                                  "report d/0 --baseline d/text --format=csv")


def test_many_small_profiles():
    for n in range(600):
        write(f"d/{n}", instr.raw([instr.Function(f"f{n % 300}", [n], 1, [[("f1", 1)]])]))
    for n in range(8):
        traces.write_profile(Path(f"trace{n}"), [["a", f"f{n}"], [f"f{n}", "b"]])
    assert_threads_change_nothing("merge d", "merge " + " ".join(f"trace{n}" for n in range(8)))


@pytest.mark.parametrize("title", ["f{0}", "[main:{1} @ g{1}:{0} @ f{1}]"],
                         ids=["flat", "contexts"])
def test_sample_profiles(title):
    for n in range(3):
        write(f"d/{n}", "".join(f"{title.format(i, i % 50)}:{9 + i}:1\n 1: 4 g{i + n}:4\n {n}: 5\n"
                                for i in range(3000)))
        pgokit("merge", f"d/{n}", "-o", f"d/binary{n}")
    assert_threads_change_nothing("merge d --compress-all-sections", "merge d --text",
                                  "merge d --use-md5", "minimize d", "diff d/0 d/binary1",
                                  "report d/0")
    assert compat("show", "--sample", "d/0").stdout.count("Function: ") == 3000
    assert "overlap" in pgokit("overlap", "d/0", "d/binary1").stdout


def build_of_several_units(*flags):
    units = [write(f"u{n}.c", f"volatile int v{n}; static int g(int x) {{ return v{n} + x; }}\n"
                   f"int f{n}(int x) {{ return x > 3 ? g(x) : v{n}--; }}") for n in range(6)]
    return branches.compile_program(Path("app"), [*flags, *units])


@pytest.mark.parametrize("flags", [branches.LINES, branches.PROBES], ids=["lines", "probes"])
def test_recordings(flags):
    program = build_of_several_units(*flags)
    samples = list(program.samples(program.walk(1, 5000), period=3))
    start = perfdata.text_mappings(program.path, 0)
    hybrid = [perfdata.Sample(7, stack[0], taken, stack) for stack, taken in samples]
    for name, events in [("hybrid", hybrid), ("flat", [it._replace(stack=()) for it in hybrid]),
                         ("plain", [perfdata.Sample(7, it.ip) for it in hybrid])]:
        write(f"{name}.script", perfdata.perf_script(start) + perfdata.perf_script(events) * 12)
        write(f"{name}.data", perfdata.perf_data((start + events + [perfdata.ROUND]) * 6,
                                                 compression=81 if name == "flat" else None))
        assert_threads_change_nothing(f"gen --binary=app {name}.script {name}.data")
    pgokit("gen", "--binary=app", "flat.script", "-o", "prof")
    assert_threads_change_nothing("check prof --binary=app", "report prof --binary=app")


def test_correlation():
    units = [write(f"u{n}.c", f"void f{n}(void) {{}}") for n in range(6)]
    clang("-g", "-fprofile-generate", "-mllvm", "-profile-correlate=debug-info", "-mllvm",
          "-disable-vp", f"--ld-path={need('ld.lld-22')}", *units,
          write("main.c", "int main(void) { return 0; }"), "-o", "app")
    for n in range(4):
        run("./app", env={"LLVM_PROFILE_FILE": f"d/{n}"})
    assert_threads_change_nothing("merge d --debug-info=app")


def test_heap_profiles():
    record = heap.build(Path.cwd(), "app")
    for n in range(4):
        write(f"d/yaml{n}", heap.random_yaml(n, 20))
        record(f"d/raw{n}", *["more"] * n)
    assert_threads_change_nothing("merge d --profiled-binary=app --memprof-version=4")

"""Recordings and executables that grow along one dimension each, as in growth_profiles.py."""
import importlib
import sys
from pathlib import Path
from typing import Iterable, Sequence

from frame import ROOT, output_of
from gen_workloads import read_exits
from growth_profiles import Dimension, scattered, write

sys.path.append(str(ROOT / "tests/support"))
perfdata = importlib.import_module("perfdata")

GEN = "gen --binary=app"
ELSEWHERE = 0x7f0000000000
STEP = "if (v & {0}) v = f0();"


class Program:
    """`app`, whose functions have these bodies, and where it jumps and calls."""

    def __init__(self, bodies: Iterable[str]) -> None:
        write("app.c", ["volatile int v; int f0(void) { return v; }",
                        *(f"int f{i}(void) {{\n{body}\nreturn v; }}"
                          for i, body in enumerate(bodies, 1))])
        output_of("clang-22", "-gline-tables-only", "-fdebug-info-for-profiling", "-nostdlib",
                  "-static", "-fuse-ld=lld", "-Wl,-e,f0", "app.c", "-o", "app")
        self.exits = read_exits(Path("app"))[0]
        self.branches = sorted({it for it in self.exits.values() if it.target})
        self.returns = [it.following for it in self.branches if it.mnemonic.startswith("call")]
        self.mappings: list[object] = perfdata.text_mappings(Path("app"), 0)

    def sample(self, number: int, callers: Sequence[int] = (), pid: int = 7,
               bias: int = 0) -> object:
        """A branch, and the run from its target to the next one."""
        first = self.branches[number % len(self.branches)]
        last = self.exits[first.target]
        target = last.target or first.following
        branches = [(last.address, target), (first.address, first.target)]
        return perfdata.Sample(pid, target + bias, [(a + bias, b + bias) for a, b in branches],
                               [target, *callers] if callers else ())


def small() -> Program:
    return Program(STEP.format(i) for i in range(1, 101))


def recorded(events: Sequence[object]) -> list[str]:
    Path("script").write_text(perfdata.perf_script(events, pids=True))
    Path("data").write_bytes(perfdata.perf_data(events))
    return [f"{GEN} script", f"{GEN} data"]


def of_code(program: Program) -> list[str]:
    branches = [program.sample(i) for i in scattered(len(program.branches))]
    plain = [perfdata.Sample(7, address) for address in list(program.exits)[::3]]
    Path("plain").write_bytes(perfdata.perf_data(program.mappings + plain))
    Path("data").write_bytes(perfdata.perf_data(program.mappings + branches))
    return [f"{GEN} data -o binary", f"{GEN} plain", "check binary --binary=app",
            "report binary --binary=app"]


def samples(n: int) -> list[str]:
    program = small()
    return recorded(program.mappings + [program.sample(i) for i in range(n)])


def mappings(n: int) -> list[str]:
    """Code that a JIT maps, and samples in the program, in that code and in an early library."""
    program = small()
    events = [*program.mappings, perfdata.Mmap(7, ELSEWHERE, 4096, 0, "/lib/c.so")]
    for i in scattered(n):
        start = ELSEWHERE + (i << 16)
        events += [perfdata.Mmap(7, start, 4096, 0, f"/jit/{i}.so"), program.sample(i),
                   *(perfdata.Sample(7, at, [(at + 9, at), (at + 9, at)])
                     for at in (start, ELSEWHERE))]
    return recorded(events)


def processes(n: int) -> list[str]:
    """Each runs the program, and a library, at an address of its own."""
    program, events = small(), []
    for pid in range(8, n):
        bias = ELSEWHERE + (pid * 7919 % n << 24)
        events += [perfdata.Fork(pid, 7), perfdata.Exec(pid),
                   *perfdata.text_mappings(Path("app"), bias, pid),
                   perfdata.Mmap(pid, bias, 4096, 0, "/lib/c.so"),
                   program.sample(pid, (), pid, bias),
                   perfdata.Sample(pid, bias, [(bias + 9, bias), (bias + 9, bias)])]
    Path("anonymous").write_text(perfdata.perf_script(events))
    return [*recorded(events), f"{GEN} anonymous"]


def with_stacks(program: Program, stacks: Iterable[Sequence[int]]) -> list[str]:
    events = [program.sample(1, [program.returns[i % len(program.returns)] for i in stack])
              for stack in stacks]
    return [*recorded(program.mappings + events), f"{GEN} data --skip-symbolization -o counts",
            f"{GEN} --unsymbolized-profile=counts"]


def recordings(n: int) -> list[str]:
    program = small()
    for i in range(n):
        Path(f"{i}").write_bytes(perfdata.perf_data([*program.mappings, program.sample(i)]))
    write("all", map(str, range(n)))
    return [f"{GEN} @all"]


DIMENSIONS = [
    Dimension("samples", 20000, samples),
    Dimension("mappings", 3000, mappings),
    Dimension("processes", 3000, processes),
    Dimension("recordings", 200, recordings),
    Dimension("stacks", 3000, lambda n: with_stacks(
        small(), ([i, i // 100, i // 10000] for i in scattered(n)))),
    Dimension("stack depth", 400, lambda n: with_stacks(
        small(), ([root, *(i * i // 7 + i // 100 for i in range(n))] for root in range(10)))),
    Dimension("functions of a program", 1500, lambda n: of_code(
        Program(STEP.format(i) for i in scattered(n)))),
    Dimension("blocks of a function", 1500, lambda n: of_code(
        Program(["\n".join(STEP.format(i) for i in scattered(n))]))),
]
